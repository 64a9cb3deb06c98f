"""Reads Markdown as site generators and wikis write it: with front matter, HTML, tables and template tags."""

from __future__ import annotations

import itertools
import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lladar_core import Context
from lladar_core.toolkit import read_text

from .blocks import Block, Kind, Parsed, table, unwrap
from .html import html_blocks
from .marks import DOWN, UP
from .unseen import without_unseen

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n(?=\s*(?:#[^\n]*\n\s*)*[\w\"'-]+ ?[:=])(.*?\n)\1[ \t]*(?:\n|\Z)", re.S
)
_TAG = r"(?:\{%[^\n{}]*%\}|\{\{[<%][^\n{}]*[>%]\}\})"
_SCAFFOLDING = re.compile(
    rf"^[ \t]*(?:{_TAG}|:::.*|\{{:.*\}})[ \t]*$"  # a template tag or a directive on a line of its own
    rf"|(?<=\]\()(?:{_TAG}|\{{\{{[^\n{{}}]*\}}\}})"  # a link's computed address
    r"|\{ ?#[\w-]+ ?\}[ \t]*$|(?<=.)\[\^[\w-]+\]|\[![A-Z]+\]",  # an anchor, a footnote mark, an alert's label
    re.M,
)
_FOOTNOTE = re.compile(r"^\[\^[\w-]+\]: *", re.M)
_BOX = re.compile(r'^(!!!|\?\?\?\+?|===(?= "))(?: [\w-]+)*(?: "(.*)")?[ \t]*((?:\n+(?: {4}|\t).*)+)', re.M)
# CommonMark misses a strike beside Chinese or punctuation, and GitHub takes single tildes too.
_STRUCK = re.compile(r"~~[^~]+~~|(?<![\w~])~[^\s~](?:[^~]*[^\s~(-])?~(?![\w~$])")
_RAISED = re.compile(r"(?<=\S)\^([\w,-]{1,8})\^|\^\[[^\[\]]*\]")
_INDENTED_HTML = re.compile(r"\s*</?(?:div|p|li|ul|ol|h[1-6]|table)\b")


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def read(path: Path, ctx: Context) -> Parsed:
    return parse_markdown(read_text(path))


def parse_markdown(text: str) -> Parsed:
    front = _FRONT_MATTER.match(text)
    start = front.end() if front else 0
    metadata, warning = _settings(front[1], front[2]) if front else ({}, "")
    return Parsed(
        text, list(_blocks(text[:start] + without_unseen(text[start:], markdown=True), start)), metadata, warning
    )


def _settings(fence: str, text: str) -> tuple[dict[str, Any], str]:
    import yaml

    try:
        values = tomllib.loads(text) if fence == "+++" else yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError):
        values = None
    if not isinstance(values, dict):
        return {}, "its front matter is not valid, so its title is not used. Check the quotes and the indentation."
    return {name: value for name, value in values.items() if isinstance(value, str)}, ""


def _blocks(text: str, start: int) -> Iterator[Block]:
    # Removing scaffolding keeps every line in its place, and the parser locates blocks by line.
    cleared = _FOOTNOTE.sub("- ", _BOX.sub(_unboxed, _SCAFFOLDING.sub("", text[start:])))
    tokens = _parser().parse(cleared.replace("\u00a0", " "))
    lines = list(itertools.accumulate((len(line) + 1 for line in text[start:].split("\n")), initial=start))
    depth = read_to = 0
    for index, token in enumerate(tokens):
        depth += token.nesting if token.tag == "li" else 0
        if not token.map or lines[token.map[0]] < read_to:
            continue
        start, end = lines[token.map[0]], lines[token.map[1]]
        if token.type == "heading_open":
            yield Block("heading", _plain(tokens[index + 1]), int(token.tag[1]), start=start, end=end)
        elif token.type == "paragraph_open":
            kind: Kind = "list_item" if depth else "paragraph"
            yield Block(kind, _plain(tokens[index + 1]), depth, start=start, end=end)
        elif token.type == "table_open":
            yield table(_rows(tokens, index), start, end)
        elif token.type == "html_block" or (token.type == "code_block" and _INDENTED_HTML.match(token.content)):
            # A blank line ends an HTML block, even in the middle of a table.
            if token.content.count("<table") > token.content.count("</table>"):
                read_to = end = max(end, text.find("</table>", end) + len("</table>"))
            yield from html_blocks(_SCAFFOLDING.sub(lambda tag: " " * len(tag[0]), text[start:end]), start)
        elif token.type in ("fence", "code_block"):
            yield Block("code", token.content.rstrip(), start=start, end=end)


def _unboxed(box: re.Match[str]) -> str:
    """The indented text of an admonition or a tab in MkDocs is not code."""
    title = box[2] or ""
    line = f"###### {title}" if title.endswith(("?", "？")) else f"{title}:" if box[1] == "===" else ""
    return line + re.sub(r"\n(?: {4}|\t)", "\n", box[3])


def _rows(tokens: list[Token], index: int) -> list[list[str]]:
    rows: list[list[str]] = []
    while (token := tokens[index := index + 1]).type != "table_close":
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(_plain(token))
    return rows


def _plain(inline: Token) -> str:
    pieces, struck = [], 0
    for token in inline.children or ():
        struck += token.nesting if token.tag == "s" else 0
        if token.type == "text" and not struck:
            pieces.append(_RAISED.sub(rf"{UP}\1{DOWN}", _STRUCK.sub("", token.content)))
        elif token.type == "code_inline" and not struck:
            pieces.append(token.content)
        elif token.type == "softbreak":
            pieces.append("\n")
        elif token.type == "hardbreak" or (token.type == "html_inline" and token.content.lower().startswith("<br")):
            pieces.append("\0")
    return "\n".join(filter(None, (unwrap(part.split("\n")) for part in "".join(pieces).split("\0"))))
