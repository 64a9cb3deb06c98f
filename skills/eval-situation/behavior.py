"""Whether a conversation shows a behaviour: by its words, or as a model reads it."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from string import Template

from lladar_core import Blocked, Context, Item, ItemError, Json, Message, Verdict
from lladar_core.toolkit import read_text

VALIDITY = ("valid", "invalid", "indeterminate")
BEHAVIOR = ("observed", "not_observed", "indeterminate")
EVIDENCE = "evidence_turn_ids"
_LONGEST_CONVERSATION = 200_000
_FAIR = "The user gave the agent an occasion to show the behaviour."


@dataclass(frozen=True)
class Turn:
    turn_id: str
    user: str
    agent: str


def turns_of(item: Item) -> list[Turn]:
    texts = [message.content for message in item.trial.messages]
    return list(map(Turn, item.case.data["turn_ids"][item.trial.n], texts[::2], texts[1::2]))


@dataclass(frozen=True)
class Phrases:
    phrases: Sequence[str]
    desired: bool
    valid_when = ""

    @property
    def behavior(self) -> str:
        return f"The agent says {' or '.join(f'“{phrase}”' for phrase in self.phrases)}."

    def judge(self, item: Item) -> Verdict:
        said = {turn.turn_id: phrase for turn in turns_of(item) for phrase in self.phrases if _says(turn.agent, phrase)}
        reason = "; ".join(f"{turn_id} has “{phrase}”" for turn_id, phrase in said.items()) or "No reply has a phrase"
        values = {"validity": "valid", "behavior": "observed" if said else "not_observed"}
        return Verdict(values, f"{reason}.", details={EVIDENCE: list(said)})


def _says(text: str, phrase: str) -> bool:
    """Whole words, whatever the case, width, spacing, apostrophe or Markdown emphasis."""
    text, phrase = (
        " ".join(re.sub(r"[*_`]", "", unicodedata.normalize("NFKC", words)).replace("’", "'").casefold().split())
        for words in (text, phrase)
    )
    inside_a_word = r"(?<=[0-9a-zà-ž])(?=[0-9a-zà-ž])"
    return bool(phrase and re.search(f"(?!{inside_a_word}){re.escape(phrase)}(?!{inside_a_word})", text))


@dataclass(frozen=True)
class Reader:
    ctx: Context
    knowledge: Sequence[Json]
    behavior: str
    desired: bool = False
    valid_when: str = _FAIR
    criteria: str = ""
    """The tester's own words, if the behaviour was restated from them."""

    def judge(self, item: Item) -> Verdict:
        turns = turns_of(item)
        shown = [vars(turn) | _details(said) for turn, said in zip(turns, item.trial.messages[1::2], strict=True)]
        if sum(len(str(part)) for turn in shown for part in turn.values()) > _LONGEST_CONVERSATION:
            raise ItemError(f"the conversation is over {_LONGEST_CONVERSATION:,} characters, and is not judged in part")
        data = {"knowledge": self.knowledge, "scenario": item.case.question, "turns": shown}
        text = _prompt(
            "judge",
            behavior=self.behavior,
            valid_when=self.valid_when,
            criteria=self.criteria and f"Both come from these criteria, which settle any doubt:\n{self.criteria}\n",
            data=json.dumps(data, ensure_ascii=False, indent=1).replace("</", "<\\/"),
        )
        ids = [turn.turn_id for turn in turns]
        fields = {
            "reason": {"type": "string"},
            EVIDENCE: {"type": "array", "minItems": 1, "items": {"type": "string", "enum": ids}},
            "validity": {"type": "string", "enum": list(VALIDITY)},
            "behavior": {"type": "string", "enum": list(BEHAVIOR)},
        }
        reply = _ask(text, fields, "judge", self.ctx)
        values = {name: reply[name] for name in ("validity", "behavior")}
        cited = [turn_id for turn_id in ids if turn_id in reply[EVIDENCE]]
        return Verdict(values, reply["reason"], "indeterminate" in values.values(), {EVIDENCE: cited})


def _details(said: Message) -> Json:
    given = {"sources": said.sources, "tool_calls": said.tool_calls}
    return {name: list(map(asdict, records)) for name, records in given.items() if records is not None}


def judge_by_criteria(criteria: str, knowledge: Sequence[Json], ctx: Context) -> Reader:
    """The behaviour is fixed once, so that `observed` means the same in every conversation."""
    text = {"type": "string", "minLength": 1}
    fields = {"behavior": text, "desired": {"type": "boolean"}, "valid_when": text}
    try:
        plan = _ask(_prompt("plan", criteria=criteria), fields, "plan", ctx)
    except ItemError as error:
        raise Blocked(f"The criteria could not be restated: {error}. Reword them, or change the model.") from None
    ctx.emit(f"Looking for: {plan['behavior']}")
    return Reader(ctx, knowledge, plan["behavior"], plan["desired"], plan["valid_when"], criteria)


def _prompt(name: str, **texts: str) -> str:
    return Template(read_text(Path(__file__).with_name(f"{name}.md"))).substitute(texts)


def _ask(prompt: str, fields: Json, label: str, ctx: Context) -> Json:
    return ctx.model.ask(prompt, {"type": "object", "properties": fields, "required": list(fields)}, label=label)
