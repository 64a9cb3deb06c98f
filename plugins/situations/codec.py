"""A transcripts file has a line for each conversation."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NoReturn

from lladar_core import Case, Group, Item, Json, LladarError, Message, Retrieved, Row, Skipped, ToolCall, Trial
from lladar_core.toolkit import digest, validate

FORMAT = "situation"
VERSION = 1
_DETAILS = {"sources": Retrieved, "tool_calls": ToolCall}


class Transcripts:
    """The format. A run skill makes its cases with `case`, so that they are the ones that are read back."""

    def case(self, scenario: Json, situation_sha256: str | None) -> Case:
        script = scenario.get("script", ())
        expected = [
            f"turn-{n}: {line['expected_answer']}" for n, line in enumerate(script, 1) if "expected_answer" in line
        ]
        return Case(
            scenario.get("description") or scenario.get("opening") or " → ".join(line["message"] for line in script),
            "; ".join(expected),
            scenario["id"],
            # Two scenarios in the same words are one piece of evidence.
            cluster=digest([scenario.get("description"), scenario.get("opening"), script])[:16],
            format=FORMAT,
            facets=scenario.get("variation", {}),
            data={"scenario": scenario, "situation_sha256": situation_sha256},
        )

    def dataset_rows(self, result: Group | Skipped) -> NoReturn:
        raise LladarError("A situation has no dataset. Make its config with `lladar create situation`.")

    def read_cases(self, rows: Iterable[Row]) -> NoReturn:
        raise LladarError(
            f"{next(iter(rows)).file}: these are transcripts, not a dataset. "
            "To hold the conversations again, pass the file as --scenarios-from, with its --situation-config."
        )

    def response_rows(self, case: Case, trials: Sequence[Trial]) -> Iterator[Json]:
        for trial in trials:
            exchanges = itertools.zip_longest(trial.messages[::2], trial.messages[1::2])
            yield {
                "schema_version": VERSION,
                "kind": "situation_transcript",
                "scenario_id": case.id,
                "trial_id": trial.id,
                "trial": trial.n,
                **case.data,
                "turns": [_turn(n, *exchange) for n, exchange in enumerate(exchanges, 1)],
                "status": trial.status,
                "stop_reason": trial.stop_reason or "error",
            } | ({} if trial.ok else {"error": trial.error})

    def read_responses(self, rows: Iterable[Row], dataset: Sequence[Case] | None) -> Iterator[Item]:
        """Each case's `data["turn_ids"]` has the ids of each trial's turns, as the file spells them."""
        if dataset is not None:
            raise LladarError("Transcripts hold their own scenarios. Give `eval` the transcripts alone.")
        scenarios: dict[str, dict[int, Json]] = {}
        for row in rows:
            validate(row.fields, "transcript", row.where)
            lines = scenarios.setdefault(row.fields["scenario_id"], {})
            if (n := row.fields.get("trial", len(lines) + 1)) in lines:
                raise LladarError(f"{row.where}: this scenario has a trial {n} already. Keep each run in its own file.")
            lines[n] = row.fields
        for name, lines in scenarios.items():
            first = next(iter(lines.values()))
            scenario = first["scenario"] if isinstance(first["scenario"], dict) else {"description": first["scenario"]}
            case = self.case(scenario | {"id": name}, first.get("situation_sha256"))
            turn_ids = {n: [str(turn["turn_id"]) for turn in line["turns"]] for n, line in lines.items()}
            case = dataclasses.replace(case, data={**case.data, "turn_ids": turn_ids})
            yield from (Item(case, _trial(name, n, line)) for n, line in lines.items())


def _turn(n: int, said: Message, reply: Message | None) -> Json:
    turn: Json = {"turn_id": f"turn-{n}", "message": said.content, "output": reply and reply.content}
    return turn | {name: records for name in _DETAILS if (records := getattr(reply, name, None)) is not None}


def _details(turns: Sequence[Json]) -> Json:
    """The sources and tool calls of these turns, in order. One that no turn reports is left out."""
    return {
        name: tuple(kind(**record) for turn in turns for record in turn.get(name, ()))
        for name, kind in _DETAILS.items()
        if any(name in turn for turn in turns)
    }


def _trial(name: str, n: int, line: Json) -> Trial:
    messages = []
    for turn in line["turns"]:
        messages.append(Message("user", turn["message"]))
        if turn["output"] is not None:
            messages.append(Message("assistant", turn["output"], **_details([turn])))
    if line["status"] == "execution_error" or not messages or len(messages) < 2 * len(line["turns"]):
        return Trial(name, n, None, line.get("error") or "the conversation is incomplete", messages=tuple(messages))
    whole = {"messages": tuple(messages), "stop_reason": line.get("stop_reason"), **_details(line["turns"])}
    return Trial(name, n, messages[-1].content, **whole)
