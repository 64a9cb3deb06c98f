"""Rasa's REST channel: the answer is all of its bubbles."""

from lladar_core import Reply
from lladar_core.services.replies import Body

from ..documents import unclear


def read(body: Body) -> Reply | None:
    if not body.objects or not all("recipient_id" in bubble for bubble in body.objects):
        return None
    if not (texts := [bubble["text"] for bubble in body.objects if bubble.get("text")]):
        raise unclear(body.objects)
    return Reply("\n".join(texts))
