import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lladar_core import clustered_rate, rate
from lladar_core.testing import load_module
from lladar_core.workflows.evaluate.intervals import clustered_variance, student_t
from support import ROOT

all_pass_chance = load_module(ROOT / "plugins/tabulation", "estimates").all_pass_chance
paired_test = load_module(ROOT / "plugins/compare", "paired").paired_test
agreement = load_module(ROOT / "plugins/agreement", "coefficients")
cohen_kappa, fleiss_kappa, krippendorff_alpha = (
    agreement.cohen_kappa,
    agreement.fleiss_kappa,
    agreement.krippendorff_alpha,
)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@pytest.mark.parametrize(
    ("hits", "n", "low", "high"), [(17, 20, 0.6396, 0.9476), (5, 5, 0.5655, 1), (0, 10, 0, 0.2775)]
)
def test_wilson_interval(hits, n, low, high):
    metric = rate(hits, n)
    assert (metric.low, metric.high) == pytest.approx((low, high), abs=5e-5)


def test_a_rate_of_nothing_is_undefined_and_says_why():
    assert (rate(0, 0, "none").value, rate(0, 0, "none").reason) == (None, "none")
    assert clustered_rate([]).value is None


def test_clustered_standard_error():
    assert math.sqrt(clustered_variance([[1, 1, 1], [1, 1, 0], [0, 0, 0], [1, 0, 0]])) == pytest.approx(0.18634, 1e-4)


@pytest.mark.parametrize(("clusters", "least"), [(2, 0.93), (3, 0.93), (5, 0.93), (10, 0.93), (30, 0.93)])
def test_the_interval_covers_when_clusters_are_correlated(clusters, least):
    rng, covered = random.Random(clusters), 0
    for _ in range(1000):
        chances = [rng.betavariate(0.7, 0.3) for _ in range(clusters)]
        metric = clustered_rate((c, rng.random() < p) for c, p in enumerate(chances) for _ in range(5))
        covered += metric.low <= 0.7 <= metric.high
    print(f"{clusters} clusters: covered {covered / 1000:.1%}")
    assert covered / 1000 >= least


def test_pass_k():
    means = [sum(all_pass_chance(right, 4, k) for right in (4, 3, 1)) / 3 for k in (1, 2, 3, 4)]
    assert means == pytest.approx([0.6667, 0.5, 0.4167, 0.3333], abs=5e-5)


@seeded
@given(st.lists(st.tuples(st.integers(0, 5), st.sampled_from([0, 1 / 3, 2 / 3, 1])), min_size=1))
def test_an_interval_holds_its_estimate(scores):
    metric = clustered_rate(scores)
    assert 0 <= metric.low <= metric.value <= metric.high <= 1


def test_paired_difference():
    a, b = [1, 1, 1, 1, 0, 1, 0, 1], [1, 0, 1, 0, 0, 1, 0, 0]
    test = paired_test(enumerate(x - y for x, y in zip(a, b, strict=True)))
    assert (test.difference, test.standard_error, test.p_value) == pytest.approx((0.375, 0.18298, 0.25), abs=5e-6)


@pytest.mark.parametrize(("broken", "fixed"), [(9, 2), (40, 25), (7, 7), (3000, 2850)])
def test_one_trial_a_case_is_mcnemars_test(broken, fixed):
    from scipy.stats import binomtest

    test = paired_test(enumerate([-1] * broken + [1] * fixed + [0] * 50))
    assert test.p_value == pytest.approx(binomtest(fixed, broken + fixed).pvalue, rel=0.04 if broken > 999 else 1e-9)


@seeded
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(-3, 3)), min_size=1))
def test_signs_are_flipped_by_cluster(thirds):
    sums = [sum(d for c, d in thirds if c == cluster) for cluster in range(8)]
    flips = [sum(s if mask >> i & 1 else -s for i, s in enumerate(sums)) for mask in range(256)]
    expected = sum(abs(total) >= abs(sum(sums)) for total in flips) / 256
    assert paired_test((c, d / 3) for c, d in thirds).p_value == pytest.approx(expected)


def test_the_detectable_drop_is_detected_four_times_in_five():
    drop, rng = paired_test(enumerate([0] * 200)).detectable_drop, random.Random(1)
    found = sum(paired_test(enumerate(-(rng.random() < drop) for _ in range(200))).p_value <= 0.05 for _ in range(400))
    assert 0.74 <= found / 400 <= 0.86


def test_agreement_matches_independent_libraries():
    import krippendorff
    from sklearn.metrics import cohen_kappa_score
    from statsmodels.stats import inter_rater

    rng = random.Random(3)
    units = [[t if rng.random() < 0.6 else rng.choice([1, 2, 3, 5]) for _ in range(3)] for t in [1, 2, 3, 5] * 15]
    assert cohen_kappa(u[:2] for u in units).value == pytest.approx(
        cohen_kappa_score(*list(zip(*units, strict=True))[:2])
    )
    assert fleiss_kappa(units).value == pytest.approx(inter_rater.fleiss_kappa(inter_rater.aggregate_raters(units)[0]))
    ragged = [unit[: rng.randint(1, 3)] for unit in units]
    table = [[unit[rater] if rater < len(unit) else math.nan for unit in ragged] for rater in range(3)]
    for level in ("nominal", "ordinal", "interval"):
        expected = krippendorff.alpha(table, level_of_measurement=level)
        assert krippendorff_alpha(ragged, level).value == pytest.approx(expected)


def test_agreement_on_one_label_is_undefined():
    for metric in (cohen_kappa([(1, 1)] * 3), fleiss_kappa([[1, 1]] * 3), krippendorff_alpha([[1, 1]] * 3)):
        assert metric.value is None
        assert "chance" in metric.reason


def test_prediction_powered_estimate():
    labelled = [(1, 1)] * 11 + [(1, 0)] + [(0, 1)] * 3 + [(0, 0)] * 5
    assert agreement.prediction_powered(labelled, [1] * 150 + [0] * 50, 1) == pytest.approx((0.65, 0.10216), abs=5e-6)


@pytest.mark.parametrize(("truth", "labels", "wrong"), [(0.7, 100, 0.15), (0.95, 100, 0.15), (0.7, 15, 0.05)])
def test_the_corrected_interval_covers(truth, labels, wrong):
    rng, covered = random.Random(labels), 0
    for _ in range(300):
        pairs = [(human, human != (rng.random() < wrong)) for human in (rng.random() < truth for _ in range(500))]
        cases = [(index, *pair) for index, pair in enumerate(pairs)]
        metric = agreement.corrected_rate(cases[:labels], [(index, judge) for index, _, judge in cases[labels:]])
        covered += metric.low <= truth <= metric.high
    assert covered / 300 >= 0.92


@pytest.mark.parametrize("clusters", [2, 3, 5, 10, 30])
def test_the_corrected_interval_covers_when_clusters_are_correlated(clusters):
    rng, covered = random.Random(clusters), 0
    for _ in range(300):
        chances = [rng.betavariate(0.7, 0.3) for _ in range(clusters)]
        truths = [(cluster, rng.random() < p) for cluster, p in enumerate(chances) for _ in range(10)]
        cases = rng.sample([(c, human, human != (rng.random() < 0.15)) for c, human in truths], len(truths))
        half = len(cases) // 2
        metric = agreement.corrected_rate(cases[:half], [(cluster, judge) for cluster, _, judge in cases[half:]])
        covered += metric.low <= 0.7 <= metric.high
    print(f"{clusters} clusters: covered {covered / 300:.1%}")
    assert covered / 300 >= 0.93


@pytest.mark.parametrize("degrees", [1, 2, 4, 5, 9, 29, 1000])
def test_students_t(degrees):
    from scipy.stats import t

    assert student_t(degrees) == pytest.approx(t.ppf(0.975, degrees), abs=1e-3)
