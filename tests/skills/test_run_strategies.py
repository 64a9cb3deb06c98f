import itertools
import random
import shutil
from collections import Counter

import pytest

from lladar_core import LladarError, run_agent
from support import ROOT, lladar, read_json, read_jsonl, write, write_records

QUESTIONS = [f"q{number}" for number in range(20)]


def asked(*skills, answer=str, **options):
    heard = []
    write_records("d.jsonl", [(question, "A") for question in QUESTIONS])

    def listen(question):
        heard.append(question)
        return answer(question)

    run_agent("d.jsonl", "r.jsonl", answer=listen, skill=skills, concurrency=1, force=True, **options)
    return heard


def strategy(body):
    write("mine/SKILL.md", "---\nname: mine\ndescription: A strategy.\n---\n")
    write("mine/strategy.py", body)
    return "mine"


def test_the_default_asks_each_case_three_times():
    assert Counter(asked()) == dict.fromkeys(QUESTIONS, 3)


def test_any_skill_replaces_the_default():
    assert asked("run-agent-all") == QUESTIONS


def test_a_sample_follows_the_seed_and_is_saved_in_dataset_order():
    first = asked("run-agent-random-sample", sample_size=5, seed=1)
    assert len(set(first)) == len(first) == 5
    assert [row["question"] for row in read_jsonl("r.jsonl")] == [q for q in QUESTIONS if q in first]
    assert asked("run-agent-random-sample", sample_size=5, seed=1) == first
    assert set(asked("run-agent-random-sample", sample_size=5, seed=2)) != set(first)


def test_skills_stack():
    heard = asked("run-agent-random-sample", "run-agent-stability", "run-agent-shuffle", sample_size=6, repeats=4)
    assert list(Counter(heard).values()) == [4] * 6
    assert len(list(itertools.groupby(heard))) > 6
    assert [entry["repeats"] for entry in read_json("r.jsonl.run.json")["schedule"]] == [4] * 6


def test_adaptive_repeats_only_where_answers_disagree():
    ticks = itertools.count()
    heard = asked("run-agent-adaptive", answer=lambda question: str(next(ticks)) if question == "q3" else "same")
    assert Counter(heard) == dict.fromkeys(QUESTIONS, 2) | {"q3": 5}


def test_a_copied_skill_works_the_same():
    shutil.copytree(ROOT / "skills/run-agent-shuffle", "elsewhere/run-agent-shuffle")
    assert asked("elsewhere/run-agent-shuffle") == asked("run-agent-shuffle") != QUESTIONS


@pytest.mark.parametrize("header", ["", "import random\n", "from random import sample as _\n"])
def test_a_strategy_file_is_seeded_and_leaves_the_callers_random_alone(header):
    skill = strategy(header + "def select_cases(cases, schedule):\n  for c in random.sample(cases, 3): schedule(c, 2)")
    state = random.getstate()
    expected = random.Random(7).sample(QUESTIONS, 3)
    assert asked(skill, seed=7) == [question for question in expected for _ in range(2)]
    assert random.getstate() == state


def test_a_strategy_sees_facets():
    write("topics.csv", "question,expected_answer,topic\nq1,a,fees\nq2,a,hours\nq3,a,\n")
    skill = strategy(
        "def select_cases(cases, schedule):\n  for c in cases:\n    if c.facets.get('topic') == 'hours': schedule(c)"
    )
    assert run_agent("topics.csv", answer=str, skill=skill, dry_run=True)["questions"] == ["q2"]


def test_a_strategy_sees_the_plan_so_far():
    sample = asked("run-agent-random-sample", sample_size=4)
    skill = strategy("def select_cases(cases, schedule):\n  for c in cases[:2]: schedule(c)")
    assert asked("run-agent-random-sample", skill, sample_size=4) == sample[:2]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("cases[0].question = 'x'", "cannot assign"),
        ("schedule(cases[0], repeats=0)", "repeats must be"),
        ("cases[0].facets['topic'] = 'x'", "does not support item assignment"),
        ("schedule(cases[0], repeats=10**12)", "--max-trials"),
        ("schedule('q1')", "one of `cases`"),
        ("1 / 0", r"strategy.py, line 2"),
        ("pass", "scheduled no case"),
    ],
)
def test_a_faulty_strategy_is_named(line, cause):
    with pytest.raises(LladarError, match=cause):
        asked(strategy(f"def select_cases(cases, schedule):\n  {line}"))


@pytest.mark.parametrize(
    ("source", "cause"),
    [("select_cases = 1", "no function select_cases"), ("from . import other", "ImportError")],
)
def test_validation_loads_a_strategy_as_a_run_does(source, cause):
    assert cause in lladar("skills", "validate", strategy(source), code=2).stderr
    lladar("skills", "validate", strategy("first = random.random()\ndef select_cases(cases, schedule): pass"))
