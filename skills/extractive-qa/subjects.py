"""Names a question's subject, where its own words leave that open."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache, partial
from statistics import mode

from .context import is_confined, is_step, unexplained
from .drafts import Draft
from .grammar import parse
from .lexicon import gerund, is_a, is_command, is_gerund, lemma, stems
from .pages import Page
from .voice import as_asked
from .words import (
    DEPENDENT,
    DETERMINERS,
    FUNCTION_WORDS,
    PRONOUNS,
    content,
    decapitalize,
    is_plural,
    is_simplified,
    length,
)

_NUMBERING = re.compile(
    r"^(?:第 ?[\d一二三四五六七八九十百 之-]+[編编章節节條条款]"
    r"|(?:Article|Section|Chapter|Part|Step|§) ?[\dIVX]+\b[\w.]*[:.]?"
    r"|\d+(?:\.\d+)+\.?(?= [A-Z])|\d+[.)] |[一二三四五六七八九十]+、)[\s–—-]*"
)
_FILLER = (
    r"(?:overview|introduction|general|summary|background|details|definitions?|notes?|other|misc\w*|information|faqs?"
    r"|resources|(?:frequently asked |common )?questions|readme|index|contents|description|usage|glossary|history"
    r"|concepts|options|parameters|reference|eligibility|requirements|considerations|guidelines|(?<!style )guide"
    r"|types?|synopsis|goals?|purpose"
    r"|(?:user )?manual|handbook|rates|quick|basics|step-by-step|configuration|tips|see also|getting started"
    r"|lifecycle|understanding|about|using)"
)
_FRAME = re.compile(rf"^(?:{_FILLER}\b[ :|–—-]*)+(?:(?:for|of|about|to|on) )?|(?:[ :|–—-]*\b{_FILLER})+$", re.I)
_GENERIC = re.compile(r"home|how \w+ works|[總总附通][則则]|概[述要]|[簡简]介|常[見见][問问][題题]|其他|", re.I)
_IDLE = content(
    "many much long old happen need use get make take number amount maximum minimum limit time minute hour day week "
    "month year date percentage ok not next first new per default value command one benefit change "
    "last step question help"
)
_NAME = re.compile(r" \"?(?!I\b|OK\b)[A-Z]|\w[_.]\w|[a-z][A-Z]")
_FAQ = re.compile(r"\bFAQs?\b|\bquestions\b", re.I)
_IDENTIFIER = re.compile(r"[a-z]\S*")
_GLOSSES = ("abbreviation", "definition")
_FROM_PROSE = ("rule", "who", "where", "how", "what", "condition")
_SIMPLIFIED = str.maketrans("個義麼幾點錢話誰號嗎長請會罰從過內時為種帶", "个义么几点钱话谁号吗长请会罚从过内时为种带")
_MAX_TOPIC_WORDS, _MAX_HEADING_WORDS, _MAX_WORDS = 4, 12, 26


@dataclass(frozen=True, slots=True)
class Wordings:
    """A question as it is, with its nearest subject, and with the document's too."""

    steps: tuple[str, ...]
    least: int
    """The first step that can be understood."""
    doubtful: bool = False
    """Whether even that one may need the text around it."""


def wordings(draft: Draft, page: Page) -> Wordings:
    title = page_topic(page)
    path = [heading for heading in draft.passage.heading if heading != page.source.title]
    if draft.question.endswith("？"):
        return _in_chinese(draft, page, path, title)
    question = draft.question if draft.kind == "faq" else _with_case(draft, path)
    headings = [] if draft.kind in _GLOSSES else path if draft.kind == "table" else [*path, draft.label]
    topics = [topic for heading in reversed(headings) if not is_step(heading) and (topic := _topic(heading, page))]
    subject, doubtful = _subject(draft, question, topics, page)
    nearest, title = (name * (not stems(name) <= stems(question)) for name in ("".join(topics[:1]), title))
    if draft.kind == "abbreviation":
        title = ""
    about = partial(_about, as_written=draft.kind == "faq")
    both = about(about(question, nearest), "" if stems(title) <= stems(nearest) else title)
    steps = (question, about(question, subject or nearest or title), both)
    spoken = steps if draft.kind == "faq" else map(as_asked, steps)
    doubtful |= draft.kind == "table" and length(question) > _MAX_WORDS
    return Wordings(tuple(step[0].upper() + step[1:] for step in spoken), int(bool(subject)), doubtful)


def _subject(draft: Draft, question: str, topics: list[str], page: Page) -> tuple[str, bool]:
    """What must be added for the question to be understood, if anything, and whether that may not be enough."""
    said, title = stems(question), page_topic(page)
    title = "" if stems(title) <= said else title
    is_long = length(title) > _MAX_TOPIC_WORDS
    if draft.kind == "faq":
        is_clear = _telling(question) or page.is_alone or _FAQ.search(page.source.title)
        return ("", False) if is_clear else (title, is_long)
    if draft.kind in _GLOSSES:
        return "", False
    nouns = set() if draft.kind == "table" else unexplained(question, draft)
    doubtful = draft.kind != "table" and is_confined(draft, page)
    doubtful |= draft.kind in _FROM_PROSE and not (_telling(question) or _NAME.search(question))
    names = [topic for topic in topics if length(topic) <= _MAX_TOPIC_WORDS and _is_talked_of(topic, page)]
    is_named = bool(_NAME.search(question) or (topics and stems(topics[0]) <= said and len(said) > 2))
    if title and not page.is_alone and (_IDENTIFIER.fullmatch(page.source.title) or _is_unnamed_row(draft)):
        subject = title
    elif draft.kind != "table" and (label := _topic(draft.label, page)) and not stems(label) & said:
        subject = label
    elif topics and _is_one_of_several(draft, page, content(question)):
        subject = "" if _NAME.search(question) and len(_telling(question)) > 2 else topics[0]
    elif explaining := [name for name in (*names, title) if nouns and nouns <= stems(name)]:
        subject = explaining[0]
    elif not is_named and _is_vague(draft, question, topics, page):
        near = (name for name in names if _is_activity(name) or stems(name) & stems(title))
        subject = "".join(names[:1]) if page.is_alone or is_long or not title else next(near, title)
        doubtful |= not (subject or page.is_alone or _telling(question))
    else:
        subject = ""
    doubtful |= bool(nouns - stems(subject)) and (draft.kind in _FROM_PROSE or not (is_named or page.is_alone))
    thing = stems(subject.partition(" ")[2] if _is_activity(subject) else subject)
    is_circular = stems(subject) <= said or (len(thing) > 1 and thing <= said)
    gives_away = draft.kind == "condition" and bool(thing) and thing <= stems(draft.answer)
    return "" if is_circular or gives_away else subject, doubtful or length(subject) > _MAX_TOPIC_WORDS + 1


def _is_talked_of(topic: str, page: Page) -> bool:
    """A heading that the prose never uses, such as "Implementation", is a signpost and no subject."""
    first, _, others = topic.lower().partition(" ")
    name = others if first in DETERMINERS else topic.lower()
    return _is_activity(topic) or (f" {name}" in page.spelling.lower_prose and not is_gerund(name))


def _is_activity(topic: str) -> bool:
    first, _, others = topic.lower().partition(" ")
    describes = is_a(first, "ADJ") and is_a(noun := others.partition(" ")[0], "NOUN") and not is_plural(noun)
    return bool(others) and is_gerund(first.removeprefix("un-")) and not describes


def page_topic(page: Page) -> str:
    return _topic(page.source.title, page)


def _telling(question: str) -> set[str]:
    """The words that say what it is about."""
    return {word for word in content(question) - _IDLE if word.isalpha() and (is_a(word, "NOUN") or not lemma(word))}


def _is_unnamed_row(draft: Draft) -> bool:
    """A row that is a figure or a case says nothing of what its table is for."""
    return draft.kind == "table" and bool(re.search(r" (?:if|when) | for \w+ \d+\?", draft.question))


def _is_vague(draft: Draft, question: str, topics: list[str], page: Page) -> bool:
    telling = _telling(question)
    if page.is_alone:
        return not telling and length(question) < 8
    known = stems(" ".join([page.source.title, *topics]))
    return len(telling) < (2 if stems(" ".join(telling)) & known else 3 + (draft.kind == "who"))


def _with_case(draft: Draft, path: list[str]) -> str:
    """The question, with the case that its heading or caption confines it to."""
    question = draft.question
    if draft.kind == "table" and draft.label and not content(draft.label) <= content(question):
        return f"{question[:-1]} ({decapitalize(draft.label)})?"
    heading = draft.label if re.match("If |When ", draft.label) else "".join(path[-1:])
    case = re.search(r"(?:^If|^When(?= you)|\bif) ((?:I|you|my|your)\b(?:[^,?:]|, (?=\d))+)", heading)
    if not case or draft.kind in _GLOSSES or re.search(r"\b(?:if|when) ", question):
        return question
    return f"if {case[1]}, {question}"


@lru_cache(maxsize=256)
def _topic(heading: str, page: Page) -> str:
    """What a heading is about, in words that fit into a sentence; or nothing."""
    heading = _NUMBERING.sub("", heading).strip(" :：.")
    at = page.spelling.prose.find(f"{heading} (") if heading else -1
    if short := re.match(r"[^(]+\(([A-Z]{2,})\)", page.spelling.prose[at : at + 200] if at >= 0 else heading):
        return short[1]
    topic = _FRAME.sub(
        "", re.sub(r" ?\([^()]*\)| (?:[Rr]ates|[Rr]ules)(?= for)|, (?:for|in|depending)\b.*", "", heading)
    ).strip()
    if task := re.fullmatch(r"How to (\w+)( .+)", topic):
        topic = gerund(task[1].lower()) + task[2]
    words = topic.lower().split()
    if _GENERIC.fullmatch(topic) or topic.endswith(("?", "？")) or DEPENDENT.search(topic):
        return ""
    if length(topic) > _MAX_HEADING_WORDS or PRONOUNS & {*words} or words[0] in FUNCTION_WORDS - {"the", "a", "an"}:
        return ""
    clause = parse(topic[0].lower() + topic[1:]) if words[1:] else None
    commands = is_command(words[0]) and (not is_a(words[0], "NOUN") or bool(FUNCTION_WORDS & {*words}))
    if (
        (clause and not clause.imperative)
        or commands
        or "n't" in topic
        or (is_gerund(words[0]) and length(topic) < 2 and not is_a(words[0], "NOUN"))
    ):
        return ""
    return _with_article(page.spelling.phrase(topic), page)


def _with_article(topic: str, page: Page) -> str:
    """The one that the prose mostly gives it."""
    first, noun = topic.split()[0].lower(), topic.split()[-1]
    if first in DETERMINERS or is_gerund(first):
        return decapitalize(topic)
    prose = page.spelling.prose if topic.lower() in page.spelling.lower_prose else ""  # far quicker than the search
    uses = re.findall(rf"(?:\b(the|an?|your) )?\b{re.escape(topic)}\b", prose, re.I) if prose else []
    is_thing = noun.islower() and is_a(noun, "NOUN") and not is_plural(noun) and " and " not in topic
    return f"{mode(uses).lower() if uses else 'the' * is_thing} {topic}".lstrip()


def _about(question: str, topic: str, *, as_written: bool) -> str:
    if not topic:
        return question
    is_activity = _is_activity(topic)
    phrase = f"when {topic[0].lower()}{topic[1:]}" if is_activity else f"for {topic}"
    if re.search(r"\b(?:act|agreement|policy|regulations|rules|terms|guide)$", topic, re.I) and not is_activity:
        return f"under the {topic.removeprefix('the ')}, {question}"
    is_simple = not (as_written or re.search(r"[,)]| (?:if|when|before|after|once|unless|without)\b", question))
    asks_amount = re.match("(?:what|how much) (?:is|are) ", question)
    if is_simple and (
        is_activity or (" for" not in question and (asks_amount or (topic.isupper() and length(question) <= 9)))
    ):
        return f"{question[:-1]} {phrase}?"
    return f"with {topic}, {question}" if question.startswith("for ") and not is_activity else f"{phrase}, {question}"


def _is_one_of_several(draft: Draft, page: Page, said: frozenset[str]) -> bool:
    """Whether the section is about one kind of a thing, as "Military leave" is, and the question does not say which."""
    path = draft.passage.heading
    if not path or path[-1] == page.source.title or is_gerund(path[-1].partition(" ")[0].lower()):
        return False
    words = content(_topic(path[-1], page))
    above = content(" ".join([page.source.title, *path[:-1]]))
    shared = {word for word in words if page.heading_words[path[:-1]][word] > 1 or word in above}
    is_type = any(re.search(r"\b(?:types?|kinds?|plans|tiers)\b", heading, re.I) for heading in path[-2:-1])
    return bool(shared or is_type) and bool(words - shared) and not (words - shared) & said


def _in_chinese(draft: Draft, page: Page, path: list[str], title: str) -> Wordings:
    question, title = draft.question, title.strip("《》")
    if title:
        question = re.sub("本(?:法|條例|条例|辦法|办法|規則|规则)", lambda _: title, question)
        if (kind := re.search("本(保險|保险|計畫|计划|基金)", question)) and kind[1] in title:
            question = question.replace(kind[0], title[: title.index(kind[1])] + kind[1])
    nearest = next(filter(None, (_topic(heading, page) for heading in reversed([*path, draft.label]))), "")
    title = "" if title in question else title
    steps = [
        question,
        *(f"{name}方面，{question}" if name else question for name in (nearest or title, title + nearest)),
    ]
    if is_simplified(page.source.title + draft.passage.plain[:500]):
        steps = [step.translate(_SIMPLIFIED) for step in steps]
    return Wordings(tuple(steps), int(bool(draft.label)))
