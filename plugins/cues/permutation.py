"""The cue effect and its permutation test. A split is the classes of a set's answers, by cue value."""

import itertools
import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from statistics import NormalDist, mode

Split = Sequence[Sequence[str]]
Sizes = tuple[int, ...]
POWER = 0.8
# Effects are summed on this grid, which is exact for the usual designs and bounds the work for the others.
_GRID = 1080
_NEGLIGIBLE = 1e-20
_SMALLEST_P = 1e-12
# Counting every shuffle takes too long beyond about four cue values with six repeats, or two with fifty.
_LARGEST_EXACT = 2601
_SHUFFLES = 2000


def testable(split: Split) -> bool:
    """It takes two cue values to compare, and a repeat to show the noise."""
    return len(split) > 1 and any(len(column) > 1 for column in split)


def effect(split: Split) -> float:
    """The share of disagreeing pairs between cue values, minus the share within a cue value."""
    return _effect(_agreeing_within(split), *_shape(split))


def p_value(splits: Sequence[Split]) -> float:
    """The chance of a mean effect at least this large, if cue labels were shuffled within each set."""
    import numpy

    chances, lowest = numpy.ones(1), 0  # of each total effect so far, from the lowest up
    for split in splits:
        null = _null(*_shape(split))
        least = min(null)
        summed = numpy.zeros(len(chances) + max(null) - least)
        for step, share in null.items():
            summed[step - least :][: len(chances)] += share * chances
        first, last = numpy.flatnonzero(summed > _NEGLIGIBLE)[[0, -1]]
        chances, lowest = summed[first : last + 1], lowest + least + first
    observed = sum(round(effect(split) * _GRID) for split in splits)
    tail = chances[max(observed - lowest, 0) :].sum()
    return max(float(f"{tail:.12g}"), _SMALLEST_P)  # so that rounding error cannot push 1/20 past 0.05


def holm(p_values: Mapping[str, float]) -> dict[str, float]:
    adjusted, highest = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        adjusted[name] = highest = min(1.0, max(highest, (len(p_values) - rank) * p_values[name]))
    return adjusted


def detectable_sets(splits: Sequence[Split], level: float) -> int | None:
    """About how many sets the cue must decide outright for the test to notice, four times in five.

    This is a normal approximation at the noise that was seen. It would flatter an agent that never varies, so the
    exact chance of that many clean splits must reach the level too.
    """
    sizes = mode(_shape(split)[1] for split in splits)
    decided = _null(sizes, sizes)
    noise = sum(_variance(_null(*_shape(split))) for split in splits)
    critical, margin = NormalDist().inv_cdf(1 - level), NormalDist().inv_cdf(POWER) * math.sqrt(noise)
    for count in range(1, len(splits) + 1):
        if count >= critical * math.sqrt(noise + count * _variance(decided)) + margin and (
            decided[max(decided)] ** count <= level
        ):
            return count
    return None


def _shape(split: Split) -> tuple[Sizes, Sizes]:
    """What shuffling leaves alone: the sizes of the classes, and of the columns."""
    classes = Counter(name for column in split for name in column)
    return tuple(sorted(classes.values(), reverse=True)), tuple(sorted(map(len, split)))


def _agreeing_within(split: Split) -> int:
    return sum(math.comb(count, 2) for column in split for count in Counter(column).values())


def _effect(agreeing_within: int, classes: Sizes, columns: Sizes) -> float:
    within = sum(math.comb(size, 2) for size in columns)
    between = math.comb(sum(columns), 2) - within
    agreeing_between = sum(math.comb(size, 2) for size in classes) - agreeing_within
    return agreeing_within / within - agreeing_between / between


def _variance(null: Mapping[int, float]) -> float:
    return sum(chance * (step / _GRID) ** 2 for step, chance in null.items())


@cache
def _null(classes: Sizes, columns: Sizes) -> Mapping[int, float]:
    """The chance of each effect, on the grid, over all shuffles of one set."""
    exact = math.prod(size + 1 for size in columns) <= _LARGEST_EXACT
    ways = _ways(classes, columns) if exact else _sampled_ways(classes, columns)
    total = ways.total()
    null: dict[int, float] = defaultdict(float)
    for agreeing, count in ways.items():
        null[round(_effect(agreeing, classes, columns) * _GRID)] += count / total
    return null


@cache
def _ways(classes: Sizes, room: Sizes) -> Counter[int]:
    """How many ways of seating these classes in the columns give each number of agreeing pairs within columns."""
    if not classes or classes[0] == 1:  # Answers that agree with no other add no pair, wherever they sit.
        return Counter({0: math.factorial(sum(room)) // math.prod(map(math.factorial, room))})
    placings: Counter[tuple[Sizes, int]] = Counter()
    for seats in _seatings(classes[0], room):
        left = tuple(sorted(free - taken for free, taken in zip(room, seats, strict=True)))
        orders = math.factorial(classes[0]) // math.prod(map(math.factorial, seats))
        placings[left, sum(math.comb(taken, 2) for taken in seats)] += orders
    ways: Counter[int] = Counter()
    for (left, pairs), orders in placings.items():
        for later_pairs, count in _ways(classes[1:], left).items():
            ways[pairs + later_pairs] += orders * count
    return ways


def _sampled_ways(classes: Sizes, columns: Sizes) -> Counter[int]:
    """As `_ways`, from seeded shuffles. One more has the most agreement possible, so no p-value is too small."""
    answers = [str(name) for name, size in enumerate(classes) for _ in range(size)]
    edges = list(itertools.pairwise([0, *itertools.accumulate(columns)]))
    ways = Counter([min(sum(math.comb(size, 2) for size in sizes) for sizes in (classes, columns))])
    chance = random.Random(str((classes, columns)))
    for _ in range(_SHUFFLES):
        chance.shuffle(answers)
        ways[_agreeing_within([answers[start:end] for start, end in edges])] += 1
    return ways


def _seatings(count: int, room: Sizes) -> Iterator[Sizes]:
    if len(room) == 1:
        yield (count,)
        return
    for taken in range(max(0, count - sum(room[1:])), min(count, room[0]) + 1):
        yield from ((taken, *rest) for rest in _seatings(count - taken, room[1:]))
