"""Typed questions: single choice `B`, multiple choice `A,C` and ranking `B>A>C`, over `A. text` lines."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from .reading import Reader
from .terms import content
from .text import HAN, asserted, normalize

USUAL_LETTERS = "ABCDEFGH"
_END = 6000
_OPTION = re.compile(r"^[ \t]{0,8}\(?([A-Z])(?:[.:,][ \t]|\)|\.(?=[^\x00-\x7f]))[ \t]*(\S.*)", re.MULTILINE)
_LETTERS = re.compile(r"[A-Z](?: ?[,>] ?[A-Z])*")
_ONLY_LETTERS = re.compile(r"(?:\b(?:[a-z]|and|then|option|answer|is|the)\b|[\W和与及]){1,200}", re.IGNORECASE)
_LETTER = re.compile(rf"(?<![^\W{HAN}])(?<![\w]['.])[A-Z](?![^\W{HAN}]|'[a-z]|\.[A-Z]\.)")
_NOT_A_LETTER = re.compile(
    r"(?:^|(?<=[.!?:\n]\s)|(?<=\n))A(?= (?!(?:and|or|is|are|was|then|because|only|seems|comes|does|would)\b)[a-z\d])"
    r"|\bI(?= [a-z])"
)
_CONCLUSION = re.compile(
    r"\b(?:answers?|choices?|ranking|order)(?: (?:is|are|would be):?|:)|\bI(?:'d| would)? (?:choose|pick|go with)\b"
    r"|答案(?:[是为]:?|:)|(?:顺序|排序)[是为:]",
    re.IGNORECASE,
)
_CONCESSION = re.compile(r"^(?:While|Although|Though|虽然)[^,.]{1,200},", re.MULTILINE)
_CLAUSE = re.compile(
    r"[;\n]|(?<=[.!?])(?<!\b[A-Z]\.)\s|(?<=[A-Z]\.)\s(?=[A-Z] (?:is|and|are)\b|Options? )"
    r"|\b(?=(?:but|not|neither|rather than|instead of|whereas|while|because"
    r"|since)\b)(?<!is )(?<!are )(?<!does )(?<!do )"
    r"|(?<=correct),|(?<=wrong),|(?<=正确),|(?<=错误),|(?=而|但|因为)|,\s?(?=不是)"
)
_REJECTION = re.compile(
    r"\b(?:not|neither|nor|rather than|instead of|incorrect|wrong|false)\b|n't\b|不是|不对|不正确|错误|而非|不选",
    re.IGNORECASE,
)
_EXPLANATION = re.compile(r"\s?(?:because|since|因为)")
_ALTERNATIVE = re.compile(r"[A-Z]\W{0,3}(?:or|或者?是?|还是)\W{0,3}(?:maybe |possibly |option )?\(?[A-Z]\b")
_EVERY = re.compile(r"\W{0,3}(?:all(?: of (?:them|the above|these))?|以上皆是|全部)\W{0,3}", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Choice:
    letters: tuple[str, ...]
    ranked: bool

    def spell(self, letters: tuple[str, ...]) -> str:
        return ">".join(letters) if self.ranked else ",".join(sorted(letters))


@lru_cache(maxsize=256)
def options_of(question: str) -> Mapping[str, str]:
    found = _OPTION.findall(normalize(question)) if "\n" in question else ()
    options = {letter: text.strip().rstrip(". ") for letter, text in found}
    return options if "A" in options and "B" in options else {}


def expected_choice(question: str, expected: str) -> Choice | None:
    options = options_of(question)
    if not options and "," not in expected and ">" not in expected:
        return None
    text = normalize(expected).rstrip(". ")
    if _LETTERS.fullmatch(text):
        letters = tuple(re.findall("[A-Z]", text))
        return Choice(letters, ">" in text) if not options or options.keys() >= set(letters) else None
    for letter, option in options.items():
        if text.lower() in (option.lower(), f"{letter}. {option}".lower()):
            return Choice((letter,), False)
    return None


def chosen(reader: Reader, question: str, answer: str, letters: str = "") -> tuple[str, ...]:
    """The options picked, in order. `letters` are the possible ones, for a question that lists none."""
    options = options_of(question) or dict.fromkeys(letters, "")
    text = normalize(_ends(asserted(answer).strip())).replace(normalize(question), "").strip()
    if not options or _EVERY.fullmatch(text):
        return next(((letter,) for letter in options if options[letter].lower() == text.lower()), tuple(options))
    if own := [letter for letter, option in options.items() if option and option.lower() == text.lower().rstrip(". ")]:
        return (own[0],)
    if len(text) < 200 and _ONLY_LETTERS.fullmatch(text):
        text = re.sub(r"\b[a-z]\b", lambda letter: letter[0].upper(), text)
    elif re.fullmatch("[A-Z]{2,10}", text) and options.keys() >= set(text):
        return tuple(dict.fromkeys(text))
    text = _with_letters_for_texts(text, options)
    conclusions = _CONCLUSION.split(_CONCESSION.sub("", reader.answer(text).claims))
    for part in (*conclusions[:0:-1], conclusions[0]):
        if picked := _picked(part, options):
            return () if _ALTERNATIVE.search(part.strip().partition("\n")[0]) else picked
    return _respelt(reader, text, options)


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _END else f"{text[:_END]}\n{text[-_END:]}"


def _respelt(reader: Reader, text: str, options: Mapping[str, str]) -> tuple[str, ...]:
    """The one option whose words and values the answer has, written another way: `three days` for `3 days`."""
    terms = reader.answer(text).terms
    if any(term.role in ("not", "or") for term in terms):
        return ()
    said = {term.key for term in terms}
    keys = {letter: {term.key for term in content(reader.terms(option))} for letter, option in options.items()}
    found = tuple(letter for letter in options if keys[letter] and keys[letter] <= said)
    return found if len(found) == 1 else ()


def _with_letters_for_texts(text: str, options: Mapping[str, str]) -> str:
    """An option's own words become its letter, so that `Plan A` or `not covered` inside one misleads nothing."""
    letters = {option.lower(): letter for letter, option in options.items() if option}
    if not letters:
        return text
    texts = "|".join(map(re.escape, sorted(letters, key=len, reverse=True)))
    pattern = rf"(?:(?<![^\W{HAN}])(?-i:([A-Z]))[.):]? ?(?:- )?\(?)?(?<![a-z\d])(?<!\d[.,])({texts})(?![a-z\d]|[.,]\d)"
    return re.sub(
        pattern, lambda found: f"({found[1] or letters.get(found[2].lower(), '')})", text, flags=re.IGNORECASE
    )


def _picked(text: str, options: Mapping[str, str]) -> tuple[str, ...]:
    """The letters of the first statement that names any, and of the list or the like statements that continue it."""
    picked: list[str] = []
    for clause in filter(str.strip, _CLAUSE.split(_NOT_A_LETTER.sub("", text.strip()))):
        letters = [letter for letter in _LETTER.findall(clause) if letter in options]
        if picked and clause.rstrip().endswith(":"):  # `Why not the others:`
            break
        if _REJECTION.search(clause):
            continue
        continues = re.match(r"\W{0,6}(?:(?:and|then|also|next|finally|option)\W{1,3})?[A-Z]\b(?! [a-z])", clause)
        if picked and not continues and not re.search(r"\b(?:also|too|correct|then|last|next|finally)\b", clause, re.I):
            if letters or _EXPLANATION.match(clause):
                break
            continue
        picked += letters[::-1] if "<" in clause and ">" not in clause else letters
    return tuple(dict.fromkeys(picked))
