"""Finds out whether the documents answer a question differently elsewhere, without asking about all of them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from .candidates import Candidate, candidates
from .pages import Section
from .words import word_set

_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]{3,}")
_MAX_SEARCHED, _MAX_READ = 2000, 30
"""How many sections are searched for one question's words, and how many are then read. They keep the work linear."""
_ASKING = word_set("what which who when where how many much does can should the for are use value 多 少 幾 几 是 的")
"""A question may have these from its rule, and its section by chance."""


class Library:
    def __init__(self, sections: Sequence[Section]) -> None:
        self._texts = {section: "\n".join(p.plain for p in section.passages).lower() for section in sections}
        self._having: defaultdict[str, list[Section]] = defaultdict(list)
        for section, text in self._texts.items():
            for word in set(_WORD.findall(text)):
                self._having[word].append(section)
        self._read: dict[Section, dict[str, list[Candidate]]] = {}
        self._alike: dict[str, tuple[list[Candidate], bool]] = {}

    def candidates(self, section: Section) -> dict[str, list[Candidate]]:
        """By their keys."""
        if section not in self._read:
            found = self._read[section] = {}
            for candidate in candidates(section):
                found.setdefault(candidate.key, []).append(candidate)
        return self._read[section]

    def unambiguous(self, candidate: Candidate) -> str | None:
        """The shortest wording that no other answer has too."""
        if candidate.key not in self._alike:
            self._alike[candidate.key] = self._search(candidate)
        alike, is_common = self._alike[candidate.key]
        near = self.candidates(candidate.section)[candidate.key]
        rivals = [other.wordings.steps for other in (*near, *alike) if other.answer != candidate.answer]
        steps = candidate.wordings.steps
        first = len(steps) - 1 if is_common else candidate.wordings.least
        return next((step for step in steps[first:] if not any(step in rival for rival in rivals)), None)

    def _search(self, candidate: Candidate) -> tuple[list[Candidate], bool]:
        """Those with the same key, and whether too many sections have its words to tell."""
        text = self._texts[candidate.section]
        asked = set(_WORD.findall(candidate.draft.question.lower())) & set(_WORD.findall(text))
        words = sorted(asked - _ASKING, key=lambda word: (len(self._having[word]), word))
        having = self._having[words[0]] if words else []
        sections = [s for s in having[:_MAX_SEARCHED] if all(word in self._texts[s] for word in words[1:])]
        alike = [other for s in sections[:_MAX_READ] for other in self.candidates(s).get(candidate.key, ())]
        differ = len({other.answer for other in (candidate, *alike)}) > 1
        return alike, differ and (len(having) > _MAX_SEARCHED or len(sections) > _MAX_READ)
