"""The sentences of an analysis, in English, with their translations collected on the way."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from lladar_core import Json
from lladar_core.toolkit import read_toml


@cache
def _texts() -> Json:
    return read_toml(Path(__file__).with_name("wording.toml"))


def _spelt(value: object, names: Mapping[str, str]) -> object:
    if not isinstance(value, list):
        return value
    return " / ".join(names.get(name) or name.replace("_", " ") for name in value)


class Wording:
    def __init__(self) -> None:
        self.translations: dict[str, dict[str, str]] = {"zh-TW": dict(_texts()["names"]["zh-TW"])}

    def __call__(self, key: str, **values: object) -> str:
        """A value that is a list holds ids, such as a dimension's, which each language puts in its own words."""
        texts: dict[str, str] = {
            code: text.format(**{name: _spelt(v, _texts()["names"].get(code, {})) for name, v in values.items()})
            for code, text in _texts()[key].items()
        }
        for code, known in self.translations.items():
            known[texts["en"]] = texts[code]
        return texts["en"]
