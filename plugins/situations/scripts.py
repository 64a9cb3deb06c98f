"""Reads scripted conversations from a table with a row for each message."""

from pathlib import Path

from lladar_core import Context, Json, LladarError, Row, read_rows
from lladar_core.toolkit import members, validate

MOST_TURNS = 100
_COLUMNS = ("scenario", "message", "expected_answer", "also_accepted")
_ROW = {"properties": {name: {"type": ["string", "integer", "null"]} for name in _COLUMNS[:3]}}


def read_scripts(path: Path, ctx: Context) -> list[Json]:
    scripts: dict[str, list[Json]] = {}
    name, unknown = "scenario-1", set[str]()
    for row in read_rows(path, ["message"], numerals=True):
        validate(row.fields, _ROW, row.where)
        unknown |= row.fields.keys() - _COLUMNS
        # People name a scenario on its first row only, or merge its cells.
        name = _cell(row, "scenario") or name
        if not (message := _cell(row, "message")):
            raise LladarError(f"{row.where}: message is empty. Fill it in, or delete the row.")
        script, expected = scripts.setdefault(name, []), _cell(row, "expected_answer")
        script.append({"message": message} | ({"expected_answer": expected} if expected else {}))
        if expected and (accepted := [text for other in members(row, "also_accepted") if (text := str(other).strip())]):
            script[-1]["also_accepted"] = accepted
        if len(script) > MOST_TURNS:
            raise LladarError(f"{row.where}: {name} has more than {MOST_TURNS} messages. Split it into scenarios.")
    if not scripts:
        raise LladarError(f"{path}: there is no message in it. Add a row for each thing that the user says.")
    if unknown:
        ctx.warn(f"{path}: {', '.join(sorted(unknown))} is not used. A script has {', '.join(_COLUMNS)}.")
    return [{"id": name, "script": script} for name, script in scripts.items()]


def _cell(row: Row, column: str) -> str:
    value = row.fields.get(column)
    return "" if value is None else str(value).strip()
