from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined

from lladar_core import Context, Evaluation, LladarError, Report, hookimpl
from lladar_core.services.reports import ReportView

from .escaping import as_text, marked


@dataclass(frozen=True)
class Method:
    lang: Literal["en", "zh-TW"] = "en"
    """The language of the report."""
    max_details: int = 50
    """How many cases each section of a Markdown report shows in full. Its appendix always lists every record."""

    def __post_init__(self) -> None:
        if self.max_details < 1:
            raise LladarError("--max-details must be at least 1.")

    @hookimpl
    def lladar_report(self, evaluation: Evaluation, ctx: Context) -> Report:
        templates = Environment(
            loader=FileSystemLoader(Path(__file__).parent),
            finalize=lru_cache(typed=True)(as_text),
            undefined=StrictUndefined,
            optimized=False,  # It would cost more time than it saves.
            bytecode_cache=FileSystemBytecodeCache(),
            keep_trailing_newline=True,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        view = ctx.service(ReportView).view(evaluation, self.lang)
        page = templates.get_template("report.md.jinja")
        return Report(page.generate(view=view, say=view.say, marked=marked, limit=self.max_details))
