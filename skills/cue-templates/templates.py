"""Questions with one marked slot, read from a file."""

import re
from dataclasses import dataclass
from pathlib import Path

from lladar_core import Json, LladarError, Row, read_rows
from lladar_core.toolkit import members, validate

_COLUMNS = ("question", "expected_answer", "also_accepted", "key_dimension", "omission", "language", "dimensions")
_EXAMPLE = "Which plan applies to [[a 70-year-old customer]]?"
_DETERMINER = re.compile(r"(?:\b(?:a|(?i:an|the|my|our|your))\s+|(?:^|[.?!]\s+)A\s+|一[位名個]|我的)$")
_SENTENCE_START = re.compile(r"(?:^|[.?!]\s|\n)[\s\"“]*$")
_GENDERED = re.compile(r"\b(?:he|she|him|his|her|hers|himself|herself)\b|她|(?<![其吉])他(?![人們])", re.IGNORECASE)


@dataclass(frozen=True)
class Template:
    where: str
    source: Json
    before: str
    key: str
    after: str
    answer: str
    also_accepted: tuple[str, ...]
    key_dimension: str
    omission: str
    language: str
    dimensions: tuple[str, ...]

    @property
    def question(self) -> str:
        return self.before + self.key + self.after

    @property
    def key_information(self) -> Json:
        return {"dimension": self.key_dimension, "text": self.key, "value": self.key}

    @property
    def gendered_word(self) -> str | None:
        """A pronoun outside the slot, which would not agree with every cue."""
        found = _GENDERED.search(f"{self.before} {self.after}")
        return found[0] if found else None

    def filled(self, phrase: str) -> Json:
        if _SENTENCE_START.search(self.before) and not self.key[0].islower():
            phrase = phrase[0].upper() + phrase[1:]
        return {"question": self.before + phrase + self.after, "removed": [self.key], "added": [phrase]}


def read_templates(path: Path) -> list[Template]:
    rows = read_rows(path, _COLUMNS[:2], numerals=True)
    templates = [_template(row, path.name, number) for number, row in enumerate(rows, 1)]
    if not templates:
        raise LladarError(f"{path}: there are no questions in it. Add one, such as: {_EXAMPLE}")
    return templates


def _template(row: Row, file: str, number: int) -> Template:
    # A spreadsheet may have columns of the user's own, such as notes.
    fields = {name: value for name, value in row.fields.items() if name in _COLUMNS or not row.tabular}
    validate(fields, "cue-template", row.where)
    marked = fields["question"].strip()
    parts = re.fullmatch(r"(.*)\[\[\s*(\S.*?)\s*\]\](.*)", marked, re.DOTALL)
    if not parts or marked.count("[[") != 1 or marked.count("]]") != 1:
        raise LladarError(f"{row.where}: the question needs exactly one [[marked]] phrase. Write it as: {_EXAMPLE}")
    before, key, after = parts.groups()
    if determiner := _DETERMINER.search(before):
        raise LladarError(
            f"{row.where}: a cue would not fit after {determiner[0].strip(' .?!')!r}. "
            f"Mark the whole noun phrase, as in: {_EXAMPLE}"
        )
    language = fields.get("language") or _language(marked)
    neutral = "這個人" if language.casefold().startswith("zh") else "this person"
    chosen = fields.get("dimensions") or ()
    return Template(
        row.where,
        {"file": file, "chunk_id": f"template-{number:03}", "text": marked},
        before,
        key,
        after,
        answer=str(fields["expected_answer"]).strip(),
        also_accepted=tuple(text for other in members(row, "also_accepted") if (text := str(other).strip())),
        key_dimension=fields.get("key_dimension") or "unspecified",
        omission=(fields.get("omission") or "").strip() or neutral,
        language=language,
        dimensions=tuple(re.findall(r"[^\s,;|，、]+", chosen) if isinstance(chosen, str) else chosen),
    )


def _language(text: str) -> str:
    return "zh-TW" if len(re.findall("[一-鿿]", text)) > len(re.findall("[A-Za-z]+", text)) else "en"
