"""`psi results`."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from psi_tasks.cli.options import (
    Config,
    Format,
    MonitorName,
    OutputFormat,
    working_on,
)
from psi_tasks.core.errors import ConfigError, suggest

if TYPE_CHECKING:
    from psi_tasks.core.runs import Evaluation
    from psi_tasks.method.results import Result

app = typer.Typer()

#: A period, and those of its results that are to be printed.
Shown = tuple["Evaluation", Sequence["Result"]]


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

    with working_on(monitor, config, on_record=True) as job:
        periods = [job.monitor.parse_period(period)] if period else None
    brief = output == "csv" or not (feature or output == "json")
    found = ((r.evaluation, r.results) for r in stored(job, periods, revisions, brief))
    if feature:
        found = ((e, [r for r in rs if r.finding.feature == feature]) for e, rs in found)
    if output != "table" or period or everything or revisions:
        count = print_results(found, output, everything, with_bins=bool(feature))
    else:
        rows, newest = [], []
        for evaluation, period_results in found:
            rows.append(history_row(evaluation, feature))
            newest = [(evaluation, period_results)]
        print_table("", HISTORY_HEADERS, rows)
        count = print_results(newest, output, with_bins=bool(feature))
    if not count and feature and feature not in job.monitor.feature_names:
        hint = suggest(feature, job.monitor.feature_names)
        raise ConfigError(f"{monitor} has no feature {feature!r}. {hint}")
    if not count:
        note(f"No results are stored for {period or monitor}. Use `psi run` or `psi backfill`.")


def print_results(
    found: Iterable[Shown],
    output: OutputFormat,
    everything: bool = False,
    with_bins: bool = False,
) -> int:
    """Returns how many results there were."""
    from psi_tasks.cli.finding_tables import print_bins, print_period
    from psi_tasks.cli.output import print_records

    if output != "table":
        as_json = output == "json"
        return print_records((r.as_dict(as_json) for _, rs in found for r in rs), as_json)
    count = 0
    for evaluation, results in found:
        count += len(results)
        if results:
            print_period(evaluation, results, everything)
        for result in results if with_bins else ():
            if everything or not result.finding.segment:
                print_bins(result.finding)
    return count
