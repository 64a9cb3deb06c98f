"""A gate never passes what it did not measure."""

import json
from pathlib import Path

import pytest

import lladar_core
from lladar_core import Blocked, Dimension, GateFailed, Grader, ItemError, Verdict, hookimpl
from lladar_core.testing import assert_passes
from support import lladar, read_json, serve, write, write_jsonl, write_records

SUMS = [(f"What is {n} + 1?", str(n + 1)) for n in range(10)]
AGENT = "def answer(question):\n    return str(int(question.split()[2]) + 1)\n"
CHECK = ("check", "--dataset", "sums.jsonl", "--output", "out", "--repeats", 1)


class Polite(Grader):
    """It breaks on exactly the wrong answers."""

    rubric = (Dimension("polite", better="higher"),)

    @hookimpl
    def lladar_evaluate(self):
        return self

    def grade(self, item):
        if item.answer != item.case.expected_answer:
            raise ItemError("no opinion")
        return Verdict({"polite": True})


class Hesitant(Grader):
    rubric = (Dimension("correct"), Dimension("length", "numeric"))

    @hookimpl
    def lladar_evaluate(self):
        return self

    def grade(self, item):
        return Verdict({"correct": True, "length": len(item.answer)}, unsure=item.case.record_index <= 6)


def answered(right=10):
    return write_records("r.jsonl", [(q, a, a if n < right else "99") for n, (q, a) in enumerate(SUMS)])


def test_a_second_graders_failures_leave_the_first_ones_verdicts():
    evaluation = lladar_core.evaluate(answered(5), skill=["eval-answer-match", Polite()])
    assert evaluation["metrics"]["accuracy"]["value"] == 0.5
    assert [evaluation["aggregates"][name]["coverage"]["value"] for name in ("correct", "polite")] == [1, 0.5]
    assert evaluation["items"][-1]["unjudged"] == {"polite": "no opinion"}


def test_a_gate_reads_the_coverage_of_what_it_gates():
    graders = {"skill": ["eval-answer-match", Polite()]}
    lladar_core.evaluate(answered(5), fail_under=0.5, **graders)
    with pytest.raises(GateFailed, match=r"accuracy is 50\.0%"):
        lladar_core.evaluate("r.jsonl", fail_under=0.9, **graders)
    with pytest.raises(Blocked, match=r"Only 50\.0% of the trials were judged for polite.*no opinion"):
        lladar_core.evaluate("r.jsonl", fail_under="polite=0.9", **graders)


def test_a_gate_on_any_measure_in_the_config_and_the_pytest_helper():
    write("c.toml", "schema_version = 2\n[eval]\nfail_under = {accuracy = 0.5, coverage = 1}\n")
    lladar("eval", answered(5), "--config", "c.toml")
    assert "only accuracy, coverage" in lladar("eval", "r.jsonl", "--force", "--fail-under", "acuracy=1", code=4).stderr

    evaluation = lladar_core.evaluate("r.jsonl", skill=[Hesitant()])
    assert_passes(evaluation, fail_under={"length": 1.5})
    with pytest.raises(AssertionError, match=r"length is 1\.50, under 1\.60"):
        assert_passes(evaluation, fail_under={"length": 1.6})


def test_a_near_miss_is_shown_with_enough_digits():
    write_records("r.jsonl", [(f"Q{n}?", "7", "7" if n < 1999 else "9") for n in range(2500)])
    assert "79.96%, under 80.00%" in lladar("eval", "r.jsonl", "--fail-under", 0.8, code=1).stderr


def test_mostly_unsure_verdicts_do_not_pass_a_gate_on_accuracy():
    lladar_core.evaluate(answered(), skill=[Hesitant()], fail_under=0.9, max_unsure=0.6)
    with pytest.raises(Blocked, match=r"60\.0% of the verdicts are unsure.*--judge local"):
        lladar_core.evaluate("r.jsonl", skill=[Hesitant()], fail_under=0.9)


@pytest.mark.parametrize(("answer", "code"), [("1", 0), ("99", 1), (None, 4)])
def test_a_must_pass_case_decides_any_gate(answer, code):
    rows = [{"question": q, "expected_answer": a, "actual_response": a} for q, a in SUMS]
    rows[0] |= {"must_pass": True, "actual_response": answer}
    result = lladar("eval", write_jsonl("r.jsonl", rows), "--fail-under", 0.5, "--min-coverage", 0.5, code=code)
    assert ("must_pass" in result.stderr) == bool(code)


def test_every_row_of_an_evaluation_is_validated():
    evaluation = lladar_core.evaluate(answered())
    evaluation["items"][2]["status"] = "banana"
    assert "item 3: status" in lladar("report", write("e.json", json.dumps(evaluation)), code=2).stderr


def test_one_reply_to_everything_is_scored_and_pointed_out():
    write_records("r.jsonl", [(q, a, "Hello! How can I help?") for q, a in SUMS])
    assert "may be down or misconnected" in lladar("eval", "r.jsonl").stdout
    assert read_json("evaluation.json")["metrics"]["accuracy"]["value"] == 0


@pytest.mark.parametrize("flag", ["--resume", "--retry-errors"])
@pytest.mark.parametrize("changed", ["agent.py", "helper.py"])
def test_a_finished_check_is_not_continued_with_a_changed_agent(flag, changed):
    write_records("sums.jsonl", SUMS)
    write("helper.py", AGENT)
    write("agent.py", "from helper import answer\n")
    command = (*CHECK, "--target", "python:agent.py:answer", "--fail-under", 0.9)
    lladar(*command)
    assert "finished earlier" in lladar(*command, flag).stderr
    write(changed, "def answer(question):\n    return 'no'\n")
    assert f"these have changed: {changed}" in lladar(*command, flag, code=2).stderr


def test_a_finished_check_of_an_agent_that_cannot_be_seen_does_not_pass_a_gate_again():
    write_records("sums.jsonl", SUMS)
    with serve(lambda request: str(int(request.json["question"].split()[2]) + 1)) as server:
        command = (*CHECK, "--target", server.url, "--fail-under", 0.9)
        lladar(*command)
        assert "no telling whether the agent has changed" in lladar(*command, "--resume", code=4).stderr


def test_an_agents_env_settings_end_a_resume_and_its_credentials_do_not():
    write_records("sums.jsonl", SUMS)
    write("bot/.env", "MODEL=good\nAPI_KEY=\nDB=postgres://bot:first-password@db/faq")
    command = (*CHECK, "--target", f"python:{write('bot/agent.py', AGENT)}:answer", "--fail-under", 0.9)
    lladar(*command)
    write("bot/.env", "# Rotated\nDB=postgres://bot:other-password@db/faq\nAPI_KEY=a1b2c3d4e5\nMODEL='good'")
    write(".env", "LLADAR_MODEL=none\nOPENAI_API_KEY=f6g7h8i9j0")
    assert "finished earlier" in lladar(*command, "--resume").stderr
    write("bot/.env", "MODEL=poor\nDB=postgres://bot:other-password@db/faq")
    assert "changed: the settings in .env" in lladar(*command, "--resume", code=2).stderr


def test_a_forced_check_of_a_dead_agent_leaves_nothing_that_looks_current_and_loses_nothing():
    write_records("sums.jsonl", SUMS)
    write("agent.py", AGENT)
    command = (*CHECK, "--target", "python:agent.py:answer")
    lladar(*command)
    earlier = Path("out/evaluation.json").read_bytes()
    write("agent.py", "def answer(question):\n    raise OSError('down')\n")
    lladar(*command, "--force", code=4)
    assert not [*Path("out").glob("report*"), *Path("out").glob("evaluation*")]
    lladar("eval", "out/responses.jsonl", code=4)
    assert Path("out/.previous/1/evaluation.json").read_bytes() == earlier

    write("agent.py", AGENT)
    lladar(*command, "--force")
    assert not Path("out/.previous").exists()


def test_responses_that_a_failed_run_meant_to_replace_are_kept_but_not_judged():
    write_records("sums.jsonl", SUMS)
    lladar_core.run_agent("sums.jsonl", "r.jsonl", answer=lambda question: "1", repeats=1)
    earlier = Path("r.jsonl").read_bytes()
    with pytest.raises(Blocked):
        lladar_core.run_agent("sums.jsonl", "r.jsonl", answer=lambda question: 1 / 0, repeats=1, force=True)
    assert Path("r.jsonl").read_bytes() == earlier
    assert "did not finish" in lladar("eval", "r.jsonl", code=4).stderr


def test_an_old_comparison_goes_with_the_results_that_it_was_about():
    write_records("sums.jsonl", SUMS)
    lladar_core.evaluate(answered(), output="baseline.json")
    command = (*CHECK, "--target", f"python:{write('agent.py', AGENT)}:answer")
    lladar(*command, "--baseline", "baseline.json")
    assert {path.name for path in Path("out").glob("comparison*")} == {"comparison.json", "comparison.md"}
    lladar(*command, "--force")
    assert not list(Path("out").glob("comparison*"))
