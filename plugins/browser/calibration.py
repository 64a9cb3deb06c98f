"""Finds, in all that a page did, the requests that put the calibration question and brought its answer."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lladar_core import Blocked
from lladar_core.services.replies import ReplyReader, Unanswered

from .fields import carries, values
from .outcomes import recognised, require_success
from .places import Place, read_contents
from .ranking import Merit, ranked
from .recipe import Recipe, followed_by, recipe_for
from .traffic import Exchange, Response

_OTHER_WAYS = "Test the agent behind the page with --project or --target."


@dataclass(frozen=True, repr=False)
class Recording:
    exchanges: Sequence[Exchange]
    page_text: str = ""
    used_socket: bool = False
    """Whether the question went out over a WebSocket."""


@dataclass(frozen=True, repr=False)
class Calibration:
    recipe: Recipe
    response: Response
    places: Sequence[Place]
    """Where in the response the answer may be, likeliest first."""


class _Route(NamedTuple):
    recipe: Recipe
    last: Exchange
    ranking: list[tuple[Merit, Place]]

    @property
    def merit(self) -> Merit:
        return self.ranking[0][0]


def calibrate(reader: ReplyReader, recording: Recording, question: str, keep_conversation: bool = False) -> Calibration:
    """The question may also go to analytics, or for a title: the request to keep is the one that gets the answer."""
    carriers = [exchange for exchange in recording.exchanges if carries(exchange.request, question)]
    if recording.used_socket or any("EIO=" in carrier.request.url for carrier in carriers):
        raise Blocked(
            f"The page sends questions over a WebSocket or Socket.IO, which cannot be replayed. {_OTHER_WAYS}"
        )
    if not carriers:
        raise Blocked(
            "No request of the page held the calibration question as JSON, a form, a query or plain text. "
            "Run again, and submit it exactly as shown before you press Enter."
        )
    routes = [
        _Route(recipe, last, ranking)
        for asking in carriers
        for recipe, last in _routes(recording.exchanges, asking, question, keep_conversation)
        if (ranking := _ranking(reader, last, question, recording.page_text))
    ]
    if not any(route.merit.plausible and (route.merit.displayed or route.merit.named) for route in routes):
        for carrier in carriers:
            if carrier.response.state != "open":
                require_success(carrier.response)
    if not routes:
        raise Blocked(
            "The calibration question got no complete response in text, JSON, NDJSON or an event stream. "
            "Run again, and wait for the whole answer before you press Enter."
        )
    # Where the answer comes twice, as when the page reloads its history, the direct way is the surer.
    recipe, last, ranking = max(routes, key=lambda route: (route.merit[:3], route.last in carriers, route.merit))
    fetches = [exchange for exchange in recording.exchanges if exchange.request.url == last.request.url]
    if last not in carriers and len({exchange.response.content for exchange in fetches}) > 1:
        raise Blocked(f"The page polls for its answer, or builds it up over several requests. {_OTHER_WAYS}")
    return Calibration(recipe, last.response, [place for _, place in ranking])


def _routes(
    exchanges: Sequence[Exchange], asking: Exchange, question: str, keep_conversation: bool
) -> Iterator[tuple[Recipe, Exchange]]:
    if not 200 <= asking.response.status < 300:
        return
    position = exchanges.index(asking)
    recipe = recipe_for(asking, exchanges[:position], question, keep_conversation)
    yield recipe, asking
    for later in exchanges[position + 1 :]:
        if later.request.method == "GET" and (longer := followed_by(recipe, asking, later.request)):
            yield longer, later


def _ranking(reader: ReplyReader, exchange: Exchange, question: str, page_text: str) -> list[tuple[Merit, Place]]:
    request, response = exchange.request, exchange.response
    if not (200 <= response.status < 300 and response.is_text):
        return []
    try:
        body = reader.split(response.text, response.media_type)
    except Unanswered:
        return []
    reply = None
    with contextlib.suppress(Unanswered):  # A failure is reported once this response is known to be the answer.
        reply = recognised(reader, body, body)
    return ranked(read_contents(body, reply, question), values(request), page_text)
