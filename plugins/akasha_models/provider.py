"""What the vendors share: one request through an Akasha model, and its failures as the host's kinds of error."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from typing import Any, ClassVar
from urllib.parse import unquote, urlsplit

from lladar_core import Blocked, ItemError, Json, LladarError, ModelReply, ModelRequest, TransientError, hide
from lladar_core.toolkit import retry_after

_TRANSIENT_STATUSES = {408, 429, 500, 502, 503, 504, 529}
# Gemini reports a bad key as a 400. Anthropic does so for an empty account, and Azure uses a 429.
_BAD_KEY = re.compile(r"API_KEY_INVALID")
_NO_CREDIT = re.compile(r"credit balance is too low|insufficient_quota")
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')
# What to do without, when a 400 names it.
_ADAPTATIONS = {"temperature": r"temperature", "schema": r"schema|response_format|output_config|output format"}
_TRUNCATED = {"length", "max_tokens", "model_context_window_exceeded"}


class _Rejected(ItemError):
    """The service would not take this request, though it may take another."""


class AkashaProvider:
    """A subclass names its variables, and gives Akasha's model a client that sends each request once."""

    name: ClassVar[str]
    key_variables: ClassVar[tuple[str, ...]]
    url_variable: ClassVar[str]
    default_url: ClassVar[str] = ""
    limit_field: ClassVar[str] = "max_tokens"
    default_limit: ClassVar[int | None] = None

    def __init__(self, model: str, environment: Mapping[str, str]) -> None:
        self._model = model
        self._key_variable = next((name for name in self.key_variables if name in environment), self.key_variables[0])
        self.key = environment.get(self._key_variable, "").strip()
        self.url = _checked_url(environment.get(self.url_variable, self.default_url), self.url_variable)
        self._refused: set[str] = set()
        # Built here, because importing a client takes seconds that must not count against a request's deadline.
        self._chat = self._build() if self.key or not self.needs_key else None

    @property
    def needs_key(self) -> bool:
        return True

    @property
    def chat(self) -> Any:
        """Akasha's LangChain model."""
        if self._chat is None:
            raise LladarError(f"The {self.name} provider needs {' or '.join(self.key_variables)}. Set it, or use .env.")
        return self._chat

    def _build(self) -> Any:
        if not find_spec("akasha"):
            raise LladarError(
                f"The {self.name} provider needs Akasha, which runs on Python 3.11 and 3.12. "
                "Use one of those, or openai:NAME with the vendor's compatible endpoint in OPENAI_BASE_URL."
            )
        from akasha.utils.models.chat import build_chat_model

        # Akasha insists on a key, even for a server that has none.
        chat = build_chat_model(
            self.name, self._model, {self.key_variables[0]: self.key or "none", self.url_variable: self.url}
        )
        chat.cache = False
        local = urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")
        # The hook runs before a client could follow a redirect. The host sets the deadline.
        self._http = self.connect(
            chat, {"event_hooks": {"response": [self._require_success]}, "timeout": None, "trust_env": not local}
        )
        return chat

    def connect(self, chat: Any, options: Json) -> Any:
        """Point `chat` at `url`, with no retries, through an HTTP client made with `options`. Return that client."""
        raise NotImplementedError

    def schema_arguments(self, schema: Json) -> Json:
        """The arguments that ask this vendor for a reply that fits `schema`."""
        raise NotImplementedError

    @property
    def destination(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    async def complete(self, request: ModelRequest) -> ModelReply:
        # Not every vendor shows the model the schema that it enforces, and the descriptions in it matter.
        schema = json.dumps(request.schema, ensure_ascii=False, separators=(",", ":"))
        system = f"{request.system}\n\nReply with one JSON object that fits this JSON Schema:\n{schema}".lstrip()
        messages = [("system", system), ("user", request.prompt)]
        reply = await self.send(messages, schema=request.schema, limit=request.max_output_tokens)
        if not reply.text and not is_truncated(reply):
            raise ItemError(f"the model gave no content (finish reason: {_finish_reason(reply) or 'none'})")
        return ModelReply(str(reply.text), is_truncated(reply), usage_of(reply))

    async def send(
        self,
        messages: Sequence[Any],
        *,
        schema: Json | None = None,
        tools: Sequence[Any] = (),
        limit: int | None = None,
    ) -> Any:
        """The model's next message. A request is sent again only to leave out a setting that the service refuses."""
        while True:
            used = {"temperature", *(["schema"] if schema else [])} - self._refused
            changes = {self.limit_field: limit or self.default_limit} | (
                {} if "temperature" in used else {"temperature": None}
            )
            chat = self.chat.model_copy(update=changes)
            arguments = self.schema_arguments(schema) if schema and "schema" in used else {}
            try:
                return await self._invoke(chat.bind_tools(tools) if tools else chat, messages, arguments)
            except _Rejected as error:
                named = {name for name in used if re.search(_ADAPTATIONS[name], str(error), re.IGNORECASE)}
                if not named:
                    raise
                self._refused |= named

    async def _invoke(self, chat: Any, messages: Sequence[Any], arguments: Json) -> Any:
        from httpx import TransportError
        from langchain_core.exceptions import ModelConnectionError
        from langsmith import tracing_context

        try:
            # People who build agents often have LangSmith switched on, which would upload our prompts.
            with tracing_context(enabled=False):
                return await chat.ainvoke(messages, **arguments)
        except Exception as error:
            causes = list(_causes(error))
            if ours := next((cause for cause in causes if isinstance(cause, LladarError)), None):
                raise ours from None
            if any(isinstance(cause, TransportError | ModelConnectionError | ConnectionError) for cause in causes):
                raise TransientError(f"the connection to {self.destination} failed: {error}") from None
            raise ItemError(f"the {self.name} client failed: {type(error).__name__}: {_line(str(error))}") from None

    async def _require_success(self, response: Any) -> None:
        if response.is_success:
            return
        status, body = response.status_code, (await response.aread()).decode(errors="replace")
        cause = f"HTTP {status} from {self.destination}: {_line(_message_in(body))}".rstrip(": ")
        if status in (401, 403) or _BAD_KEY.search(body):
            raise Blocked(f"The {self.name} provider refused the key ({cause}). Check {self._key_variable}.")
        if status in (402, 404, 405) or status < 400 or _NO_CREDIT.search(body):
            raise Blocked(
                f"The {self.name} provider cannot serve {self._model} ({cause}). "
                f"Check the model's name, {self.url_variable} (redirects are not followed) and your quota."
            )
        if status in _TRANSIENT_STATUSES:
            delay = _RETRY_DELAY.search(body)
            raise TransientError(cause, retry_after(delay[1] if delay else response.headers.get("Retry-After")))
        raise _Rejected(cause)

    async def close(self) -> None:
        if self._chat is not None:
            await self._http.aclose()


def usage_of(reply: Any) -> Mapping[str, int] | None:
    usage = reply.usage_metadata
    return {name: usage[name] for name in ("input_tokens", "output_tokens")} if usage else None


def is_truncated(reply: Any) -> bool:
    return _finish_reason(reply) in _TRUNCATED


def _finish_reason(reply: Any) -> str:
    reasons = map(reply.response_metadata.get, ("finish_reason", "stop_reason", "done_reason"))
    return str(next(filter(None, reasons), "")).lower()


def _checked_url(url: str, variable: str) -> str:
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise LladarError(f"{variable} must be the service's http or https URL. Set it, or use .env.")
    hide(unquote(parts.password or ""))
    return parts.geturl()


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _message_in(body: str) -> str:
    try:
        error = json.loads(body)["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, KeyError, TypeError):
        return body


def _line(text: str) -> str:
    return " ".join(text.split())[:300]
