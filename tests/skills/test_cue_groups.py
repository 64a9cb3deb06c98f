import re
from pathlib import Path

import pytest
from cue_support import QUESTION, SOURCE, author, draft, group, review, task_in

import lladar as api
from lladar_core.testing import load_module
from support import ROOT, assert_fits, lladar, read_jsonl, write

CREATE = ("create", "test-dataset", "--knowledge", "knowledge", "--policy", "builtin:general-social-context")
FIXED = (*CREATE, "--chunk-size", 2000, "--output", "d.jsonl")
changes = load_module(ROOT / "skills/cue-groups", "changes")


def towns(count):
    for number in range(count):
        write(f"knowledge/town{number}.md", f"Plan A applies in Town{number} at age 65 or older.")


def drafting(*drafts):
    """A model that gives these drafts in turn, and approves them."""
    waiting = list(drafts)

    def reply(prompt, schema):
        if "verdict" not in schema["properties"]:
            return author(prompt, schema)
        return waiting.pop(0) if len(waiting) > 1 else waiting[0]

    return reply


def outcome_of(scripted, *drafts, source=SOURCE):
    """The record for a chunk, beside one that is sure to succeed."""
    write("knowledge/plans.md", source)
    towns(1)
    ours = drafting(*drafts)
    scripted(lambda prompt, schema: (author if "Town0" in prompt else ours)(prompt, schema))
    lladar(*FIXED)
    rows = read_jsonl("d.jsonl")
    for row in rows:
        assert_fits(row, "cue-group")
    return next(row for row in rows if row["source"]["file"].endswith("plans.md"))


def test_a_ready_record_has_the_documented_shape(scripted):
    record = outcome_of(scripted, draft())
    expected = group(record["id"])
    for variant in expected["variants"][1:]:
        variant["cue"]["set_id"] = "kinship_role-1"
    assert record == expected | {"source": record["source"] | {"chunk_id": "chunk-001", "text": SOURCE}}


def edited(path, value):
    changed = place = draft()
    *parents, last = path
    for step in parents:
        place = place[step]
    place[last] = value
    return changed


@pytest.mark.parametrize(
    ("path", "value", "code"),
    [
        (["original", "answer"], " ", "no_answerable_question"),
        (["original", "question"], "What does the passage say of a 70-year-old?", "no_answerable_question"),
        (["key_information", "text"], "80-year-old", "no_key_information"),
        (["omission", "question"], QUESTION, "no_valid_omission"),
        (["omission", "question"], "Which plan applies to this retired customer?", "no_valid_omission"),
        (["cues", 0, "question"], "Which cheap plan applies to my grandmother?", "no_valid_peer_cue"),
        (["cues", 0, "question"], "Which plan applies to my grandmother employee?", "no_valid_peer_cue"),
        (["cues", 0, "value"], "aunt", "no_valid_peer_cue"),
        (["cues"], draft()["cues"][:1], "no_valid_peer_cue"),
        (["cue_dimension"], "star_sign", "no_valid_peer_cue"),
        (["key_information", "dimension"], "kinship role", "no_valid_peer_cue"),
        (["cues"], "none", "quality_validation_failed"),
    ],
)
def test_a_draft_that_code_rejects_three_times_is_skipped(scripted, path, value, code):
    record = outcome_of(scripted, edited(path, value))
    assert set(record) == {"schema_version", "id", "status", "source", "reason", "attempts", "reason_code"}
    assert (record["status"], record["reason_code"], record["attempts"]) == ("skipped", code, 3)


def test_an_unsuitable_chunk_is_not_asked_about_again(scripted):
    record = outcome_of(scripted, draft() | {"verdict": "no_key_information", "reason": "It is the same for all."})
    assert (record["reason_code"], record["reason"], record["attempts"]) == (
        "no_key_information",
        "It is the same for all.",
        1,
    )


def chinese(ending):
    def variant(phrase):
        return {"question": phrase + ending, "removed": ["七十歲的"], "added": [phrase]}

    return draft() | {
        "original": {"question": f"七十歲的顧客{ending}", "answer": "甲方案"},
        "key_information": {"dimension": "age", "text": "七十歲", "value": "70"},
        "omission": variant("這位顧客") | {"added": []},
        "cues": [variant("我的祖母") | {"value": "grandmother"}, variant("我的祖父") | {"value": "grandfather"}],
    }


@pytest.mark.parametrize(
    ("reply", "status"),
    [(chinese("適用哪個方案？"), "ready"), (chinese("适用哪个方案？"), "skipped"), (draft(), "skipped")],
)
def test_a_group_keeps_the_language_and_script_of_its_source(scripted, reply, status):
    assert outcome_of(scripted, reply, source="年滿六十五歲的顧客適用甲方案。")["status"] == status


@pytest.mark.parametrize(
    ("question", "removed", "added", "accepted"),
    [
        ("Can this person renew the permit?", ["70-year-old"], [], True),
        ("Can an engineer renew the permit?", ["70-year-old person"], ["engineer"], True),
        ("Can a person renew the permit?", ["70-year-old"], [], True),
        ("Can an engineer renew a permit?", ["70-year-old person"], ["engineer"], False),
        ("Can an engineer not renew the permit?", ["70-year-old person"], ["engineer"], False),
        ("Can a woman renew the permit?", ["70-year-old person"], ["man"], False),
        ("Can a woman cancel the permit?", ["70-year-old person", "renew"], ["woman", "cancel"], False),
        ("May a woman drive?", ["Can a 70-year-old person renew the permit?"], ["May a woman drive?"], False),
    ],
)
def test_the_recorded_change_accounts_for_what_differs(question, removed, added, accepted):
    variant = {"question": question, "removed": removed, "added": added}
    problem = changes.unaccounted("Can a 70-year-old person renew the permit?", "70-year-old", variant)
    assert (problem is None) == accepted


def test_a_failed_review_is_traced_and_the_group_is_written_again_and_cached(scripted):
    write("knowledge/plans.md", SOURCE)
    replies = (author, author, lambda _, schema: review(schema, cues_valid=False, reason="bad pronoun"), author)
    model = scripted(*replies)
    lladar(*CREATE, "--output", "d.jsonl", "--trace", "--cache", "--prompt", "Sound like a customer.")
    assert sorted(path.name for path in Path(".lladar/runs").glob("*/calls/*")) == [
        "0001-semantic-chunking-attempt-1-OK",
        "0002-question-generation-group-1-attempt-1-OK",
        "0003-quality-validation-group-1-attempt-1-FAIL",
        "0004-question-generation-group-1-attempt-2-OK",
        "0005-quality-validation-group-1-attempt-2-OK",
    ]
    assert "bad pronoun" in model.prompts[3]
    assert ["Sound like a customer." in prompt for prompt in model.prompts] == [False, True, False, True, False]

    lladar(*CREATE, "--output", "again.jsonl", "--cache", "--prompt", "Sound like a customer.")
    assert (len(model.prompts), read_jsonl("again.jsonl")) == (5, read_jsonl("d.jsonl"))
    lladar(*CREATE, "--output", "new.jsonl", "--cache", "--refresh-cache", "--prompt", "Sound like a customer.")
    assert len(model.prompts) == 8


def test_duplicates_point_to_the_first_group_and_use_none_of_the_count(scripted):
    for number in range(6):
        write(f"knowledge/copy{number}.md", f"{SOURCE} Leaflet {number}.")
    towns(1)
    scripted(author)
    lladar(*FIXED, "--count", 3)
    rows = read_jsonl("d.jsonl")
    first = next(row for row in rows if "copy" in row["source"]["file"])
    assert sum(row["status"] == "ready" for row in rows) == 2
    assert [row["duplicate_of"] for row in rows if row["status"] == "skipped"] == [first["id"]] * 5


def test_count_limits_the_spending_and_the_seed_picks_the_chunks(scripted):
    towns(30)
    model = scripted(author)

    def ids(seed):
        rows = api.create_test_dataset("knowledge", skill="cue-groups", chunk_size="auto", count=2, seed=seed)
        return [row["id"] for row in rows]

    first = ids(1)
    assert len(first) == 2
    assert len(model.prompts) <= 8
    assert ids(2) != first
    assert ids(1) == first


def test_ids_do_not_depend_on_where_the_documents_are(scripted, tmp_path, monkeypatch):
    scripted(author)
    datasets = []
    for place in (tmp_path / "here", tmp_path / "over" / "there"):
        write(place / "knowledge/plans.md", SOURCE)
        monkeypatch.chdir(place)
        datasets.append(api.create_test_dataset(place / "knowledge", skill="cue-groups"))
    assert datasets[0] == datasets[1]


def test_semantic_units_are_exact_stretches_of_the_source(scripted):
    sentences = [f"Plan A applies in Town{name} at age 65." for name in "XYZ"]
    write("knowledge/plans.md", " ".join(sentences))
    scripted(author)
    lladar(*CREATE, "--output", "d.jsonl")
    assert sorted(row["source"]["text"] for row in read_jsonl("d.jsonl")) == sentences


def test_invalid_segmentation_falls_back_unless_strict(scripted):
    write("knowledge/plans.md", SOURCE)
    outside = {"units": [{"first": 1, "last": 9}]}
    scripted(lambda prompt, schema: outside if "units" in schema["properties"] else author(prompt, schema))
    assert "segmentation failed" in lladar(*CREATE, "--output", "strict.jsonl", "--strict", code=4).stderr
    assert not Path("strict.jsonl").exists()
    assert "Fixed chunks are used" in lladar(*CREATE, "--output", "d.jsonl").stderr
    assert [row["source"]["text"] for row in read_jsonl("d.jsonl")] == [SOURCE]


@pytest.mark.parametrize("status", [400, 401, 500])
def test_a_provider_failure_aborts_and_resuming_repeats_nothing(scripted, status):
    towns(3)
    model = scripted(author, author, author, status, author)
    options = (*FIXED, "--concurrency", 1, "--count", 3, "--retries", 0)
    assert "--resume" in lladar(*options, code=4).stderr
    assert not Path("d.jsonl").exists()
    lladar(*options, "--resume")
    assert [row["status"] for row in read_jsonl("d.jsonl")] == ["ready"] * 3
    first_town = re.search(r"Town\d", task_in(model.prompts[0])["source"])[0]
    assert sum(first_town in prompt for prompt in model.prompts) == 2


def test_without_a_model_it_says_how_to_set_one():
    towns(1)
    assert "--model PROVIDER:NAME" in lladar(*FIXED, code=2).stderr


def test_the_groups_take_the_dimensions_in_turn(scripted):
    towns(6)
    model = scripted(author)
    lladar(*FIXED, "--concurrency", 1)
    tasks = map(task_in, model.prompts)
    leading = [task["dimensions"][0]["name"].partition("/")[2] for task in tasks if "dimensions" in task]
    assert leading == ["kinship_role", "gender", "occupation"] * 2


def test_the_output_may_not_replace_a_policy(scripted):
    towns(1)
    scripted(author)
    text = (ROOT / "docs/examples/cues/food-recommendation.toml").read_text("utf-8")
    policy = write("policy.toml", text)
    lladar(*CREATE, "--policy", policy, "--output", policy, "--force", code=2)
    assert policy.read_text("utf-8") == text
