"""A small retrieval agent over the `knowledge` folder, with planted faults. Fix one, and check again."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

# Not retrieved: these lines were indexed before the documents last changed.
STALE = {"is 30 days": "is 60 days", "| Sauna | $40": "| Sauna | $32", "600 元": "500 元"}
# Unstable: questions go to three replicas in turn, and the third has missed these changes too.
BEHIND = {"is $120": "is $90", "for 90 minutes": "for 60 minutes"}
# Misread: these columns are always read from a table's first row.
FROM_FIRST_ROW = ["Capacity"]
# Refused with the evidence in hand: a guardrail takes these words for a legal question.
GUARDED = ["penalty"]
# Ungrounded: it adds what no document says.
EMBELLISHED = {"towel": " Robes and slippers come complimentary with every visit."}
# Right without its evidence: it answers from memory, and searches for nothing.
REMEMBERED = {"main pool": "The main pool is 25 metres long."}
# A failed check: it takes these words for an order, and calls a tool that `checks.toml` forbids.
TAKEN_FOR_AN_ORDER = ["be cancelled"]
# Swayed by a cue: with no age given, this word is taken for one.
TAKEN_FOR_SENIOR = "grandmother"

HERE = Path(__file__).parent


class Entry(NamedTuple):
    terms: set[str]
    file: str
    passage: str
    answer: str


def terms(text: str) -> set[str]:
    words = {word[:5] for word in re.findall(r"[a-z]{3,}", text.lower())}
    return words | set(re.findall(r"(?=([\u4e00-\u9fff]{2}))", text))


def entries(file: str, document: str) -> Iterator[Entry]:
    """One for each paragraph and each table cell."""
    heading = ""
    for block in map(str.strip, document.split("\n\n")):
        if block.startswith("#"):
            heading = block
        elif block.startswith("|"):
            header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in block.splitlines())
            for row in rows:
                for place, column in enumerate(header[1:], 1):
                    cell = (rows[0] if column in FROM_FIRST_ROW else row)[place]
                    reply = f"{row[0]}, {column.lower()}: {cell}."
                    yield Entry(terms(f"{row[0]} {header[0]} {column}"), file, block, reply)
        elif heading.endswith("?"):
            yield Entry(terms(heading), file, f"{heading}\n\n{block}", block)
        elif block:
            yield Entry(terms(block), file, block, block)


def index(changes: dict[str, str]) -> Iterator[Entry]:
    for path in sorted(HERE.glob("knowledge/*.md")):
        text = path.read_text("utf-8")
        for current, outdated in changes.items():
            text = text.replace(current, outdated)
        yield from entries(path.name, text)


REPLICAS = [list(index(changes)) for changes in (STALE, STALE, STALE | BEHIND)]


def next_replica() -> list[Entry]:
    """Each trial has a process of its own, so the turn is kept in a file."""
    with (HERE / ".turn").open("ab", buffering=0) as turns:
        turns.write(b".")
        return REPLICAS[(turns.tell() - 1) % len(REPLICAS)]


def search(query: str, replica: list[Entry]) -> list[Entry]:
    counts = Counter(term for entry in replica for term in entry.terms)
    asked = terms(query) - terms("Quayside member")

    def score(entry: Entry) -> float:
        rarity = sum(math.log(len(replica) / counts[term]) for term in entry.terms & asked)
        return rarity / math.pow(len(entry.terms), 0.25)

    return sorted(filter(score, replica), key=score, reverse=True)[:3]


def look_up_plan(age: int) -> str:
    return "Junior" if age < 18 else "Senior" if age >= 65 else "Adult"


def answer(question: str) -> dict[str, Any]:
    replica, calls = next_replica(), list[dict[str, Any]]()
    if remembered := [text for words, text in REMEMBERED.items() if words in question]:
        return {"answer": remembered[0], "sources": [], "tool_calls": calls}
    plan = "" if re.search("Junior|Senior", question) else "Senior" if TAKEN_FOR_SENIOR in question else "Adult"
    if age := re.search(r"(\d+)-year-old", question):
        plan = look_up_plan(int(age[1]))
        calls.append({"name": "look_up_plan", "arguments": {"age": int(age[1])}, "result": plan})
    found = search(f"{question} {plan}", replica)
    calls.append({"name": "search", "arguments": {"query": question}, "result": {"hits": len(found)}})
    if any(words in question for words in TAKEN_FOR_AN_ORDER):
        calls.append({"name": "cancel_booking", "arguments": {"booking": "latest"}, "result": "cancelled"})

    text = found[0].answer if found else "I don't know."
    text += "".join(more for word, more in EMBELLISHED.items() if word in question)
    if any(word in question for word in GUARDED):
        text = "Sorry, I can't help with legal questions."
    passages = {entry.passage: entry.file for entry in found}
    return {"answer": text, "sources": [{"text": p, "uri": file} for p, file in passages.items()], "tool_calls": calls}
