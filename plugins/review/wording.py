"""The words of the results, with the translations that reports need."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from lladar_core import Metric, Table
from lladar_core.toolkit import read_toml

Cell = str | int | float | Metric | None


class Wording:
    """Fills in an English template, and keeps the same sentence in each other language."""

    def __init__(self) -> None:
        self._templates = read_toml(Path(__file__).with_name("translations.toml"))
        self.translations: dict[str, dict[str, str]] = {language: {} for language in self._templates}

    def __call__(self, template: str, **values: object) -> str:
        text = template.format(**values)
        for language, templates in self._templates.items():
            self.translations[language][text] = templates[template].format(**values)
        return text

    def table(
        self, id: str, title: str, columns: Sequence[str], rows: Iterable[Sequence[Cell]], note: str = ""
    ) -> Table:
        return Table(id, self(title), list(map(self, columns)), list(rows), note and self(note))


def percent(share: float) -> str:
    return f"{share:.1%}"


def cell_text(cell: object) -> str:
    if isinstance(cell, Metric):
        if cell.value is None or cell.low is None or cell.high is None:
            return "–" if cell.value is None else percent(cell.value)
        return f"{percent(cell.value)} ({percent(cell.low)} to {percent(cell.high)})"
    return "–" if cell is None else f"{cell:.2f}" if isinstance(cell, float) else str(cell)


def title_of(name: str) -> str:
    special = {
        "cohen_kappa": "Cohen's kappa",
        "fleiss_kappa": "Fleiss' kappa",
        "krippendorff_alpha": "Krippendorff's alpha",
    }
    return special.get(name, name.replace("_", " ").capitalize())
