from pathlib import Path

from lladar_core.toolkit import read_toml


class Texts:
    def __init__(self, path: Path) -> None:
        self._entries = read_toml(path)
        self._worded: dict[object, str] = {}
        self._chinese = {key: chinese for key, (_, chinese) in self._entries.items() if "{" not in chinese}
        self.translations = {"zh-TW": self._chinese}

    def __call__(self, key: str, /, **values: object) -> str:
        english, chinese = self._entries[key]
        text: str = english.format(**values)
        chinese = chinese.format(**{name: self._worded.get(value, value) for name, value in values.items()})
        self._worded[text] = self._chinese[text] = chinese
        return text


class Loader:
    load = Texts
