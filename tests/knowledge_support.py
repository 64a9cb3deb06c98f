"""Loads documents, and writes small PDFs."""

from pathlib import Path

import pypdf
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from lladar_core.toolkit import open_context


def load(*paths):
    with open_context(verbose=False) as ctx:
        corpus = ctx.plugin("loaders", "knowledge")(list(map(Path, paths)), ctx)
    for source in corpus.documents:
        assert all(passage.text == source.text[passage.start : passage.end] for passage in source.passages)
    return corpus, ctx.warnings


def only(path):
    (source,) = load(path)[0].documents
    return source


def outline(source):
    return [(passage.kind, passage.plain) for passage in source.passages]


def write_pdf(path, *pages, password=None, faces=("Helvetica", "Courier")):
    """A page is a list of (size, x, y, text). Text in backticks is set in the second face; a string is drawn as is."""
    writer = pypdf.PdfWriter()
    fonts = {}
    for number, face in enumerate(faces):
        font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": f"/{face}"}
        fonts[NameObject(f"/F{number}")] = DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})
    for lines in pages:
        page, stream = writer.add_blank_page(600, 800), StreamObject()
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject(fonts)})
        drawn = (line if isinstance(line, str) else _shown(*line) for line in lines)
        stream.set_data("\n".join(drawn).encode())
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(path)
    return path


def _shown(size, x, y, text):
    return f"BT /F{'`' in text:d} {size} Tf {x} {y} Td ({text.strip('`')}) Tj ET"
