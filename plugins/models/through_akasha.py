"""One request through an Akasha model."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar
from urllib.parse import urlsplit

from lladar_core import ItemError, Json, LladarError, ModelReply, ModelRequest, TransientError

from .endpoint import Endpoint, Rejected, line, system_text

_TRUNCATED = {"length", "max_tokens", "model_context_window_exceeded"}


class AkashaProvider:
    """A subclass gives Akasha's model a client that sends each request once."""

    limit_field: ClassVar[str] = "max_tokens"

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, self.destination = endpoint, endpoint.destination
        self.url, self.key = endpoint.url, endpoint.key
        # Built here, because importing a client takes seconds that must not count against a request's deadline.
        self._chat = None if endpoint.lacks_key else self._build()

    @property
    def chat(self) -> Any:
        """Akasha's LangChain model."""
        self.endpoint.require_key()
        return self._chat

    def _build(self) -> Any:
        from akasha.utils.models.chat import build_chat_model

        vendor = self.endpoint.vendor
        # Akasha insists on a key, even for a server that has none.
        variables = {vendor.key_variables[0]: self.key or "none", vendor.url_variable: self.url}
        chat = build_chat_model(vendor.name, self.endpoint.model, variables)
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

    def settings_for(self, prompt: str, limit: int | None) -> Json:
        """The fields of `chat` that depend on the request."""
        return {self.limit_field: limit or self.endpoint.vendor.output_limit}

    async def complete(self, request: ModelRequest) -> ModelReply:
        messages = [("system", system_text(request)), ("user", request.prompt)]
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
        from langchain_core.messages import convert_to_messages, get_buffer_string

        prompt = get_buffer_string(convert_to_messages(messages)) + "".join(str(tool.args) for tool in tools)
        while True:
            used = {"temperature", *(["schema"] if schema else [])} - self.endpoint.refused
            changes = self.settings_for(prompt, limit) | ({} if "temperature" in used else {"temperature": None})
            chat = self.chat.model_copy(update=changes)
            arguments = self.schema_arguments(schema) if schema and "schema" in used else {}
            try:
                reply = await self._invoke(chat.bind_tools(tools) if tools else chat, messages, arguments)
            except Rejected as error:
                self.endpoint.adapt(error, used)
            else:
                self.endpoint.require_whole_prompt(prompt, usage_of(reply))
                return reply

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
            raise ItemError(
                f"the {self.endpoint.vendor.name} client failed: {type(error).__name__}: {line(str(error))}"
            ) from None

    async def _require_success(self, response: Any) -> None:
        body = (await response.aread()).decode(errors="replace")
        self.endpoint.require_success(response.status_code, body, response.headers)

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


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__
