import json
import re
import threading
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from lladar_core.testing import load_module
from support import ROOT, lladar, spawn

PLUGIN = ROOT / "plugins" / "review"
DATABASE = Path(".lladar", "review.db")


class Visitor:
    """Someone with a browser of their own and no script: they follow links and submit the forms that they are shown."""

    def __init__(self, app, address):
        self.client = app.test_client()
        self.open(address)

    def open(self, address):
        return self._show(self.client.get(address, follow_redirects=True))

    def submit(self, form="form", **fields):
        element = self.page.select_one(form)
        hidden = {field["name"]: field["value"] for field in element.select("input[type=hidden]")}
        address = element.get("action") or self.response.request.full_path
        return self._show(self.client.post(address, data=hidden | fields, follow_redirects=True))

    def _show(self, response):
        self.response, self.page = response, BeautifulSoup(response.text, "html.parser")
        return response

    def texts(self, selector):
        return [element.get_text() for element in self.page.select(selector)]

    @property
    def answers(self):
        return self.texts(".answer .text")

    @property
    def finished(self):
        return self.response.request.path.endswith("/end")

    def review(self, choose):
        """Label every item. `choose` gets the question and the answers as shown, and gives a pick or a list of them."""
        while not self.finished:
            picks = choose("".join(self.texts("main > .turn .text")), self.answers)
            fields = {f"pick-{n}": pick for n, pick in enumerate(picks)} if isinstance(picks, list) else {"pick": picks}
            assert self.submit(**fields).status_code == 200


class Review:
    """The commands, and the app on the database that they use."""

    def __init__(self):
        self.links, self._app = {}, None

    def create(self, *arguments, raters=("alice",), **options):
        people = [word for name in raters for word in ("--rater", name)]
        result = lladar("scenario", "create", *arguments, *people, **options)
        self.links = dict(re.findall(r"^  (.+?) +http://[^/]+(/r/\S+)$", result.stdout, re.MULTILINE))
        return result

    def start(self, **settings):
        web = load_module(PLUGIN, "web")
        store = load_module(PLUGIN, "store").Store(DATABASE.resolve(), create=True)
        self.site = web.Site(store, **{"datasets": self._datasets} | settings)
        self._app = web.create_app(self.site)
        return self._app

    @staticmethod
    def _datasets():
        from lladar_core.toolkit import open_context

        with open_context() as ctx:
            return ctx.plugin("loaders", "public-datasets")(None, ctx.env)

    @property
    def app(self):
        return self._app or self.start()

    def rater(self, name="alice"):
        return Visitor(self.app, self.links[name])

    def stranger(self):
        return Visitor(self.app, "/")

    def owner(self, address="/"):
        visitor = Visitor(self.app, f"/?token={self.site.owner_token}")
        visitor.open(address)
        return visitor

    def results(self, number=1):
        document = json.loads(lladar("scenario", "results", number, "--json").stdout)
        return document | {"rows": {table["id"]: table["rows"] for table in document["tables"]}}

    def labels(self, number=1):
        lladar("scenario", "export", number, "--output", "labels.json", "--force")
        return json.loads(Path("labels.json").read_text(encoding="utf-8"))["labels"]


@pytest.fixture
def review(monkeypatch):
    monkeypatch.delenv("FLASK_ENV", raising=False)
    return Review()


@pytest.fixture
def server():
    """`server(*flags)` starts `lladar serve` as a process, with the owner's `link` and its `address`."""
    processes = []

    def start(*flags, env=None):
        processes.append(process := spawn("serve", "--port", 0, *flags, env=env))
        process.link = process.stdout.readline().removeprefix("Open ").strip()
        assert process.link, process.stderr.read()
        process.address = process.link.partition("/?")[0]
        return process

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def address(review):
    """`address(**settings)` serves the app from a thread, which is quicker to start than a process."""
    from werkzeug.serving import make_server

    servers = []

    def start(**settings):
        servers.append(server := make_server("127.0.0.1", 0, review.start(**settings), threaded=True))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()


@pytest.fixture
def visitor(chromium):
    """Opens an address in a browser profile of its own. An error on a page fails the test, unless it is `expected`."""
    contexts, errors = [], []

    def visit(address, expected=(), **device):
        contexts.append(context := chromium.new_context(**device))
        context.set_default_timeout(90_000)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("console", lambda line: any(text in line.text for text in expected) or errors.append(line.text))
        page = context.new_page()
        page.goto(address)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def press():
    def press(page, keys):
        """After a look at the page. The last key leads to another."""
        *first, last = keys.split()
        for key in first:
            page.keyboard.press(key)
        page.wait_for_timeout(0 if last.startswith("Arrow") else 500)
        with page.expect_navigation():
            page.keyboard.press(last)

    return press
