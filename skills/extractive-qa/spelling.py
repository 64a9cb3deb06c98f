from __future__ import annotations

import re
from dataclasses import dataclass

from lladar_core import Source

from .lexicon import is_known
from .words import decapitalize

_COMMON_ENDING = re.compile(r"(?:ing|[st]ion|ment|ship|[ae]nce|ity|ery|age|ness|ed|ly|[^s]s)$")
# Next to another capital, a word may only be part of a name or of a heading in title case.
_LONE_CAPITAL = re.compile(r"(?<![\w-])[a-z]+,? ([A-Z][a-z]+)\b(?! [A-Z])")
_SAMPLE = 50_000


@dataclass(frozen=True, slots=True)
class Spelling:
    """How a document writes its words in mid-sentence, which tells a name from a word that merely comes first."""

    lower: frozenset[str]
    names: frozenset[str]
    prose: str
    lower_prose: str

    @classmethod
    def of(cls, source: Source) -> Spelling:
        prose = "\n".join(passage.plain for passage in source.passages if passage.kind in ("paragraph", "list_item"))
        titled = (word for word in re.findall(r"\b[A-Z][a-z]+\b", source.title) if not _COMMON_ENDING.search(word))
        names = frozenset((*_LONE_CAPITAL.findall(prose), *titled))
        return cls(frozenset(re.findall(r" ([a-z]+)", prose)), names, prose[:_SAMPLE], prose[:_SAMPLE].lower())

    def phrase(self, heading: str) -> str:
        """A heading's words as the prose would write them."""
        if not any(map(str.istitle, heading.split()[1:])):
            return self.mid_sentence(heading)
        if f" {heading}" in self.prose:
            return heading
        lowered = re.sub(r"\b[A-Z][a-z]+\b", lambda word: word[0].lower(), heading)
        return (
            lowered
            if all(word in self.lower or is_known(word) for word in lowered.split() if word.islower())
            else heading
        )

    def mid_sentence(self, text: str) -> str:
        first, second = (*text.split(" ", 2), "")[:2]
        word = re.sub(r"['’].*|\W+$", "", first)
        if word[1:] != word[1:].lower() or len(word) < 2 or second.istitle():
            return decapitalize(text)
        common = word.lower() in self.lower or (word not in self.names and is_known(word.lower()))
        return text[0].lower() + text[1:] if common else decapitalize(text)
