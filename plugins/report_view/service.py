from lladar_core import Evaluation, Json
from lladar_core.services.reports import Wording as AnyWording
from lladar_core.services.tabulation import RunRecord

from . import console, progress
from .wording import Wording


class Views:
    def wording(self, lang: str = "en", *, fixed: bool = False) -> AnyWording:
        return Wording(lang, fixed=fixed)

    def view(self, evaluation: Evaluation, lang: str = "en") -> object:
        from .view import View

        return View(dict(evaluation), Wording(lang, evaluation["translations"].get(lang, {}), _ids(evaluation)))

    def summary(self, evaluation: Evaluation) -> str:
        return console.summary(evaluation, Wording("en", fixed=True))

    def run_summary(self, record: RunRecord) -> str:
        return progress.of_plan(record) if record["status"] == "dry_run" else progress.of_run(record)

    def dataset_summary(self, counts: Json) -> str:
        return progress.of_generation(counts)

    def spending(self, usage: Json) -> str:
        return progress.spending(usage)


def _ids(evaluation: Evaluation) -> set[str]:
    """The graders' own names for things, as opposed to a user's, such as a tool's, which must stay as they are."""
    names = {label for dimension in evaluation["plan"]["dimensions"] for label in dimension.get("labels", ())}
    names |= {name for texts in evaluation["translations"].values() for name in texts if name.isidentifier()}
    return names | {entry["dimension"] for entry in evaluation["answer_sets"]}
