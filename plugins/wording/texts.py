from pathlib import Path

from lladar_core.toolkit import read_toml


class Texts:
    def __init__(self, path: Path) -> None:
        self._entries = read_toml(path)
        self._names: dict[str, str] = self._entries.pop("names", {})
        self._english_names: dict[str, str] = self._entries.pop("english_names", {})
        self._worded: dict[object, str] = {}
        self._chinese = dict(self._names)
        self.translations = {"zh-TW": self._chinese}

    def __call__(self, key: str, /, **values: object) -> str:
        english, chinese = self._entries[key]
        text: str = english.format(**{name: _shown(v, self._english_names, {}) for name, v in values.items()})
        chinese = chinese.format(**{name: _shown(v, self._names, self._worded) for name, v in values.items()})
        self._worded[text] = self._chinese[text] = chinese
        return text


def _shown(value: object, names: dict[str, str], worded: dict[object, str]) -> object:
    if isinstance(value, list):
        return " / ".join(names.get(name) or name.replace("_", " ") for name in value)
    return worded.get(value, value)


class Loader:
    load = Texts
