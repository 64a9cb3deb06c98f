from lladar_core import Evaluation, Json
from lladar_core.services.reports import Wording as AnyWording

from . import console
from .wording import Wording


class Views:
    def wording(self, lang: str = "en", *, fixed: bool = False) -> AnyWording:
        return Wording(lang, fixed=fixed)

    def view(self, evaluation: Evaluation, lang: str = "en") -> object:
        from .view import View

        return View(evaluation, Wording(lang, evaluation["translations"].get(lang, {})))

    def summary(self, evaluation: Evaluation) -> str:
        return console.of_evaluation(evaluation, Wording("en", fixed=True))

    def comparison_summary(self, comparison: Json) -> str:
        return console.of_comparison(comparison)
