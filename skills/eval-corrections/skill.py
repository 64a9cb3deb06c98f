from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lladar_core import (
    Analysis,
    Case,
    Context,
    Dimension,
    Grader,
    Item,
    Judgment,
    LladarError,
    Table,
    Value,
    Verdict,
    hookimpl,
)
from lladar_core.services.corrections import Correction, Corrections
from lladar_core.services.matching import AnswerMatcher
from lladar_core.services.wording import Wordings
from lladar_core.toolkit import HEADLINE, counted, redact

_REFUSED = "refused"


@dataclass
class Method:
    ctx: Context

    def __post_init__(self) -> None:
        self._grader = _People(self.ctx)  # A mistake in the file is refused now, before any agent is asked.

    @hookimpl
    def lladar_evaluate(self, items: Sequence[Item]) -> Grader:
        self._grader.find_bad_cases(items)
        return self._grader

    @hookimpl(wrapper=True, specname="lladar_evaluate")
    def fit_the_judge(self) -> Generator[None, list[Grader], list[Grader]]:
        """Under a judge that gives no `correct`, accuracy would be made of the corrected answers alone."""
        graders = yield
        names = {dimension.name for grader in graders for dimension in grader.rubric}
        self._grader.rubric = [Dimension(name) for name in (HEADLINE, _REFUSED) if {name, HEADLINE} <= names]
        return graders


class _People(Grader):
    final = True

    def __init__(self, ctx: Context) -> None:
        self._ctx, self._corrections = ctx, ctx.service(Corrections)
        self._given = {correction.key: correction for correction in self._corrections.given}
        self._say = ctx.service(Wordings).load(Path(__file__).with_name("wording.toml"))
        self._bad: dict[str, tuple[Case, Correction]] = {}
        self._applied: set[str] = set()

    def find_bad_cases(self, items: Sequence[Item]) -> None:
        cases = {item.case.id: item.case for item in items}
        for case in cases.values():
            if correction := self._given.get(self._corrections.key(case.question, case.expected_answer)):
                self._bad[case.id] = case, correction
        if len(self._bad) == len(cases):
            raise LladarError("The corrections mark every case as bad, so there is nothing to judge. Fix the dataset.")

    def leaves_out(self, case: Case) -> bool:
        return case.id in self._bad

    def takes(self, case: Case) -> bool:
        return False

    def grade(self, item: Item) -> Verdict | None:
        case = item.case
        if not self.rubric or case.reference is None:
            return None
        correction = self._given.get(self._corrections.key(case.question, case.expected_answer, item.answer))
        if correction is None:
            return None
        self._applied.add(correction.key)
        values: dict[str, Value] = {HEADLINE: bool(correction.correct)}
        if any(dimension.name == _REFUSED for dimension in self.rubric):
            ruled = self._ctx.service(AnswerMatcher).match(case.question, case.references, item.answer).values
            # An answer that a person accepts is a refusal only where refusing is the right answer.
            values[_REFUSED] = bool(ruled.get(_REFUSED) and (ruled.get(HEADLINE) or not correction.correct))
        reason = self._say("right" if correction.correct else "wrong")
        if note := _note(correction):
            reason = self._say("noted", verdict=reason, note=note)
        return Verdict(values, reason, details={"corrected": True})

    def analyze(self, judgments: Sequence[Judgment]) -> Analysis:
        say, bad = self._say, {correction.key for _, correction in self._bad.values()}
        unmatched = [found for key, found in self._given.items() if key not in self._applied and key not in bad]
        self._warn(unmatched)
        counts = {"applied": len(self._applied), "bad": len(bad), "unmatched": len(unmatched)}
        rows = [(say(name), count) for name, count in counts.items()]
        tables = [Table("corrections", say("title"), [say("correction"), say("count")], rows)]
        if self._bad:
            columns = [say(name) for name in ("record", "question", "expected", "note")]
            cases = [(c.record_index, c.question, c.expected_answer, _note(found)) for c, found in self._bad.values()]
            tables.append(Table("bad_cases", say("left_out"), columns, cases, say("left_out_note")))
        return Analysis(tables=tables, translations=say.translations)

    def _warn(self, unmatched: Sequence[Correction]) -> None:
        if self._bad:
            vital = sum(case.must_pass for case, _ in self._bad.values())
            among = f", {vital:,} of them must_pass" if vital else ""
            self._ctx.warn(f"Left out {counted(len(self._bad), 'case')} that a person marked as bad{among}.")
        if unmatched and not self.rubric:
            self._ctx.warn(
                f"This judge gives no `correct`, so {counted(len(unmatched), 'correction')} could not be applied."
            )
        elif unmatched:
            row, one = unmatched[0].row, len(unmatched) == 1
            self._ctx.warn(
                f"{len(unmatched):,} of {counted(len(self._given), 'correction')} no longer "
                f"{'matches' if one else 'match'} any answer ({'' if one else 'the first: '}"
                f"{Path(row.file).name}, line {row.line})."
            )


def _note(correction: Correction) -> str:
    return redact(str(correction.row.fields.get("note") or "").strip())
