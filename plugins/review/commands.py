"""`lladar scenario` and `lladar serve`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import click

from lladar_core import Blocked, Command, Context, LladarError
from lladar_core.services.agreement import Agreement
from lladar_core.services.corrections import Corrections
from lladar_core.toolkit import counted, json_document, open_context, protect, publish, shell_words

from . import scenarios, undoing, verdicts
from .ballots import Ballots
from .export import labels_file, reviewed_evaluation
from .flags import DEFAULT_PORT, aligned, command_line, database_option, links_of, scenario_argument
from .judge import rate_with_model
from .results import RESULTS_VERSION, described, results_of
from .sources.choosing import SOURCE_OPTIONS, datasets_in, pool_from
from .store import Scenario, Store
from .tasks import ALIASES, PRESETS, TYPES, adjusted, starting_task
from .wording import cell_text, title_of

_MODEL_FLAGS = ["model", "concurrency", "rate", "timeout", "verbose"]
_EXPORTS = {
    "labels": "labels.csv",
    "corrections": "corrections.jsonl",
    "evaluation": "reviewed.json",
    "calibration": "labelled.jsonl",
}

_dataset_store = click.option("--store", "dataset_store", type=Path, help="The local store of public datasets.")
_people = click.option("--rater", "people", multiple=True, metavar="NAME", help="A person who reviews. Repeat it.")
_judge = click.option("--judge", is_flag=True, help="Have the model rate every item too. --model implies it.")
_as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group(commands=undoing.COMMANDS)
def scenario() -> None:
    """Set up human review, and read its results. SCENARIO is a scenario's number or name."""


@scenario.command(cls=Command, shared=[*_MODEL_FLAGS, "seed"])
@click.option("--evaluation", type=Path, help="Review a random sample of an evaluation's cases, to check its judge.")
@click.option("--doubtful", is_flag=True, help="With --evaluation: its unsure and failed verdicts, to correct them.")
@click.option(
    "--runs", type=Path, nargs=2, metavar="A B", help="Compare the answers of two evaluations or responses files."
)
@click.option("--run", "more_runs", type=Path, multiple=True, help="The same, a run at a time, for up to eight.")
@click.option("--cue-groups", type=Path, help="Review an evaluation's cue groups side by side.")
@click.option("--transcripts", type=Path, help="Review conversations, from an evaluation or a run's file.")
@click.option("--file", "--from", "file", type=Path, help="Review the rows of a JSONL, JSON, CSV or XLSX file.")
@click.option("--column", "columns", multiple=True, metavar="ROLE=NAME", help="With --file, such as answer=Reply.")
@click.option("--dataset", metavar="ID", help="Review a public dataset; it is downloaded if it is not in the store.")
@click.option("--sample", is_flag=True, help="Use a few bundled items that suit --type.")
@click.option("--type", "kind", type=click.Choice([*TYPES, *ALIASES]), help="By default, what suits the items.")
@click.option("--preset", type=click.Choice([*PRESETS, *ALIASES]), help="A ready-made question and labels.")
@click.option("--question", help="What raters are asked about each item.")
@click.option("--label", "labels", multiple=True, help="A category, or a ranking's bucket, best first. Repeat it.")
@click.option("--scale", metavar="LOW-HIGH", help="A rating's scale; 1-5 by default.")
@click.option("--dimension", metavar="NAME", help="Which dimension of the evaluation's rubric to review.")
@click.option("--count", type=int, metavar="N", help="How many items; 0 for all. 100 of a dataset or an evaluation.")
@click.option("--name", help="The scenario's name. Raters do not see it.")
@_people
@_judge
@database_option
@_dataset_store
def create(
    kind: str | None,
    preset: str | None,
    question: str | None,
    labels: tuple[str, ...],
    scale: str | None,
    count: int | None,
    name: str | None,
    people: tuple[str, ...],
    judge: bool,
    database: Path,
    **options: Any,
) -> None:
    """Make a scenario from one source of items, and print each rater's link."""
    source = {option: options.pop(option) for option in SOURCE_OPTIONS}
    if count is None and (source["dataset"] or source["evaluation"]) and not source["doubtful"]:
        count = scenarios.USUAL_COUNT
    with open_context(**options) as ctx:
        model = _judging_model(ctx, judge)
        if not people and not model:
            raise LladarError("A scenario needs a rater. Add --rater NAME for each person, or --judge for the model.")
        pool = pool_from(ctx, source, preset or kind, count or None)
        task = starting_task(pool.task, preset or kind, pool.labels)
        if preset and kind and starting_task(pool.task, kind).type != task.type:
            raise LladarError(f"--preset {preset} is for {task.type}, not {kind}. Leave out --type.")
        task = adjusted(task, question, labels, scale)
        plan = scenarios.Plan(task, people, model, name, count or None, ctx.settings.seed)
        store = Store(database, create=True)
        made = scenarios.create(store, pool, plan)
        for remark in scenarios.remarks(store, pool, made):
            ctx.warn(remark)
        ctx.console.result(f"Created scenario {made.id}, {made.name}: {counted(made.size, 'item')}, {made.task.type}.")
        _finish(ctx, store, made, model)


@scenario.command("add-rater", cls=Command, shared=_MODEL_FLAGS)
@scenario_argument
@_people
@_judge
@database_option
def add_rater(reference: str, people: tuple[str, ...], judge: bool, database: Path, **options: Any) -> None:
    """Add raters to a scenario, or have its model finish what it has not rated."""
    with open_context(**options) as ctx:
        store, model = Store(database), _judging_model(ctx, judge)
        if not people and not model:
            raise LladarError("There is nobody to add. Give --rater NAME, or --judge.")
        _finish(ctx, store, scenarios.add_raters(store, store.scenario(reference), people, model), model)


@scenario.command("list", cls=Command)
@click.argument("reference", metavar="[SCENARIO]", required=False)
@_as_json
@database_option
def list_scenarios(reference: str | None, as_json: bool, database: Path) -> None:
    """List the scenarios and their progress. For one scenario, show its raters' links."""
    with open_context(model="none") as ctx:
        if reference:
            found = [Store(database).scenario(reference)]
        else:
            found = Store(database).scenarios()[::-1] if database.exists() else []
        if as_json:
            document = {"schema_version": RESULTS_VERSION, "scenarios": list(map(described, found))}
            ctx.console.result("".join(json_document(document)).rstrip())
        elif not found:
            ctx.console.result("There are no scenarios yet.\nNext: lladar scenario create --sample --rater me")
        elif reference:
            _finish(ctx, Store(database), found[0], None)
        else:
            rows = (
                [s.id, s.task.type, s.size, s.name, ", ".join(f"{rater.name} {rater.done}" for rater in s.raters)]
                for s in found
            )
            ctx.console.result(aligned([["Id", "Type", "Items", "Name", "Labelled"], *rows]))
            ctx.console.result(f"Next: {command_line(database, 'scenario', 'results', found[-1].id)}")


@scenario.command(cls=Command, shared=["plugin"])
@scenario_argument
@_as_json
@database_option
def results(reference: str, as_json: bool, database: Path, **options: Any) -> None:
    """Show agreement, accuracy against gold, win rates, and an evaluation's corrected accuracy."""
    with open_context(model="none", **options) as ctx:
        store = Store(database)
        chosen = store.scenario(reference)
        figures = results_of(store, chosen, ctx.service(Agreement))
        if as_json:
            ctx.console.result("".join(json_document(figures.document())).rstrip())
            return
        progress = ", ".join(
            f"{rater.name} {rater.done}/{chosen.size}" + (f" ({rater.skipped} skipped)" if rater.skipped else "")
            for rater in chosen.raters
        )
        lines = [f"Scenario {chosen.id}, {chosen.name}. Labelled: {progress}.", *figures.notes]
        lines += [
            f"{title_of(name)}: {f'undefined ({metric.reason})' if metric.value is None else cell_text(metric.value)}"
            for name, metric in figures.agreement.items()
        ]
        for table in figures.tables:
            lines += ["", table.title, aligned([table.columns, *table.rows]), *filter(None, [table.note])]
        form = ["--as", "evaluation"] if chosen.has_evaluation and figures.ballots.people else []
        if form and figures.ballots.doubtful and verdicts.are_verdicts(figures.ballots):
            form = ["--as", "corrections"]
        following = ["scenario", "export", chosen.id, *form] if figures.ballots.named else ["serve"]
        lines += ["", f"Next: {command_line(database, *following)}"]
        ctx.console.result("\n".join(lines))


@scenario.command(cls=Command, shared=["force", "plugin"])
@scenario_argument
@click.option(
    "--as",
    "form",
    type=click.Choice(list(_EXPORTS)),
    default="labels",
    help="Every label (the default); a file for --corrections; the evaluation, with the review's figures added; or "
    "input for `lladar calibrate`.",
)
@click.option("--output", type=Path, help="The file to write. All but the evaluation may be .csv, .xlsx or .jsonl.")
@database_option
def export(reference: str, form: str, output: Path | None, database: Path, **options: Any) -> None:
    """Save the labels, or send them back into the evaluation."""
    with open_context(model="none", **options) as ctx:
        store = Store(database)
        chosen = store.scenario(reference)
        output = output or Path(_EXPORTS[form])
        if form == "corrections" and output.is_file() and not ctx.settings.force:
            raise LladarError(f"{output} already exists. Add --force to add to its corrections, or choose an --output.")
        protect([output], ctx.settings.force, [database])
        if form == "labels":
            publish({output: labels_file(store, chosen, output.suffix)})
            ctx.console.result(f"Wrote {counted(sum(rater.done for rater in chosen.raters), 'label')} to {output}.")
        elif form != "evaluation":
            _export_verdicts(ctx, store, chosen, output, form)
        else:
            publish({output: reviewed_evaluation(store, chosen, ctx.service(Agreement))})
            report = shell_words("lladar", "report", output, "--output", output.with_suffix(".html"))
            ctx.console.result(f"Wrote {output}.\nNext: {report}")


def _export_verdicts(ctx: Context, store: Store, chosen: Scenario, output: Path, form: str) -> None:
    ballots = Ballots.read(store, chosen)
    found = verdicts.decisions(ballots, store.evaluation(chosen.id))
    if form == "calibration":
        rows = verdicts.calibration_rows(found)
        wrote, following = f"Wrote {output}.", shell_words("lladar", "calibrate", output)
        if ballots.doubtful:
            ctx.warn("These answers were chosen for their verdicts, so a judge will do worse on them than on most.")
    else:
        new = verdicts.correction_rows(found, ctx.service(Corrections))
        rows = verdicts.added_to(output, new, ctx.service(Corrections))
        kept = f", beside {counted(others, 'earlier row')}" if (others := len(rows) - len(new)) else ""
        wrote = f"Wrote {counted(len(new), 'correction')} to {output}{kept}."
        following = f"add {shell_words('--corrections', output)} to `lladar eval` or `lladar check`"
    if split := sum(decision.label is None for decision in found):
        ctx.warn(f"Left out {counted(split, 'item')} on which the people are split.")
    publish({output: verdicts.records_file(rows, output.suffix)})
    ctx.console.result(f"{wrote}\nNext: {following}")


@click.command(cls=Command, shared=[*_MODEL_FLAGS, "plugin"])
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0 picks one.")
@click.option("--dev", is_flag=True, help="Also serve /api/dev/*, as FLASK_ENV=development does.")
@click.option("--public-url", metavar="URL", help="The address of your tunnel or proxy, for raters elsewhere.")
@click.option("--new-link", is_flag=True, help="Replace the owner's link, and sign out whoever used the old one.")
@database_option
@_dataset_store
def serve(
    port: int,
    dev: bool,
    public_url: str | None,
    new_link: bool,
    database: Path,
    dataset_store: Path | None,
    **options: Any,
) -> None:
    """Serve the review app, on this machine only."""
    from .web import Site, listen

    with open_context(**options) as ctx:
        site = Site(
            Store(database, create=True),
            datasets=lambda: datasets_in(ctx, dataset_store),
            options=options,
            model=ctx.model.name if ctx.model else None,
            dev=dev or os.environ.get("FLASK_ENV") == "development",
            public_url=public_url,
        )
        with listen(site, port) as (address, run):
            if new_link:
                site.replace_owner_link()
            ctx.console.result(f"Open {address}/?token={site.owner_token}")
            ctx.console.notice(
                f"That link is the owner's; each rater's is on the scenario's page. Labels are kept in {database}."
                + ("\nThe development API is on: any program on this machine may call it." if site.dev else "")
                + "\nPress Ctrl-C to stop."
            )
            run()


def _judging_model(ctx: Context, judge: bool) -> str | None:
    """A model that the environment sets does not become a rater unasked."""
    if judge:
        ctx.model.require("--judge")
    return ctx.model.name if ctx.model and (judge or ctx.settings.model) else None


def _finish(ctx: Context, store: Store, chosen: Scenario, model: str | None) -> None:
    """Show the people's links, and let the model rate."""
    if links := links_of(store, chosen.raters):
        ctx.console.result(f"Give each rater their own link:\n{links}")
    for rater in (rater for rater in chosen.raters if rater.kind == "model" and rater.name == model):
        again = f"To ask for the rest: {command_line(store.path, 'scenario', 'add-rater', chosen.id, '--model', model)}"
        try:
            failures = rate_with_model(store, chosen, rater, ctx)
        except Blocked as error:
            raise Blocked(f"{error} The scenario and its labels are saved. {again}") from None
        if failures == chosen.size:
            raise Blocked(f"{model} gave no usable label. Choose another model. {again}")
        ctx.console.result(f"{model} has rated {chosen.size - failures} of {counted(chosen.size, 'item')}.")
        if failures:
            ctx.console.notice(again)
    following = ["serve"] if links else ["scenario", "results", chosen.id]
    ctx.console.result(f"Next: {command_line(store.path, *following)}")
