from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from lladar_core import Context, Evaluation, Report, hookimpl
from lladar_core.services.reports import ReportView

from .suites import suites_of, totals


@dataclass(frozen=True)
class Method:
    lang: Literal["en", "zh-TW"] = "en"
    """The language of the report."""

    @hookimpl
    def lladar_report(self, evaluation: Evaluation, ctx: Context) -> Report:
        view = ctx.service(ReportView).view(evaluation, self.lang)

        @lru_cache(typed=True)
        def as_text(value: object) -> str:
            # Jenkins and GitLab attach the file that a test's output names as `[[ATTACHMENT|path]]`.
            return str(view.visible(str(value))).replace("[[ATTACHMENT|", "[[ATTACHMENT |")

        templates = Environment(
            loader=FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            finalize=lambda value: value if isinstance(value, Markup) else as_text(value),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        suites = suites_of(view)
        return Report(templates.get_template("report.xml.jinja").generate(view=view, suites=suites, totals=totals))
