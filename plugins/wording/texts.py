from pathlib import Path

from lladar_core.toolkit import read_toml


class Texts:
    def __init__(self, path: Path) -> None:
        self._entries = read_toml(path)
        self._worded: dict[object, str] = {}
        self._chinese: dict[str, str] = self._entries.pop("names", {})
        self.translations = {"zh-TW": self._chinese}

    def __call__(self, key: str, /, **values: object) -> str:
        english, chinese = self._entries[key]
        text: str = english.format(**values)
        chinese = chinese.format(**{name: self._worded.get(value, value) for name, value in values.items()})
        self._worded[text] = self._chinese[text] = chinese
        return text


class Loader:
    load = Texts
