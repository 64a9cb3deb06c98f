"""The pages on which the owner undoes a mistake."""

from __future__ import annotations

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from .. import scenarios
from ..store import Rater
from .guards import require_owner
from .site import explained, site

pages = Blueprint("undoing", __name__, url_prefix="/scenarios/<int:number>")
pages.before_request(require_owner)


@pages.post("/rename")
def rename(number: int) -> ResponseReturnValue:
    with explained():
        scenarios.rename(site().store, site().store.scenario(number), request.form["name"])
    return _to_raters(number)


@pages.post("/delete")
def delete(number: int) -> ResponseReturnValue:
    site().store.delete(site().store.scenario(number).id)
    return redirect(url_for("entrance.home"), 303)


@pages.get("/raters/<int:rater_id>")
def rater(number: int, rater_id: int) -> ResponseReturnValue:
    store, chosen = site().store, _rater(number, rater_id)
    labels = [label for label in store.labels(chosen).values() if label.value is not None]
    scenario, items = store.scenario(number), store.items(number)
    return render_template("edit-rater.html", scenario=scenario, rater=chosen, labels=labels, items=items)


@pages.post("/raters/<int:rater_id>/rename")
def rename_rater(number: int, rater_id: int) -> ResponseReturnValue:
    with explained():
        scenarios.rename_rater(site().store, _rater(number, rater_id), request.form["name"])
    return _to_raters(number)


@pages.post("/raters/<int:rater_id>/link")
def replace_link(number: int, rater_id: int) -> ResponseReturnValue:
    with explained():
        name = site().store.replace_link(_rater(number, rater_id)).name
        flash(f"The old link of {name} no longer works. Send them the new one.")
    return _to_raters(number)


@pages.post("/raters/<int:rater_id>/remove")
def remove_rater(number: int, rater_id: int) -> ResponseReturnValue:
    site().store.remove_rater(chosen := _rater(number, rater_id))
    flash(f"Removed {chosen.name}.")
    return _to_raters(number)


@pages.post("/raters/<int:rater_id>/clear")
def clear_label(number: int, rater_id: int) -> ResponseReturnValue:
    with explained():
        site().store.clear(_rater(number, rater_id), request.form.getlist("position", int))
    return redirect(url_for(".rater", number=number, rater_id=rater_id), 303)


def _rater(number: int, rater_id: int) -> Rater:
    raters = site().store.scenario(number).raters
    return next((r for r in raters if r.id == rater_id and r.kind != "judge"), None) or abort(404, "No such rater.")


def _to_raters(number: int) -> ResponseReturnValue:
    return redirect(url_for("owner.raters", number=number), 303)
