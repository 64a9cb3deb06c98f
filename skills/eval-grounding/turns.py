"""Gathers, for each of the agent's turns, its claims and what they may rest on."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from lladar_core import Context, Item, Message, Trial
from lladar_core.services.citations import Citations
from lladar_core.services.judges import Judges
from lladar_core.services.numbers import Numbers
from lladar_core.services.sentences import Sentences

from . import rules
from .claims import Claim, claims_of
from .figures import Figures
from .material import Document, as_text
from .rules import Finding, Ground

if TYPE_CHECKING:
    from .knowledge import Library

_REMEMBERED = 2048
_PROSE = re.compile(r"\w [^\s,:]{1,30} [^\s:]{1,30}[.!](?:[\s,]|$)|(?:\b[a-z]{1,20} ){8}|\w{4}。")


class Turn(NamedTuple):
    place: int | None
    """Among the messages, in a conversation."""
    answer: str
    ground: Ground
    ruled: Sequence[tuple[Claim, Finding]]


def has_results(trial: Trial, ctx: Context) -> bool:
    """Whether its tools gave something to check an answer against. Only a model can reason from bare data."""
    results = [call.result for call in trial.tool_calls or () if call.result is not None]
    if results and ctx.service(Judges).chosen == "model":
        return True
    return any(_PROSE.search(as_text(result)[:10_000]) for result in results)


class Turns:
    def __init__(self, ctx: Context, library: "Library | None") -> None:
        self._ctx, self._library, self._citations = ctx, library, ctx.service(Citations)
        self._figures = Figures(ctx.service(Numbers))
        self._read = lru_cache(_REMEMBERED)(partial(Document, sentences=ctx.service(Sentences)))

    def can_read(self, trial: Trial) -> bool:
        """An empty list of sources says that the answer rests on nothing; a list of names does not say on what."""
        if self._library or trial.sources == ():
            return True
        return self._has_text(trial) if trial.sources else has_results(trial, self._ctx)

    def _has_text(self, trial: Trial) -> bool:
        return any(map(self._citations.text, trial.sources or ()))

    def of(self, item: Item) -> Iterator[Turn]:
        """Each turn may rest on what the turns before it found."""
        trial, read = item.trial, self._read
        library = None if self._has_text(trial) else self._library
        only = Message("assistant", item.answer, trial.sources, trial.tool_calls)
        texts: list[str] = [item.case.data["system"]] if "system" in item.case.data else []
        given: list[str] = []
        for index, message in enumerate(trial.messages or (Message("user", item.case.question), only)):
            if message.role == "user":
                given.append(message.content)
                continue
            texts += self._texts(message)
            if claims := list(claims_of(message.content, self._ctx)):
                queries = [" ".join([*given[-1:], claims[0].plain]), *(claim.plain for claim in claims)]
                found = [text for query in queries for text in library.search(query)] if library else []
                ground = Ground([read(text) for text in dict.fromkeys(texts + found)], [read(text) for text in given])
                ruled = [(claim, rules.judge(claim, ground, self._figures)) for claim in claims]
                yield Turn(index if trial.messages else None, message.content, ground, ruled)

    def _texts(self, message: Message) -> Iterator[str]:
        for source in message.sources or ():
            if text := self._citations.text(source):
                yield f"{source.title}:\n\n{text}" if source.title else text
        for call in message.tool_calls or ():
            yield f"{call.name}:\n\n{as_text(call.arguments)}\n\n{as_text(call.error or call.result)}"
