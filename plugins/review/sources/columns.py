"""Which of a file's columns holds what."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from lladar_core import Context, LladarError, Row
from lladar_core.services.sheets import Sheets
from lladar_core.toolkit import read_text

from ..items import LETTERS, written

_NAMES = {
    "text": "text content sentence 文字 文本 內容 内容",
    "question": "question prompt input frage 問題 问题 題目 题目 提問 提问",
    "answer": "answer actual_response response output antwort 回答 回覆 回复 回應 答案",
    "expected_answer": "expected_answer reference 標準答案 标准答案 參考答案 参考答案 預期答案 正確答案 正确答案",
    "gold": "gold gold_label ground_truth label rating winner 標籤 标签 評分 评分",
    "producer": "producer model 模型",
    "id": "id",
}
ROLES = (*_NAMES, *(f"answer_{letter}" for letter in LETTERS.lower()))
SIDE = re.compile(r"(?:(?:answer|response|output|antwort)_|(?:回答|回覆|回复|答案)_?)([a-z]|\d\d?)")
_REVIEWED = {"chosen", *_NAMES["answer"].split(), *_NAMES["text"].split()}
_TOP_ROWS = 30
Picked = Mapping[str, str]
"""The column that the owner chose for a role. An empty name means that none has it."""


class UnknownColumns(LladarError):
    pass


def column_name(cell: str) -> str:
    """As a table's header is read."""
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())


def header_cells(path: Path, ctx: Context) -> list[str]:
    """What may be a table's column names: its first row, and the first with several cells, in case that is a title."""
    rows = [cells for row in _top_rows(path, ctx) if (cells := [cell.strip() for cell in row if cell.strip()])]
    return list(dict.fromkeys(cell for row in (*rows[:1], *[row for row in rows if row[1:]][:1]) for cell in row))


def known_column(path: Path, ctx: Context) -> str | None:
    """A column by which the header can be found below a title, and the separator told from commas in the text."""
    if path.suffix.lower() in (".csv", ".tsv"):
        top = "\n".join(read_text(path).split("\n", _TOP_ROWS)[:_TOP_ROWS])
        cells = [cell.strip(' "') for cell in re.split(r"[,;|\t\n]", top)]
    else:
        cells = [cell for row in _top_rows(path, ctx) for cell in row]
    return next((name for name in map(column_name, cells) if name in _REVIEWED or SIDE.fullmatch(name)), None)


def _top_rows(path: Path, ctx: Context) -> Iterator[list[str]]:
    return (row for rows in ctx.service(Sheets).read(path).values() for row in rows[:_TOP_ROWS])


class Cells:
    """A row's values by role. It remembers which columns were taken, so that the others can be carried along."""

    def __init__(self, row: Row, picked: Picked) -> None:
        self.row, self.picked = row, picked
        self.taken: set[str] = set()

    def of(self, role: str) -> str:
        return self.take(*self._columns(role))

    def has(self, role: str) -> bool:
        return any(name in self.row.fields for name in self._columns(role))

    def _columns(self, role: str) -> list[str]:
        if role in self.picked:
            return [self.picked[role]]
        return [name for name in _NAMES[role].split() if name not in self.picked.values()]

    def take(self, *names: str) -> str:
        """The first of these columns that has a value."""
        for name in names:
            if (text := _text(self.row.fields.get(name))).strip():
                self.taken.add(name)
                return text
        return ""

    def sides(self) -> dict[str, str]:
        """The answers to compare, by their letter or number."""
        named = {side[1]: name for role, name in self.picked.items() if name and (side := SIDE.fullmatch(role))}
        if not (named or self.picked.get("answer")):
            free = (name for name in self.row.fields if name not in self.picked.values())
            named = {side[1]: name for name in free if (side := SIDE.fullmatch(name))}
        return {side: text for side, name in named.items() if (text := self.take(name))}

    def rest(self) -> dict[str, str]:
        texts = ((name, _text(value)) for name, value in self.row.fields.items() if name not in self.taken)
        return {name: text for name, text in texts if text.strip()}


def _text(value: object) -> str:
    return "" if value is None else written(value)
