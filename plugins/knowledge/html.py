"""Reads web pages, and the HTML inside Markdown."""

from __future__ import annotations

import contextlib
import itertools
import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

from lladar_core import Context
from lladar_core.toolkit import read_text

from .blocks import MAX_SPAN, MINOR_HEADING, Block, Kind, Parsed, squeeze, table, unwrap
from .extracted import laid_out
from .marks import settled
from .unseen import without_unseen

_BLOCKS = re.compile(
    "h[1-6]|p|div|li|ul|ol|dl|dt|dd|pre|blockquote|section|article|main|header|footer|aside|nav|details|summary"
    "|figure|figcaption|caption|address|button|hr|body|form"
)
_UNSEEN = ("script", "style", "template", "svg", "title")
_FURNITURE = (
    "head, script, style, nav, footer, form button, noscript, select, iframe, dialog:not([open]), [role=navigation], "
    "[role=banner], [role=search], [role=contentinfo], body > header:has(nav), body > aside, a.headerlink"
)
_CSS_ASIDES = re.compile(r"/\*.*?\*/|@[^{};]*+(?:;|\{(?:[^{}]++|\{[^{}]*+\})*+\})", re.S)
_CSS_RULE = re.compile(r"(?<![^}])([^{}]++)\{([^{}]*+)\}")
_CSS_SIGHT = re.compile("display|visibility|line-through|super")


def read(path: Path, ctx: Context) -> Parsed:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    page = LexborHTMLParser(read_text(path))
    title = "".join(element.text() for element in page.css("head > title"))
    sheets = "".join(sheet.text() for sheet in page.css("style:not([media=print])"))
    # Later rules win, and an element's own style wins over all. A page that its script reveals is read.
    for selector, style in reversed(_CSS_RULE.findall(_CSS_ASIDES.sub("", sheets))):
        with contextlib.suppress(SelectolaxError):
            for element in page.css(selector.strip()) if _CSS_SIGHT.search(style) else ():
                element.attrs["style"] = f"{style};{element.attributes.get('style') or ''}"
    for element in reversed(page.css(_FURNITURE)):
        element.decompose(recursive=False)
    content = page.css_first("main, [role=main]") or page.body
    blocks = html_blocks(without_unseen(content.inner_html or "" if content else ""))
    # A page's <title> usually ends with the name of the site.
    heading = next((block.plain for block in blocks if block.kind == "heading" and block.level == 1), title)
    return laid_out(blocks, {"title": heading})


def html_blocks(html: str, offset: int = 0) -> list[Block]:
    """The blocks of a piece of HTML that starts at `offset` in its document."""
    reader = _Reader(html, offset)
    reader.feed(html)
    reader.close()
    reader.finish(offset + len(html))
    return reader.blocks


class _Grid:
    """A table being read. A merged cell's text is repeated in every place that it covers."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.cells: dict[tuple[int, int], list[str]] = {}
        self.row = -1
        self._hanging: dict[int, int] = {}
        self.text: list[str] = []
        self.inner: list[Block] = []
        """The tables in its cells."""

    @property
    def holds_data(self) -> bool:
        """Whether it has begun with a row of names, which a table that lays a page out does not."""
        names = ["".join(self.cells.get((0, column), ())).strip() for column in range(3)]
        return self.row > 0 and sum(0 < len(name) < 60 for name in names) > 1

    def open_cell(self, attributes: dict[str, str | None]) -> None:
        down, across = (_span(attributes.get(name)) for name in ("rowspan", "colspan"))
        self.row, self.text = max(self.row, 0), []
        first = next(column for column in itertools.count() if (self.row, column) not in self.cells)
        for column in range(first, first + min(across, MAX_SPAN)):
            self.cells[self.row, column] = self.text
            if down > 1:
                self._hanging[column] = self.row + down

    def open_row(self) -> None:
        self.row += 1
        self._hanging = {column: end for column, end in self._hanging.items() if self.row < end}
        self.cells |= {(self.row, column): self.cells[self.row - 1, column] for column in self._hanging}

    def block(self, end: int) -> Block:
        columns = range(1 + max((column for _, column in self.cells), default=0))
        rows = (["".join(self.cells.get((row, column), ())) for column in columns] for row in range(self.row + 1))
        return table(rows, self.start, end)


def _span(value: str | None) -> int:
    return max(1, int(value[:9])) if value and value.isdecimal() else 1


class _Reader(HTMLParser):
    def __init__(self, html: str, offset: int) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self._lines = list(itertools.accumulate((len(line) + 1 for line in html.split("\n")), initial=offset))
        self._start = offset
        self._text: list[str] = []
        self._kind: Kind = "paragraph"
        self._level = self._lists = 0
        self._unseen = ""
        self._grid: _Grid | None = None
        self._outer: list[_Grid] = []

    @property
    def _position(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        grid = self._grid
        if self._unseen or tag in _UNSEEN:
            self._unseen = self._unseen or tag
        elif tag == "table" and grid and (grid.holds_data or self._outer):
            self._outer.append(grid)
            self._grid = _Grid(self._position)
        elif tag == "table" or (grid and not self._outer and re.fullmatch("h[1-3]", tag)):
            # Any other table that holds tables or sections only lays the page out, so its cells are read as prose.
            if grid:
                self._text += [f"{''.join(cell)}\0" for cell in grid.cells.values()]
                self._grid = None
            self._flush(self._position)
            if tag == "table":
                self._grid = _Grid(self._position)
            else:
                self._open(tag)
        elif grid and tag == "tr":
            grid.open_row()
        elif grid and tag in ("td", "th"):
            grid.open_cell(dict(attrs))
        elif grid and tag == "caption":
            grid.text = self._text
        elif grid and (tag == "br" or _BLOCKS.fullmatch(tag)):
            grid.text.append(" ")
        elif tag == "br":
            self._text.append("\0")
        elif _BLOCKS.fullmatch(tag) or tag in ("td", "th"):
            self._open(tag)

    def _open(self, tag: str) -> None:
        if tag in ("p", "div", "button") and not "".join(self._text).strip() and self._kind != "paragraph":
            return
        self._flush(self._position)
        self._lists += tag in ("ul", "ol")
        if re.fullmatch("h[1-6]", tag):
            self._kind, self._level = "heading", int(tag[1])
        elif tag in ("li", "dd"):
            self._kind, self._level = "list_item", max(self._lists, 1)
        elif tag in ("summary", "dt", "button"):
            self._level = MINOR_HEADING
        elif tag == "pre":
            self._kind = "code"

    def handle_endtag(self, tag: str) -> None:
        end = self._position + len(f"</{tag}>")
        if self._unseen:
            self._unseen = "" if tag == self._unseen else self._unseen
        elif self._grid and tag == "caption" and not self._outer:
            self._grid.start = end
            self._flush(end)
        elif tag == "table" and self._outer:
            self._leave_inner()
        elif tag == "table" or (not self._grid and _BLOCKS.fullmatch(tag)):
            self.finish(end)
            self._lists = max(0, self._lists - (tag in ("ul", "ol")))

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            (self._grid.text if self._grid else self._text).append(data)

    def _leave_inner(self) -> None:
        assert self._grid
        block, deeper, self._grid = self._grid.block(0), self._grid.inner, self._outer.pop()
        if len(block.rows) > 1 and len(block.rows[0]) > 1:
            label = squeeze("".join(self._grid.cells.get((self._grid.row, 0), ())))
            self._grid.inner += [Block("paragraph", label), block]
        else:
            self._grid.text += [f" {cell} " for row in block.rows for cell in row]
        self._grid.inner += deeper

    def finish(self, end: int) -> None:
        while self._outer:
            self._leave_inner()
        if self._grid:
            self.blocks.append(self._grid.block(end))
            self.blocks += [replace(block, start=self._grid.start, end=end) for block in self._grid.inner]
            self._grid = None
        self._flush(end)

    def _flush(self, end: int) -> None:
        text = "".join(self._text)
        lines = filter(None, (unwrap(part.split("\n")) for part in text.split("\0")))
        plain = (" " if self._kind == "heading" else "\n").join(lines)
        if plain:
            if self._kind == "code":
                plain = settled(text).replace("\u200b", "").replace("\0", "\n").strip("\n")
            elif self._level == MINOR_HEADING and plain.endswith(("?", "？")):
                self._kind = "heading"
            self.blocks.append(Block(self._kind, plain, self._level, start=self._start, end=end))
        self._text, self._kind, self._level, self._start = [], "paragraph", 0, end
