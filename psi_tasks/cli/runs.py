"""`psi run` and `psi backfill`."""

from collections import Counter, deque
from collections.abc import Generator, Iterator
from itertools import chain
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
    chosen_monitors,
    exit_on,
    project_at,
    working_on,
)
from psi_tasks.cli.results import Shown, print_results
from psi_tasks.core.errors import ConfigError, reason
from psi_tasks.core.words import counted, few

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
    monitor: Annotated[
        str | None, typer.Argument(metavar="MONITOR", help="The monitor's name.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every monitor. One that fails stops no other.")
    ] = False,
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
    from psi_tasks.cli.output import note
    from psi_tasks.pipeline import alerting, outcomes

    if baseline and not (dry_run or preview):
        raise ConfigError("--baseline needs --dry-run. To adopt it, list it under `baselines`.")
    if bool(monitor) == everything:
        raise ConfigError("Give either a monitor's name or --all.")
    names = chosen_monitors(project_at(config), monitor)
    seen, failures = [], {}

    def shown_by(name: str) -> Iterator[Shown]:
        with working_on(name, config) as job:
            chosen = job.last_complete().shift(1) if preview and not period else job.period(period)
            if dry_run and not preview:
                job.refuse_unfinished(chosen, "Use --preview to see it so far.")
            if dry_run or preview:
                evaluation = yield from _dry_run(job, chosen, baseline, output)
            else:
                evaluation = yield from _run(job, chosen, force, output)
        seen.append(alerting.observed(job, evaluation).wrong)
        if fail_on and not (dry_run or preview):
            seen.append(outcomes.wrong(outcomes.newest_matured(job, chosen)))

    def shown() -> Iterator[Shown]:
        for name in names:
            try:
                yield from shown_by(name)
            except Exception as error:
                failures[name] = error
                if everything:
                    note(f"Error: {name}: {reason(error)}")

    results = shown()
    # A failed run prints nothing. Once the output is closed, the other monitors still run.
    if (first := next(results, None)) or not failures:
        print_results(chain([first] if first else [], results), output)
    deque(results, 0)
    if monitor in failures:
        raise failures[monitor]
    if failures:
        note(f"{len(failures)} of {counted(len(names), 'monitor')} failed: {few([*failures], 10)}.")
        raise typer.Exit(max(getattr(error, "exit_status", 1) for error in failures.values()))
    exit_on(fail_on, seen)


def _note_errors(evaluation: "Evaluation") -> None:
    from psi_tasks.cli.output import note

    for cause in dict.fromkeys(f.note for f in evaluation.findings if f.status == "error"):
        note(f"Not counted: {cause}")


def _run(
    job: "Job", period: "Period", force: bool, output: OutputFormat
) -> Generator[Shown, None, "Evaluation"]:
    from psi_tasks.cli.output import note
    from psi_tasks.pipeline import outcomes, results, run

    ran = run.run(job, period, force)
    for stored in ran.stored:
        if stored.remark:
            note(stored.remark)
    readings = results.stored(job, [period], brief=output != "json")
    yield from ((reading.evaluation, reading.results) for reading in readings)
    _note_errors(ran.stored[-1].evaluation)
    if ran.sent:
        note(f"Sent {counted(ran.sent, 'message')}.")
    if cohort := outcomes.newest_matured(job, period):
        note(cohort.run.whole.in_a_line())
    if ran.problem:
        raise ran.problem
    return ran.stored[-1].evaluation


def _dry_run(
    job: "Job", period: "Period", draft: str | None, output: OutputFormat
) -> Generator[Shown, None, "Evaluation"]:
    from psi_tasks.cli.finding_tables import print_side_by_side
    from psi_tasks.method.results import results_of
    from psi_tasks.pipeline import run

    in_force = job.monitor.version_for(period)
    versions = dict.fromkeys([in_force, draft or in_force])
    evaluations = [run.preview(job, period, version) for version in versions]
    if output == "table" and len(evaluations) > 1:
        print_side_by_side(*evaluations)
    else:
        yield from ((evaluation, results_of(evaluation)) for evaluation in evaluations)
    _note_errors(evaluations[-1])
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
    from psi_tasks.pipeline import alerting, outcomes, results, run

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
        drift = (
            alerting.observed(job, r.evaluation).wrong
            for r in results.stored(job, periods, brief=True)
        )
        exit_on(fail_on, chain(drift, map(outcomes.wrong, outcomes.stored(job, periods))))
