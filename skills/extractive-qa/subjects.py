"""Names a question's subject, where its own words leave that open."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .drafts import Draft
from .grammar import parse
from .lexicon import is_a, is_command, is_gerund, lemma, verb
from .pages import Page
from .voice import as_asked
from .words import DEPENDENT, FUNCTION_WORDS, PRONOUNS, content, decapitalize, is_plural, is_simplified, length

_NUMBERING = re.compile(
    r"^(?:第 ?[\d一二三四五六七八九十百 之-]+[編编章節节條条款]"
    r"|(?:Article|Section|Chapter|Part|Step|§) ?[\dIVX]+\b[\w.]*[:.]?"
    r"|\d+(?:\.\d+)+\.?(?= [A-Z])|\d+[.)] |[一二三四五六七八九十]+、)[\s–—-]*"
)
_FILLER = (
    r"(?:overview|introduction|general|summary|background|details|definitions?|notes?|other|misc\w*|information|faqs?"
    r"|resources|(?:frequently asked |common )?questions|readme|index|contents|description|usage|glossary|history"
    r"|concepts|options|parameters|reference|eligibility|requirements|considerations|guide(?:lines)?|types?|synopsis"
    r"|rates|quick|basics|step-by-step|configuration|tips|see also|getting started|lifecycle|understanding|about|using)"
)
_FRAME = re.compile(rf"^(?:{_FILLER}\b[ :|–—-]*)+(?:(?:for|of|about|to|on) )?|(?:[ :|–—-]*\b{_FILLER})+$", re.I)
_GENERIC = re.compile(r"home|how \w+ works|[總总附通][則则]|概[述要]|[簡简]介|常[見见][問问][題题]|其他|", re.I)
_IDLE = content(
    "many much long old happen need use get make take number amount maximum minimum limit time minute hour day week "
    "month year date percentage ok not next first new per default value command one benefit change"
)
_NAME = re.compile(r" \"?(?!I\b|OK\b)[A-Z]|\w[_.]\w|[a-z][A-Z]")
_FAQ = re.compile(r"\bFAQs?\b|\bquestions\b", re.I)
_IDENTIFIER = re.compile(r"[a-z]\S*")
_DEFINITE = re.compile(
    r"\bthe (form|tool|button|option|command|file|field|process|system|message|error|failure|change|value|link|list"
    r"|step"
    r"|request|application|module|function|method|script|argument|result|output|item|topic|idea|issue|test|page|meeting"
    r"|leave|benefit|program|policy|plan|agreement|document|feature|flag|setting|code|data|job|template|team|worker"
    r"|breakage|problem|letter|notice|amount|fee|person|date|period|event|object|callback|table|rule)s?\b(?: (\w+))?"
)
_FROM_PROSE = ("rule", "who", "where", "how", "what", "condition")
_SIMPLIFIED = str.maketrans("個義麼幾點錢話誰號嗎長", "个义么几点钱话谁号吗长")
_MAX_TOPIC_WORDS, _MAX_HEADING_WORDS, _MAX_WORDS = 4, 12, 30


@dataclass(frozen=True, slots=True)
class Wordings:
    """A question as it is, with its nearest subject, and with the document's too."""

    steps: tuple[str, ...]
    least: int
    """The first step that can be understood."""


def wordings(draft: Draft, page: Page) -> Wordings | None:
    """None if it needs a subject, and the document offers none that fits into a question."""
    title = page_topic(page)
    path = [heading for heading in draft.passage.heading if heading != page.source.title]
    if draft.question.endswith("？"):
        return _in_chinese(draft, page, path, title)
    question = draft.question if draft.kind == "faq" else _with_case(draft, path)
    said = content(question)
    names = (_topic(heading, page) for heading in reversed(path if draft.kind == "table" else [*path, draft.label]))
    nearest = "" if draft.kind in ("abbreviation", "definition") else next(filter(None, names), "")
    is_said = bool(nearest) and _stems(nearest) <= _stems(question)
    nearest = "" if is_said else nearest
    title = "" if _stems(title) <= _stems(question) else title
    least, first = 0, nearest or title
    if draft.kind == "faq":
        least, first = int(not (_telling(question) or page.is_alone or _FAQ.search(page.source.title))), title
    elif draft.kind in ("abbreviation", "definition"):
        pass
    elif title and not page.is_alone and (_IDENTIFIER.fullmatch(page.source.title) or _is_unnamed_row(draft)):
        least, first = 1, title
    elif nearest and _is_one_of_several(draft, page, said):
        least = int(not _NAME.search(question) or len(_telling(question)) < 3)
    elif _is_vague(draft, question, page, is_said):
        least, first = 1, nearest if _stems(nearest) & _stems(title) or page.is_alone else title or nearest
        first = first if length(first) <= _MAX_TOPIC_WORDS else nearest
        if length(first) > _MAX_TOPIC_WORDS or (not first and not (page.is_alone or _telling(question))):
            return None
    if draft.kind in _FROM_PROSE and (
        _leans(question, first * least) or not (_telling(question) or _NAME.search(question))
    ):
        return None
    if draft.kind == "abbreviation":
        first = title = ""
    if draft.kind == "table" and length(question) > _MAX_WORDS:
        return None
    both = _about(_about(question, nearest), "" if _stems(title) <= _stems(nearest) else title, outer=True)
    steps = (question, _about(question, first), both)
    spoken = steps if draft.kind == "faq" else map(as_asked, steps)
    return Wordings(tuple(step[0].upper() + step[1:] for step in spoken), least)


def page_topic(page: Page) -> str:
    return _topic(page.source.title, page)


def _stems(text: str) -> set[str]:
    return {(lemma(word) or word)[:6] for word in content(text)}


def _telling(question: str) -> set[str]:
    """The words that say what it is about."""
    return {word for word in content(question) - _IDLE if word.isalpha() and (is_a(word, "NOUN") or not lemma(word))}


def _is_unnamed_row(draft: Draft) -> bool:
    """A row that is a figure or a case says nothing of what its table is for."""
    return draft.kind == "table" and bool(re.search(r" (?:if|when) ", draft.question))


def _is_vague(draft: Draft, question: str, page: Page, names_its_section: bool) -> bool:
    if _NAME.search(question) or (names_its_section and len(content(question)) > 2):
        return False
    telling = _telling(question)
    if page.is_alone:
        return not telling and length(question) < 8
    known = _stems(" ".join([page.source.title, *draft.passage.heading]))
    return len(telling) < (2 if _stems(" ".join(telling)) & known else 3 + (draft.kind in _FROM_PROSE))


def _leans(question: str, topic: str) -> bool:
    """Whether it has a "the form" or a "the tool" that only the text before it explains."""
    for mention in _DEFINITE.finditer(question):
        noun, following = mention.groups("")
        is_bare = following in FUNCTION_WORDS - {"of", "that", "you"} or not following or verb(following)
        if is_bare and not _stems(noun) <= _stems(f"{topic} {question[: mention.start()]}"):
            return True
    return False


def _with_case(draft: Draft, path: list[str]) -> str:
    """The question, with the case that its heading or caption confines it to."""
    question = draft.question
    if draft.kind == "table" and draft.label and not content(draft.label) <= content(question):
        return f"{question[:-1]} ({decapitalize(draft.label)})?"
    heading = draft.label if re.match("If |When ", draft.label) else "".join(path[-1:])
    case = re.search(r"(?:^If|^When(?= you)|\bif) ((?:I|you|my|your)\b(?:[^,?:]|, (?=\d))+)", heading)
    if not case or draft.kind in ("abbreviation", "definition") or re.search(r"\b(?:if|when) ", question):
        return question
    return f"if {case[1]}, {question}"


def _topic(heading: str, page: Page) -> str:
    """What a heading is about, in words that fit into a sentence; or nothing."""
    heading = _NUMBERING.sub("", heading).strip(" :：.")
    at = page.spelling.prose.find(f"{heading} (") if heading else -1
    if short := re.match(r"[^(]+\(([A-Z]{2,})\)", page.spelling.prose[at : at + 200] if at >= 0 else heading):
        return short[1]
    topic = _FRAME.sub(
        "", re.sub(r" ?\([^()]*\)| (?:[Rr]ates|[Rr]ules)(?= for)|, (?:for|in|depending)\b.*", "", heading)
    ).strip()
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
    topic = page.spelling.phrase(topic)
    counted = topic.islower() and is_a(noun := topic.split()[-1], "NOUN") and not is_plural(noun)
    is_bare = f" {topic} " in re.sub(r"\b(?:an?|the|your) \w+", "", page.spelling.prose) or words[0] in FUNCTION_WORDS
    return f"the {topic}" if counted and not is_bare and not is_gerund(words[0]) else topic


def _about(question: str, topic: str, *, outer: bool = False) -> str:
    if not topic:
        return question
    first, _, others = topic.partition(" ")
    if is_gerund(first.lower().removeprefix("un-")) and others:
        return f"when {first.lower()} {others}, {question}"
    if re.match("(?:what|how much) (?:is|are) [^,]+$", question) and not re.search(r" for |\)| if | when ", question):
        return f"{question[:-1]} for {topic}?"
    return f"{'with' if outer and question.startswith('for ') else 'for'} {topic}, {question}"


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
