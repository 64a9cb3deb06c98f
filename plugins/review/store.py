"""Scenarios and labels in one SQLite file. A method returns only once its change is on disk."""

from __future__ import annotations

import json
import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from lladar_core import Blocked, Evaluation, LladarError
from lladar_core.toolkit import digest, read_evaluation, read_text

from .items import LETTERS, Item
from .tasks import Task, Value

FORMAT_VERSION = 1
JUDGE = "judge"
"""The rater that stands for the verdicts of the evaluation under review."""
_APPLICATION_ID = int.from_bytes(b"LLRV")
_BUSY_SECONDS = 30
_FIRST_NAME = "first_name:"

Kind = Literal["person", "model", "judge"]


class NotFound(LladarError):
    pass


@dataclass(frozen=True)
class Rater:
    id: int
    scenario: int
    name: str
    kind: Kind
    token: str | None
    """The secret in a person's link."""
    done: int
    skipped: int = 0
    """The items that they saw, and left without a label."""
    first_name: str | None = None
    """What they were called before they were renamed."""


@dataclass(frozen=True)
class Scenario:
    id: int
    name: str
    source: str
    task: Task
    seed: str
    size: int
    created: str
    has_evaluation: bool
    raters: tuple[Rater, ...]

    def order(self, rater: Rater, position: int, item: Item) -> list[int]:
        """The order in which this rater sees the item's answers."""
        name = rater.first_name or rater.name
        return sorted(range(len(item.answers)), key=lambda answer: digest([self.seed, name, position, answer]))

    def note_key(self, rater: Rater, position: int, item: Item) -> str:
        """What the letters in this rater's note stand for, if they saw the answers in another order."""
        order = self.order(rater, position, item)
        moved = [f"their {LETTERS[place]} is {LETTERS[own]}" for place, own in enumerate(order) if place != own]
        return f"{rater.name} saw the answers in another order: {', '.join(moved)} here." if moved else ""

    def rater(self, name: str) -> Rater:
        """A person or a model: the evaluation's own verdicts cannot be changed."""
        named = {rater.name: rater for rater in self.raters if rater.kind != "judge"}
        alike = (rater for known, rater in named.items() if known.casefold() == name.casefold())
        if found := named.get(name) or next(alike, None):
            return found
        raise NotFound(f"Scenario {self.id} has no rater {name!r}. Its raters are: {', '.join(named) or 'none'}.")


@dataclass(frozen=True)
class Label:
    position: int
    value: Value | None
    note: str
    saved: str


class Store:
    """Each call has a connection of its own, so threads and other processes can share the file."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        if not path.exists():
            if not create:
                raise NotFound(f"{path}: there are no scenarios yet. Make one with `lladar scenario create`.")
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(0o600)  # It holds every rater's token.
            except OSError as error:
                raise LladarError(f"{path}: cannot create it: {error.strerror}. Choose another --database.") from None
        with self._connection() as database:
            application, version, tables = database.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            if not tables:
                statements = read_text(Path(__file__).with_name("store.sql"))
                marks = f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
                database.executescript(f"BEGIN IMMEDIATE; {statements} {marks} COMMIT;")
            elif application != _APPLICATION_ID:
                raise LladarError(f"{path}: this is another program's database. Choose another --database.")
            elif version != FORMAT_VERSION:
                raise LladarError(f"{path}: its format is {version}, and {FORMAT_VERSION} is read. Upgrade LLaDAR.")

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=_BUSY_SECONDS)) as database, database:
                database.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA;")
                yield database
        except sqlite3.OperationalError as error:
            raise Blocked(f"{self.path}: {error}. Check the path, its permissions and the free space.") from None
        except sqlite3.DatabaseError as error:
            raise LladarError(f"{self.path}: {error}. Choose another --database.") from None

    def setting(self, name: str, initial: str) -> str:
        with self._connection() as database:
            database.execute("INSERT OR IGNORE INTO settings VALUES (?, ?)", (name, initial))
            return str(database.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()[0])

    def set(self, name: str, value: str) -> None:
        with self._connection() as database:
            database.execute("REPLACE INTO settings VALUES (?, ?)", (name, value))

    def create(
        self,
        name: str,
        source: str,
        task: Task,
        seed: int,
        items: Sequence[Item],
        raters: Sequence[tuple[str, Kind]],
        evaluation: Evaluation | None,
    ) -> Scenario:
        with self._connection() as database:
            (number,) = database.execute(
                "INSERT INTO scenarios VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id",
                (name, source, json.dumps(asdict(task)), str(seed), len(items), _now()),
            ).fetchone()
            rows = ((number, position, json.dumps(asdict(item))) for position, item in enumerate(items, 1))
            database.executemany("INSERT INTO items VALUES (?, ?, ?)", rows)
            if evaluation:
                database.execute("INSERT INTO evaluations VALUES (?, ?)", (number, json.dumps(evaluation)))
            for rater, kind in raters:
                _add_rater(database, number, rater, kind)
            verdicts = {position: item.verdict for position, item in enumerate(items, 1) if item.verdict is not None}
            if verdicts:
                judge = _add_rater(database, number, JUDGE, "judge")
                for position, verdict in verdicts.items():
                    _save(database, judge, position, verdict, "")
        return self.scenario(number)

    def add_raters(self, scenario: int, raters: Sequence[tuple[str, Kind]]) -> Scenario:
        with self._connection() as database:
            for name, kind in raters:
                _add_rater(database, scenario, name, kind)
        return self.scenario(scenario)

    def rename(self, scenario: int, name: str) -> None:
        with self._connection() as database:
            database.execute("UPDATE scenarios SET name = ? WHERE id = ?", (name, scenario))

    def rename_rater(self, rater: Rater, name: str) -> None:
        """The first name stays on record, because the order in which they see answers is drawn from it."""
        with self._connection() as database, _one_rater_called(name):
            database.execute("INSERT OR IGNORE INTO settings VALUES (?, ?)", (f"{_FIRST_NAME}{rater.id}", rater.name))
            database.execute("UPDATE raters SET name = ? WHERE id = ?", (name, rater.id))

    def remove_rater(self, rater: Rater) -> None:
        with self._connection() as database:
            database.execute("DELETE FROM raters WHERE id = ?", (rater.id,))

    def replace_link(self, rater: Rater) -> Rater:
        if not rater.token:
            raise LladarError(f"{rater.name} is a model, and has no link.")
        rater = replace(rater, token=new_token())
        with self._connection() as database:
            database.execute("UPDATE raters SET token = ? WHERE id = ?", (rater.token, rater.id))
        return rater

    def clear(self, rater: Rater, positions: Sequence[int]) -> None:
        """The labels go, and their notes stay."""
        labelled = {position for position, label in self.labels(rater).items() if label.value is not None}
        if missing := [position for position in positions if position not in labelled]:
            raise NotFound(f"{rater.name} has no label on item {missing[0]}. The export gives each label's position.")
        with self._connection() as database:
            query = "UPDATE labels SET value = NULL, saved = ? WHERE rater = ? AND position = ?"
            database.executemany(query, ((_now(), rater.id, position) for position in positions))

    def delete(self, scenario: int) -> None:
        with self._connection() as database:
            database.execute("DELETE FROM scenarios WHERE id = ?", (scenario,))

    def scenarios(self) -> list[Scenario]:
        """Newest first."""
        return self._scenarios("ORDER BY id DESC")

    def scenario(self, reference: int | str) -> Scenario:
        """By number, or else by name."""
        found = self._scenarios("WHERE CAST(id AS TEXT) = ?", str(reference))
        found = found or self._scenarios("WHERE name = ?", str(reference))
        if len(found) > 1:
            numbers = ", ".join(str(scenario.id) for scenario in found)
            raise LladarError(f"Several scenarios are called {reference!r}. Give one of their numbers: {numbers}.")
        if not found:
            raise NotFound(f"There is no scenario {reference!r}. `lladar scenario list` shows those that there are.")
        return found[0]

    def _scenarios(self, condition: str, *parameters: str) -> list[Scenario]:
        query = f"SELECT *, id IN (SELECT scenario FROM evaluations) FROM scenarios {condition}"
        with self._connection() as database:
            return [
                Scenario(
                    number,
                    name,
                    source,
                    Task(**{key: _frozen(value) for key, value in json.loads(task).items()}),
                    seed,
                    size,
                    created,
                    bool(evaluated),
                    _raters(database, "scenario", number),
                )
                for number, name, source, task, seed, size, created, evaluated in database.execute(query, parameters)
            ]

    def rater(self, token: str) -> Rater:
        with self._connection() as database:
            if found := _raters(database, "token", token):
                return found[0]
        raise NotFound("This link is not valid. Ask the person who sent it for a new one.")

    def item(self, scenario: int, position: int) -> Item:
        with self._connection() as database:
            query = "SELECT item FROM items WHERE scenario = ? AND position = ?"
            return Item.from_json(json.loads(database.execute(query, (scenario, position)).fetchone()[0]))

    def items(self, scenario: int) -> dict[int, Item]:
        with self._connection() as database:
            rows = database.execute("SELECT position, item FROM items WHERE scenario = ? ORDER BY 1", (scenario,))
            return {position: Item.from_json(json.loads(item)) for position, item in rows}

    def evaluation(self, scenario: int) -> Evaluation | None:
        with self._connection() as database:
            row = database.execute("SELECT document FROM evaluations WHERE scenario = ?", (scenario,)).fetchone()
        return read_evaluation(json.loads(row[0])) if row else None

    def labels(self, rater: Rater) -> dict[int, Label]:
        with self._connection() as database:
            rows = database.execute("SELECT * FROM labels WHERE rater = ? ORDER BY position", (rater.id,))
            return {
                position: Label(position, _frozen(json.loads(value)) if value else None, note, saved)
                for _, position, value, note, saved in rows
            }

    def save(self, rater: Rater, position: int, value: Value | None, note: str) -> None:
        """With no value, the note is saved and an earlier label stays."""
        with self._connection() as database:
            try:
                _save(database, rater.id, position, value, note)
            except sqlite3.IntegrityError:
                raise NotFound(f"{rater.name} is no longer a rater of this scenario.") from None


def new_token() -> str:
    """In hex, since Base64 can begin as a vendor's key does, and would then be redacted from the printed link."""
    return secrets.token_hex(24)


def _save(database: sqlite3.Connection, rater: int, position: int, value: Value | None, note: str) -> None:
    database.execute(
        "INSERT INTO labels VALUES (?, ?, ?, ?, ?) ON CONFLICT (rater, position) DO UPDATE"
        " SET value = coalesce(excluded.value, value), note = excluded.note, saved = excluded.saved",
        (rater, position, None if value is None else json.dumps(value), note, _now()),
    )


def _add_rater(database: sqlite3.Connection, scenario: int, name: str, kind: Kind) -> int:
    with _one_rater_called(name):
        query = "INSERT INTO raters VALUES (NULL, ?, ?, ?, ?) RETURNING id"
        token = new_token() if kind == "person" else None
        return int(database.execute(query, (scenario, name, kind, token)).fetchone()[0])


@contextmanager
def _one_rater_called(name: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.IntegrityError:
        raise LladarError(f"There is already a rater called {name!r}. Choose another name.") from None


def _raters(database: sqlite3.Connection, column: str, value: int | str) -> tuple[Rater, ...]:
    query = f"""
        SELECT *,
            (SELECT count(value) FROM labels WHERE rater = raters.id),
            (SELECT count(*) - count(value) FROM labels WHERE rater = raters.id AND raters.kind = 'person'),
            (SELECT value FROM settings WHERE settings.name = ? || raters.id)
        FROM raters WHERE {column} = ? ORDER BY id
    """
    return tuple(Rater(*row) for row in database.execute(query, (_FIRST_NAME, value)))


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
