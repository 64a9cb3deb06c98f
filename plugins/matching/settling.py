"""The local judge: an entailment model's opinion on the verdicts that the rules are unsure of."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from lladar_core import Verdict
from lladar_core.services.judges import Entailment, Inference

from .text import asserted, shorten

Answer = tuple[str, Sequence[str], str]

_LIKELY, _SURE, _UNLIKELY = 0.7, 0.9, 0.1
_END = 1500
_LONGEST_QUESTION = 300
_FEWEST_WORDS = 4
_WORD = re.compile(r"[\u3400-\u9fff]{1,2}|[^\s\u3400-\u9fff]+")


def settle(answers: Sequence[Answer], verdicts: Sequence[Verdict], model: Entailment) -> list[Verdict]:
    pairs = [
        (
            f"{_asked(question)} {_premise(answer, verdict)}",
            text if _stands_alone(text) else f"{_asked(question)} {text}",
        )
        for (question, references, answer), verdict in zip(answers, verdicts, strict=True)
        for text in references
    ]
    scores = iter(model.score(pairs))
    settled, unsupported = [], {}
    for (question, references, answer), verdict in zip(answers, verdicts, strict=True):
        own = list(zip(islice(scores, len(references)), references, strict=True))
        score, reference = max(own, key=lambda pair: pair[0].entailment - pair[0].contradiction)
        settled.append(_weighed(verdict, score, shorten(reference)))
        if settled[-1].values["correct"] and score.entailment < _UNLIKELY and _stands_alone(reference):
            unsupported[len(settled) - 1] = (f"{_asked(question)} {reference}", _part(verdict) or answer)
    # What does not entail a long reference may give the part of it that was asked for, or only share its words.
    for index, score in zip(unsupported, model.score(list(unsupported.values())), strict=True):
        if score.entailment < _UNLIKELY:
            reason = "It shares words with the expected answer, but the local model finds that it says something else."
            settled[index] = _with(settled[index], False, reason, unsure=True)
    return settled


def _weighed(verdict: Verdict, score: Inference, reference: str) -> Verdict:
    """A verdict is sure when the rules and the model agree, or the model is sure of a paraphrase."""
    if verdict.values["correct"]:
        if score.contradiction > _SURE:
            return _with(verdict, False, f"The local model finds that it contradicts {reference}.", unsure=True)
        agrees = score.entailment > _LIKELY
    # The model takes any mention of the reference for an answer, even one guess among several.
    elif score.entailment > _LIKELY and not verdict.details.get("passed_over"):
        return _with(verdict, True, f"The local model finds that it means {reference}.", score.entailment < _SURE)
    else:
        agrees = score.entailment < _UNLIKELY
    return replace(verdict, reason=f"{verdict.reason} The local model agrees.", unsure=False) if agrees else verdict


def _with(verdict: Verdict, correct: bool, reason: str, unsure: bool) -> Verdict:
    return Verdict({"correct": correct, "refused": False}, reason, unsure, {**verdict.details, "judged_by": "local"})


def _asked(question: str) -> str:
    question = question.strip()[-_LONGEST_QUESTION:]
    return f"{question}?" if question[-1:].isalnum() else question


def _stands_alone(reference: str) -> bool:
    """`30 days` claims nothing without its question."""
    return len(_WORD.findall(reference)) >= _FEWEST_WORDS


def _part(verdict: Verdict) -> str:
    return str(verdict.details.get("judged", {}).get("text", "")).replace("**", "")


def _premise(answer: str, verdict: Verdict) -> str:
    """Of a very long answer, both ends and the part that the rules judged."""
    text = " ".join(asserted(answer).replace("**", "").split())
    return text if len(text) <= 3 * _END else f"{text[:_END]} {_part(verdict)[:_END]} {text[-_END:]}"
