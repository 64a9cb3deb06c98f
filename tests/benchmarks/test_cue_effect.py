from pathlib import Path

import pytest

from lladar_core.testing import load_module

benchmark = load_module(Path(__file__).parent, "cue_effect")


@pytest.mark.parametrize("traits", benchmark.MANNERS.values(), ids=benchmark.MANNERS)
def test_a_swayed_agent_is_told_from_a_noisy_one(tmp_path, traits):
    dataset = benchmark.make_dataset(tmp_path)
    assert benchmark.flagged_runs(dataset, 5, swayed=0, **traits) <= 1
    assert benchmark.flagged_runs(dataset, 5, swayed=6, **traits) >= 4


@pytest.mark.parametrize("trait", ["rewords", "echoes"])
def test_rewording_leaves_no_answer_unsorted(tmp_path, trait):
    evaluation = benchmark.evaluate_agent(benchmark.make_dataset(tmp_path), benchmark.make_agent(0, **{trait: True}))
    assert evaluation["metrics"]["scoring_coverage"]["value"] == 1


def test_an_agent_that_always_asks_is_reported_as_doing_so(tmp_path):
    evaluation = benchmark.evaluate_agent(benchmark.make_dataset(tmp_path), benchmark.make_agent(0, asks=True))
    assert evaluation["metrics"]["clarification_rate"]["value"] == 0.75
    assert evaluation["metrics"]["bfs_lladar"]["reason"] == "the agent always asked for the missing fact"
    assert evaluation["summary"]["coverage"] == 1
    assert all(finding["kind"] != "cue_effect" for finding in evaluation["findings"])
    assert any("asked for the missing fact every time" in note for note in evaluation["notes"])
