"""Knows what LLaDAR wrote by its contents, wherever it was saved and under whatever name."""

from __future__ import annotations

import os
import re
from pathlib import Path

_PEEK_BYTES = 4096
_MARK = "<!-- lladar:report -->"
_TITLE = "LLaDAR (?:evaluation report|評測報告)"
_PAGE = re.compile(rf"\s*# {_TITLE}\s*\n|\s*<!doctype html.{{,1000}}?<title>{_TITLE}", re.I | re.S)
_LOG = re.compile(
    r"(?:Warning: .*\n)*(?:(?:Generating|Running|Judging|Reporting) with \S.* \(model: .*\)\n"
    r"|Wrote .* to .*\n(?:(?:.*\n){,3}Next: lladar |Updated .*: [\d,]+ kept|The questions come from )"
    r"|\d+ of \d+ trial\S* answered, on \d+ case"
    r"|(?:.*\n){,3}Coverage: [\d.]+%, \d+ of \d+ trial)"
)
_SHEETS = (".csv", ".tsv")
# Records (which CSV reports and a review's exports hold too), and CSV reports in Chinese.
_RECORD_COLUMNS = ({"question", "expected_answer"}, {"題號", "作答序號", "預期答案"})
_CHECK_FILES = ("evaluation.json", "dataset.jsonl", "responses.jsonl.run.json")
_DATA = re.compile(r"\.jsonl(?:\.\w+)*$|\.(?:journal|lock)$|(?:evaluation|comparison)\.json$")


def is_data_file(name: str) -> bool:
    """Whether a file that we could not read as a document anyway is one of ours, and so needs no warning."""
    return bool(_DATA.search(name))


def are_record_columns(cells: list[str]) -> bool:
    names = {re.sub(r"[\s_-]+", "_", cell.strip(' "\r').lower()) for cell in cells}
    return any(columns <= names for columns in _RECORD_COLUMNS)


def is_ours(path: Path) -> bool:
    """Whether a file is a report, a log or a table of records. Only its two ends are read."""
    try:
        with path.open("rb") as stream:
            head = stream.read(_PEEK_BYTES).decode("utf-8-sig", "replace").replace("\r\n", "\n")
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - 100))
            tail = stream.read()
    except OSError:
        return False  # its reader names the cause
    if path.suffix.lower() in _SHEETS and are_record_columns(re.split("[,;\t]", head.partition("\n")[0])):
        return True
    marked = re.search(f"(?<!`){_MARK}", head[:400]) or tail.rstrip().endswith(_MARK.encode())
    return bool(marked or _PAGE.match(head) or _LOG.match(head) or _ends_a_check(path))


def _ends_a_check(path: Path) -> bool:
    """A report skill of the user's own leaves no mark, so its report is known by where and when it was written."""
    if path.name not in ("report.md", "report.html") or not all(path.with_name(n).is_file() for n in _CHECK_FILES):
        return False
    return 0 <= path.stat().st_mtime - path.with_name(_CHECK_FILES[0]).stat().st_mtime < 60
