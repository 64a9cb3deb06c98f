from dataclasses import dataclass

from lladar_core import Dimension, Grader, Item, Verdict, hookimpl


@dataclass
class Method(Grader):
    max_words: int = 40
    """The most words that a brief answer has."""

    # A boolean named `correct` would feed accuracy and stability.
    rubric = (Dimension("brief", description="The answer is short."), Dimension("words", "numeric"))

    @hookimpl
    def lladar_evaluate(self) -> Grader:
        return self

    def grade(self, item: Item) -> Verdict:
        words = len(item.answer.split())
        return Verdict({"brief": words <= self.max_words, "words": words}, f"Its word count is {words}.")
