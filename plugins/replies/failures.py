"""The one error detector: for a failure that comes with status 200, and for one that is passed off as an answer."""

from __future__ import annotations

import json
import re
from typing import Any

from lladar_core import Json, Reply
from lladar_core.services.replies import Body, Unanswered
from lladar_core.toolkit import redact

from .fields import at, first, kind, parsed, snake

_REPORT = re.compile(
    r"(?i)\W{0,9}+(?:(?:(?:api|server|internal|llm|model|http|connection|unexpected|fatal) )?error"
    r"(?: code| \d+| (?!handling)(?:\w+ing|in|while|during|from|with|occurred)\b[^\n:]{0,60})?[*\]]{0,2}(?: ?:| [-–] )"
    r"|[45]\d\d (?:too many requests|unauthorized|forbidden|bad (?:request|gateway)|\w+ (?:server )?error)"
    r"(?::| for url)|request failed with status|you exceeded your current quota"
    r"|(?<=\[)error\]|[\w.]{1,80}(?-i:Error|Exception)(?::|\()|traceback \(most|(?:[发發]生)?[錯错][誤误][:：]"
    r"|(?:\d{3}:? )?(?:internal (?:server )?error|bad gateway|service (?:temporarily )?unavailable|gateway time-?out"
    r"|too many requests|rate limit (?:exceeded|reached)|request timed out|connection error|error)\W*"
    r"(?:please try again(?: later)?\W*)?\Z|agent stopped due to (?:max iterations|iteration limit)"
    r"|(?:sorry, need more steps to process this request|error in workflow|no item to return (?:was|got) found)\W*\Z"
    r"|(?:(?:i'm |i am )?sorry|oops|i apologi[sz]e)?\W{0,9}(?:but )?(?:an? (?:\w+ )?error (?:has )?occurred"
    r"|something went wrong|(?:i|we)(?:'ve| have)? encountered an? (?:\w+ )?error"
    r"|there was an error (?:process|generat)))"
)
_HINT = re.compile(
    r"(?i)\A\W*(exception|error)\b|api[_ ]?key\b.{0,40}\b(not set|not found|not configured|missing|invalid)"
    r"|(missing|invalid|incorrect).{0,20}api[_ ]?key"
    r"|\A.{0,40}(something went wrong|encountered an error|technical difficult|trouble (right now|connect|process))"
)
_TOOL_FAILURE = re.compile(
    r"(?i)\s*(?:error(?: ?:| (?:executing|invoking|calling|running) )|[\w.]{1,80}(?-i:Error|Exception)[:(]"
    r"|traceback \(most|an error occurred while running the tool)"
)
_ERROR_EVENT = re.compile(r"((run|stream|response|server|chat|agent|workflow)_?)?(error|exception|failed|failure)")
_FAILED = ("error", "failed", "failure", "fail", "errored", "timeout", "cancelled", "canceled", "aborted")
_FAILED_CODE = re.compile(
    r".*_error|unauthori[sz]ed|forbidden|rate_?limit\w*|\w*quota\w*|throttled|overloaded|[45]\d\d"
)
_NOT_YET = ("queued", "pending", "accepted", "processing", "running", "started", "submitted", "in_progress")
_NO_ERROR = ("none", "null", "false", "0", "ok", "success", "no error")
_NOTHING_FOUND = re.compile(r"(?i)\bno (idea|answer|relevant|match|result|information)|(not|n't) (find|found|know)")
_MESSAGE = ("message", "msg", "errorText", "error_message", "errorMessage", "errmsg", "detail", "error", "errors")
_ANSWER = ("answer", "response", "reply", "output", "text", "content", "result", "data")


def quoted(value: Any, limit: int = 200) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return " ".join(redact(text[:100_000]).split())[:limit]


def looks_failed(text: str, strict: bool = False) -> bool:
    if _REPORT.match(text) or "**ERROR**: " in text or (strict and _HINT.search(text[:2000])):
        return True
    document = parsed(text) if len(text) < 10_000 else None
    return isinstance(document, dict) and bool(_error_in(document) or _is_flagged(document))


def is_tool_failure(result: Any) -> bool:
    """Most frameworks hand a tool's exception to the model as its result. An `error` among other fields is data."""
    if isinstance(document := parsed(result), dict):
        return bool(_error_in(document)) and document.keys() <= {*_MESSAGE, "ok", "success", "status", "code", "type"}
    return isinstance(result, str) and bool(_TOOL_FAILURE.match(result))


def as_failure(reply: Reply) -> Reply:
    """The runner, which knows the case, decides whether the message is the answer after all."""
    cause = f"the reply is an error message: {quoted(reply.text)}"
    return Reply(reply.text, reply.usage, reply.sources, reply.tool_calls, failure=cause)


def reported(detail: Any, reply: Reply | None = None) -> Unanswered:
    code = first(detail, "code", "status", "status_code", "statusCode")
    status = int(code) if re.fullmatch(r"[45]\d\d", str(code)) else None
    return Unanswered(f"the reply reported an error: {quoted(_message(detail))}", reply, status)


def require_no_error(body: Body) -> None:
    """An error event or an error field. One tool's failure is not the agent's."""
    for name, data in body.events:
        if name and _ERROR_EVENT.fullmatch(snake(name)):
            raise reported(data or name)
        for event in data if isinstance(data, list) else [data]:
            if isinstance(event, dict) and (error := _error_in(event)) and "tool" not in (name + kind(event)).lower():
                raise reported(error)


def _error_in(event: Json) -> Any:
    error = event.get("error") or event.get("__error__")
    if isinstance(error, dict) and (error.get("code") == 0 or not any(error.values())):
        return None
    if error and str(error).lower() not in _NO_ERROR:
        return event if isinstance(error, int) else error
    is_named = _ERROR_EVENT.fullmatch(snake(kind(event))) or event.get("object") == "error"
    return event if is_named else None


def flagged(body: Body) -> Reply | None:
    """A reply of no known dialect whose own fields say that it failed, or that its answer is still to come."""
    is_whole = len(body.events) == 1
    for event in body.objects:
        if not is_whole and re.search("tool|step|node", kind(event).lower()):
            continue
        for layer in (event, *(event.get(name) for name in ("data", "result", "response", "output") if is_whole)):
            if not isinstance(layer, dict):
                continue
            if layer is not event and (error := _error_in(layer)):
                raise reported(error)
            if _is_flagged(layer):
                if not (is_whole and isinstance(message := _message(layer), str)):
                    raise reported(layer)
                return as_failure(Reply(message))
            if is_whole and snake(str(layer.get("status"))) in _NOT_YET and not first(layer, "answer"):
                raise Unanswered(f"the reply is a receipt, and the answer must be fetched later: {quoted(event)}")
    return None


def _is_flagged(fields: Json) -> bool:
    answer = first(fields, *_ANSWER)
    for name in ("code", "status", "status_code", "statusCode", "errcode", "error_code", "errorCode", "state"):
        if (value := fields.get(name)) is None:
            continue
        code = str(value).lower()
        if code in _FAILED or _FAILED_CODE.fullmatch(code):
            return True
        # Each API has its own codes. One that is not a usual success counts where it comes with no answer.
        if (
            name != "state"
            and not answer
            and first(fields, *_MESSAGE)
            and re.fullmatch(r"-\d+|(?!2\d\d$)[1-9]\d+", code)
        ):
            return True
    if fields.get("status") is False or any(
        fields.get(name) in (0, "false") for name in ("ok", "success", "succeeded")
    ):
        return not (isinstance(answer, str) and _NOTHING_FOUND.search(answer))
    return bool(
        first(fields, "isError", "is_error", "hasError", "has_error")
        or any(map(fields.get, ("errors", "errorMessage", "error_message")))
    )


def _message(detail: Any) -> Any:
    for _ in range(3):
        inner = at(detail, 0) if isinstance(detail, list) else first(detail, *_MESSAGE, *_ANSWER)
        detail = inner if inner and inner is not True else detail
    return detail
