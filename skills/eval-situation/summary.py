"""Counts how often the behaviour was observed, and points at the conversations that need a look."""

from collections.abc import Sequence

from lladar_core import Analysis, Json, Judgment, Metric, Table, clustered_rate
from lladar_core.services.wording import Wording
from lladar_core.toolkit import counted

from .behavior import EVIDENCE


def analyze(judgments: Sequence[Judgment], behavior: str, desired: bool, say: Wording) -> Analysis:
    judged = [judgment for judgment in judgments if judgment.verdict]
    decided = [j for j in judged if _value(j, "validity") == "valid" and _value(j, "behavior") != "indeterminate"]

    def rate(group: Sequence[Judgment]) -> Metric:
        scores = ((j.item.case.cluster, float(_value(j, "behavior") == "observed")) for j in group)
        return clustered_rate(scores, say("none_decided"))

    findings: list[Json] = []
    for judgment in decided:
        if judgment.verdict and (_value(judgment, "behavior") == "observed") != desired:
            case, trial, cited = judgment.item.case, judgment.item.trial.n, judgment.verdict.details[EVIDENCE]
            summary = say("missing" if desired else "shown", scenario=case.id, trial=trial, turns=", ".join(cited))
            about = {"record_index": case.record_index, "trial": trial, EVIDENCE: cited}
            findings.append({"kind": "behavior", "summary": summary, **about})
    if undecided := len(judged) - len(decided):
        among = {"total": len(judged), "conversations": counted(len(judged), "judged conversation")}
        findings.append({"kind": "undecided", "summary": say("undecided", count=undecided, **among)})

    variations = sorted({pair for judgment in judgments for pair in judgment.item.case.facets.items()})
    groups = {pair: [j for j in decided if pair in j.item.case.facets.items()] for pair in variations}
    rows = [(*pair, rate(group), len(group)) for pair, group in groups.items()]
    columns = [say(key) for key in ("variation", "value", "observed", "conversations")]
    return Analysis(
        {"behavior_rate": rate(decided)},
        findings,
        [Table("behavior_by_variation", say("by_variation"), columns, rows, say("by_variation_note"))] if rows else [],
        notes=[say("desired" if desired else "unwanted", behavior=behavior)],
        translations=say.translations,
        untested=[] if 2 * len(decided) >= max(len(judged), 1) else ["behavior"],
    )


def _value(judgment: Judgment, name: str) -> object:
    return judgment.verdict and judgment.verdict.values[name]
