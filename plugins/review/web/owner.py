"""The owner's pages: the scenarios, their raters, and their results."""

from __future__ import annotations

import io
from collections.abc import Iterator
from dataclasses import dataclass

from flask import Blueprint, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from lladar_core.services.agreement import Agreement
from lladar_core.services.corrections import Corrections

from .. import scenarios, verdicts
from ..ballots import Ballots
from ..export import labels_file, reviewed_evaluation
from ..items import Item
from ..results import results_of
from .guards import is_owner, require_owner, same, sign_in_owner
from .site import explained, site

_MOST_TO_DISCUSS = 100

entrance = Blueprint("entrance", __name__)
pages = Blueprint("owner", __name__, url_prefix="/scenarios/<int:number>")
pages.before_request(require_owner)


@entrance.get("/")
def home() -> ResponseReturnValue:
    if "token" in request.args:
        if not same(request.args["token"], site().owner_token):
            abort(403, "This link is not valid. Open the one that `lladar serve` printed.")
        sign_in_owner()
        return redirect(url_for(".home"))
    if not is_owner():
        message = "To review, open the link that you were sent. To manage, open the one that `lladar serve` printed."
        return render_template("message.html", title="LLaDAR review", message=message)
    return render_template("scenarios.html", scenarios=site().store.scenarios())


@pages.get("")
def raters(number: int) -> ResponseReturnValue:
    return render_template(
        "raters.html",
        scenario=site().store.scenario(number),
        address=site().public_url or request.host_url.rstrip("/"),
        model=site().model,
        judging=number in site().judging,
        problem=site().judge_problems.get(number),
    )


@pages.post("/raters")
def add_rater(number: int) -> ResponseReturnValue:
    store, model = site().store, site().model if "judge" in request.form else None
    scenario = store.scenario(number)
    with explained():
        scenario = scenarios.add_raters(store, scenario, request.form.getlist("name"), model)
        if model:
            site().start_judging(scenario)
    return redirect(url_for(".raters", number=number), 303)


@pages.get("/results")
def results(number: int) -> ResponseReturnValue:
    scenario = site().store.scenario(number)
    with site().context() as ctx:
        figures = results_of(site().store, scenario, ctx.service(Agreement))
    disputes = sorted(_to_discuss(figures.ballots), key=lambda dispute: not dispute.disagreed)
    return render_template(
        "results.html",
        scenario=scenario,
        results=figures,
        disputes=disputes[:_MOST_TO_DISCUSS],
        total=len(disputes),
        corrects=verdicts.are_verdicts(figures.ballots) and bool(figures.ballots.items[1].reference),
    )


@pages.get("/labels.<suffix>")
def labels(number: int, suffix: str) -> ResponseReturnValue:
    content = labels_file(site().store, site().store.scenario(number), f".{suffix}")
    return _download(content, number, f"labels.{suffix}")


@pages.get("/evaluation.json")
def evaluation(number: int) -> ResponseReturnValue:
    with site().context() as ctx:
        content = reviewed_evaluation(site().store, site().store.scenario(number), ctx.service(Agreement))
    return _download(content, number, "reviewed.json")


@pages.get("/corrections.<suffix>")
def corrections(number: int, suffix: str) -> ResponseReturnValue:
    store = site().store
    found = verdicts.decisions(Ballots.read(store, store.scenario(number)), store.evaluation(number))
    with site().context() as ctx:
        rows = verdicts.correction_rows(found, ctx.service(Corrections))
    content = verdicts.records_file(list(rows.values()), f".{suffix}")
    return _download(content, number, f"corrections.{suffix}")


def _download(content: bytes, number: int, name: str) -> ResponseReturnValue:
    return send_file(io.BytesIO(content), as_attachment=True, download_name=f"scenario-{number}-{name}")


@dataclass(frozen=True)
class Dispute:
    position: int
    item: Item
    opinions: list[tuple[str, str | float, str, str]]
    """Each rater's name, label and note, and what the letters in that note stand for."""
    disagreed: bool


def _to_discuss(ballots: Ballots) -> Iterator[Dispute]:
    """The items on which opinions differ, gold's and the judge's included, or on which a person left a note."""
    task, given = ballots.scenario.task, {rater: site().store.labels(rater) for rater in ballots.scenario.raters}
    for position, item in ballots.items.items():
        labels = {rater: own[position] for rater, own in given.items() if position in own}
        values = [label.value for label in labels.values() if label.value is not None]
        gold = task.gold(item)
        disagreed = len(set(values)) > 1 or (
            gold is not None and any(task.score(v, gold) not in (1, None) for v in values)
        )
        if disagreed or any(label.note and rater.kind == "person" for rater, label in labels.items()):
            opinions: list[tuple[str, str | float, str, str]] = [
                (
                    rater.name,
                    "–" if label.value is None else task.spelled(label.value),
                    label.note,
                    ballots.scenario.note_key(rater, position, item),
                )
                for rater, label in labels.items()
            ]
            if (right := task.spelled_gold(item)) is not None:
                opinions.append(("gold", right, "", ""))
            yield Dispute(position, item, opinions, disagreed)
