"""The sentences of the score's tables and notes, in English, with their translations collected on the way."""

from pathlib import Path

from lladar_core.toolkit import read_toml


class Wording:
    def __init__(self) -> None:
        self._texts = read_toml(Path(__file__).with_name("wording.toml"))
        self.chinese: dict[str, str] = dict(self._texts["names"]["zh-TW"])

    def __call__(self, key: str, **values: object) -> str:
        english: str = self._texts[key]["en"].format(**values)
        self.chinese[english] = self._texts[key]["zh-TW"].format(**values)
        return english

    def each(self, keys: str) -> list[str]:
        return [self(key) for key in keys.split()]
