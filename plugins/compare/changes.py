"""The single cases behind a comparison: what broke, what was fixed, and where the variants disagree."""

from __future__ import annotations

from collections.abc import Sequence

from lladar_core import Json

from .measures import Measure, Shared, mean
from .runs import Asked, Run


def _score(case: Asked, name: str) -> float | None:
    return mean(scores) if (scores := case.scores(name)) else None


def broken_and_fixed(shared: Shared, tested: Sequence[Measure]) -> tuple[list[Json], list[Json]]:
    """What broke and what was fixed, by the first measure or by any that passes or fails. A case is listed once."""
    broken: dict[int, Json] = {}
    fixed: dict[int, Json] = {}
    for measure in (measure for measure in tested if measure is tested[0] or measure.kind == "rate"):
        for listed, changes in zip((broken, fixed), _changes_in(shared, measure), strict=True):
            for change in changes:
                if measure is tested[0] or None not in (change["baseline_score"], change["candidate_score"]):
                    listed.setdefault(change["record_index"], change | {"measure": measure.name})
    return list(broken.values()), [change for index, change in fixed.items() if index not in broken]


def _changes_in(shared: Shared, measure: Measure) -> tuple[list[Json], list[Json]]:
    """Largest first, each with a trial from either side that shows the change."""
    name, good = measure.dimension, measure.better == "higher"
    changes: dict[bool, list[tuple[float, Json]]] = {False: [], True: []}
    for old, new in shared:
        before, after = _score(old, name), _score(new, name)
        sides = ((before, old), (after, new))
        if before == after or any(s is None and (c.stale or not c.unjudged(name)) for s, c in sides):
            continue
        # To be listed, a case that went unjudged counts as having had the bad value.
        start, end = (float(not good) if score is None else score for score in (before, after))
        if gain := end - start if good else start - end:
            was, now = old.showing(name, good == (gain < 0)), new.showing(name, good == (gain > 0))
            change = {
                "record_index": new.record_index,
                "question": new.question,
                "expected_answer": new.expected_answer,
            }
            for side, case, score, said in (("baseline", old, before, was), ("candidate", new, after, now)):
                answer, error = (None, said) if score is None else (said, None)
                change |= {f"{side}_score": score, f"{side}_answer": answer, f"{side}_error": error}
                change |= {f"{side}_part": part} if (part := case.part_of(answer)) else {}
            changes[gain > 0].append((-abs(gain), change))
    broken, fixed = ([change for _, change in sorted(changes[side], key=lambda p: p[0])] for side in (False, True))
    return broken, fixed


def disagreements(runs: Sequence[Run], name: str, good: bool) -> list[Json]:
    """The cases on which the variants do not all score alike, widest gap first."""
    rows = []
    for key, case in runs[0].cases.items():
        cases = [run.cases.get(key) for run in runs]
        scores = [_score(other, name) if other else None for other in cases]
        if len({score for score, other in zip(scores, cases, strict=True) if other and not other.stale}) > 1:
            known = [score for score in scores if score is not None]
            answers = [
                other.showing(name, good == ((score == max(known)) == good)) if other else None
                for score, other in zip(scores, cases, strict=True)
            ]
            parts = [other and other.part_of(said) for other, said in zip(cases, answers, strict=True)]
            row = {"question": case.question, "expected_answer": case.expected_answer, "parts": parts}
            rows.append((min(known) - max(known), row | {"scores": scores, "answers": answers}))
    return [row for _, row in sorted(rows, key=lambda pair: pair[0])]
