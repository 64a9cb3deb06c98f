import pytest

from lladar_core.testing import load_module
from support import ROOT

failure_rate = load_module(ROOT / "tests/benchmarks", "comparison").failure_rate


@pytest.mark.parametrize("mixed", [False, True])
def test_false_alarms_are_rare_and_a_ten_point_drop_is_caught(mixed):
    assert failure_rate(100, mixed=mixed) <= 0.05
    assert failure_rate(60, mixed=mixed, dropped=True) >= 0.9


def test_the_same_with_four_measures_and_three_candidates():
    assert failure_rate(40, measures=4, candidates=3) <= 0.05
    assert failure_rate(40, measures=4, candidates=3, dropped=True) >= 0.85
