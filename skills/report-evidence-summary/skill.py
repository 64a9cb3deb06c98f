import json
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from string import Template

from lladar_core import Context, Json, LladarError, Report, hookimpl
from lladar_core.services.numbers import Numbers
from lladar_core.toolkit import read_text

from .facts import facts_of
from .figures import unsaved_figures

_PROMPTS = Path(__file__).parent / "prompts"
_LANGUAGES = {"en": "English", "zh-tw": "Traditional Chinese as written in Taiwan"}
_PARAGRAPH = {"type": "string", "minLength": 1, "maxLength": 1500}
_SCHEMA = {
    "type": "object",
    "required": ["paragraphs"],
    "properties": {"paragraphs": {"type": "array", "items": _PARAGRAPH, "minItems": 1, "maxItems": 8}},
    "additionalProperties": False,
}


@dataclass(frozen=True)
class Method:
    @hookimpl(wrapper=True)
    def lladar_report(self, evaluation: Json, ctx: Context) -> Generator[None, Report, Report]:
        ask = partial(ctx.model.ask, system=read_text(_PROMPTS / "method.txt"))
        self.comment(evaluation, ctx, "report-evidence-summary", ask)
        return (yield)

    def comment(self, evaluation: Json, ctx: Context, skill: str, ask: Callable[..., Json]) -> None:
        """Add the commentary that `ask` gives, which is called like `ctx.model.ask`; or warn, and add none."""
        facts, language = facts_of(evaluation), str(ctx.request.values.get("lang", "en"))
        shown = json.dumps(facts.measured | {"examples": facts.examples}, ensure_ascii=False)
        prompt = Template(read_text(_PROMPTS / "commentary.txt")).substitute(
            language=_LANGUAGES.get(language.lower(), language), facts=shown.replace("</", "<\\/")
        )

        numbers = ctx.service(Numbers)

        def check(reply: Json) -> str | None:
            if not all(paragraph.strip() for paragraph in reply["paragraphs"]):
                return "a paragraph is blank"
            unsaved = dict.fromkeys(
                f for paragraph in reply["paragraphs"] for f in unsaved_figures(paragraph, facts, numbers)
            )
            return f"these figures are not in the evaluation: {', '.join(unsaved)}" if unsaved else None

        try:
            ctx.model.require(skill)
            reply = ask(prompt, _SCHEMA, label="report-commentary", check=check)
        except LladarError as error:
            ctx.warn(f"The report is complete, but has no commentary: {error}")
            return
        paragraphs = [" ".join(paragraph.split()) for paragraph in reply["paragraphs"]]
        evaluation["commentary"].append({"model": ctx.model.name, "skill": skill, "paragraphs": paragraphs})
