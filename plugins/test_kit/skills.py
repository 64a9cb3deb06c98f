"""Runs a skill under test through its real workflow."""

import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from lladar_core import LladarError, create_report, create_test_dataset, evaluate, read_rows, run_agent
from lladar_core.toolkit import Catalog, StrPath, json_lines, publish, read_text

from .model import ScriptedModel

Record = tuple[str, str] | tuple[str, str, str]


def run_skill(
    skill: StrPath,
    *,
    documents: Mapping[str, str] | None = None,
    records: Iterable[Record] = (),
    answer: Callable[[str], Any] = str,
    model: ScriptedModel | None = None,
    workflow: str | None = None,
    **options: Any,
) -> Any:
    """Run a skill through its real workflow, in a temporary folder.

    `documents` maps file names to text. `records` are (question, expected answer[, response]). The result is the
    dataset's rows, the trials, the evaluation or the report's text.
    """
    workflow = workflow or next(iter(Catalog().skill(str(skill)).real_workflows()), None)
    options = {"skill": [skill], "verbose": False, **(model.options if model else {"model": "none"}), **options}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if workflow == "generate":
            publish({folder / "knowledge" / name: text for name, text in (documents or {}).items()})
            return create_test_dataset(folder / "knowledge" if documents else None, **options)
        fields, path = ("question", "expected_answer", "actual_response"), folder / "records.jsonl"
        publish({path: json_lines(dict(zip(fields, record, strict=False)) for record in records)})
        if workflow == "run":
            run_agent(path, folder / "responses.jsonl", answer=answer, **options)
            return [row.fields for row in read_rows(folder / "responses.jsonl.trials.jsonl")]
        if workflow == "evaluate":
            return evaluate(path, **options)
        if workflow == "report":
            evaluation = evaluate(path, model="none", verbose=False)
            return read_text(create_report(evaluation, folder / options.pop("output", "report.md"), **options))
    raise LladarError(f"{skill} does not say which workflow it serves. Pass workflow=.")
