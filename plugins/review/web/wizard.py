"""A new scenario in three steps: data, task, raters."""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lladar_core import Context, LladarError
from lladar_core.toolkit import redact

from .. import scenarios, sources
from ..pool import Pool
from ..scenarios import USUAL_COUNT, Plan
from ..sources import File
from ..tasks import Task, adjusted, starting_task
from .guards import require_owner
from .site import UPLOAD_LIMIT, Draft, site
from .uploads import Upload, on_disk, received

_DRAFTS_KEPT = 8
_NO_DATA = Pool("", (), Task.plain("rating"))
_READERS: dict[str, Callable[[Sequence[File], Context, int, str | None], Pool]] = {
    "file": lambda files, ctx, *_: sources.from_file(files[0], ctx),
    "evaluation": lambda files, _, seed, dimension: sources.from_evaluation(files[0], seed, dimension),
    "doubtful": lambda files, _, __, dimension: sources.from_doubts(files[0], dimension),
    "transcripts": lambda files, ctx, seed, dimension: sources.from_transcripts(files[0], ctx, seed, dimension),
    "cue_groups": lambda files, *_: sources.from_cue_groups(files[0]),
    "runs": lambda files, *_: sources.from_runs(files),
}
_ROLES = {
    **{"question": "Question", "answer": "Answer", "text": "Text", "expected_answer": "Expected answer"},
    **{f"answer_{letter.lower()}": f"Answer {letter}, to compare" for letter in "ABCD"},
    **{"gold": "Gold label", "producer": "Producer"},
}

pages = Blueprint("wizard", __name__, url_prefix="/new")
pages.before_request(require_owner)


@pages.route("", methods=["GET", "POST"])
def data() -> ResponseReturnValue:
    problem, drafts, key = None, site().drafts, request.args.get("draft", "")
    if request.method == "POST":
        try:
            source, count, seed = request.form["source"], _number("count"), _number("seed") or 0
            uploads = [] if source == "sample" else received()
            pool = _read(source, uploads, seed) if uploads else _sample(count, seed)
            key = key if key in drafts else secrets.token_urlsafe(12)
            draft = drafts.setdefault(key, Draft(_NO_DATA, Plan(_NO_DATA.task)))
            draft.upload, draft.picked = uploads[0] if source == "file" else None, {}
            draft.use(pool, count or (USUAL_COUNT if source == "evaluation" else None), seed)
            for stale in list(drafts)[:-_DRAFTS_KEPT]:
                drafts.pop(stale, None)
            return redirect(url_for(".task", key=key), 303)
        except LladarError as error:
            problem = str(error)
    try:
        datasets, unavailable = site().datasets().entries(), None
    except LladarError as error:  # A damaged dataset store must not close the other sources.
        datasets, unavailable = [], str(error)
    return _step(
        "data",
        problem,
        key=key,
        draft=drafts.get(key),
        samples=sources.SAMPLES,
        datasets=datasets,
        unavailable=unavailable,
        limit=UPLOAD_LIMIT,
    )


@pages.route("/<key>/columns", methods=["GET", "POST"])
def columns(key: str) -> ResponseReturnValue:
    draft, problem = _draft(key, ready=False), None
    upload = draft.upload or abort(404, "This draft has no file of rows.")
    with on_disk([upload]) as (file,), site().context() as ctx:
        names = sources.column_names(file, ctx)
    if request.method == "POST":
        # A choice is `=NAME`, so that "none" and "not chosen" differ from every name.
        picked = {role: choice[1:] for role in _ROLES if (choice := request.form.get(role))}
        try:
            with on_disk([upload]) as (file,), site().context() as ctx:
                draft.use(sources.from_file(file, ctx, picked), draft.plan.count, draft.plan.seed)
            draft.picked = picked
            return redirect(url_for(".task", key=key), 303)
        except LladarError as error:
            problem = str(error)
    return _step("columns", problem, key=key, draft=draft, roles=_ROLES, names=names)


@pages.route("/<key>/task", methods=["GET", "POST"])
def task(key: str) -> ResponseReturnValue:
    draft, kind, problem = _draft(key), request.args.get("type"), None
    current = draft.kind or draft.plan.task.type
    chosen = draft.plan.task if kind in (None, current) else starting_task(draft.pool.task, kind, draft.pool.labels)
    if request.method == "POST":
        try:
            labels = request.form.get("labels", "").splitlines()
            worded = adjusted(replace(chosen, labels=()), request.form["question"], labels, request.form.get("scale"))
            plan = replace(draft.plan, task=worded, count=_number("count"))
            scenarios.draw(draft.pool, plan)
            draft.plan, draft.kind = plan, kind or current
            return redirect(url_for(".raters", key=key), 303)
        except LladarError as error:
            problem = str(error)
    comparable = any(len(item.answers) > 1 for item in draft.pool.items)
    return _step("task", problem, key=key, draft=draft, task=chosen, kind=kind or current, comparable=comparable)


@pages.route("/<key>/raters", methods=["GET", "POST"])
def raters(key: str) -> ResponseReturnValue:
    draft, problem = _draft(key), None
    if request.method == "POST":
        people, model = request.form["raters"].splitlines(), site().model if "judge" in request.form else None
        try:
            if not (model or any(map(str.strip, people))):
                raise LladarError("A scenario needs a rater. Name at least one.")
            plan = replace(draft.plan, task=adjusted(draft.plan.task), name=request.form["name"].strip())
            made = scenarios.create(site().store, draft.pool, replace(plan, people=people, model=model))
            site().drafts.pop(key, None)
            for remark in scenarios.remarks(site().store, draft.pool, made):
                flash(remark)
            if model:
                site().start_judging(made)
            return redirect(url_for("owner.raters", number=made.id), 303)
        except LladarError as error:
            problem = str(error)
    return _step("raters", problem, key=key, draft=draft, model=site().model)


def _step(name: str, problem: str | None, **values: object) -> ResponseReturnValue:
    page = render_template(
        f"new-{name}.html", step=name.replace("columns", "data"), problem=redact(problem or ""), **values
    )
    return page, 400 if problem else 200


def _draft(key: str, ready: bool = True) -> Draft:
    draft = site().drafts.get(key) or abort(404, "This draft is finished or gone. Start a new scenario.")
    if ready and not draft.pool.items:
        abort(redirect(url_for(".columns", key=key), 303))
    return draft


def _number(name: str) -> int | None:
    text = request.form.get(name, "").strip()
    if text and not re.fullmatch(r"\d{1,18}", text):
        raise LladarError(f"{text!r} is not a {name}. Write a whole number.")
    return int(text or 0) or None


def _sample(count: int | None, seed: int) -> Pool:
    name = request.form["dataset"]
    if name in sources.SAMPLES:
        return sources.from_samples(name)
    return sources.from_dataset(site().datasets(), name, count or USUAL_COUNT, seed)


def _read(source: str, uploads: Sequence[Upload], seed: int) -> Pool:
    """A file whose columns we do not know has no items until the owner has said which is which."""
    read = _READERS.get(source) or abort(400)
    with on_disk(uploads) as files, site().context() as ctx:
        try:
            return read(files, ctx, seed, request.form.get("dimension"))
        except sources.UnknownColumns:
            if source != "file":
                raise
            return replace(_NO_DATA, name=files[0].name)
