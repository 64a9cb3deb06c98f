"""Records are written with exactly three fields and no version. On reading, they may have more."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from lladar_core import Case, Context, Group, Item, Json, LladarError, Message, Row, Skipped, Trial
from lladar_core.services.checks import CheckReader
from lladar_core.services.replies import ReplyReader
from lladar_core.toolkit import NO_REFERENCE, validate

from . import answers, cells

_WRITTEN = frozenset(("question", "expected_answer", "actual_response"))
_NEED_NO_REFERENCE = ("checks", "sources", "tool_calls", "messages")
_OPTIONAL = ("also_accepted", "must_pass", *_NEED_NO_REFERENCE)
_NOT_FACETS = _WRITTEN | cells.COLUMNS


@dataclass(frozen=True)
class Records:
    ctx: Context

    def dataset_rows(self, result: Group | Skipped) -> Iterator[Json]:
        for case in result.cases if isinstance(result, Group) else ():
            if not (case.question.strip() and case.expected_answer.strip()):
                raise LladarError(
                    f"The skill made a record without a question or an expected answer: {case.question!r}."
                )
            yield from self.response_rows(case, ())

    def read_cases(self, rows: Iterable[Row]) -> Iterator[Case]:
        for case in (item.case for item in self.read_responses(rows, None)):
            # A log's system prompt was the old agent's, and is no source for the answers to come.
            yield replace(case, data={n: v for n, v in case.data.items() if n != "system"}) if case.data else case

    def response_rows(self, case: Case, trials: Sequence[Trial]) -> Iterator[Json]:
        answer = next((trial.answer for trial in trials if trial.ok), None)
        yield {"question": case.question, "expected_answer": case.expected_answer, "actual_response": answer}

    def read_responses(self, rows: Iterable[Row], dataset: Sequence[Case] | None) -> Iterator[Item]:
        if dataset is not None:
            raise LladarError("These responses hold their own expected answers. Give `eval` the responses file alone.")
        spellings: dict[tuple[str, str], str] = {}

        def as_first_typed(name: str, value: str) -> str:
            """`Fees`, `fees` and `fees.` in one column are one value."""
            return spellings.setdefault((name, unicodedata.normalize("NFKC", value).casefold().rstrip(".。")), value)

        # A whole file may go without references, but one that is missing among others was forgotten.
        bare, referenced = None, False
        for number, row in enumerate(rows):
            facets: dict[str, str] = {}
            if row.tabular:
                if not number:
                    cells.require_known_columns(row.fields, row.where)
                facets = {n: as_first_typed(n, cell) for n, cell in row.fields.items() if cell and n not in _NOT_FACETS}
            more = cells.typed(row) if row.tabular else _optional_fields(row)
            excused = bool(more) and any(name in more for name in _NEED_NO_REFERENCE)
            given = row.fields.get("expected_answer")
            if given is None or (excused and not str(given).strip()):
                expected, bare = NO_REFERENCE, bare or (None if excused else row)
            else:
                expected = _text(row, "expected_answer", given, numeric=True)
                referenced = referenced or expected != NO_REFERENCE
            if bare and referenced:
                raise LladarError(f"{bare.where}: expected_answer is missing. Fill it in, or write {NO_REFERENCE}.")
            if more or expected == NO_REFERENCE:
                yield self._full_item(row, Case("", expected, facets=facets), more)
            else:
                question, answer = _text(row, "question", row.fields.get("question")), _response(row)
                error = "there is no response" if answer is None else None
                yield Item(Case(question, expected, facets=facets), Trial("", 1, answer, error))

    def _full_item(self, row: Row, case: Case, more: Json) -> Item:
        others = more.pop("also_accepted", [])
        others = [_text(row, "also_accepted", o, numeric=True) for o in (others if type(others) is list else [others])]
        if others and case.reference is None:
            raise LladarError(f"{row.where}: also_accepted needs an expected_answer. Move one of them there.")
        checks = self.ctx.service(CheckReader).read(answers.plain(more.pop("checks", {})), lambda _: row.where)
        public = "\n".join((str(row.fields.get("question")), case.expected_answer, *others, str(checks)))
        try:
            more, answer = answers.plain([more, _response(row)], public)
        except RecursionError:
            raise LladarError(f"{row.where}: the JSON is nested too deeply. Correct it and try again.") from None
        validate(more, "record#optional", row.where)
        case = replace(case, also_accepted=tuple(others), checks=checks, must_pass=more.get("must_pass", False))
        reply = answers.said(answer, more, row)
        if "messages" in more:
            return self._logged(row, case, more["messages"], reply)
        question = _text(row, "question", row.fields.get("question"))
        return Item(replace(case, question=question), answers.trial_of([reply], answer))

    def _logged(self, row: Row, case: Case, log: list[Json], beside: Message) -> Item:
        """The answer is the agent's last, and the question is what led to it. `beside` has the line's own sources."""
        if not any(message["role"] == "user" for message in log):
            raise LladarError(f"{row.where}: messages has nothing from the user. Add the question.")
        messages = answers.conversation(log, self.ctx.service(ReplyReader))
        last = max((n for n, m in enumerate(messages) if m.role == "assistant" and m.content), default=None)
        if case.reference is not None and last != len(messages) - 1:
            last = None  # The reference is for the last question, which has no answer yet.
        if last is not None:
            own = {name: value for name in ("sources", "tool_calls") if (value := getattr(beside, name)) is not None}
            messages[last] = replace(messages[last], **own)
        *earlier, question = (message.content for message in messages[:last] if message.role == "user")
        case = replace(case, question=_text(row, "the user's message", question))
        if system := answers.system_prompt(log):
            case = replace(case, data={"system": system})
        if earlier:
            case = replace(case, role="conversation", data={**case.data, "turns": [*earlier, question]})
        return Item(case, answers.trial_of(messages, None if last is None else messages[last].content))


def _optional_fields(row: Row) -> Json:
    if row.fields.keys() <= _WRITTEN:
        return {}
    if "schema_version" in row.fields:
        raise LladarError(
            f"{row.where}: unknown field 'schema_version'. Records have no version, and version 1 datasets are not "
            "read. Regenerate it with `lladar create test-dataset`."
        )
    known, is_log = [*sorted(_WRITTEN), *_OPTIONAL], row.fields.get("messages") is not None
    for name in row.fields:
        if is_log and name in ("question", "actual_response"):
            raise LladarError(f"{row.where}: it has both messages and {name}. Keep one of them.")
        if name not in known:
            close = get_close_matches(name, known, 1, 0.8)
            misplaced = name in cells.COLUMNS and not (is_log and name == "tools")
            # A log has its application's own fields too, such as `model` and `id`.
            if close or misplaced or not is_log:
                hint = f"Did you mean {close[0]}?" if close else f"A record may have: {', '.join(known)}."
                raise LladarError(f"{row.where}: unknown field {name!r}. {'Put it in checks.' if misplaced else hint}")
    return {name: row.fields[name] for name in _OPTIONAL if row.fields.get(name) is not None}


def _response(row: Row) -> str | None:
    answer: str | None = row.fields.get("actual_response")
    if answer is not None and type(answer) is not str:
        raise LladarError(f"{row.where}: actual_response is not text or null. Put it in quotes.")
    return answer or None if row.tabular else answer


def _text(row: Row, name: str, value: object, numeric: bool = False) -> str:
    # The reader gives a JSON fraction as a subclass of str.
    if type(value) is not str and numeric and isinstance(value, str | int) and not isinstance(value, bool):
        value = str(value)
    if value is not None and type(value) is not str:
        raise LladarError(f"{row.where}: {name} is not text. Put it in quotes.")
    if not value or value.isspace():
        raise LladarError(f"{row.where}: {name} is {'missing' if value is None else 'empty'}. Fill it in.")
    return value
