"""Uses the questions that a document asks itself, as they are written."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from lladar_core import Passage

from . import chinese
from .drafts import VERDICT, Draft
from .grammar import parse
from .lexicon import lemma
from .listings import joined, listed
from .pages import Page, Section
from .subjects import page_topic
from .words import AUXILIARIES, DEPENDENT, FUNCTION_WORDS, content, decapitalize, is_chinese, length, tokens

_QUESTION = re.compile(
    r"(?:(?:Q(?:uestion)?|[問问]) ?\d*[:：.、] ?|\d+(?:\.\d+)*[.)、]? ?)?([^\n.。?？]{4,160}[?？])(?:\s+|$)"
)
_ANSWER_MARK = re.compile(r"(?:A(?:nswer)?|答) ?\d*[:：] ?")
_WANTED = (
    (r"^how long|^how (?:soon|quickly|fast|far in advance|often)|多久|多[長长][時时]", "duration measure amount"),
    (r"^how much|多少[錢钱]", "money percent duration measure amount"),
    (r"^how many|多少|[幾几]", "count duration measure number amount percent time"),
    (r"^how (?:old|big|large|far|heavy)", "age measure count"),
    (
        r"^when|^(?:by |until )?what (?:time|date|year)|^by when|何[時时]|[時时]候",
        "date dates month year time hours duration amount",
    ),
    (
        r"^what.*\b(?:limit|fee|cost|price|rate|deadline|maximum|minimum|period|amount|size|age)\b",
        "money percent duration measure count age",
    ),
    (r"^what.*\b(?:deadline|date)\b", "date month time"),
    (r"^what.*\b(?:hours|times)\b", "hours"),
)
_ASKS_FOR_CONTACT = re.compile(
    r"(?:how|who|where|what).*\b(?:contact|reach|report|call|email|phone)\b|.*(?:[電电][話话]|信箱)", re.I
)
_THRESHOLD = re.compile(
    r"\b(?:over|above|under|below|(?:more|less) than|per|if .*|unless .*) §|\b(?:free|saves?)\b.*§|§ off\b"
    r"|(?:[滿满]|超[過过])§|§以[上下]"
)
"""Where a figure (§) says when the answer applies or how much is saved, instead of being the answer."""
_POINTER = re.compile(r"(?:You|We|It|See|Read|Learn|Click|Check)\b|[請请]")
_NAME = re.compile(r"[A-Z]\w+(?: [A-Z]\w+)*(?= (?:for|to|when) [a-z])")
_ELSEWHERE = re.compile(
    r"^(?:See|Read|Learn|Refer|Find out)\b|\b(?:below|above|following|here|depends\.$|(?:many|several|\d) ways"
    r"|a (?:range|variety|number) of|one of these)|[請请][參参見见]|如下"
)
_EVASIVE = re.compile(
    r"(?:It|This|That) depends\.|Yes, in some cases|You(?:.ll)? (?:can|need to) \w+(?: online)?(?: right now)?\."
)
_THIS = re.compile(r"\b(?:this|these) (?:benefit|program(?:me)?|plan|service|product|feature|scheme)s?\b")
_COLUMNS = re.compile(r"questions?|q|[問问][題题]?", re.I), re.compile(r"answers?|a|reply|response|回?答案?|解答", re.I)
_MAX_ANSWER_WORDS, _MAX_OPENING_WORDS = 10, 45


def columns(table: Passage) -> tuple[int, int] | None:
    """Where a table has its questions and its answers, if it is an FAQ."""
    places = [[at for at, name in enumerate(table.rows[0]) if pattern.fullmatch(name)] for pattern in _COLUMNS]
    return (places[0][0], places[1][0]) if all(places) else None


def ask(section: Section) -> Iterator[Draft]:
    passages, page = section.passages, section.page
    for index, passage in enumerate(passages):
        if passage.kind == "table" and (places := columns(passage)):
            for question, reply in ((row[places[0]], row[places[1]]) for row in passage.rows[1:]):
                if question and (found := _answer(question, page.sentences.split(reply), False, page)):
                    yield Draft("faq", decapitalize(question), found[0], passage, found[1], question)
        elif passage.kind not in ("table", "code") and (asked := _QUESTION.match(passage.plain)):
            yield from _ask_entry(asked, passage, passages[index + 1 : index + 8], page)


def _ask_entry(asked: re.Match[str], passage: Passage, following: Sequence[Passage], page: Page) -> Iterator[Draft]:
    question, reply, offset = decapitalize(asked[1]), passage, asked.end()
    marked = passage.kind == "heading" or asked.start(1) or passage.text.startswith(("**", "<"))
    if subject := page_topic(page):
        question = _THIS.sub(lambda this: subject + " benefits" * this[0].endswith("benefits"), question)
    if DEPENDENT.search(question) or length(question) < 2:
        return
    if offset == len(passage.plain) and following:
        if items := listed(following, passage):
            yield Draft("faq", question, joined(items), items[0], 0.85, end=items[-1].end)
        reply, offset, following = following[0], 0, following[1:]
    elif not marked and "\n" not in asked[0]:
        return
    elif passage.kind == "heading" and following and not VERDICT.match(passage.plain, offset):
        return  # The rest of the heading is more of the question, since the answer is under it.
    if reply.kind != "paragraph" and reply is not passage:
        return
    if mark := _ANSWER_MARK.match(reply.plain, offset):
        offset = mark.end()
    sentences = page.sentences.split(reply.plain[offset : offset + 2000])
    continues = any(other.kind in ("list_item", "code") for other in following[:1])
    # In a checklist, a question is put to the reader, and what follows is advice.
    is_entry = passage.kind != "list_item" or bool(asked.start(1))
    if found := _answer(question, sentences, continues, page, is_entry):
        support = "" if VERDICT.fullmatch(found[0]) else next((text for text in sentences if found[0] in text), "")
        yield Draft(
            "faq", question, found[0], reply, found[1], support, offset, doubtful=bool(_EVASIVE.match(found[0]))
        )


def _answer(
    question: str, sentences: Sequence[str], continues: bool, page: Page, is_entry: bool = True
) -> tuple[str, float] | None:
    """The answer and its quality. Where no short one can be picked out, it is the reply's opening."""
    if not sentences:
        return None
    short = _short_answer(question, sentences, continues, page)
    if short and not (content(short[0]) <= content(question) and not VERDICT.match(short[0])):
        return short
    opening = sentences[0] if length(sentences[0]) > 4 or is_chinese(question) else " ".join(sentences[:2])
    if re.match("how (?:much|many|long)", question, re.I) and length(sentences[0]) > 4:
        opening = next((sentence for sentence in sentences[:3] if page.quantities(sentence)), opening)
    if not is_entry or opening.endswith((":", "：", "?", "？")) or _ELSEWHERE.search(opening):
        return None
    if not content(opening) - content(question) or question.count("—and "):
        return None
    return (opening, 0.9 - length(opening) / 200) if length(opening) <= _MAX_OPENING_WORDS else None


def _short_answer(question: str, sentences: Sequence[str], continues: bool, page: Page) -> tuple[str, float] | None:
    """The short answer and its quality."""
    first = sentences[0]
    if question.split()[0].lower() in AUXILIARIES or re.search("[嗎吗]|是否|能否|可否", question):
        verdict = VERDICT.match(first)
        hedged = re.search(r"\b(?:if|but|unless|and no|some|sometimes|usually)\b|但", first)
        return (verdict[0], 0.95) if verdict and not hedged and " or " not in question else None
    if first.endswith((":", "：", "?", "？")) or re.match(r"(?:If|It depends|This depends|For)\b|如果|若", first):
        return None
    for pattern, kinds in _WANTED:
        if re.search(pattern, question, re.I):
            stated = chinese.quantities(first, page.numbers) if is_chinese(first) else page.quantities(first)
            found = [q for q in stated if q.kind in kinds.split() and q.text not in question]
            if found:
                is_threshold = _THRESHOLD.search(f"{first[: found[0].start]}§{first[found[0].end :]}")
                return (found[0].text, 1.0) if len(found) == 1 and not is_threshold else None
    contacts = [
        quantity.text for quantity in page.quantities(" ".join(sentences)) if quantity.kind in ("email", "phone")
    ]
    if _ASKS_FOR_CONTACT.match(question) and len(contacts) == 1:
        return contacts[0], 0.9
    if (
        continues
        or len(sentences) > 2
        or not re.match(
            r"wh(?:at|ich|o|ere|en)\b(?! if| happens| is an? |['’]s an? )|.*(?:哪|[誰谁]|什[麼么])", question, re.I
        )
    ):
        return None
    answer = _new_part(question, first.rstrip(".。!"))
    if name := _NAME.match(answer):
        answer = name[0]
    if answer and length(answer) <= _MAX_ANSWER_WORDS and not DEPENDENT.search(answer):
        return answer, 0.8
    return None


def _new_part(question: str, reply: str) -> str:
    """A reply without the opening that repeats the question. A whole sentence that repeats none of it is no use."""
    verbs = set(map(lemma, question.rstrip("?").split())) - {""}
    known = content(question) | content(" ".join(word for word in reply.split() if lemma(word) in verbs))
    pieces = list(re.finditer(r"[\u4e00-\u9fff]|[^\s\u4e00-\u9fff]+", reply))
    for index, piece in enumerate(pieces):
        is_initials = re.fullmatch(r"[A-Z]{2,}\W?", piece[0]) and piece[0] not in question
        if is_initials or not set(tokens(piece[0])) <= known | FUNCTION_WORDS | {*"我們们是在於于"}:
            repeated = content(reply[: piece.start()])
            is_fragment = index < 2 and length(reply) <= 6 and not parse(reply) and not _POINTER.match(reply)
            return reply[piece.start() :] if repeated else reply if is_fragment else ""
    return ""
