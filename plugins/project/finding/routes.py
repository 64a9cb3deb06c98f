"""Turns the routes of a service, in whatever language they were found, into candidates."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode

from ..adapter import QUESTION, REPLY_ID, SESSION_ID, Adapter, Citation
from .names import (
    EVIDENT,
    POSSIBLE,
    UNLIKELY,
    Candidate,
    Field,
    fill,
    is_destructive,
    is_other_work,
    is_session_name,
    likelihood,
    question_rank,
)

_PARAMETER = re.compile(r"\{(\w+)[^}]*\}|<(?:\w+:)?(\w+)>|(?<=/):(\w+)")
_READS_VARIABLE = re.compile(r"""(?:environ(?:\.get)?|getenv|process\.env)\W{1,4}([A-Z][A-Z\d_]*)""")
_SETTING = re.compile(
    r"^\s*(?:const |let )?(\w+)\s*(?::\s*\w[^=\n]*)?(?:=\s*[\[({]?[\"']|:\s*(?:Secret)?[sS]tr\b)", re.MULTILINE
)
_CREDENTIAL = re.compile(r"(^|_)(TOKEN|KEY|BEARER|SECRET)S?$")
# These are for the services that the project itself calls, or for its cookies.
_OUTGOING = re.compile(
    r"OPENAI|ANTHROPIC|CLAUDE|GEMINI|GOOGLE|AZURE|AWS|GROQ|MISTRAL|COHERE|HUGGING|HF_|OPENROUTER|DEEPSEEK|TOGETHER|LLM"
    r"|MODEL|PINECONE|TAVILY|SERP|LANG|QDRANT|SUPABASE|SLACK|DISCORD|TELEGRAM|GITHUB|STRIPE|^SECRET_KEY$|JWT|SESSION|ADMIN"
)
_READS_HEADER = re.compile(
    r"""(?:headers\s*(?:\.get\(|\[|\.)|req\w*\.(?:get|header)\(|APIKeyHeader\(\s*(?:name=)?)\s*["']?"""
    r"(authorization|[\w-]*(?:api-?key|token))|(HTTPBearer|HTTPTokenAuth)|(authorization|\w*api_key|x_\w*token)\b[^,\n]*Header\(",
    re.IGNORECASE,
)
_STREAMS = re.compile(r"/(stream|sse|events)\b|text/event-stream|EventSourceResponse|StreamingResponse")
_NAMED_HEADER = re.compile(r"""(?:headers(?:\.get\(|\[)|req\.(?:get|header)\()["']([\w-]+)|(\w+): [^:]*?Header\(""")


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    fields: Sequence[Field]
    handler: str = ""
    source: str = ""
    evidence: Sequence[Citation] = ()
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_destructive(self) -> bool:
        return is_destructive(f"{self.path} {self.handler}", self.source)


def joined(*parts: str) -> str:
    return re.sub(r"/+", "/", "/" + "/".join(filter(None, parts)))


def _parameters(path: str) -> list[str]:
    return ["".join(names) for names in _PARAMETER.findall(path)]


def is_outgoing(variable: str) -> bool:
    return bool(_OUTGOING.search(variable))


def credential_headers(source: str) -> dict[str, str]:
    """The header that this source checks, filled from the variable that it most likely compares it with."""
    if not (read := _READS_HEADER.search(source)):
        return {}
    names = [name.upper() for name in _READS_VARIABLE.findall(source) + _SETTING.findall(source)]
    names = [name for name in names if _CREDENTIAL.search(name) and not is_outgoing(name)]
    header = (read[1] or read[3] or "authorization").replace("_", "-").title()
    if not names:
        return {}
    variable = min(names, key=lambda name: ("TOKEN" in name) != (header == "Authorization"))
    return {header: f"{'Bearer ' if header == 'Authorization' else ''}${{{variable}}}"}


def candidates(routes: Sequence[Route], starts: Sequence[Adapter]) -> Iterator[Candidate]:
    """`starts` are the ways to start the service, as adapters that lack only the request."""
    ready = next((r.path for r in routes if r.method == "GET" and re.search(r"/(ready|health)\w*$", r.path)), None)
    served = set()
    for route in routes:
        label = f"{_PARAMETER.sub('', route.path)} {route.handler}"
        if route.method not in ("GET", "POST") or is_destructive(label, route.source) or is_other_work(route.path):
            continue
        if (request := _request(route, routes)) is None or (route.source and route.source in served):
            continue
        if _has_plainer_twin(route, routes):
            continue
        served.add(route.source)  # A handler may have two paths.
        if request.method == "POST":
            request = request.but(reply_path=_reply_path(request, routes))
        by_handler = UNLIKELY if is_other_work(route.handler) else likelihood(route.handler)
        # A route at / or /get says what it is by its fields alone.
        plain = route.path.rstrip("/") in ("", "/get", "/api", "/process")
        plain = plain or (not _PARAMETER.search(route.path) and any(f.name == "question" for f in route.fields))
        score = max(_path_likelihood(route.path), by_handler, POSSIBLE if plain else UNLIKELY)
        ways = [request]
        issued = next((name for name, value in (request.body or {}).items() if value == SESSION_ID), None)
        if issued and not request.open_path:
            opener = _opener(routes, r".*/(sessions?|conversations?|threads?)(/new|/start|/create)?/?")
            ways.append(request.but(session_path=issued, open_path=opener))
        started = [
            way.but(folder=start.folder, command=start.command, app=start.app, ready_path=ready)
            for start in starts
            for way in ways
        ]
        yield Candidate(started or ways, score)


def _has_plainer_twin(route: Route, routes: Sequence[Route]) -> bool:
    """Whether its handler also serves a path with no parameter to guess, as /invoke beside /{agent_id}/invoke."""
    guessed = not all(map(is_session_name, _parameters(route.path)))
    twins = (r for r in routes if route.source and (r.source, r.method) == (route.source, route.method))
    return guessed and any(not _PARAMETER.search(twin.path) for twin in twins)


def _reply_path(request: Adapter, routes: Sequence[Route]) -> str | None:
    """The GET that may stream the answer to a message which the request only stores."""
    has_session = SESSION_ID in str([request.path, request.body, request.form])

    def slot(name: str) -> str:
        return SESSION_ID if has_session and is_session_name(name) else REPLY_ID

    streams = (r for r in routes if r.method == "GET" and _STREAMS.search(f"{r.path} {r.source}"))
    for route in sorted(streams, key=lambda route: "stream" not in route.path):
        takes_question = any(field.required and question_rank(field.name) is not None for field in route.fields)
        if takes_question or route.is_destructive or is_other_work(route.path):
            continue
        ids = [f.name for f in route.fields if re.search(r"(^|_)id$|Id$", f.name) or is_session_name(f.name)]
        query = urlencode({name: slot(name) for name in ids if name not in _parameters(route.path)}, safe="{}")
        path = _PARAMETER.sub(lambda name: slot("".join(name.groups(""))), route.path)
        return f"{path}?{query}" if query else path
    return None


def _path_likelihood(path: str) -> int:
    """/chat/search is in the chat's part of a service, and yet is less likely than /chat or /chat/send."""
    path = _PARAMETER.sub("", path).rstrip("/")
    return min(likelihood(path), EVIDENT if likelihood(path.rpartition("/")[2]) else POSSIBLE)


def _request(route: Route, routes: Sequence[Route]) -> Adapter | None:
    in_path = _parameters(route.path)
    fields = [field for field in route.fields if field.name not in in_path]
    evident = route.method == "POST" and likelihood(route.path.rstrip("/").rpartition("/")[2]) == EVIDENT
    asks_in_path = len(in_path) == 1 and question_rank(in_path[0]) is not None
    if len(in_path) > 1 or (values := {} if asks_in_path else fill(fields, evident)) is None:
        return None
    if any(field.place == "form" and value == QUESTION for field, value in values.items()):
        values = {field: value for field, value in values.items() if field.place != "body"}
    body, form, query = ({f.name: v for f, v in values.items() if f.place == at} for at in ("body", "form", "query"))
    usual = next((str(f.example) for f in route.fields if f.name in in_path and f.example is not None), None)
    usual = None if asks_in_path or any(map(is_session_name, in_path)) else usual
    path = _PARAMETER.sub(QUESTION if asks_in_path else quote(usual) if usual else SESSION_ID, route.path)
    path += f"?{urlencode(query, safe='{}')}" if query else ""
    collection = re.escape(_PARAMETER.split(route.path)[0].rstrip("/")) + "/?"
    opener = _opener(routes, collection) if in_path and not asks_in_path and not usual else None
    return Adapter(
        f"{route.method} {route.path}",
        "http",
        method="POST" if body or form else route.method,
        path=path,
        headers={**route.headers, **_session_header(route.source)},
        body=body or None,
        form=None if body else {name: str(value) for name, value in form.items()} or None,
        open_path=opener,
        evidence=route.evidence,
    )


def _session_header(source: str) -> dict[str, str]:
    """The header from which a handler reads the conversation's id."""
    names = ("".join(found) for found in _NAMED_HEADER.findall(source))
    sessions = (name for name in names if re.fullmatch(r"(?i)(x[-_])?(session|conversation|thread|chat)[-_]id", name))
    return {name.replace("_", "-").title(): SESSION_ID for name in sessions}


def _opener(routes: Sequence[Route], pattern: str) -> str | None:
    """The route that creates a conversation."""
    fitting = (route for route in routes if route.method == "POST" and re.fullmatch(pattern, route.path))
    return next((r.path for r in fitting if not r.is_destructive), None)
