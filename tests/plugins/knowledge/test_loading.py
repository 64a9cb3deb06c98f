import io
import shutil
import zipfile
from pathlib import Path

import docx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from knowledge_support import load, only, outline, write_pdf

from lladar_core import LladarError
from support import lladar, write

GUIDE = """---
title: "Library guide"
owner: front desk
---
{% alert %}
Bring your **card**, and read [the rules]({% page "rules" %}).
{% endalert %}

## Loans {#loans}

A loan lasts
21 days, ~~not 14~~ at most.

You may borrow:

- books
  - rare ones too
- films

<div><h3>Fees</h3><p>A lost card costs &pound;5.</p></div>

Daily fines:

| Item | Fine |
|---|---|
| Book | `$0.20` |

```sh
renew --all
```
"""


def test_markdown_passages_keep_their_headings_and_lose_their_markup():
    source = only(write("guide.md", GUIDE))
    assert (source.title, source.metadata["owner"], source.text) == ("Library guide", "front desk", GUIDE)
    assert [(p.kind, p.heading, p.plain, p.lead) for p in source.passages if p.kind != "heading"] == [
        ("paragraph", (), "Bring your card, and read the rules.", ""),
        ("paragraph", ("Loans",), "A loan lasts 21 days, at most.", ""),
        ("paragraph", ("Loans",), "You may borrow:", ""),
        ("list_item", ("Loans",), "books", "You may borrow:"),
        ("list_item", ("Loans",), "rare ones too", "books"),
        ("list_item", ("Loans",), "films", "You may borrow:"),
        ("paragraph", ("Loans", "Fees"), "A lost card costs £5.", ""),
        ("paragraph", ("Loans", "Fees"), "Daily fines:", ""),
        ("table", ("Loans", "Fees"), "Item | Fine\nBook | $0.20", "Daily fines:"),
        ("code", ("Loans", "Fees"), "renew --all", ""),
    ]
    assert source.passages[-4].text == "<p>A lost card costs &pound;5.</p>"


def test_a_no_break_space_after_a_marker_is_a_space():
    assert outline(only(write("a.md", "##\u00a0Fees\n\n-\u00a0$5\n"))) == [("heading", "Fees"), ("list_item", "$5")]


def test_a_pdf_table_keeps_a_header_whose_corner_is_empty():
    rows = (("", "Basic", "Plus"), ("Deposit", "$20", "$10"), ("Visit", "$4", "$2"))
    cells = [(10, 50 + 150 * x, 700 - 14 * y, text) for y, row in enumerate(rows) for x, text in enumerate(row) if text]
    assert [passage.rows for passage in only(write_pdf("a.pdf", cells)).passages] == [rows]


@pytest.mark.parametrize(("body", "kind"), [("Helvetica", "code"), ("Courier", "paragraph")])
def test_a_typewriter_face_marks_code_unless_the_whole_pdf_has_it(body, kind):
    lines = [(10, 50, 700, "Run this:"), (10, 50, 660, "`sleep 5 seconds`")]
    assert outline(only(write_pdf("a.pdf", lines, faces=(body, "Courier"))))[-1] == (kind, "sleep 5 seconds")


def test_a_short_line_in_a_pdf_ends_its_paragraph():
    texts = ["Two days for a wedding", "Three days for a move, if the new home is more than fifty miles from the old."]
    lines = [(10, 50, 700 - 12 * index, text) for index, text in enumerate(texts)]
    assert [passage.plain for passage in only(write_pdf("a.pdf", lines)).passages] == texts


def test_a_line_that_breaks_at_a_hyphen_gains_no_space():
    assert outline(only(write("a.md", "Use carried-\nover days -\nsoon."))) == [
        ("paragraph", "Use carried-over days - soon.")
    ]


def test_numbered_paragraphs_keep_the_line_that_introduces_them():
    text = "(a) The fees are:\n\n(1) $5 for cars;\n\n(2) $2 for bikes.\n\n(b) Fees are due at once."
    assert [p.lead for p in only(write("a.md", text)).passages] == ["", "(a) The fees are:", "(a) The fees are:", ""]


def test_a_repeated_paragraph_is_placed_at_each_occurrence():
    assert [p.start for p in only(write("a.md", "Same.\n\nSame.\n\nSame.\n")).passages] == [0, 7, 14]


def test_an_html_table_in_markdown_survives_blank_lines_and_merged_cells():
    rows = "<tr><th>Zone<th>Size<th>Fee\n\n    <tr><td rowspan=2>A<td>S<td>$1\n\n<tr><td>L<td>$2"
    table, after = only(write("a.md", f"<table>{rows}</table>\n\nAfter.")).passages
    assert table.rows == (("Zone", "Size", "Fee"), ("A", "S", "$1"), ("A", "L", "$2"))
    assert after.plain == "After."


def test_broken_front_matter_is_reported_and_the_rest_is_read():
    corpus, warnings = load(write("fees.md", "---\ntitle: a: b: [\n---\nCards are free.\n"))
    assert outline(corpus.documents[0]) == [("paragraph", "Cards are free.")]
    assert corpus.documents[0].title == "fees" and "front matter" in warnings[0]


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("big5", "\n"), ("utf-8", "\r")]
)
def test_encodings_and_line_ends_give_the_clean_result(encoding, newline):
    text = "---\ntitle: 圖書館須知\n---\n## 借閱\n\n圖書館每週二休館，每張借書證最多可以借十本書。\n"
    clean = only(write("clean/a.md", text))
    Path("a.md").write_bytes(text.replace("\n", newline).encode(encoding))
    assert only("a.md") == clean


def test_plain_text_has_the_structure_that_its_layout_implies():
    text = (
        "Library guide\n=====\n\nLoans\n\nA loan lasts\n21 days.\nBring:\n• a card\n\nItem\tFine\nBook\t$1\nFilm\t$2\n"
    )
    source = only(write("a.txt", text))
    assert outline(source) == [
        ("heading", "Library guide"),
        ("heading", "Loans"),
        ("paragraph", "A loan lasts 21 days. Bring:"),
        ("list_item", "a card"),
        ("table", "Item | Fine\nBook | $1\nFilm | $2"),
    ]
    assert source.passages[2].heading == ("Library guide", "Loans")


def test_a_web_page_loses_its_navigation_and_scripts():
    page = """<title>Fees | City</title><nav><a>Home</a></nav><script>pay("<p>9</p>")</script>
    <h1>Fees</h1><p>A card is <b>free</b>.<p>Bring:<ul><li><p>a photo</p></ul><footer>Cookies</footer>"""
    source = only(write("a.html", page))
    assert source.title == "Fees"
    assert outline(source) == [
        ("heading", "Fees"),
        ("paragraph", "A card is free."),
        ("paragraph", "Bring:"),
        ("list_item", "a photo"),
    ]


def test_a_word_document_keeps_its_order_and_its_tracked_insertions():
    document = docx.Document()
    document.add_heading("Library guide", 0)
    document.add_heading("Fees", 1)
    for row, texts in zip(document.add_table(2, 2).rows, [("Item", "Fine"), ("Book", "$1")], strict=True):
        row.cells[0].text, row.cells[1].text = texts
    document.add_paragraph("a card", style="List Bullet")
    changes = "<w:del><w:r><w:delText>14 days</w:delText></w:r></w:del>", "<w:ins><w:r><w:t>21 days</w:t></w:r></w:ins>"
    paragraph = document.add_paragraph("Loans last ")
    for change in changes:
        paragraph._p.append(docx.oxml.parse_xml(change.replace(">", f" {docx.oxml.ns.nsdecls('w')}>", 1)))
    document.save("a.docx")
    source = only("a.docx")
    assert outline(source)[2:] == [
        ("table", "Item | Fine\nBook | $1"),
        ("list_item", "a card"),
        ("paragraph", "Loans last 21 days"),
    ]
    assert source.passages[-1].heading == ("Library guide", "Fees")


def test_a_pdf_is_rebuilt_across_pages_without_its_footers():
    cells = [(10, 50, 660, "Item"), (10, 200, 660, "Fine"), (10, 50, 645, "Book"), (10, 200, 645, "$1")]
    first = [(20, 50, 700, "Library guide"), *cells, (10, 50, 600, "A loan of a book or a film"), (8, 50, 20, "Page 1")]
    source = only(write_pdf("a.pdf", first, [(10, 50, 700, "lasts 21 days."), (8, 50, 20, "Page 2")]))
    assert outline(source) == [
        ("heading", "Library guide"),
        ("table", "Item | Fine\nBook | $1"),
        ("paragraph", "A loan of a book or a film lasts 21 days."),
    ]


def test_pages_without_text_are_reported():
    _, warnings = load(write_pdf("a.pdf", [(10, 50, 700, "Cards are free.")], []))
    assert warnings == ["a.pdf: 1 of its 2 pages have no text. If they are scans, run OCR on it."]


def as_zip():
    docx.Document().save(buffer := io.BytesIO())
    return buffer.getvalue()


def with_huge_xml(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file, file.open("a.xml", "w") as part:
        for _ in range(201):
            part.write(b" " * 2**20)


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("gone.md", lambda path: None, "no such file"),
        ("empty.md", lambda path: write(path, "---\ntitle: x\n---\n \n"), "no text"),
        ("empty", lambda path: Path(path).mkdir(), "no documents"),
        ("a.odt", lambda path: write(path, "x"), "Save it as Markdown"),
        ("a.xlsx", lambda path: write(path, "x"), "not a readable workbook"),
        ("a.pptx", lambda path: Path(path).write_bytes(as_zip()), "not a PowerPoint file"),
        ("a.pdf", lambda path: write(path, "hello"), "not a PDF"),
        ("scan.pdf", lambda path: write_pdf(path, []), "OCR"),
        ("locked.pdf", lambda path: write_pdf(path, [], password="open"), "password"),
        ("a.docx", lambda path: write(path, "hello"), "not a Word document"),
        ("big.docx", with_huge_xml, "its text is over the limit of 200 MiB"),
        ("cut.pdf", lambda path: Path(path).write_bytes(b"%PDF-1.4" + bytes(2**20)), "unfinished copy"),
        ("a.txt", lambda path: Path(path).write_bytes(as_zip()), "not (a )?text"),
    ],
)
def test_a_named_file_that_cannot_be_read_is_one_clear_error(name, make, message):
    make(name)
    with pytest.raises(LladarError, match=f"^{name}: .*{message}"):
        load(name)


def test_the_command_fails_in_one_line_and_writes_nothing():
    result = lladar("create", "test-dataset", "--knowledge", write("a.pdf", "hello"), "--output", "d.jsonl", code=2)
    assert "a.pdf: this is not a PDF" in result.stderr and not list(Path().glob("d.jsonl*"))


def test_a_folder_reports_what_it_leaves_out_and_ignores_what_is_hidden():
    for name in ("b.MD", "sub/a.txt", ".git/c.md", "~$lock.docx", "bad.pdf", "logo.png"):
        write(f"kb/{name}", "Cards are free.")
    corpus, warnings = load("kb", "kb/b.MD")
    assert [source.file for source in corpus.documents] == ["kb/b.MD", "kb/sub/a.txt"]
    assert len(warnings) == 2 and "logo.png" in warnings[0] and "bad.pdf" in warnings[1]


def test_files_of_one_name_are_told_apart():
    corpus, _ = load(write("hr/faq.md", "One."), write("it/faq.md", "Two."))
    assert [source.file for source in corpus.documents] == ["hr/faq.md", "it/faq.md"]


def test_the_fingerprint_follows_the_text_and_not_the_place():
    write("kb/a.md", GUIDE)
    shutil.copytree("kb", "elsewhere/copy")
    assert load("kb")[0].sha256 == load(Path("elsewhere/copy").resolve())[0].sha256
    write("elsewhere/copy/a.md", GUIDE + "More.")
    assert load("kb")[0].sha256 != load("elsewhere/copy")[0].sha256


def test_chunks_start_at_headings_and_are_held_by_llama_index():
    corpus, _ = load(write("a.md", "".join(f"## Part {n}\n\n{'A loan is **free**. ' * 4}\n\n" for n in range(3))))
    chunks = corpus.chunks(120)
    assert [chunk.heading for chunk in chunks] == [("Part 0",), ("Part 1",), ("Part 2",)]
    assert chunks[1].plain.startswith("Part 1\nA loan is free.")
    assert len(corpus.store.get_ref_doc_info("a.md").node_ids) == 3
    assert corpus.store.get_document("a.md").metadata["title"] == "a"
    with pytest.raises(LladarError, match="overlap"):
        corpus.chunks(100, 1)


@settings(max_examples=40, deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.sampled_from(["Same words. ", "押金是５００元。", "x" * 30, "\n\n", "\n\n## Part\n\n", "\n- item "]),
        max_size=30,
    ),
    st.integers(5, 120),
    st.sampled_from([0, 0.1, 0.9]),
)
def test_chunks_are_exact_and_bounded_and_miss_nothing(pieces, size, overlap):
    corpus, _ = load(write("a.md", "Start. " + "".join(pieces)))
    text, chunks = corpus.documents[0].text, corpus.chunks(size, overlap)
    assert all(chunk.text == text[chunk.start : chunk.end] and 0 < len(chunk.text) <= size for chunk in chunks)
    covered = {index for chunk in chunks for index in range(chunk.start, chunk.end)}
    assert all(index in covered for index, character in enumerate(text) if not character.isspace())


def test_a_chunk_keeps_a_list_with_the_line_that_introduces_it():
    listed = "Bring these:\n\n" + "\n".join(f"- the item numbered {n}" for n in range(6))
    chunks = load(write("a.md", f"{'Welcome to the club. ' * 4}\n\n{listed}\n"))[0].chunks(200, 0)
    assert [chunk.text for chunk in chunks][1:] == [listed]
