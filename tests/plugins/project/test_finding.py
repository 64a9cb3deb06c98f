"""What the source alone shows, for the shapes that chatbot projects have. Nothing is run here."""

from pathlib import Path

import pytest

from lladar_core.testing import load_module
from support import ROOT

PLUGIN = ROOT / "plugins/project"
Q, ID = "{{question}}", "{{session_id}}"
FLASK = "from flask import Flask, request\napp = Flask(__name__)\n"
FASTAPI = "from fastapi import FastAPI\napp = FastAPI()\n"
LOOP = "if __name__ == '__main__':\n    while True:\n        print(get_response(input('You: ')))\n"
CORE = "def get_response(text):\n    return text\n"
EXPRESS = "const app = require('express')()\n{}\napp.listen(3000)\n"


@pytest.fixture
def found(project):
    def find(files):
        project(files=files)
        credentials = load_module(ROOT / "plugins/credentials", "finder").Finder()
        workspace = load_module(PLUGIN, "workspace").Workspace(Path("agent").resolve(), {}, None, credentials)
        try:
            workspace.fill()
            survey = load_module(PLUGIN, "finding.survey").survey(workspace, running=False)
            return [candidate.first.document() for candidate in survey.plausible]
        finally:
            workspace.remove()

    return find


SHAPES = {
    "query string": (
        {"app.py": FLASK + "@app.route('/get')\ndef bot():\n    return reply(request.args.get('msg'))"},
        {"method": "GET", "path": f"/get?msg={Q}", "app": "app.py:app"},
    ),
    "service beside the loop that it imports": (
        {
            "app.py": FLASK + "from chat import get_response\n@app.post('/predict')\ndef predict():\n"
            "    return get_response(request.get_json().get('message'))",
            "chat.py": CORE + LOOP,
            "train.py": LOOP,
            "client.py": "URL = 'http://localhost:5000'\n" + LOOP,
        },
        {"path": "/predict", "body": {"message": Q}},
    ),
    "body handed to a helper": (
        {
            "app.py": FLASK + "import logic\n@app.post('/chat')\ndef chat():\n    return logic.handle(request.json)",
            "logic.py": "def handle(payload):\n    return payload['userQuery'], payload.get('history', [])",
        },
        {"body": {"userQuery": Q, "history": "{{history}}"}},
    ),
    "a class's post method that reads the query": (
        {
            "api.py": FLASK + "api = Api(app)\nclass Chat(Resource):\n    def post(self):\n"
            "        return request.args['text']\napi.add_resource(Chat, '/chat')"
        },
        {"name": "POST /chat", "method": None, "path": f"/chat?text={Q}"},
    ),
    "flask-restful": (
        {
            "api.py": FLASK + "api = Api(app, prefix='/v1')\nclass Chat(Resource):\n    def post(self):\n"
            "        return request.json['text']\napi.add_resource(Chat, '/chat')"
        },
        {"path": "/v1/chat", "body": {"text": Q}},
    ),
    "field in another language": (
        {"main.py": FASTAPI + "class C(BaseModel):\n    pregunta: str\n@app.post('/chat')\ndef f(c: C): ..."},
        {"body": {"pregunta": Q}},
    ),
    "nested routers in a src layout": (
        {
            "pyproject.toml": "",
            "src/bot/main.py": FASTAPI + "from .api import api\napp.include_router(api, prefix='/api')",
            "src/bot/api/__init__.py": "from .talk import router as talk\napi = APIRouter(prefix='/v1')\n"
            "api.include_router(talk, prefix='/chat')",
            "src/bot/api/talk.py": "router = APIRouter()\n@router.post('')\nasync def f(http: Request):\n"
            "    data = await http.json()\n    return data['query']",
        },
        {"path": "/api/v1/chat", "body": {"query": Q}, "app": "src/bot/main.py:app"},
    ),
    "streaming twin, key header and injected parameters": (
        {
            "main.py": FASTAPI + "KEY = os.getenv('BOT_API_KEY'), os.getenv('OPENAI_API_KEY')\n"
            "class Ask(BaseModel):\n    messages: list[Turn]\n    thread_id: UUID\n    model: Optional[str]\n"
            "@app.post('/chat/stream')\ndef stream(ask: Ask): ...\n"
            "@app.post('/chat')\ndef chat(ask: Ask, db: Session = Depends(db), x_api_key: str = Header()): ..."
        },
        {
            "path": "/chat",
            "body": {"messages": "{{messages}}", "thread_id": ID, "model": None},
            "headers": {"X-Api-Key": "${BOT_API_KEY}"},
        },
    ),
    "fastapi form": (
        {"main.py": FASTAPI + "@app.post('/ask')\ndef ask(question: Annotated[str, Form()]): ..."},
        {"form": {"question": Q}},
    ),
    "embedded body": (
        {"main.py": FASTAPI + "@app.post('/ask')\ndef ask(prompt: str = Body(..., embed=True)): ..."},
        {"body": {"prompt": Q}},
    ),
    "express router and controller": (
        {
            "server/package.json": '{"scripts": {"start": "node src/index.js"}}',
            "server/src/index.js": EXPRESS.format("import routes from './routes/bot.js'\napp.use('/api', routes)"),
            "server/src/routes/bot.js": "router.post('/chat', limiter, controller.handleChat);\n"
            "router.post('/chat/clear', (req, res) => clear(req.body.message))",
            "server/src/controller.js": "exports.handleChat = async (req, res) => {\n"
            "  const { prompt, // as typed\n sessionId = 'x' } = req.body || {};\n}",
            "client/package.json": '{"scripts": {"start": "react-scripts start"}}',
            "client/src/api.js": "axios.post('/api/chat', { prompt })",
        },
        {"folder": "server", "path": "/api/chat", "body": {"prompt": Q, "sessionId": ID}},
    ),
    "express handler that passes the request on": (
        {
            "index.js": EXPRESS.format("app.post('/', async (req, res) => respond(req, res));"),
            "ai.js": "async function respond(req, res) {\n  res.send(req.body?.question)\n}",
        },
        {"path": "/", "body": {"question": Q}, "command": ["node", "index.js"]},
    ),
    "express generator": (
        {
            "package.json": '{"scripts": {"start": "node bin/www"}}',
            "app.js": "const app = express()\napp.post('/chat', (req, res) => res.send(req.body.text))",
        },
        {"path": "/chat", "command": ["npm", "run", "--ignore-scripts", "start"]},
    ),
    "chat beside its search, with a required choice": (
        {
            "main.py": FASTAPI + "class Model(str, Enum):\n    SMALL = 'small'\n"
            "class Ask(BaseModel):\n    query: str\n    model: Model\n"
            "@app.post('/chat')\ndef f(ask: Ask): ...\n@app.post('/chat/search')\ndef g(ask: Ask): ..."
        },
        {"path": "/chat", "body": {"query": Q, "model": "small"}},
    ),
    "question in the path": (
        {"main.py": FASTAPI + "@app.get('/ask/{question}')\ndef f(question: str): ..."},
        {"method": "GET", "path": f"/ask/{Q}"},
    ),
    "service with a page and a client of its own": (
        {
            "api/main.py": FASTAPI + "@app.post('/ask')\ndef f(question: str): ...",
            "ui/page.py": "import streamlit as st\nst.chat_input()",
            "ui/calls.py": "def get_api_response(question):\n    return post('http://localhost:8000/ask')",
        },
        {"path": f"/ask?question={Q}"},
    ),
    "aiohttp": (
        {
            "server.py": "from aiohttp import web\nasync def f(request):\n    return (await request.json())['text']\n"
            "app = web.Application()\napp.router.add_post('/chat', f)\nweb.run_app(app)"
        },
        {"path": "/chat", "body": {"text": Q}, "command": ["{{python}}", "server.py"]},
    ),
    "django with included urls": (
        {
            "manage.py": "from django.core.management import execute_from_command_line",
            "config/settings.py": "ROOT_URLCONF = 'config.urls'",
            "config/urls.py": "urlpatterns = [path('api/', include('bot.urls'))]",
            "bot/urls.py": "from .views import Chat\nurlpatterns = [path('chat/', Chat.as_view())]",
            "bot/views.py": "class Chat(APIView):\n    def post(self, request):\n        return request.data['prompt']",
        },
        {"path": "/api/chat/", "body": {"prompt": Q}},
    ),
    "streamlit page in parts": (
        {
            "main.py": "import streamlit as st\nimport ui\nui.show()",
            "ui.py": "import streamlit as st\nimport core\ndef show():\n    core.get_response(st.chat_input())",
            "core.py": CORE,
        },
        {"kind": "streamlit", "script": "main.py"},
    ),
    "gradio": (
        {"app.py": f"import gradio as gr\n{CORE}gr.ChatInterface(get_response).launch()"},
        {"kind": "gradio", "script": "app.py"},
    ),
    "agent beside its tools": (
        {"agent.py": "class Agent:\n    def run(self, text): ...", "tools.py": "def run_query(query): ..."},
        {"function": "agent.py:Agent().run"},
    ),
    "argparse subcommand": (
        {
            "cli.py": "p = sub.add_parser('ingest')\np.add_argument('text')\nq = sub.add_parser('ask')\n"
            "q.add_argument('-m', '--message')\nif __name__ == '__main__':\n    main()"
        },
        {"command": ["{{python}}", "cli.py", "ask", f"--message={Q}"]},
    ),
    "async loop behind a mode": (
        {
            "main.py": "p.add_argument('--mode', choices=['ingest', 'chat'])\nasync def main():\n    while True:\n"
            "        await asyncio.to_thread(input, 'You: ')\nasyncio.run(main())"
        },
        {"kind": "dialogue", "command": ["{{python}}", "main.py", "--mode", "chat"]},
    ),
    "express route over several lines": (
        {
            "index.js": EXPRESS.format("app.post(\n  '/chat',\n  limit(5),\n  sendMessage,\n);"),
            "chat.js": "const sendMessage = (req, res) => {\n  res.send(req.body.userInput)\n}",
        },
        {"path": "/chat", "body": {"userInput": Q}},
    ),
    "typer": (
        {"main.py": "@app.command()\ndef go(prompt: str, top=3): ...\nif __name__ == '__main__':\n    app()"},
        {"command": ["{{python}}", "main.py", "--", Q]},
    ),
    "loop in an imported class": (
        {
            "main.py": "from ui import Terminal\nTerminal().run()",
            "ui.py": "class Terminal:\n    def run(self):\n        while True:\n            input('> ')",
            "settings_menu.py": "while True:\n    input('Select an option: ')",
        },
        {"kind": "dialogue", "command": ["{{python}}", "main.py"]},
    ),
    "script that reads the variable": (
        {"main.py": "import os\nprint(os.environ['LLADAR_QUESTION'])"},
        {"kind": "command", "command": ["{{python}}", "main.py"]},
    ),
    "the outer of two functions": (
        {
            "agent.py": "from llm import get_response\ndef ask(q):\n    return get_response(q)",
            "llm.py": CORE,
            "prompts.py": "def ask_prompt(question): ...\ndef trim_chat_messages(messages): ...",
            "tests/test_agent.py": "def answer(question): ...",
            ".tooling/template.py": "def chat(message): ...",
            "examples/demo.py": "def chat(message): ...",
        },
        {"function": "agent.py:ask", "arguments": {"q": Q}},
    ),
    "object that the module makes": (
        {"bot.py": "class Bot:\n    def __init__(self, index): ...\n    def reply(self, text): ...\nbot = Bot(1)"},
        {"function": "bot.py:bot.reply"},
    ),
}


@pytest.mark.parametrize(("files", "expected"), SHAPES.values(), ids=SHAPES)
def test_the_one_public_interface_is_found(found, files, expected):
    [adapter] = found(files)
    assert {name: adapter.get(name) for name in expected} == expected


def test_a_service_and_an_unrelated_program_are_both_offered(found):
    service = FLASK + "@app.post('/chat')\ndef chat():\n    return request.json['message']"
    assert [adapter["name"] for adapter in found({"web.py": service, "cli.py": CORE + LOOP})] == [
        "POST /chat",
        "cli.py",
    ]


@pytest.mark.parametrize(
    "route",
    [
        "@app.post('/chat/delete')\ndef f():",
        "@app.post('/chat')\ndef purge_messages():",
        "@app.route('/chat', methods=['DELETE'])\ndef f():",
        "@app.post('/query')\ndef f():\n    db.execute('DROP TABLE turns')",
    ],
)
def test_a_destructive_route_is_no_candidate(found, route):
    assert found({"app.py": f"{FLASK}{route}\n    return request.json['message']", "broken.py": "def ("}) == []


SERVICE = FLASK + "@app.post('/chat')\ndef chat():\n    return request.json['message']\n"
OPERATION = "paths:\n  /x:\n    post: {operationId: %s, parameters: [{in: query, name: %s}]}"
ODD_FILES = {
    "scripts that are a list": {"pyproject.toml": "[project]\nscripts = ['bin/x']"},
    "a table that is a number": {"pyproject.toml": "tool = 1"},
    "a script that is no text": {"package.json": '{"scripts": {"start": null}}', "s.js": "x.listen(1)"},
    "sections that are no objects": {"package.json": '{"dependencies": 5, "scripts": 5}', "s.js": "x.listen(1)"},
    "a date that does not exist": {"openapi.yaml": "info: {version: 2024-02-30}\npaths: {}"},
    "a name that YAML takes for a boolean": {"openapi.yaml": OPERATION % ("x", "on")},
    "an id that is a number": {"openapi.yaml": OPERATION % (7, "q")},
    "a very long sum": {"texts.py": "TEXT = " + " + ".join(["'a'"] * 600)},
    "a wide space in an f-string": {"app.py": SERVICE + "    print(f\"{'\u3000'.join('ab')}\")"},
}


@pytest.mark.parametrize("files", ODD_FILES.values(), ids=ODD_FILES)
def test_an_odd_file_does_not_hide_the_interface(found, files):
    assert [adapter["name"] for adapter in found({"app.py": SERVICE} | files)] == ["POST /chat"]


def test_a_destructive_handler_is_no_candidate_even_if_python_cannot_write_it_out(found):
    assert found({"app.py": SERVICE + "    shutil.rmtree(f\"{'\u3000'.join('ab')}\")"}) == []
