"""A short cut for the two commonest replies, where nothing else in them can matter."""

import json

from lladar_core import Reply

from .details import usage_of

_ANSWERS = {"answer", "response", "reply", "output", "text"}
_OF_A_COMPLETION = {"choices", "id", "object", "created", "model", "usage", "system_fingerprint", "service_tier"}
_OF_A_CHOICE = {"message", "index", "finish_reason", "logprobs"}
_MAX_BRACKETS = 20


def read_plain(text: str) -> Reply | None:
    """What the whole reader would give, or None."""
    if not text.startswith("{") or text.count("{") + text.count("[") > _MAX_BRACKETS:
        return None
    try:
        document = json.loads(text)
    except ValueError:
        return None
    match document:
        case {"choices": [{"message": {"content": str(answer)} as message} as choice]}:
            is_plain = document.keys() <= _OF_A_COMPLETION and choice.keys() <= _OF_A_CHOICE
            is_plain = is_plain and choice.get("finish_reason") in (None, "stop") and not choice.get("index")
            if is_plain and answer.strip() and all(message[n] is None for n in message.keys() - {"role", "content"}):
                return Reply(answer, usage_of(document["usage"]) if "usage" in document else None)
        case _ if len(document) == 1 and document.keys() <= _ANSWERS:
            (answer,) = document.values()
            return Reply(answer) if isinstance(answer, str) else None
    return None
