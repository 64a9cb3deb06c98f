"""What both clients share: a vendor's address and key, and its failures as the host's kinds of error."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from lladar_core import Blocked, Context, ItemError, LladarError, ModelRequest, hide
from lladar_core.services.replies import ReplyReader, Unanswered
from lladar_core.toolkit import redact, transient_error

# Gemini reports a bad key as a 400. Anthropic does so for an empty account, and OpenAI and Azure use a 429.
_BAD_KEY = re.compile(r"API_KEY_INVALID|pass a valid API key")
_NO_CREDIT = re.compile(r"credit balance is too low|insufficient_quota")
# A gateway such as OpenRouter answers 403 to one input, though the key is good.
_FLAGGED = re.compile(r"flagged|moderation|guardrail|prompt.injection|content.(?:policy|filter)", re.IGNORECASE)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')
_SETTINGS = {
    "temperature": r"temperature",
    "max_tokens": r"max_tokens",
    "schema": r"schema|response_format|output_config|output format|structured output|grammar",
}
_SMALLEST_WINDOW = 2048


@dataclass(frozen=True)
class Vendor:
    name: str
    key_variables: tuple[str, ...]
    url_variable: str
    default_url: str = ""
    compatible_path: str = ""
    """From its address to the folder that has `chat/completions`."""
    output_limit: int | None = None
    """For an API that demands one."""
    self_hosted: bool = False
    """Whether a server other than the vendor's own may want no key."""
    cuts_prompts: bool = False


class Rejected(ItemError):
    """The service would not take this request, though it may take another."""

    def __init__(self, cause: str, body: str) -> None:
        super().__init__(cause)
        self.body = body


class Endpoint:
    def __init__(self, vendor: Vendor, model: str, environment: Mapping[str, str], ctx: Context) -> None:
        self.vendor, self.model, self.ctx = vendor, model, ctx
        self._key_variable = next((v for v in vendor.key_variables if v in environment), vendor.key_variables[0])
        self.key = environment.get(self._key_variable, "").strip()
        self.url = _checked_url(environment.get(vendor.url_variable, vendor.default_url), vendor.url_variable)
        self.reader = ctx.service(ReplyReader)
        self.refused: set[str] = set()
        """The settings to do without."""

    @property
    def destination(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    @property
    def lacks_key(self) -> bool:
        is_official = self.url == self.vendor.default_url and self.url.startswith("https:")
        return not self.key and (is_official or not self.vendor.self_hosted)

    def require_key(self) -> None:
        if self.lacks_key:
            vendor = self.vendor
            other = f", or {vendor.url_variable} for another server" if vendor.self_hosted else ""
            needed = " or ".join(vendor.key_variables) + other
            raise LladarError(f"The {vendor.name} provider needs {needed}. Set it, or use .env.")

    def require_success(self, status: int, body: str, headers: Mapping[str, str]) -> None:
        if status < 300 and not (status := self._status_inside(body)):
            return
        name, cause = self.vendor.name, f"HTTP {status} from {self.destination}: {line(_message_in(body))}".rstrip(": ")
        if status == 403 and _FLAGGED.search(body):
            raise ItemError(cause)
        if status in (401, 403) or _BAD_KEY.search(body):
            raise Blocked(f"The {name} provider refused the key ({cause}). Check {self._key_variable}.")
        if status in (402, 404, 405) or status < 400 or _NO_CREDIT.search(body):
            raise Blocked(
                f"The {name} provider cannot serve {self.model} ({cause}). "
                f"Check the model's name, {self.vendor.url_variable} (redirects are not followed) and your quota."
            )
        delay = _RETRY_DELAY.search(body)
        raise transient_error(status, cause, {"Retry-After": delay[1]} if delay else headers) or Rejected(cause, body)

    def _status_inside(self, body: str) -> int:
        """A gateway sends its 200 before the model starts, and so can report a failure only in the body."""
        try:
            if '"error"' in body:
                self.reader.recognise(self.reader.split(body))
        except Unanswered as failure:
            return failure.status or 0
        return 0

    def adapt(self, error: Rejected, used: Collection[str]) -> None:
        """Do without the settings that the error names, or raise it if it names none that the request `used`."""
        if not (named := {name for name in used if re.search(_SETTINGS[name], error.body, re.IGNORECASE)}):
            raise error
        self.refused |= named

    def require_whole_prompt(self, prompt: str, usage: Mapping[str, int] | None) -> None:
        """Ollama silently cuts a prompt to its window, or to just over half of it, and counts only what is left."""
        tokens = (usage or {}).get("input_tokens", 0)
        if not self.vendor.cuts_prompts or tokens < _SMALLEST_WINDOW:
            return
        beyond, bytes_each = tokens - 2 ** (tokens.bit_length() - 1), len(prompt.encode()) / tokens
        if beyond == 0 or (beyond <= 4 and bytes_each > 5) or bytes_each > 10:
            raise ItemError(
                f"Ollama cut the prompt to {tokens:,} tokens. "
                "Raise OLLAMA_CONTEXT_LENGTH on its server, or use a model with a larger context."
            )


def system_text(request: ModelRequest) -> str:
    """Some servers ignore the schema that they are sent, and others enforce it without showing it to the model."""
    schema = json.dumps(request.schema, ensure_ascii=False, separators=(",", ":"))
    return f"{request.system}\n\nReply with one JSON object that fits this JSON Schema:\n{schema}".lstrip()


def line(text: str) -> str:
    return " ".join(redact(text).split())[:300]


def _checked_url(url: str, variable: str) -> str:
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise LladarError(f"{variable} must be the service's http or https URL. Set it, or use .env.")
    hide(unquote(parts.password or ""))
    return parts.geturl().rstrip("/")


def _message_in(body: str) -> str:
    try:
        reply = json.loads(body)
        error = (reply[0] if isinstance(reply, list) else reply)["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError, RecursionError):
        return body
