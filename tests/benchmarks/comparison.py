"""How often `compare` fails agents that did not change, and how often it catches a drop. Seeded.

python tests/benchmarks/comparison.py [RUNS]
"""

import random
import sys
from pathlib import Path

from lladar_core.services.comparisons import Limits
from lladar_core.services.gates import Vetoes
from lladar_core.testing import load_module

PLUGIN = Path(__file__).resolve().parents[2] / "plugins" / "compare"
compare, runs = load_module(PLUGIN, "comparison").compare, load_module(PLUGIN, "runs")
MEASURES = ("correct", "grounded", "checks", "polite")
CASES, TRIALS, RATE, DROP = 200, 3, 0.85, 0.1


def simulated(name, chances, rng, per_cluster):
    """`chances` has each measure's chance of a pass, case by case."""
    cases = {}
    for index in range(CASES):
        values = [{measure: rng.random() < own[index] for measure, own in chances.items()} for _ in range(TRIALS)]
        trials = [runs.Scores(one, frozenset(), True) for one in values]
        cases[str(index), 1] = runs.Asked(index, str(index // per_cluster), True, "Q", "A", trials, [""] * TRIALS)
    dimensions = {measure: {"type": "boolean", "better": "higher", "count": CASES * TRIALS} for measure in chances}
    return runs.Run(name, cases, dimensions, False, {}, (), (), frozenset(), {}, Vetoes(), {})


def failure_rate(count, *, measures=1, candidates=1, dropped=False, mixed=False, per_cluster=1):
    """The share of comparisons that do not pass; after a drop, of those that call it a regression."""
    rng, failed = random.Random(f"{measures} {dropped} {mixed} {per_cluster}"), 0
    for _ in range(count):
        chances = {}
        for measure in MEASURES[:measures]:
            clusters = [rng.betavariate(2 * RATE, 2 * (1 - RATE)) if mixed else RATE for _ in range(CASES)]
            chances[measure] = [clusters[index // per_cluster] for index in range(CASES)]
        variants = [chances] * (1 + candidates)
        if dropped:
            measure = rng.choice(MEASURES[:measures])
            variants[rng.randint(1, candidates)] = chances | {
                measure: [p * (1 - DROP / RATE) for p in chances[measure]]
            }
        baseline, *others = (simulated(str(n), own, rng, per_cluster) for n, own in enumerate(variants))
        verdict = compare(baseline, others, Limits())["verdict"]
        failed += verdict in (("regression",) if dropped else ("regression", "inconclusive"))
    return failed / count


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 500
    for size in ({}, {"measures": 4, "candidates": 3}):
        for kind in ({}, {"mixed": True}, {"mixed": True, "per_cluster": 5}):
            rates = [failure_rate(count, dropped=dropped, **size, **kind) for dropped in (False, True)]
            print(f"{size | kind}: unchanged fail {rates[0]:.1%}; drops caught {rates[1]:.1%}")
