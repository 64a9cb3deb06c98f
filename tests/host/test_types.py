"""Our own documents are typed in Python and described in schemas/, and the two must not drift apart."""

import dataclasses
import typing

import pytest

import lladar_core
from lladar_core import Message, Metric, Retrieved, ToolCall, Trial
from lladar_core.files import evaluations, runs
from lladar_core.files.artifacts import as_plain
from lladar_core.files.trials import trial_fields, trial_from
from lladar_core.toolkit import read_evaluation
from support import ROOT, assert_fits, read_json, write

JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}


def schema_at(file, *path):
    whole = schema = read_json(ROOT / "schemas" / f"{file}.schema.json")
    for step in path:
        schema = resolved(schema[step], whole)
    return schema, whole


def resolved(schema, whole):
    return whole["$defs"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def json_types(kind):
    origin = typing.get_origin(kind) or kind
    if origin is typing.Literal:
        return {JSON_TYPES[type(choice)] for choice in typing.get_args(kind)}
    if typing.is_typeddict(origin):
        return {"object"}
    if origin in JSON_TYPES or origin is type(None):
        return {JSON_TYPES.get(origin, "null")}
    return {name for member in typing.get_args(kind) for name in json_types(member)}


@pytest.mark.parametrize(
    ("typed", "place"),
    [
        (evaluations.Evaluation, ["evaluation"]),
        (evaluations.Summary, ["evaluation", "properties", "summary"]),
        (evaluations.GraderEntry, ["evaluation", "properties", "graders", "items"]),
        (evaluations.Figure, ["evaluation", "$defs", "metric"]),
        (evaluations.CaseEntry, ["evaluation", "$defs", "case"]),
        (evaluations.ItemEntry, ["evaluation", "$defs", "item"]),
        (runs.RunRecord, ["run"]),
        (runs.RunCounts, ["run", "properties", "counts"]),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_type_and_its_schema_have_the_same_fields(typed, place):
    schema, whole = schema_at(*place)
    fields = typing.get_type_hints(typed)
    assert fields.keys() == schema["properties"].keys()
    assert typed.__required_keys__ == set(schema["required"])
    for name, kind in fields.items():
        described = resolved(schema["properties"][name], whole)
        if "type" in described:
            assert json_types(kind) == set(
                [described["type"]] if isinstance(described["type"], str) else described["type"]
            ), name
        if typing.get_origin(kind) is typing.Literal:
            assert set(typing.get_args(kind)) == set(described["enum"]), name


def test_a_saved_metric_has_the_fields_of_a_metric():
    assert typing.get_type_hints(evaluations.Figure).keys() == set(Metric.__slots__)


def test_every_field_of_a_trial_is_saved_described_and_read_back():
    details = {
        "sources": (Retrieved("text", "id", "title", "uri", 0.5),),
        "tool_calls": (ToolCall("find", {"a": 1}, [2]), ToolCall("pay", error="no")),
    }
    messages = (Message("user", "Q"), Message("assistant", "A", **details))
    trial = Trial("case", 2, "A", "cut", 1.5, {"input_tokens": 1}, messages, "error", **details)
    assert all(getattr(trial, field.name) != field.default for field in dataclasses.fields(Trial))

    row = as_plain({"record_index": 1, "question": "Q", "expected_answer": "A"} | trial_fields(trial))
    assert_fits(row, "trial")
    assert row.keys() == schema_at("trial")[0]["properties"].keys()
    assert trial_from(row, "case") == trial


def test_changing_one_case_of_an_evaluation_changes_no_other():
    write("r.csv", "question,expected_answer,actual_response,topic\n" + "".join(f"Q{n}?,1,1,sums\n" for n in range(4)))
    for evaluation in (lladar_core.evaluate("r.csv", output="e.json"), read_evaluation("e.json")):
        evaluation["items"][0]["values"]["correct"], evaluation["cases"][0]["facets"]["topic"] = False, "other"
        assert [item["values"]["correct"] for item in evaluation["items"]] == [False, True, True, True]
        assert [case["facets"]["topic"] for case in evaluation["cases"]] == ["other", "sums", "sums", "sums"]


def test_changing_one_trial_of_a_returned_evaluation_changes_no_other():
    dataset = write("d.csv", "question,expected_answer\nQ?,1\n")
    checked = lladar_core.check(dataset=dataset, answer=lambda _: "1", repeats=3, output="out")
    for evaluation in (checked, lladar_core.evaluate("out/responses.jsonl")):
        evaluation["items"][0]["values"]["correct"] = False
        assert [item["values"]["correct"] for item in evaluation["items"]] == [False, True, True]
