from pathlib import Path

from lladar_core import Message, Session
from lladar_core.services.replies import ReplyReader, Unanswered
from lladar_core.services.web import Web, WebRequest
from lladar_core.toolkit import open_context
from support import read_jsonl, serve

SAMPLES = read_jsonl(Path(__file__).with_name("replies.jsonl"))


def test_each_sample_over_http():
    def respond(request):
        sample = SAMPLES[int(request.json["q"])]
        return 200, sample["body"], {"Content-Type": sample["content_type"]}

    with serve(respond) as server, open_context() as ctx:
        for n, sample in enumerate(SAMPLES):
            request = WebRequest("POST", server.url, json_body={"q": "{{question}}"})
            response = ctx.loop.wait(ctx.service(Web).send(request, Session("s", "t", [Message("user", str(n))])))
            try:
                reply = ctx.service(ReplyReader).read(response.text, response.content_type)
                assert reply.text == sample["answer"]
            except Unanswered as error:
                assert sample["answer"] is None
                reply = error.reply
            assert [call.name for call in reply.tool_calls or ()] == sample["tools"]
            assert [source.text for source in reply.sources or () if source.text] == sample["sources"]
