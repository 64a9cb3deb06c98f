"""A rater's pages. They get an item's turns, and never its producers, verdict or gold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lladar_core import LladarError

from ..items import Item
from ..store import Label, Rater, Scenario
from ..tasks import Value
from .choices import choices_of
from .site import from_script, site

_LONGEST_NOTE = 10_000

pages = Blueprint("rater", __name__, url_prefix="/r/<token>")


@dataclass(frozen=True)
class Seat:
    """A rater in front of one item."""

    rater: Rater
    scenario: Scenario
    position: int
    item: Item
    order: list[int]
    label: Label | None

    @property
    def picks(self) -> tuple[str, ...]:
        value = self.label.value if self.label else None
        return () if value is None else self.scenario.task.picks(self.item, value, self.order)

    @property
    def note(self) -> str:
        return self.label.note if self.label else ""

    def read(self, picks: Sequence[str]) -> Value:
        return self.scenario.task.read(self.item, picks, self.order)


@pages.get("", strict_slashes=False)
def resume(token: str) -> ResponseReturnValue:
    rater, scenario = _who(token)
    return _go(token, next(iter(_waiting(rater, scenario)), None))


@pages.get("/end")
def end(token: str) -> ResponseReturnValue:
    rater, scenario = _who(token)
    return render_template("end.html", rater=rater, size=scenario.size, waiting=_waiting(rater, scenario))


@pages.get("/<int:position>")
def review(token: str, position: int) -> ResponseReturnValue:
    seat = _seat(token, position)
    return _page(seat, seat.picks, seat.note)


@pages.post("/<int:position>")
def save(token: str, position: int) -> ResponseReturnValue:
    seat = _seat(token, position)
    names = [f"pick-{place}" for place in range(len(seat.order))] if seat.scenario.task.type == "ranking" else ["pick"]
    picks, typed = tuple(request.form.get(name, "") for name in names), _field("note")
    try:
        if len(typed) > _LONGEST_NOTE and typed != seat.note:
            raise LladarError(f"A note may have {_LONGEST_NOTE:,} characters. Shorten it.")
        note, go = _merged(seat.note, _field("note_was", seat.note), typed), request.form.get("go")
        if go == "clear":
            site().store.clear(seat.rater, [position] if seat.picks else [])
            site().store.save(seat.rater, position, None, note)
            return _go(token, position)
        if go in ("back", "skip"):
            return _leave(token, seat, picks, note, forward=go == "skip")
        site().store.save(seat.rater, position, seat.read(picks), note)
        following = next((waiting for waiting in _waiting(seat.rater, seat.scenario) if waiting > position), None)
        return _go(token, following, saved=position)
    except LladarError as error:
        if from_script():
            raise
        return _page(seat, picks, typed, f"Not saved. {error}"), 400


def _leave(token: str, seat: Seat, picks: tuple[str, ...], note: str, forward: bool) -> ResponseReturnValue:
    """Back, Next or Skip. A ranking that was changed on this page is saved, or else the next page says so."""
    position, value, outcome = seat.position, None, {}
    if seat.scenario.task.type == "ranking" and list(filter(None, picks)) != _field("picks_was").splitlines():
        if all(picks) and (seat.picks or not forward):
            value, outcome = seat.read(picks), {"saved": position}
        else:
            outcome = {"unsaved": position}
    if value is not None or note != seat.note or (forward and not seat.label):
        site().store.save(seat.rater, position, value, note)
    following = position + 1 if forward else max(1, position - 1)
    return _go(token, following if following <= seat.scenario.size else None, **outcome)


def _merged(stored: str, shown: str, typed: str) -> str:
    """A page may be older than the stored note, which was then written in another tab. Neither text is lost."""
    if typed == shown:
        return stored
    return typed if stored == shown or stored in typed else f"{stored}\n{typed}".strip()


def _field(name: str, missing: str = "") -> str:
    return request.form.get(name, missing).replace("\r\n", "\n").strip()


def _page(seat: Seat, picks: Sequence[str], note: str, problem: str | None = None) -> str:
    item, task = seat.item, seat.scenario.task
    return render_template(
        "review.html",
        rater=seat.rater,
        size=seat.scenario.size,
        task=task,
        position=seat.position,
        text=item.text,
        context=item.context,
        answers=[item.answers[index].turns for index in seat.order],
        references=[item.reference, *item.also_accepted] if item.reference else [],
        evidence=item.evidence,
        choices=choices_of(task, item),
        picks=picks,
        note=note,
        saved_picks=seat.picks,
        saved_note=seat.note,
        longest_note=_LONGEST_NOTE,
        problem=problem,
    )


def _who(token: str) -> tuple[Rater, Scenario]:
    rater = site().store.rater(token)
    return rater, site().store.scenario(rater.scenario)


def _seat(token: str, position: int) -> Seat:
    rater, scenario = _who(token)
    if not 1 <= position <= scenario.size:
        abort(404, "There is no such item.")
    item, label = site().store.item(scenario.id, position), site().store.labels(rater).get(position)
    return Seat(rater, scenario, position, item, scenario.order(rater, position, item), label)


def _waiting(rater: Rater, scenario: Scenario) -> Sequence[int]:
    done = {position for position, label in site().store.labels(rater).items() if label.value is not None}
    return [position for position in range(1, scenario.size + 1) if position not in done]


def _go(token: str, position: int | None, saved: int | None = None, unsaved: int | None = None) -> ResponseReturnValue:
    address = url_for(".review" if position else ".end", token=token, position=position, saved=saved, unsaved=unsaved)
    return {"next": address} if from_script() else redirect(address, 303)
