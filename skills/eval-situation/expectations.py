"""Whether the replies of a scripted conversation agree with the script's expected answers."""

from lladar_core import Case, Context, Item, ItemError, Verdict
from lladar_core.services.grading import ModelJudge
from lladar_core.services.judges import Judges
from lladar_core.toolkit import counted

from .behavior import EVIDENCE, turns_of


class Expectations:
    def __init__(self, ctx: Context) -> None:
        self._ctx, self._judges = ctx, ctx.service(Judges)

    def judge(self, item: Item) -> Verdict:
        """It cites the wrong turns, or else all that were checked."""
        script, turns = item.case.data["scenario"]["script"], turns_of(item)
        if len(turns) != len(script):
            raise ItemError(f"the script has {counted(len(script), 'message')}, and the transcript has {len(turns)}")
        verdicts = {
            turn.turn_id: self._check(
                Case(turn.user, line["expected_answer"], also_accepted=tuple(line.get("also_accepted", ()))), turn.agent
            )
            for line, turn in zip(script, turns, strict=True)
            if "expected_answer" in line
        }
        wrong = {turn_id: verdict for turn_id, verdict in verdicts.items() if not verdict.values["correct"]}
        cited, doubts = wrong or verdicts, all if wrong else any
        reason = " ".join(f"{turn_id}: {verdict.reason}" for turn_id, verdict in cited.items())
        unsure = doubts(verdict.unsure for verdict in cited.values())
        return Verdict({"correct": not wrong}, reason, unsure, {EVIDENCE: list(cited)})

    def _check(self, case: Case, answer: str) -> Verdict:
        if self._judges.chosen == "model":
            return self._ctx.service(ModelJudge).judge(case, answer)
        return self._judges.match_all([(case.question, case.references, answer)])[0]
