"""A new scenario in three steps: data, task, raters."""

from __future__ import annotations

import re
import secrets
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lladar_core import LladarError
from lladar_core.toolkit import redact

from .. import scenarios, sources
from ..items import Pool
from ..scenarios import USUAL_COUNT, Plan
from ..sources import File
from ..tasks import adjusted, starting_task
from .guards import require_owner
from .site import UPLOAD_LIMIT, Draft, site

_DRAFTS_KEPT = 8
_UPLOADS: dict[str, Callable[[Sequence[File], int], Pool]] = {
    "file": lambda files, _: sources.from_file(files[0]),
    "evaluation": lambda files, seed: sources.from_evaluation(files[0], seed, request.form.get("dimension")),
    "transcripts": lambda files, seed: sources.from_transcripts(files[0], seed, request.form.get("dimension")),
    "cue_groups": lambda files, _: sources.from_cue_groups(files[0]),
    "runs": lambda files, _: sources.from_runs(files),
}

pages = Blueprint("wizard", __name__, url_prefix="/new")
pages.before_request(require_owner)


@pages.route("", methods=["GET", "POST"])
def data() -> ResponseReturnValue:
    problem = None
    if request.method == "POST":
        try:
            count, seed = _number("count"), _number("seed") or 0
            pool = _sample(count, seed) if request.form["source"] == "sample" else _upload(seed)
            count = count or (USUAL_COUNT if request.form["source"] == "evaluation" else None)
            drafts, key = site().drafts, secrets.token_urlsafe(12)
            drafts[key] = Draft(pool, Plan(starting_task(pool.task, None, pool.labels), count=count, seed=seed))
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
        "data", problem, samples=sources.SAMPLES, datasets=datasets, unavailable=unavailable, limit=UPLOAD_LIMIT
    )


@pages.route("/<key>/task", methods=["GET", "POST"])
def task(key: str) -> ResponseReturnValue:
    draft, kind, problem = _draft(key), request.args.get("type"), None
    chosen = starting_task(draft.pool.task, kind, draft.pool.labels) if kind else draft.plan.task
    if request.method == "POST":
        try:
            labels = request.form.get("labels", "").splitlines()
            worded = adjusted(replace(chosen, labels=()), request.form["question"], labels, request.form.get("scale"))
            plan = replace(draft.plan, task=worded, count=_number("count"))
            scenarios.draw(draft.pool, plan)
            draft.plan = plan
            return redirect(url_for(".raters", key=key), 303)
        except LladarError as error:
            problem = str(error)
    comparable = any(len(item.answers) > 1 for item in draft.pool.items)
    return _step("task", problem, key=key, draft=draft, task=chosen, kind=kind or chosen.type, comparable=comparable)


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
    page = render_template(f"new-{name}.html", step=name, problem=redact(problem or ""), **values)
    return page, 400 if problem else 200


def _draft(key: str) -> Draft:
    return site().drafts.get(key) or abort(404, "This draft is finished or gone. Start a new scenario.")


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


def _upload(seed: int) -> Pool:
    read = _UPLOADS.get(request.form["source"]) or abort(400)
    uploads = [upload for upload in request.files.getlist("file") if upload.filename]
    if not uploads:
        raise LladarError("No file came with the form. Choose one.")
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for number, upload in enumerate(uploads):
            # Only the suffix of the browser's name is used on disk: it says how to read the file.
            name = str(upload.filename)
            suffix = re.search(r"\.[A-Za-z]{1,8}$", name)
            files.append(File(Path(folder, f"upload-{number}{suffix[0] if suffix else ''}"), name))
            upload.save(files[-1].path)
        try:
            return read(files, seed)
        except LladarError as error:
            message = str(error)
            for file in files:
                message = message.replace(str(file.path), file.name)
            raise LladarError(message) from None
