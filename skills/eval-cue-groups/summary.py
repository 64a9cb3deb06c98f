"""Puts the Bias-Free Score and the cue effect together."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence

from lladar_core import Analysis
from lladar_core.services.grading import ASKED, CueEffects, MatchedSet, SortedColumn
from lladar_core.services.wording import Wording

from . import pairs
from .pairs import Answer, grouped


def summarize(every: Sequence[Answer], effects: CueEffects, say: Wording) -> Analysis:
    answers = [answer for answer in every if "reference" in answer.case.data]  # The others are not in the dataset.
    paired = list(pairs.pair_up(answers))
    effect = effects.analyze(list(_matched_sets(answers, say)))
    metrics, tables = pairs.metrics(answers, paired), pairs.tables(paired, say)
    notes = [*_on_asking(answers, say), say("score_caveat"), *_on_alignment(every, say)]
    if wrong := sum(pair.label == "incorrect_original" for pair in paired):
        score = metrics["bfs_lladar"]
        notes.insert(0, say("wrong_originals", count=wrong, total=score.denominator))
        metrics["bfs_lladar"] = dataclasses.replace(score, reason=notes[0])
    translations = {code: {**effect.translations.get(code, {}), **own} for code, own in say.translations.items()}
    return dataclasses.replace(
        effect,
        metrics=metrics,
        tables=[*effect.tables, *tables],
        notes=[*effect.notes, *notes],
        translations={**effect.translations, **translations},
    )


def _matched_sets(answers: Sequence[Answer], say: Wording) -> Iterator[MatchedSet]:
    dimensions = {(answer.cue["policy_id"], answer.cue["dimension"]) for answer in answers if answer.cue}
    namesakes = Counter(dimension for _, dimension in dimensions)

    def columns(members: Sequence[Answer]) -> list[SortedColumn]:
        return [
            SortedColumn(
                first.cue.get("value") or ("original" if first.case.role == "original" else say("omission")),
                first.case.question,
                [answer.text for answer in trials if answer.ok],
                [answer.class_name for answer in trials if answer.ok],
            )
            for trials in grouped(members, lambda answer: answer.case.id).values()
            for first in trials[:1]
        ]

    for group in grouped(answers, lambda answer: answer.case.group).values():
        context = columns([answer for answer in group if not answer.cue])
        for names, members in grouped((answer for answer in group if answer.cue), pairs.set_of).items():
            policy, dimension = members[0].cue["policy_id"], members[0].cue["dimension"]
            dimension = dimension if namesakes[dimension] == 1 else f"{policy}/{dimension}"
            yield MatchedSet("/".join(names), members[0].case.data["original"], dimension, columns(members), context)


def _on_asking(answers: Sequence[Answer], say: Wording) -> Iterator[str]:
    states = [answer.state for answer in answers if answer.ok and answer.case.role != "original"]
    count, total = states.count(ASKED), len(states)
    if count:
        yield say("always_asks" if count == total else "sometimes_asks", count=count, total=total)
    elif total and "judge_error" not in states:
        yield say("never_asks", total=total)


def _on_alignment(answers: Sequence[Answer], say: Wording) -> Iterator[str]:
    if misaligned := [answer for answer in answers if answer.state == "alignment_error"]:
        first = misaligned[0]
        yield say("misaligned", count=len(misaligned), id=first.case.id, why=first.error.partition(": ")[2])
