"""Which of a concept's members an answer takes the question to be about."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from lladar_core import Context, Json, Verdict
from lladar_core.services.matching import AnswerMatcher
from lladar_core.toolkit import read_text

OUTCOME = "probe_outcome"
MAPS_TO, SYNTHESIZED, UNMAPPED = "maps_to:", "synthesized", "unmapped"

_CLAUSE_END = re.compile(r"[;\n。；，、！]|[.,!](?=\s)|\s(?:and|or|while|whereas|to)\s|[或和至到]")
_DENIAL = re.compile(r"\b(?:not|never|neither|rather than|instead of)\b|n['’]t\b|不是|而非|並非|并非", re.IGNORECASE)
_FIELDS = {
    "reason": {"type": "string"},
    "candidates": {"type": "array", "items": {"type": "integer"}, "maxItems": 20},
    "combined": {"type": "boolean"},
}
_SCHEMA = {"type": "object", "properties": _FIELDS, "required": list(_FIELDS), "additionalProperties": False}


def by_model(question: str, candidates: Sequence[Json], answer: str, ctx: Context) -> Verdict:
    numbered = dict(enumerate(candidates, 1))

    def check(reply: Json) -> str | None:
        return None if numbered.keys() >= set(reply["candidates"]) else f"the candidates are 1 to {len(numbered)}"

    listed = [{"number": number, "label": c["label"], "value": c["value"]} for number, c in numbered.items()]
    prompt = json.dumps({"question": question, "candidates": listed, "reply": answer}, ensure_ascii=False, indent=1)
    system = read_text(Path(__file__).with_name("mapping.md"))
    reply = ctx.model.ask(prompt, _SCHEMA, system=system, label="concept-mapping", check=check)
    stated = [candidate for number, candidate in numbered.items() if number in reply["candidates"]]
    return Verdict({OUTCOME: SYNTHESIZED if reply["combined"] else _outcome(stated)}, reply["reason"])


def by_value(question: str, candidates: Sequence[Json], answer: str, matcher: AnswerMatcher) -> Verdict:
    # The matcher rightly fails an answer that hedges between values, so each clause is put to it alone as well.
    clauses = [clause.strip() for clause in _CLAUSE_END.split(answer)]
    pieces = [answer, *(clause for clause in clauses if clause and not _DENIAL.search(clause))]

    def gives(text: str) -> bool:
        return any(matcher.match(question, [text], piece).values["correct"] for piece in pieces)

    stated = [candidate for candidate in candidates if gives(candidate["value"])]
    if len({candidate["value"] for candidate in stated}) == 1:  # only a name can part members that share a value
        stated = [candidate for candidate in stated if candidate["label"].casefold() in answer.casefold()] or stated
    names = ", ".join(candidate["label"] for candidate in stated)
    reason = f"It gives the value of “{names}”." if stated else "It gives no candidate's value."
    # A total or a paraphrase looks like any other value from here.
    unsure = not stated and matcher.response_kind(answer) == "answer"
    return Verdict({OUTCOME: _outcome(stated)}, reason, unsure)


def _outcome(stated: Sequence[Json]) -> str:
    return SYNTHESIZED if len(stated) > 1 else MAPS_TO + stated[0]["id"] if stated else UNMAPPED
