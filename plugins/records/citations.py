"""What a source says, and what it is called."""

import re
import unicodedata
from functools import lru_cache
from urllib.parse import unquote

from lladar_core import Retrieved

_EXTENSION = r"\.(?:mdx?|markdown|te?xt|rst|x?html?|pdf|docx?|pptx?|xlsx?|csv|jsonl?|aspx?|php)"
_PLACE = r"(?:[#?:]\S*|,? \(?(?:p\.|page|chunk) ?\d+\)?|[-_]\w*\d)?"
_ONLY_A_NAME = re.compile(rf"\w+://\S+|(?:\S+ ){{0,4}}\S+{_EXTENSION}{_PLACE}", re.I)
_ENDING = re.compile(rf"{_EXTENSION}{_PLACE}$", re.I)
_LONGEST_NAME = 500


class Names:
    def text(self, source: Retrieved) -> str:
        text = source.text or ""
        return "" if not text.strip() or (len(text) <= _LONGEST_NAME and _ONLY_A_NAME.fullmatch(text.strip())) else text

    def names(self, source: Retrieved, name: str) -> bool:
        wanted = _path(name)
        known = (source.id, source.uri, source.title, source.text)
        paths = (_path(own) for own in known if own and len(own) <= _LONGEST_NAME)
        if "#" in name:  # One chunk of a document, and not its neighbours.
            return any(own and own.casefold().endswith(name.casefold()) for own in known)
        return any(
            path and wanted and all(a == b for a, b in zip(path[::-1], wanted[::-1], strict=False)) for path in paths
        )


@lru_cache(4096)
def _path(name: str) -> tuple[str, ...]:
    name = re.sub(r"(?<=\S)#\S*$|\?\S+$", "", name.strip())
    name = _ENDING.sub("", unicodedata.normalize("NFKC", unquote(name)).casefold())
    return tuple(re.sub(r"[\s_-]+", " ", part) for part in re.split(r"[/\\]", name) if part.strip("."))
