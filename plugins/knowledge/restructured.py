"""Reads reStructuredText, Sphinx's directives and roles included. No other file or address is ever opened."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Directive, Parser, directives, states

from lladar_core import Context
from lladar_core.toolkit import read_text

from .blocks import Block, Kind, Parsed, squeeze, table, unwrap
from .marks import DOWN, UP

# docutils has one table of directives for the whole process. So ours has a name of its own, and stands for all others.
_DIRECTIVE = re.compile(r"^([ \t]*(?:[-*+] +|\d+\. +)*\.\. +)(?!(?:list-|csv-)?table::)([\w:+.-]+?) ?::(?=\s)", re.M)
_CODE = re.compile(r"code|code-block|sourcecode|parsed-literal|doctest|test\w+|math|productionlist|prompt|console")
_UNSEEN = re.compile(
    r"(?:literal)?include|raw|index|toctree|highlight|meta|image|contents|todo|auto\w+|(?:default-)?role|title"
    r"|mermaid|graphviz|uml|plot|sectnum|\w+author|tabularcolumns|header|footer|ifconfig"
)
_NOTE = re.compile("note|tip|hint|important|warning|caution|danger|attention|error|seealso")
_VERSION = {"versionadded": "Added", "versionchanged": "Changed", "deprecated": "Deprecated"}
_UNTITLED = re.compile(r"only|container|figure|(?:rst-|css)class|(?:\w+:)?(?:current)?module|grid.*|tab-set|tabs|hlist")
_TAB = re.compile(r"(?:group-|code-)?tab(?:-item)?")
_OPTION = re.compile(r":[\w-]+:(?: |$)")
_STRUCK = ("strike", "del", "strikethrough", "s", "hidden")
_STRIKING_ROLE = re.compile(r"^\.\. role:: ([\w-]+) *\n +:class:.*\b(?:strike|line-through|del\b|hidden)", re.M)
_TITLED = re.compile(r"(.+?)\s*<[^<>]+>", re.S)
_LINE_BREAKS = re.compile("[\x1c-\x1e\x85\u2028\u2029]")
_TABLE_START = re.compile(r"\.\. +(?:list-|csv-)?table::|\+-[-+]+\+\s*$|=+(?: +=+)+\s*$")
_SILENT = (nodes.Invisible, nodes.system_message, nodes.footnote_reference, nodes.citation_reference, nodes.raw)
_ITEMS = (nodes.list_item, nodes.definition, nodes.field_body, nodes.description)
_SETTINGS = {"file_insertion_enabled": False, "raw_enabled": False, "report_level": 5, "halt_level": 5}


class _AnyDirective(Directive):
    """Its content starts with the real directive's name."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        name, _, argument = self.content[0].partition(" ")
        name, argument = name.lower(), argument.strip()
        if _UNSEEN.fullmatch(name):
            return []
        if _NOTE.fullmatch(name) and argument:
            self.content[0] = argument
            return [self._body(nodes.container(), 0)]
        first = 1 + len(list(itertools.takewhile(_OPTION.match, self.content[1:])))
        if _CODE.fullmatch(name):
            code = nodes.literal_block(self.block_text.rstrip(), "\n".join(self.content[first:]).strip("\n"))
            return [self._placed(code)]
        if not argument or _UNTITLED.fullmatch(name):
            return [self._body(nodes.container(), first)]
        label = f"{_VERSION[name]} in version {argument}" if name in _VERSION else argument
        label += ":" if name in _VERSION or _TAB.fullmatch(name) else ""
        term = nodes.paragraph(label, "", *self.state.inline_text(label, self.lineno)[0])
        return [self._placed(term), self._body(nodes.definition(), first)]

    def _body(self, parent: nodes.Element, first: int) -> nodes.Element:
        self.state.nested_parse(self.content[first:], self.content_offset + first, parent)
        return parent

    def _placed(self, node: nodes.Element) -> nodes.Element:
        node.line = self.lineno
        return node


directives.register_directive("lladar", _AnyDirective)


def _role(rawsource: str, text: str, role: str) -> tuple[list[nodes.Node], list[nodes.Node]]:
    text, role = utils.unescape(text), role.lower()
    if titled := _TITLED.fullmatch(text):
        text = titled[1]
    elif role in ("sup", "superscript"):
        text = UP + text + DOWN
    elif role in ("pep", "rfc"):
        text = f"{role.upper()} {text.partition('#')[0]}"
    elif role in ("ref", "doc"):
        text = re.sub("[-_]", " ", text.rpartition("/")[2])
    elif role == "abbr":
        text = text.partition(" (")[0]
    elif re.match(r"~[A-Za-z_.]", text) and role not in ("file", "samp", "code", "command"):
        text = text[1:].rpartition(".")[2]
    return [nodes.inline(rawsource, re.sub(r"^!(?=\w)", "", text))], []


def read(path: Path, ctx: Context) -> Parsed:
    text = read_text(path)
    settings = frontend.get_default_settings(Parser)
    vars(settings).update(_SETTINGS, line_length_limit=len(text) + 100, syntax_highlight="none")
    inliner: Any = states.Inliner()
    struck = {*_STRUCK, *map(str.lower, _STRIKING_ROLE.findall(text))}
    inliner.interpreted = lambda source, words, role, _: _role(source, "" if role.lower() in struck else words, role)
    document = utils.new_document("", settings)
    Parser(inliner=inliner).parse(_DIRECTIVE.sub(r"\1lladar:: \2", _LINE_BREAKS.sub(" ", text) + "\n"), document)
    return Parsed(text, list(_Walk(text, document).blocks(document, 0, 0)))


class _Walk:
    def __init__(self, text: str, document: nodes.document) -> None:
        self._lines = text.split("\n")
        self._offsets = list(itertools.accumulate((len(line) + 1 for line in self._lines), initial=0))
        self._substitutions = document.substitution_defs
        self._read = 0
        """How many lines the blocks so far have taken."""

    def blocks(self, parent: nodes.Element, level: int, depth: int) -> Iterator[Block]:
        for node in parent.children:
            if isinstance(node, _SILENT) or not isinstance(node, nodes.Element):
                continue
            kind: Kind = "list_item" if depth else "paragraph"
            if isinstance(node, nodes.title):
                yield self._block("heading", squeeze(self._plain(node)), level, (node.line or 2) - 1, 1)
            elif isinstance(node, nodes.table):
                yield from self._table(node)
            elif isinstance(node, nodes.literal_block | nodes.doctest_block):
                code = re.sub(r"lladar:: (\S+)", r"\1::", node.astext())
                yield self._block("code", code, 0, node.line, (node.rawsource or "").count("\n") + 1)
            elif isinstance(node, nodes.field_name | nodes.option_group):
                line = parent.line or next((body.line for body in parent.findall(nodes.paragraph)), None)
                if self._read:  # fields at the very top are the page's settings
                    yield self._block(kind, node.astext(), depth, line, 1)
            elif isinstance(node, nodes.field_body) and not self._read:
                continue
            elif isinstance(node, nodes.paragraph | nodes.term | nodes.line | nodes.attribution):
                plain = unwrap(self._plain(node).split("\n"))
                yield self._block(kind, plain, depth, node.line, node.rawsource.count("\n") + 1)
            elif not isinstance(node, nodes.TextElement):
                deeper = depth + isinstance(node, _ITEMS)
                yield from self.blocks(node, level + isinstance(node, nodes.section), deeper)

    def _block(self, kind: Kind, plain: str, level: int, line: int | None, count: int) -> Block:
        first = min((line or self._read + 1) - 1, len(self._lines) - 1)
        self._read = min(first + count, len(self._lines))
        return Block(kind, plain, level, start=self._offsets[first], end=self._offsets[self._read])

    def _table(self, node: nodes.table) -> Iterator[Block]:
        """docutils numbers the lines inside a table unreliably, so its place is found in the text."""
        lines = self._lines
        starts = (n for n in range(self._read, len(lines)) if _TABLE_START.search(lines[n]))
        first = next(starts, min(self._read, len(lines) - 1))
        opening = _TABLE_START.search(lines[first])
        margin, last = opening.start() if opening else 0, first
        for number in range(first + 1, len(lines)):
            if not lines[number].strip():
                continue
            if opening and opening[0][0] == ".":
                if lines[number][: margin + 1].strip():
                    break
            elif number > last + 1 and _TABLE_START.search(lines[last]) and last > first:
                break
            last = number
        for title in node.findall(nodes.title):
            yield self._block("paragraph", squeeze(self._plain(title)), 0, first + 1, 1)
        cells: dict[tuple[int, int], str] = {}
        rows = [row for group in node.children[-1].children for row in group.children if isinstance(row, nodes.row)]
        for y, row in enumerate(rows):
            for entry in row.children:
                assert isinstance(entry, nodes.entry)
                x = next(x for x in itertools.count() if (y, x) not in cells)
                down, across = (range(1 + entry.get(name, 0)) for name in ("morerows", "morecols"))
                cells |= {(y + a, x + b): self._plain(entry) for a in down for b in across}
        columns = range(1 + max((x for _, x in cells), default=0))
        self._read = last + 1
        grid = ([cells.get((y, x), "") for x in columns] for y in range(len(rows)))
        yield table(grid, self._offsets[first], self._offsets[last + 1])

    def _plain(self, node: nodes.Node, substituting: bool = True) -> str:
        if isinstance(node, nodes.Text):
            return node.astext()
        if isinstance(node, nodes.substitution_reference):
            # One level only, since definitions that refer to each other can grow without end.
            meant = self._substitutions.get(node["refname"]) if substituting else None
            return "".join(self._plain(part, False) for part in meant.children) if meant else node.rawsource
        if isinstance(node, _SILENT) and not (isinstance(node, nodes.target) and node.children):
            return "\b" if isinstance(node, nodes.Inline) and not isinstance(node, nodes.target) else ""
        gap = "" if isinstance(node, nodes.TextElement) else " "
        # A footnote's mark takes the space before it along.
        return re.sub(r"\s*\x08", "", gap.join(self._plain(child, substituting) for child in node.children))
