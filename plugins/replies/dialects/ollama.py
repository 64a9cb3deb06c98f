"""Ollama's /api/chat and /api/generate: lines of JSON, the last of which is `done`."""

from lladar_core import Reply
from lladar_core.services.replies import Body

from ..fields import at
from ..messages import add_message
from ..turn import Turn


def read(body: Body) -> Reply | None:
    lines = [line for line in body.objects if "done" in line and "model" in line and "created_at" in line]
    if not any(at(line, "message", "role") or "response" in line for line in lines):
        return None
    turn = Turn()
    for line in lines:
        add_message(turn, line.get("message") or {"content": line.get("response")})
        turn.stop(line.get("done_reason"))
    turn.count(lines[-1])
    return turn.reply(ended=lines[-1]["done"])
