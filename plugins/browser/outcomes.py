"""What each way of failing means for the run. No message quotes a response, since messages are saved."""

from __future__ import annotations

import re

from lladar_core import Blocked, ItemError, Reply
from lladar_core.services.replies import Body, CutShort, ReplyReader, Unanswered, Unclear

from .places import Contents, read_contents
from .traffic import MAX_CAPTURED_BYTES, Response

_SIGN_IN = "Run again to sign in and approve anew."
_CUT_OFF = "the response was cut off before its end"
REPORTED = "the site reported an error in its response, or gave no answer"


class Unusable(Blocked):
    """A stop that one response causes, and that the same question may cause every time."""


def require_success(response: Response) -> None:
    """An `ItemError` fails one trial, and `Blocked` stops the run. Neither is ever retried."""
    status = response.status
    if response.state == "redirected":
        raise Blocked(f"The site answered with a redirect, which is not followed. If the session ended: {_SIGN_IN}")
    if status in (401, 403, 419):
        raise Blocked(f"The site refused the session (HTTP {status}). {_SIGN_IN}")
    if status == 429:
        raise Blocked("The site limits its requests (HTTP 429). Wait, then run again with a lower --rate.")
    if response.state == "oversized":
        raise Unusable(f"A response is over the capture limit of {MAX_CAPTURED_BYTES >> 20} MiB. Use --target for it.")
    if not 200 <= status < 300:
        raise ItemError(f"the site answered HTTP {status}" if status else "the connection to the site failed")
    if response.state == "cut":
        raise ItemError(_CUT_OFF)


def complete_contents(reader: ReplyReader, response: Response, question: str, calibrated: Response) -> Contents:
    """The contents of a response that is of the calibration's kind, and that came to the same kind of end."""
    if not response.is_text:
        raise Unusable("The response is not text, JSON, NDJSON or an event stream. Test this agent with --target.")
    if _is_whole_page(response) and not _is_whole_page(calibrated):
        raise Blocked(f"The site sent a web page in place of an answer; it may be the sign-in page. {_SIGN_IN}")
    try:
        usual = reader.split(calibrated.text, calibrated.media_type)
        # A plain answer stays plain even when it happens to look like JSON.
        framing = usual.framing if response.media_type == calibrated.media_type else None
        body = reader.split(response.text, response.media_type, framing)
        return read_contents(body, recognised(reader, body, usual), question)
    except CutShort:
        raise ItemError(_CUT_OFF) from None
    except Unanswered:
        raise ItemError(REPORTED) from None


def recognised(reader: ReplyReader, body: Body, usual: Body) -> Reply | None:
    """A page may borrow a known format and leave out its ending. The calibration, which a person saw whole, tells."""
    try:
        return reader.recognise(body, usual)
    except Unclear:
        return None
    except CutShort:
        if not _has_ending(reader, usual):
            return None
        raise


def _has_ending(reader: ReplyReader, body: Body) -> bool:
    try:
        reader.recognise(body)
    except Unanswered as error:
        return not isinstance(error, CutShort)
    return True


def _is_whole_page(response: Response) -> bool:
    return response.media_type == "text/html" and bool(re.match(r"\s*<(!doctype|html)", response.text, re.IGNORECASE))
