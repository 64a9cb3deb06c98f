"""Asks for a table's cells by their row and column."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lladar_core import Passage

from .drafts import Draft
from .grammar import parse
from .lexicon import is_a, is_known, is_person, verb
from .pages import Page
from .words import AUXILIARIES, DEPENDENT, PREPOSITIONS, PRONOUNS, decapitalize, is_chinese, is_plural, length

_PROSE_COLUMN = re.compile(r"description|meaning|purpose|definition|summary|function|[說说]明|描述|用途|含[義义]", re.I)
_IDLE_COLUMN = re.compile(
    r"notes?|comments?|remarks?|examples?|links?|ref(?:erence|s|\.)?|source|#|no\.|[備备][註注]|序[號号]|[範范示]例",
    re.I,
)
_VALUE_COLUMN = re.compile(r"values?|details?|information|answer|[數数]?值|[內内]容|", re.I)
_PLAIN_KEY = re.compile(r"name|item|type|category|description|名[稱称]|[項项]目|", re.I)
_ATTRIBUTE_KEY = re.compile(r"(?:feature|spec|specification|metric|attribute|characteristic|benefit)s?", re.I)
_ATTRIBUTE_COLUMN = re.compile(r"\b(?:status|version|date|since|price|cost|default|limit|introduced|added)$", re.I)
_ATTRIBUTE_ROW = re.compile(r"\b(?:fee|price|cost|deposit|phone|e-?mail|address|date|hours):?$", re.I)
_NO_VALUE = re.compile(
    r"\W*|n/?a|none|tb[ad]|\(?vari(?:es|ous)\)?|unknown|x|yes|no|(?:see|same|contact) .*|.*(?:https?:|\{).*"
    r"|#[A-Z/0]+[!?]|#N/A|nan|inf|ditto|same|[無无是否有]|同上",
    re.I,
)
_GUESSABLE = re.compile(r"(?:string|number|integer|bool(?:ean)?|object|array|true|false|null)\b", re.I)
_TOTAL = re.compile(r"(?:grand )?totals?|[合總总][計计]", re.I)
_SUBTOTAL = re.compile(r"sub-?total:?|小[計计]", re.I)
_SCALE = re.compile(r"\bin (?:thousands|millions|billions)\b(?: of \w+)?|[單单]位[:：] ?\w+")
_PROVENANCE = re.compile(r"\W*(?:[\w ]*ed(?: on| by)?|source|author|owner|date)[: ]*: ", re.I)
_NUMBERED = ("port", "level", "tier", "grade", "zone", "room", "step", "version", "code", "band", "year")
_MAX_ANSWER_WORDS, _MAX_LABEL_WORDS = 5, 22


class _Entry(NamedTuple):
    """A row that can be told from the others."""

    cells: tuple[str, ...]
    label: str
    group: str
    """The case that it is one of several rows for, in words."""
    support: str


def ask(table: Passage, page: Page) -> Iterator[Draft]:
    header, *rows = table.rows
    if len(header) == 2 and (header[0] == header[1] or _is_figure(header[1], page) or _is_a_fact(header, rows)):
        header, rows = ("", ""), [header, *rows]
    elif len(header) < 2 or (any(header) and len(set(header)) < len(header)) or _is_a_row(header, rows):
        return
    key = 1 if len(header) > 2 and _IDLE_COLUMN.fullmatch(header[0]) else 0
    if _ATTRIBUTE_KEY.fullmatch(header[key]) and any(map(_ATTRIBUTE_COLUMN.search, header)):
        header = (*header[:key], "name", *header[key + 1 :])  # Its rows are things, though they are called features.
    key, entries = _entries(header, [row for row in rows if len(row) == len(header)], key)
    chinese, caption = is_chinese("".join(header) or table.plain[:200]), _caption(table.lead)
    scale = _SCALE.search(f"{''.join(table.heading[-1:])}\n{table.lead}")
    for column, name in list(enumerate(header))[key + 1 :]:
        if _IDLE_COLUMN.fullmatch(name) or (not name and len(header) > 2):
            continue
        values = Counter(entry.cells[column] for entry in entries)
        for cells, label, group, support in entries:
            value = cells[column]
            if _PROSE_COLUMN.fullmatch(name):
                if values[value] == 1 and (question := _ask_name(header[key], label, value, chinese)):
                    yield Draft("table", question, label, table, 0.75, support, label=caption)
            elif length(value) <= _MAX_ANSWER_WORDS and not _NO_VALUE.fullmatch(value) and value != label:
                answer = re.sub(r"^\*+|(?:\[\d+\]|[*†‡.。])+$", "", value)
                if question := (_in_chinese if chinese else _in_english)(header[key], name, label, answer):
                    unit = scale[0] if scale and re.fullmatch(r"\W?[\d,.]+", answer) else ""
                    question = _narrowed(question, group, unit)
                    guessable = values[value] > max(2, len(entries) / 2) or _GUESSABLE.match(value)
                    quality = (
                        (0.9 if page.quantities(value) else 0.7)
                        - max(0, length(question) - 15) / 50
                        - 0.3 * bool(guessable)
                    )
                    yield Draft("table", question, answer, table, quality, support, label=caption)


def _entries(header: Sequence[str], rows: Sequence[tuple[str, ...]], key: int) -> tuple[int, list[_Entry]]:
    """The column that names the rows, and the rows. Where the first only groups them, it is the second."""
    # People write a group's name on its first row only. But a last row with no name is the sum.
    if len(rows) > 2 and not rows[-1][key] and all(row[key] for row in rows[:-1]) and not _is_word(rows[-1][key + 1]):
        rows = rows[:-1]
    groups = [row[key] for row in rows]
    for y in range(1, len(groups)):
        groups[y] = groups[y] or groups[y - 1]
    sizes, seconds = Counter(groups), [row[key + 1] for row in rows]
    is_grouped = len(header) > key + 2 and 2 * sum(sizes[group] > 1 for group in groups) >= len(rows)
    is_grouped &= not any(kind.fullmatch(header[key + 1]) for kind in (_IDLE_COLUMN, _PROSE_COLUMN, _VALUE_COLUMN))
    if not (is_grouped and (all(map(_is_word, filter(None, seconds))) or 2 * len(set(seconds)) <= len(seconds))):
        return key, [
            _Entry(row, row[key], "", row[key]) for row in rows if sizes[row[key]] == 1 and _is_label(row[key])
        ]
    pairs, kind = Counter(zip(groups, seconds, strict=True)), header[key]
    named = "" if _PLAIN_KEY.fullmatch(kind) else f"{kind}：" if is_chinese(kind) else f"{_lowered(kind)}: "
    return key + 1, [
        _Entry(row, second, named + group, f"{row[key]}|{second}")
        for row, group, second in zip(rows, groups, seconds, strict=True)
        if pairs[group, second] == 1 and _is_label(group) and _is_label(second)
    ]


def _narrowed(question: str, *cases: str) -> str:
    if not any(cases):
        return question
    if question.endswith("？"):
        return f"{question[:-1]}（{'，'.join(filter(None, cases))}）？"
    return f"{question[:-1]} ({', '.join(filter(None, cases))})?"


def _is_word(cell: str) -> bool:
    return not re.match(r"\W*(?:[A-Z]{1,3}\W+)?\d", cell)


def _is_a_row(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether the table has no header: its first row has prices or measures just like those of the second."""
    shapes = ([re.sub(r"\d[\d,.]*", "0", cell) for cell in row[1:]] for row in (header, *rows[:1]))
    figures = [set(column) for column in zip(*shapes, strict=False) if not _is_word(column[0])]
    return bool(header[0]) and all(len(shape) == 1 for shape in figures) and any(shape != {"0"} for shape in figures)


def _is_figure(cell: str, page: Page) -> bool:
    return any(quantity.text == cell and quantity.kind != "year" for quantity in page.quantities(cell))


def _is_a_fact(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether a first row such as `Manager`, `Ann Lee` is no header: it has a name, and the rows are attributes."""
    if _PLAIN_KEY.fullmatch(header[0]) or _ATTRIBUTE_KEY.fullmatch(header[0]):
        return False
    is_name = any(not is_known(word.lower()) for word in re.findall(r"\b[A-Z][a-z]+\b", header[1]))
    return is_name and any(_ATTRIBUTE_ROW.search(row[0]) for row in rows)


def _is_verb(word: str) -> bool:
    return word.endswith("s") and bool(verb(word))


def _is_label(cell: str) -> bool:
    is_name = bool(re.search(r"\w", cell)) and "{" not in cell and not _SUBTOTAL.fullmatch(cell)
    return is_name and length(cell) <= _MAX_LABEL_WORDS


def _caption(lead: str) -> str:
    """The line above a table, where it names the table instead of pointing at it."""
    caption = re.sub(r"^(?:(?:These|Here|Below) (?:are|is) |Table \d+[.:] )", "", lead).rstrip(":： ")
    if _PROVENANCE.match(caption) or (re.search(r"[$€£]\d", caption) and parse(caption)):
        return ""
    pointing = DEPENDENT.search(caption) or re.search(
        r"[.。!]$|\b(?:table|overview|summary|\w+ed by)\b|[下如][表下列]|以下", caption
    )
    return "" if pointing or length(caption) > 12 or AUXILIARIES.intersection(caption.split()) else caption


def _ask_name(kind: str, name: str, description: str, chinese: bool) -> str:
    description = re.split(r"(?<=\w\w)\. |。", description)[0].rstrip(".")
    if not kind or length(name) > 4 or not 4 <= length(description) <= 25:
        return ""
    if chinese:
        return f"「{description}」指的是哪一{kind}？"
    first = description.split()[0].lower()
    link = "" if _is_verb(first) else "is " if first in PREPOSITIONS else "is for "
    return f"which {_lowered(kind)} {link}{re.sub('^[A-Z][a-z]+ ', first + ' ', description)}?"


def _in_chinese(key: str, column: str, label: str, answer: str) -> str:
    asking = "多少" if re.match(r"\W*\d", answer) and not re.search(r"\d[:月]", answer) else "什麼"
    if _VALUE_COLUMN.fullmatch(column):
        return f"{label}是{asking}？"
    if _PLAIN_KEY.fullmatch(key) and column.endswith(("版", "方案", "卡")):
        label, column = column, label
    row = f"「{label}」" if _PLAIN_KEY.fullmatch(key) or _TOTAL.fullmatch(label) else f"{key}「{label}」"
    return f"{row}的{column}是{asking}？"


def _in_english(key: str, column: str, label: str, answer: str) -> str:
    key, column, label = (re.sub(r"(?: (?:is|are))?[:…. ]*$", "", name) for name in (key, column, label))
    if _VALUE_COLUMN.fullmatch(column):
        return _ask_attribute(label, answer)
    if _ATTRIBUTE_KEY.fullmatch(key) and length(label) <= 5:
        return f'what is the {_lowered(label)} for "{column}"?'
    row, words = _row(key, label), column.lower().split()
    if "this" in words:
        return f"{row}, {decapitalize(column).replace('this ', 'what ')}?"
    if column.endswith("?"):
        return f"{row}, {decapitalize(column)}"
    is_noun = not (PRONOUNS | AUXILIARIES).intersection(words) and not PREPOSITIONS & {words[0], words[-1]}
    is_noun &= not (is_a(words[-1], "ADV") or is_a(words[-1], "VERB")) or is_a(words[-1], "NOUN")
    is_noun &= not _is_verb(words[0]) or "the" not in words
    if not key or not is_noun or column[0].isdigit() or words[-1].endswith("ed"):
        return f'{row}, what is the "{column}" value?' if re.search(r"\d", answer) else ""
    if is_plural(words[-1]) and answer.isdecimal() and "of" not in words and len(answer) < 4:
        return f"what is the number of {_lowered(column)} {row}?"
    subject = re.sub("^(?!the |your |our )", "the ", _lowered(column))
    return f"{'who' if is_person(subject) else 'what'} {'are' if is_plural(words[-1]) else 'is'} {subject} {row}?"


def _ask_attribute(label: str, answer: str) -> str:
    """For a table of one thing's attributes, such as an encyclopaedia's box of facts."""
    if re.fullmatch(r"\w+ed|Born|Built", label):
        return f"when was it {label.lower()}?" if label != "Born" and re.fullmatch(r"[\w ,]*\d{4}", answer) else ""
    if _is_verb(label.lower()) or label.split()[-1] in PREPOSITIONS or not label:
        return ""
    if length(label) > 6 or parse(label) or label[0].isdigit():
        return f'what is the value for "{label}"?'
    return f"what is the {_lowered(label)}?"


def _row(key: str, label: str) -> str:
    if _TOTAL.fullmatch(label):
        return "in total"
    if re.match("(?:If|When) .*[^?]$", key):
        first, space, rest = label.partition(" ")
        return f"{decapitalize(key)} {first.lower() if first == 'A' else _lowered(first)}{space}{rest}"
    if _PLAIN_KEY.fullmatch(key) or length(key) > 4 or key.endswith("?") or key.lower() in label.lower():
        return f'for "{label}"'
    if label.isdecimal() and key.lower() in _NUMBERED:
        return f"for {key.lower()} {label}"
    if re.match(r"\W?\d", label):
        return f"when the {_lowered(key)} {'are' if is_plural(key.split()[0]) else 'is'} {label}"
    kind = _lowered(key).removeprefix("the ")
    return f"for the {label} {kind}" if length(label) <= 3 and length(kind) == 1 else f'for the {kind} "{label}"'


def _lowered(name: str) -> str:
    return re.sub(r"\b[A-Z][a-z]+\b(?![.(]\w)", lambda word: word[0].lower(), name)
