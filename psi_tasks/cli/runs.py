"""`psi run` and `psi backfill`."""

from collections import Counter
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
from psi_tasks.cli.results import print_results
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.words import counted

if TYPE_CHECKING:
    from psi_tasks.core.periods import Period
    from psi_tasks.core.runs import Evaluation
    from psi_tasks.pipeline.job import Job

app = typer.Typer()

_EFFECTS = {"skipped": "skipped as empty, from before the monitor began"}

Force = Annotated[
    bool, typer.Option("--force", help="Let an incomplete recount replace a complete result.")
]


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
    force: Force = False,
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
            evaluation = _run(job, chosen, force, output)
    exit_on(fail_on, [alerting.observed(job, evaluation).wrong])


def _note_errors(evaluation: "Evaluation") -> None:
    from psi_tasks.cli.output import note

    for reason in dict.fromkeys(f.note for f in evaluation.findings if f.status == "error"):
        note(f"Not counted: {reason}")


def _run(job: "Job", period: "Period", force: bool, output: OutputFormat) -> "Evaluation":
    from psi_tasks.cli.output import note
    from psi_tasks.pipeline import results, run

    ran = run.run(job, period, force)
    for stored in ran.stored:
        if stored.remark:
            note(stored.remark)
    print_results(((r.evaluation, r.results) for r in results.stored(job, [period])), output)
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
        print_results(((e, results_of(e)) for e in evaluations), output)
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
    force: Force = False,
    fail_on: FailOn = None,
    config: Config = None,
) -> None:
    """Evaluate a range of periods. It resumes, and notifies nobody."""
    from psi_tasks.cli.finding_tables import HISTORY_HEADERS, history_row
    from psi_tasks.cli.output import note, print_table
    from psi_tasks.pipeline import alerting, results, run

    effects: Counter[str] = Counter()
    rows = {}
    with working_on(monitor, config) as job:
        periods = job.monitor.parse_range(first, last)
        for stored in run.backfill(job, periods, recount, force):
            evaluation, effect = stored.evaluation, stored.effect
            effects[_EFFECTS.get(effect, effect)] += 1
            if effect == "kept":
                note(stored.remark)
            if effect not in ("closed", "skipped"):
                rows[evaluation.run.period] = history_row(evaluation)
    print_table("", HISTORY_HEADERS, (rows[period] for period in sorted(rows)))
    effects["skipped as current (--recount counts them again)"] = len(periods) - effects.total()
    note("Periods: " + ", ".join(f"{n} {effect}" for effect, n in effects.items() if n) + ".")
    if fail_on:
        exit_on(
            fail_on,
            (alerting.observed(job, r.evaluation).wrong for r in results.stored(job, periods)),
        )
