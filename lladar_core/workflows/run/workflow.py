"""Workflow 2: ask the target what the run skills plan."""

from __future__ import annotations

import dataclasses
import hashlib
import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...config.settings import RunSettings
from ...context import Context
from ...errors import Blocked, LladarError, NeedsChoice
from ...files.artifacts import as_plain, json_document, publish, sidecar
from ...files.journal import Journal, open_journal, require_same
from ...files.runs import RUN_VERSION, RunCounts, RunRecord, RunStatus, read_run_record
from ...files.trials import read_trials, trial_from
from ...model import Attempt, Case, Json, Trial, digest
from ...protocols import Target
from ...runtime.console import counted
from ...runtime.secrets import REDACTED, redact
from ...services.upkeep import Upkeep
from ..datasets import bind, read_dataset
from ..methods import Methods, skill_failures
from ..responses import SIDECARS, Results, require_unedited, run_files
from .targets import hashes_of, open_target

if TYPE_CHECKING:
    from .runner import Finished, Planned

MAX_ROUNDS = 100
_UNASKED = "not asked, because the run stopped: "


@dataclass
class _Run:
    ctx: Context
    settings: RunSettings
    methods: Methods
    target: Target
    cases: list[Case]
    output: Path
    fingerprint: Json
    finished: Finished = dataclasses.field(default_factory=dict)
    plan: list[Planned] = dataclasses.field(default_factory=list)

    def replan(self) -> list[Planned]:
        """Ask the skills for the whole plan, and return what the history lacks."""
        history = {case_id: [trials[n] for n in sorted(trials)] for case_id, trials in self.finished.items()}
        with skill_failures(self.methods.names):
            attempts: Iterable[Attempt] = self.methods.hook(cases=self.cases, history=history, ctx=self.ctx) or ()
            if not isinstance(attempts, Sized):
                attempts = list(itertools.islice(attempts, self.settings.max_trials + 1))
            self.ctx.require_room(len(attempts))
            seen: Counter[str] = Counter()
            self.plan = []
            for attempt in attempts:
                seen[attempt.case.id] += 1
                self.plan.append((attempt, seen[attempt.case.id]))
        if not self.plan:
            raise Blocked(f"{self.methods.names} scheduled no case. Check the dataset, and the skill's options.")
        if "" in seen:
            raise LladarError(f"{self.methods.names} planned a case of its own without an id. Give it one.")
        return [(attempt, n) for attempt, n in self.plan if n not in self.finished.get(attempt.case.id, ())]

    def results(self, unasked: str = "") -> Results:
        """The last plan's trials, in dataset order. Cases that a skill made itself are numbered here."""
        cases = {attempt.case.id: attempt.case for attempt, _ in self.plan}
        ordered = sorted(cases.values(), key=lambda case: (case.record_index, case.id))
        if not all(case.record_index for case in ordered):
            ordered = [case for case, _ in bind(ordered)]
        repeats = Counter(attempt.case.id for attempt, _ in self.plan)

        def trial(case: Case, n: int) -> Trial:
            return self.finished.get(case.id, {}).get(n) or Trial(case.id, n, None, unasked)

        return [(case, [trial(case, n) for n in range(1, repeats[case.id] + 1)]) for case in ordered]

    def record(self, status: RunStatus, results: Results) -> RunRecord:
        trials = [trial for _, trials in results for trial in trials]
        answered = sum(trial.ok for trial in trials)
        counts = RunCounts(
            records=len(self.cases) or len(results),
            scheduled_records=len(results),
            scheduled_trials=len(trials),
            ok=answered,
            execution_error=len(trials) - answered,
        )
        return {
            "schema_version": RUN_VERSION,
            "status": status,
            "target": self.target.describe() | self.target.summary(),
            "skills": self.methods.provenance(),
            "seed": self.settings.seed,
            "counts": counts,
            "first_error": next((trial.error for trial in trials if not trial.ok), None),
            "usage": self.ctx.model.usage(),
            "warnings": self.ctx.warnings,
            "fingerprint": self.fingerprint,
            "attachments": self.ctx.attachments,
            "documents": self.ctx.service(Upkeep).coverage(case for case, _ in results),
            "schedule": [{"record_index": case.record_index, "repeats": len(trials)} for case, trials in results],
        }


def choose_target(ctx: Context, answer: Callable[[str], Any] | Target | None) -> tuple[Target, list[Path]]:
    """The target, and those of the agent's files that can be seen."""
    assert isinstance(ctx.settings, RunSettings)
    if answer is not None and ("target" in ctx.request.explicit or ctx.settings.executor):
        raise LladarError("answer= runs in this process, so it cannot be combined with target= or executor=.")
    if answer is not None:
        target = answer if isinstance(answer, Target) else ctx.plugin("services", "FunctionTarget")(answer, ctx)
    else:
        target = open_target(ctx)
    files = sorted({path.resolve() for path in target.files() if path.is_file()})
    ctx.inputs += files
    if ctx.settings.executor:
        executor = ctx.build(ctx.plugin("executors", ctx.settings.executor))
        options = {name: ctx.request.values[name] for name in ctx.request.explicit - {"skill", "executor"}}
        target = executor.place(target, as_plain(options))
    return target, files


def run(ctx: Context, dataset: Path | None, answer: Callable[[str], Any] | Target | None = None) -> RunRecord:
    """Returns the run record. The exit code of a run in which nothing was answered is left to the caller."""
    settings = ctx.settings
    assert isinstance(settings, RunSettings)
    target, files = choose_target(ctx, answer)
    cases = ctx.service(Upkeep).checked(read_dataset(dataset, ctx), dataset, settings.knowledge) if dataset else []
    methods = Methods(ctx, {f"role:{role}" for role in {case.role for case in cases}})
    methods.announce("Running")
    output = settings.output or Path("responses.jsonl")
    if output.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        raise LladarError(f"{output}: responses are written as JSONL. Give --output a .jsonl file.")
    contents = hashlib.sha256("".join(case.id + case.fingerprint for case in cases).encode()).hexdigest()
    fingerprint = methods.fingerprint() | {"dataset": contents, "target": target.describe()}
    fingerprint["files"] = hashes_of(files, ctx)
    del fingerprint["model"]  # Journalled replies are keyed by their model, and most runs use none.
    if stale := [case.id for case in cases if case.stale]:
        fingerprint["documents"] = digest(stale)
    job = _Run(ctx, settings, methods, target, cases, output, fingerprint)
    if settings.dry_run:
        job.replan()
        return job.record("dry_run", job.results("not asked")) | {"questions": [a.case.question for a, _ in job.plan]}

    # The record of a run that never began protects nothing.
    blocked = not output.exists() and _status(output) == "blocked"
    outputs = [output] if blocked else [output, *(sidecar(output, suffix) for suffix in SIDECARS)]
    resume = settings.resume or settings.retry_errors
    inputs = [*ctx.inputs, *([dataset, sidecar(dataset, "generation.json")] if dataset else [])]
    with open_journal(outputs, fingerprint, force=settings.force, resume=resume, inputs=inputs) as journal:
        ctx.model.journal_to(journal)
        if resume and (saved := _recall(job, journal)) and saved["status"] == "finished" and not job.replan():
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(output.stat().st_mtime))
            ctx.console.notice(f"Nothing was asked: this run finished earlier, at {when}. To ask again, use --force.")
            journal.finish()
            saved["replayed"] = True
            return saved
        try:
            _perform(job, journal)
        except (Blocked, NeedsChoice) as error:
            _save_what_there_is(job, error)
            raise
        results = job.results()
        if hidden := sum(REDACTED in (trial.answer or "") for _, trials in results for trial in trials):
            ctx.warn(f"A credential was replaced with {REDACTED} in {counted(hidden, 'answer')}.")
        record = job.record("finished", results)
        if not record["counts"]["ok"] and (earlier := read_run_record(output)) and earlier["counts"]["ok"]:
            raise Blocked(
                f"No trial was answered: {record['first_error']}. The earlier {output.name} is kept, but is out of "
                "date. Fix the target, then add --retry-errors."
            )
        publish(run_files(output, results, record, ctx))
        journal.finish()
    return record


def _status(output: Path) -> RunStatus | None:
    return record["status"] if (record := read_run_record(output)) else None


def _recall(job: _Run, journal: Journal) -> RunRecord | None:
    """Fill the history from a finished run's files, and then from the journal. Returns a record that is up to date."""
    saved = read_run_record(job.output) if job.output.exists() else None
    continues_files = bool(journal.take("continues")) or not journal.unfinished
    if continues_files and job.output.exists():
        if saved is None:
            raise LladarError(f"{job.output} has no run record beside it to continue from. Start again with --force.")
        require_same(saved.get("fingerprint", {}), job.fingerprint, sidecar(job.output, "run.json"))
        require_unedited(job.output, job.ctx)
        job.ctx.attachments.update(saved.get("attachments", {}))
        for _, trial in read_trials(job.output):
            job.finished.setdefault(trial.case_id, {})[trial.n] = trial
        journal.append("continues", "", None)
    elif job.settings.retry_errors and not journal.unfinished:
        raise LladarError(f"{job.output} does not exist, so there are no errors to retry. Check --output.")
    for case_id, fields in journal.take("trial"):
        trials = job.finished.setdefault(case_id, {})
        trials.pop(fields["trial"], None)
        if fields["status"] != "forgotten":
            trials[fields["trial"]] = trial_from(fields, case_id)
    for trials in job.finished.values():
        for n, trial in list(trials.items()):
            if not trial.ok and (job.settings.retry_errors or str(trial.error).startswith(_UNASKED)):
                del trials[n]
    return None if journal.unfinished else saved


def _perform(job: _Run, journal: Journal) -> None:
    from .runner import Runner  # It brings asyncio, and every plugin imports this module, through the toolkit.

    runner = Runner(job.target, job.ctx, journal, job.finished)
    try:
        for _ in range(MAX_ROUNDS):
            if not (missing := job.replan()):
                return
            runner.perform(missing)
        job.ctx.warn(f"The run skills still wanted more after {MAX_ROUNDS} rounds; the run ends here.")
    finally:
        runner.close()


def _save_what_there_is(job: _Run, error: LladarError) -> None:
    """Publish a stopped run's answers, unless that would replace a finished run's. The journal stays either way."""
    cause = redact(str(error))
    if not job.plan or (job.output.exists() and _status(job.output) != "stopped"):
        return
    results = job.results(_UNASKED + cause[:300])
    if any(trial.ok for _, trials in results for trial in trials):
        publish(run_files(job.output, results, job.record("stopped", results) | {"blocker": cause}, job.ctx))
    elif not job.output.exists():
        publish({sidecar(job.output, "run.json"): json_document(job.record("blocked", []) | {"blocker": cause})})


def require_answers(record: RunRecord) -> None:
    if record["status"] == "finished" and not record["counts"]["ok"]:
        raise Blocked(f"No trial was answered: {record['first_error']}. Fix the target, then add --retry-errors.")
