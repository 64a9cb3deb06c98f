"""n8n's streamed webhook: each node's text comes between a `begin` and an `end`. Its whole reply has ordinary names."""

from lladar_core import Reply
from lladar_core.services.replies import Body

from ..documents import read_document
from ..failures import flagged
from ..fields import at, kind, parsed
from ..framing import split
from ..turn import Turn


def read(body: Body) -> Reply | None:
    chunks = [chunk for chunk in body.objects if kind(chunk) in ("begin", "item", "end")]
    if not any(at(chunk, "metadata", "nodeId") or at(chunk, "metadata", "nodeName") for chunk in chunks):
        return None
    turn = Turn()
    is_new = False
    for chunk in chunks:
        if kind(chunk) == "item" and chunk.get("content"):
            if is_new:
                turn.restart()
            turn.say(chunk["content"])
        is_new = kind(chunk) == "begin" or (is_new and not chunk.get("content"))
    reply = turn.reply(ended=kind(chunks[-1]) == "end")
    # A Respond to Webhook node sends its JSON as one item.
    if isinstance(document := parsed(reply.text), dict | list) and at(chunks, -2, "content") == reply.text:
        return flagged(split(reply.text)) or read_document(document)
    return reply
