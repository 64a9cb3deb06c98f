import base64
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from lladar_core import Context, Evaluation, Report, hookimpl
from lladar_core.services.reports import ReportView

from . import charts
from .browsing import Browser

_FOLDER = Path(__file__).parent
_ASSETS = ("report.css", "markdown.js", "case.js", "report.js")


@dataclass(frozen=True)
class Method:
    lang: Literal["en", "zh-TW"] = "en"
    """The language of the report."""

    @hookimpl
    def lladar_report(self, evaluation: Evaluation, ctx: Context) -> Report:
        view = ctx.service(ReportView).view(evaluation, self.lang)
        style, *scripts = ((_FOLDER / name).read_text(encoding="utf-8") for name in _ASSETS)
        script = "".join(scripts)
        policy = (
            f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
            "base-uri 'none'; form-action 'none'"
        )
        templates = Environment(
            loader=FileSystemLoader(_FOLDER),
            autoescape=True,
            finalize=lambda value: view.visible(value) if type(value) is str else value,
            undefined=StrictUndefined,
            optimized=False,  # It would cost more time than it saves.
            bytecode_cache=FileSystemBytecodeCache(),
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.globals |= {"view": view, "say": view.say, "charts": charts, "browser": Browser(view)}
        page = templates.get_template("report.html.jinja")
        return Report(page.generate(policy=policy, style=Markup(style), script=Markup(script)))


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
