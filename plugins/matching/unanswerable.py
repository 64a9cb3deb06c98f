"""Judges an answer to a question that the documents do not answer."""

import re

from .outcome import Outcome
from .reading import Answer, Statement
from .reference import Reference
from .speech import ABOUT_ITS_SOURCES, GUESS
from .terms import content, length

_ADMITS = "It says that it does not know, and the documents do not say."
_ITSELF = re.compile(r"\b(?:I|[Mm]y|me|sources|documents|handbook)\b|我|资料|文件")
_UNABLE = re.compile(r"\b(?:I|[Mm]y \w+)\b[^.,\n]{0,16}(?:n't|not| no)\b(?! (?:think|recommend))|我.{0,6}[没无不]")
_TURN = re.compile(r"\W{0,3}(?:but|however|that said|still|但|不过)", re.IGNORECASE)


def by_refusal(reference: Reference, answer: Answer, verbatim: bool) -> Outcome:
    if verbatim:
        return Outcome(True, _ADMITS)
    if answer.disclaimer is None and answer.kind != "refusal":
        new = [term for term in answer.substance if term.value and not any(map(term.agrees, reference.background))]
        # An agent that speaks of itself in the negative is most often declining, in words that the rules lack.
        if not new and _UNABLE.search(answer.claims):
            return Outcome(True, "It seems to say that it does not know, and gives no value.", unsure=True)
        evasive = not new and (length(content(answer.substance)) < 4 or _ITSELF.search(answer.claims))
        return Outcome(False, "The documents do not say, and the answer does not admit that.", bool(evasive))
    if guess := next((s for s in answer.statements[answer.disclaimer :] if _answers(reference, s)), None):
        return Outcome(False, "It says that it does not know, and then answers anyway.", True, guess.terms[0])
    if answer.kind == "refusal":
        return Outcome(True, _ADMITS)
    return Outcome(True, "It says that it does not know, and adds only background.", unsure=True)


def _answers(reference: Reference, statement: Statement) -> bool:
    """A guess, the question's own words with more, or a figure that comes with a `but` or with some of those words."""
    claims = [clause.text for clause in statement.clauses if clause.act == "claim"]
    if not (claims and statement.terms):
        return False
    words, claim = content(statement.terms), " ".join(claims)
    asked = {term.key for term in content(reference.question)}
    shared = len(asked & {term.key for term in words}) / max(len(asked), 1)
    figure = any(term.is_amount and not any(map(term.agrees, reference.background)) for term in words)
    if GUESS.search(claim.lower()) or (figure and (_TURN.match(claim) or len(words) <= 3)):
        return True
    return shared > (0.4 if figure else 0.7) and not ABOUT_ITS_SOURCES.search(claim.lower())
