"""Reads Word documents."""

from __future__ import annotations

import io
import re
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

from lladar_core import Context, LladarError
from lladar_core.toolkit import read_bytes

from .blocks import Block, Parsed, laid_out, squeeze, table

if TYPE_CHECKING:
    from docx.text.paragraph import Paragraph

# Unlike `Paragraph.text`, this takes in tracked insertions and fields, and leaves out text that was moved away.
_TEXT = ".//w:r[not(ancestor::w:moveFrom or ancestor::w:del or ancestor::w:txbxContent)]"
_BODY = "./w:p | ./w:tbl | ./w:sdt/w:sdtContent/w:p | ./w:sdt/w:sdtContent/w:tbl"
_BOLD_HEADING_LEVEL = 9


def read(path: Path, ctx: Context) -> Parsed:
    import docx
    from docx.table import Table
    from docx.text.paragraph import Paragraph

    try:
        document = docx.Document(io.BytesIO(read_bytes(path)))
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError):
        raise LladarError(
            f"{path}: this is not a Word document, or it is damaged or has a password. Save it again as .docx."
        ) from None
    styles = {style.style_id: style.name or "" for style in document.styles}
    blocks = []
    for element in document.element.body.xpath(_BODY):
        if element.tag.endswith("}tbl"):
            rows = Table(element, document).rows
            blocks.append(table([" ".join(map(_text, cell.paragraphs)) for cell in row.cells] for row in rows))
        elif not (style := styles.get(element.style, "").lower()).startswith("toc"):
            blocks.append(_block(Paragraph(element, document), style))
    return laid_out(blocks, {})


def _text(paragraph: Paragraph) -> str:
    text = "".join(run.text for run in paragraph._p.xpath(_TEXT))
    return "\n".join(filter(None, map(squeeze, text.split("\n"))))


def _block(paragraph: Paragraph, style: str) -> Block:
    text = _text(paragraph)
    if heading := re.fullmatch(r"title|heading (\d)", style):
        return Block("heading", squeeze(text), 1 + int(heading[1] or 0))
    depth = paragraph._p.xpath("./w:pPr/w:numPr/w:ilvl/@w:val")
    if depth or re.match("list (bullet|number)", style):
        return Block("list_item", text, 1 + int(depth[0]) if depth else int(style[-1]) if style[-1].isdigit() else 1)
    # Many people make a heading by making a short line bold.
    if paragraph.runs and all(run.bold for run in paragraph.runs) and re.fullmatch(r".{1,100}[^.:。：]", text):
        return Block("heading", text, _BOLD_HEADING_LEVEL)
    return Block("paragraph", text)
