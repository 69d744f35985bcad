"""`psi run`, `backfill` and `results`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from psi_tasks.cli.options import (
    Config,
    FailOn,
    First,
    Format,
    Last,
    MonitorName,
    OutputFormat,
    exit_on,
    working_on,
)
from psi_tasks.core.errors import ConfigError, suggest
from psi_tasks.core.words import counted

if TYPE_CHECKING:
    from psi_tasks.core.periods import Period
    from psi_tasks.core.runs import Evaluation
    from psi_tasks.method.results import Result
    from psi_tasks.pipeline.job import Job

app = typer.Typer()


@app.command()
def run(
    monitor: MonitorName,
    period: Annotated[str | None, typer.Option(help="Default: the last complete one.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Store and send nothing.")] = False,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="VERSION", help="With --dry-run: a draft to show beside the current."),
    ] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="A dry run that allows a period that has not ended.")
    ] = False,
    fail_on: FailOn = None,
    output: Format = "table",
    config: Config = None,
) -> None:
    """Evaluate one period, store it, and notify."""
    from psi_tasks.pipeline import alerting

    if baseline and not (dry_run or preview):
        raise ConfigError("--baseline needs --dry-run. To adopt it, list it under `baselines`.")
    with working_on(monitor, config) as job:
        chosen = job.last_complete().shift(1) if preview and not period else job.period(period)
        if dry_run or preview:
            if not preview:
                job.refuse_unfinished(chosen, "Use --preview to see it so far.")
            evaluation = _dry_run(job, chosen, baseline, output)
            _note_errors(evaluation)
        else:
            evaluation = _run(job, chosen, output)
    exit_on(fail_on, [alerting.observed(job, evaluation).wrong])


def _note_errors(evaluation: "Evaluation") -> None:
    from psi_tasks.cli.output import note

    for reason in dict.fromkeys(f.note for f in evaluation.findings if f.status == "error"):
        note(f"Not counted: {reason}")


def _run(job: "Job", period: "Period", output: OutputFormat) -> "Evaluation":
    from psi_tasks.cli.output import note
    from psi_tasks.pipeline import results, run

    ran = run.run(job, period)
    for evaluation, effect in ran.stored:
        if effect == "restated":
            note(f"{evaluation.run.period} changed, and is stored as a new revision.")
        elif effect == "stale":
            note(f"{evaluation.run.period} was scanned again meanwhile; that result stands.")
    _print(((r.evaluation, r.results) for r in results.stored(job, [period])), output)
    _note_errors(ran.stored[-1].evaluation)
    if ran.sent:
        note(f"Sent {counted(ran.sent, 'message')}.")
    if ran.undelivered:
        raise ran.undelivered
    return ran.stored[-1].evaluation


def _dry_run(job: "Job", period: "Period", draft: str | None, output: OutputFormat) -> "Evaluation":
    from psi_tasks.cli.output import number, print_table
    from psi_tasks.method.results import results_of
    from psi_tasks.pipeline import run

    in_force = job.monitor.version_for(period)
    versions = dict.fromkeys([in_force, draft or in_force])
    evaluations = [run.preview(job, period, version) for version in versions]
    if output != "table" or len(evaluations) == 1:
        _print(((e, results_of(e)) for e in evaluations), output)
        return evaluations[-1]
    sides = [{f.feature: f for f in e.findings if not f.segment} for e in evaluations]
    rows = []
    for name in sides[0] | sides[1]:
        cells = [(number(s[name].psi), s[name].status) if name in s else ("", "") for s in sides]
        rows.append([name, *cells[0], *cells[1]])
    print_table(
        f"{job.name} {period}: {in_force} (in force) beside {draft} (draft), not stored",
        ["feature", f">{in_force} PSI", "status", f">{draft} PSI", "status"],
        rows,
    )
    return evaluations[-1]


@app.command()
def backfill(
    monitor: MonitorName,
    first: First,
    last: Last,
    recount: Annotated[
        bool, typer.Option("--recount", help="Also count the periods that are current.")
    ] = False,
    fail_on: FailOn = None,
    config: Config = None,
) -> None:
    """Evaluate a range of periods. It resumes, and notifies nobody."""
    from psi_tasks.cli.finding_tables import HISTORY_HEADERS, history_row
    from psi_tasks.cli.output import note, print_table
    from psi_tasks.pipeline import alerting, results, run

    effects: Counter[str] = Counter()
    rows = []
    with working_on(monitor, config) as job:
        periods = job.monitor.parse_range(first, last)
        for evaluation, effect in run.backfill(job, periods, recount):
            effects[effect] += 1
            rows.append(history_row(evaluation))
    print_table("", HISTORY_HEADERS, rows)
    effects["skipped as current (--recount counts them again)"] = len(periods) - effects.total()
    note("Periods: " + ", ".join(f"{n} {effect}" for effect, n in effects.items() if n) + ".")
    if fail_on:
        exit_on(
            fail_on,
            (alerting.observed(job, r.evaluation).wrong for r in results.stored(job, periods)),
        )


@app.command()
def results(
    monitor: MonitorName,
    period: Annotated[str | None, typer.Option(help="Default: every stored period.")] = None,
    feature: Annotated[str | None, typer.Option(help="Only this feature, with its bins.")] = None,
    revisions: Annotated[
        bool, typer.Option("--revisions", help="Also the revisions that were replaced.")
    ] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="In a table, every period's and segment's results.")
    ] = False,
    output: Format = "table",
    config: Config = None,
) -> None:
    """Print the stored results."""
    from psi_tasks.cli.finding_tables import HISTORY_HEADERS, history_row
    from psi_tasks.cli.output import note, print_table
    from psi_tasks.pipeline.results import stored

    with working_on(monitor, config) as job:
        periods = [job.monitor.parse_period(period)] if period else None
    found = ((r.evaluation, r.results) for r in stored(job, periods, revisions))
    if feature:
        found = ((e, [r for r in rs if r.finding.feature == feature]) for e, rs in found)
    if output != "table" or period or everything or revisions:
        count = _print(found, output, everything, with_bins=bool(feature))
    else:
        rows, newest = [], []
        for evaluation, period_results in found:
            rows.append(history_row(evaluation, feature))
            newest = [(evaluation, period_results)]
        print_table("", HISTORY_HEADERS, rows)
        count = _print(newest, output, with_bins=bool(feature))
    if not count and feature and feature not in job.monitor.feature_names:
        hint = suggest(feature, job.monitor.feature_names)
        raise ConfigError(f"{monitor} has no feature {feature!r}. {hint}")
    if not count:
        note(f"No results are stored for {period or monitor}. Use `psi run` or `psi backfill`.")


def _print(
    found: Iterable[tuple["Evaluation", Sequence["Result"]]],
    output: OutputFormat,
    everything: bool = False,
    with_bins: bool = False,
) -> int:
    """Returns how many results there were."""
    from psi_tasks.cli.finding_tables import print_bins, print_period
    from psi_tasks.cli.output import print_records

    if output != "table":
        return print_records((r.as_dict() for _, rs in found for r in rs), output == "json")
    count = 0
    for evaluation, results in found:
        count += len(results)
        if results:
            print_period(evaluation, results, everything)
        for result in results if with_bins else ():
            if everything or not result.finding.segment:
                print_bins(result.finding)
    return count
