"""The `Corrections` service."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lladar_core import Json, LladarError, Row
from lladar_core.services.corrections import Correction
from lladar_core.toolkit import digest, redact

from .labels import ANSWER, CASE, case_of, label_column_of, rows_of, text_of, truth_of

_BAD_CASE = "bad_case"
_KEY_LENGTH = 24


@dataclass(frozen=True)
class Files:
    corrections: tuple[Path, ...] = ()
    """People's verdicts, as records with human_correct. They override the judge. It repeats, and a later file wins."""

    @cached_property
    def given(self) -> list[Correction]:
        return list({found.key: found for path in self.corrections for _, found in self.rows(path) if found}.values())

    def rows(self, path: Path) -> list[tuple[Row, Correction | None]]:
        rows = rows_of(path, CASE)
        column = label_column_of(rows, None)
        if rows and not column and not any(_BAD_CASE in row.fields for row in rows):
            raise LladarError(f"{path}: there is no human_correct column. Add one with true or false.")
        entries = [(row, self._correction(row, column or "human_correct")) for row in rows]
        first: dict[str, Correction] = {}
        for row, found in entries:
            if found and (other := first.setdefault(found.key, found)).correct != found.correct:
                raise LladarError(f"{row.where}: line {other.row.line} gives this answer the other verdict. Keep one.")
        return entries

    def _correction(self, row: Row, column: str) -> Correction | None:
        bad, correct = truth_of(row, _BAD_CASE), truth_of(row, column)
        if not bad and (correct is None or row.fields.get(ANSWER, "") is None):
            return None
        question, expected = case_of(row)
        if bad:
            return Correction(self.key(question, expected), None, row)
        return Correction(self.key(question, expected, text_of(row, ANSWER, row.fields.get(ANSWER))), correct, row)

    def key(self, question: str, expected_answer: str, answer: str | None = None) -> str:
        # An evaluation holds its answers redacted, and a file that a person writes may not.
        said = [] if answer is None else [redact(answer, f"{question}\n{expected_answer}")]
        return digest([_as_saved(text) for text in (question, expected_answer, *said)])[:_KEY_LENGTH]

    def describe(self) -> Json:
        return {"verdicts": {found.key: found.correct for found in self.given}}


def _as_saved(text: str) -> str:
    """Less what a trip through a spreadsheet or an editor changes: line ends, outer space and Unicode form."""
    return unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text)).strip()
