from pathlib import Path

from support import lladar, read_json


def test_the_demo_finds_each_planted_fault_and_nothing_else(scripted):
    model = scripted(500)
    lladar("demo", "--output", "my demo")
    evaluation = read_json("my demo/evaluation.json")
    expected = {item["record_index"]: item["expected_answer"] for item in evaluation["items"]}
    found = {}
    for finding in evaluation["findings"]:
        about = [expected.get(record) for record in finding.get("records", [finding.get("record_index")])]
        found.setdefault(finding.get("cause", finding["kind"]), set()).update(
            [finding["dimension"]] if "dimension" in finding else about
        )
    stale, behind, misread = {"30 days", "$40", "600 元"}, {"$120", "90 minutes"}, {"12 people", "9 people"}
    assert found == {
        "wrong": stale | misread | {"$8"},
        "unstable": behind,
        "cue_effect": {"kinship_role"},
        "not_retrieved": stale | behind,
        "misread": misread,
        "refused_with_evidence": {"$8"},
        "right_without_evidence": {"25 metres"},
        "ungrounded": misread | {"$2", "25 metres"},
        "failed_check": {"72 hours"},
    }
    assert evaluation["metrics"]["original_accuracy"]["value"] == 1
    report = Path("my demo/report.md").read_text("utf-8")
    for shown in ("is 60 days", "grandmother", "never retrieved", "misread", "Robes and slippers", "cancel"):
        assert shown in report
    assert not model.prompts
    assert "--force" in lladar("demo", "--output", "my demo", code=2).stderr
