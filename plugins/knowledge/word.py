"""Reads Word documents. python-docx opens them; its own view of text and tables misses too much."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx

from lladar_core import Context

from .blocks import MAX_SPAN, MINOR_HEADING, Block, Parsed, squeeze, table
from .extracted import laid_out
from .marks import DOWN, UP
from .office import opened

Properties = dict[str, str]
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_GONE = ("del", "moveFrom", "Fallback", "rt")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_OFF = ("0", "false", "off")
_ASKED = re.compile(r"(?:Q|Question|問|问) ?\d*\s*[:：.]\s*(.{3,200}[?？])")


def read(path: Path, ctx: Context) -> Parsed:
    with opened(path, "a Word document") as data:
        document = docx.Document(data)
        return laid_out(_Walk(document.styles.element).blocks(document.element.body), {})


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _within(parent: Any, *names: str) -> Iterator[Any]:
    """The nearest descendants of these names, through content controls, links and tracked insertions."""
    for child in parent:
        if (name := _name(child)) in names:
            yield child
        elif name not in _GONE and len(child) and child.find(f"{_W}sdtPr/{_W}showingPlcHdr") is None:
            yield from _within(child, *names)


def _properties(element: Any, name: str) -> Properties:
    found = element.find(_W + name)
    parts = () if found is None else (*found, *found.iterfind(f"{_W}numPr/*"))
    return {_name(part): part.get(f"{_W}val", "") for part in parts}


def _is_on(properties: Properties, *names: str) -> bool:
    return any(properties.get(name, "0") not in _OFF for name in names)


class _Walk:
    def __init__(self, styles: Any) -> None:
        elements = {style.get(f"{_W}styleId"): style for style in styles.iterfind(f"{_W}style")}
        self._styles: dict[str, Properties] = {}
        for key, style in elements.items():
            chain = [style]
            while (base := chain[-1].find(f"{_W}basedOn")) is not None and len(chain) < 20:
                chain.append(elements.get(base.get(f"{_W}val"), base))
            layers = (_properties(link, name) for link in reversed(chain) for name in ("pPr", "rPr"))
            self._styles[key] = {name: value for layer in layers for name, value in layer.items()}
            self._styles[key]["name"] = next(
                (name.get(f"{_W}val", "").lower() for name in style.iterfind(f"{_W}name")), ""
            )

    def _styled(self, element: Any, kind: str) -> Properties:
        own = _properties(element, f"{kind}Pr")
        return self._styles.get(own.get(f"{kind}Style", ""), {}) | own

    def blocks(self, parent: Any) -> Iterator[Block]:
        for element in _within(parent, "p", "tbl"):
            if _name(element) == "tbl":
                yield from self._table(element)
            elif not (properties := self._styled(element, "p")).get("name", "").startswith("toc"):
                yield self._block(element, properties)
                for box in _within(element, "txbxContent"):
                    yield from self.blocks(box)

    def _runs(self, paragraph: Any) -> Iterator[tuple[str, bool]]:
        """Each run that is seen, and whether it is bold."""
        inherited = self._styled(paragraph, "p")
        for run in _within(paragraph, "r"):
            properties = inherited | self._styled(run, "r")
            is_white = properties.get("color", "").upper() == "FFFFFF" and not properties.keys() & {"shd", "highlight"}
            if not (_is_on(properties, "vanish", "strike", "dstrike") or (is_white and self._is_on_white(paragraph))):
                parts = _within(run, "t", "txbxContent", *_CHARACTERS)
                text = "".join(p.text or "" if _name(p) == "t" else _CHARACTERS.get(_name(p), "") for p in parts)
                raised = properties.get("vertAlign") == "superscript" or (
                    len(text) < 4 and re.match("[4-9]|[1-9][0-9]", properties.get("position", ""))
                )
                yield UP + text + DOWN if raised and text else text, _is_on(properties, "b")

    def _is_on_white(self, paragraph: Any) -> bool:
        """A cell, a box or a picture may have a colour of its own."""
        body = paragraph.getparent()
        if _name(body) != "body" or body.getparent().find(f"{_W}background") is not None:
            return False
        return not self._styled(paragraph, "p").get("name", "").startswith(("title", "heading"))

    def _block(self, paragraph: Any, properties: Properties) -> Block:
        runs, style = list(self._runs(paragraph)), properties.get("name", "")
        text = "\n".join(filter(None, map(squeeze, "".join(text for text, _ in runs).split("\n"))))
        if heading := re.fullmatch(r"title|heading (\d)", style):
            return Block("heading", squeeze(text), 1 + int(heading[1] or 0))
        if re.fullmatch("[0-8]", outline := properties.get("outlineLvl", "")) and len(text) < 150:
            return Block("heading", squeeze(text), 2 + int(outline))
        if asked := _ASKED.fullmatch(text):
            return Block("heading", asked[1], MINOR_HEADING + 1)
        # Many people make a heading by making a short line bold.
        is_bold = all(bold for text, bold in runs if text.strip())
        if is_bold and re.fullmatch(r".{1,200}[?？]", text):
            return Block("heading", text, MINOR_HEADING + 1)
        if _is_on(properties, "numId") or re.match("list (bullet|number)", style):
            depth = (
                1 + int(properties["ilvl"]) if "ilvl" in properties else int(style[-1]) if style[-1:].isdigit() else 1
            )
            return Block("list_item", text, depth)
        if is_bold and re.fullmatch(r".{1,100}[^.:。：]", text):
            return Block("heading", text, MINOR_HEADING)
        return Block("paragraph", text)

    def _table(self, element: Any) -> Iterator[Block]:
        rows: list[list[str]] = []
        cells, inner = [], []
        for row in _within(element, "tr"):
            if "del" in (shape := _properties(row, "trPr")):
                continue
            texts = [""] * min(int(shape.get("gridBefore") or 0), MAX_SPAN)
            for cell in _within(row, "tc"):
                shape, parts = _properties(cell, "tcPr"), list(_within(cell, "p", "tbl"))
                text = " ".join("".join(t for t, _ in self._runs(part)) for part in parts if _name(part) == "p")
                if shape.get("vMerge") in ("", "continue") and rows and len(texts) < len(rows[-1]):
                    text = rows[-1][len(texts)]
                elif shape.get("hMerge") in ("", "continue") and texts:
                    text = texts[-1]
                texts += [text] * min(int(shape.get("gridSpan") or 1), MAX_SPAN)
                cells.append(cell)
                inner += [(texts[0], part) for part in parts if _name(part) == "tbl"]
            rows.append(texts)
        # A frame, or a row that only sets tables side by side, lays the page out.
        if len(cells) == len(rows) or (inner and len(rows) == 1):
            yield from (block for cell in cells for block in self.blocks(cell))
            return
        yield table(rows)
        for label, nested in inner:
            yield Block("paragraph", squeeze(label))
            yield from self._table(nested)
