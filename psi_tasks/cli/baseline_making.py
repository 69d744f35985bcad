"""`psi baseline create`, `extend` and `sensitivity`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from psi_tasks.cli.file_options import (
    Decimal,
    Delimiter,
    Encoding,
    HeaderRow,
    Missing,
    Sheet,
    for_files,
)
from psi_tasks.cli.options import Config, MonitorName, actor, working_on

if TYPE_CHECKING:
    from psi_tasks.config.sample import Sample
    from psi_tasks.core.periods import Period
    from psi_tasks.pipeline.baselines import Written
    from psi_tasks.pipeline.job import Job

app = typer.Typer()

NewVersion = Annotated[str, typer.Option(help="The new version's name.")]
Author = Annotated[str | None, typer.Option(help="Default: $PSI_USER, else your login name.")]
Reason = Annotated[str, typer.Option(help="Why this version exists, for the validator.")]
From = Annotated[str | None, typer.Option("--from", metavar="PERIOD", help="The first period.")]
To = Annotated[str | None, typer.Option("--to", metavar="PERIOD", help="The last, included.")]
SamplePath = Annotated[str | None, typer.Option(help="A development sample's file or folder.")]
SampleTable = Annotated[str | None, typer.Option(help="A development sample's table.")]
SampleQuery = Annotated[str | None, typer.Option(help="A SELECT that gives a development sample.")]
SampleUrl = Annotated[
    str | None, typer.Option(help="The database of --table or --query. Default: the monitor's.")
]


@app.command()
def create(
    context: typer.Context,
    monitor: MonitorName,
    first: From = None,
    last: To = None,
    version: NewVersion = "v1",
    author: Author = None,
    reason: Reason = "",
    sensitivity: Annotated[
        str | None, typer.Option(metavar="PERIOD", help="Also judge it at 5, 10, 15 and 20 bins.")
    ] = None,
    path: SamplePath = None,
    table: SampleTable = None,
    query: SampleQuery = None,
    url: SampleUrl = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    missing: Missing = None,
    config: Config = None,
) -> None:
    """Fit bins and count them, on periods of the source or on a development sample."""
    from psi_tasks.config.sample import Sample
    from psi_tasks.pipeline import baselines

    with working_on(monitor, config) as job:
        sample = Sample.required(_sample(job, context.params))
        probe = job.monitor.parse_period(sensitivity) if sensitivity else None
        print_written(job, baselines.create(job, version, sample, actor(author), reason))
        if probe:
            _print_sensitivity(job, version, probe, sample)


@app.command()
def extend(
    context: typer.Context,
    monitor: MonitorName,
    old: Annotated[str, typer.Argument(metavar="OLD", help="The version to start from.")],
    version: NewVersion,
    first: From = None,
    last: To = None,
    author: Author = None,
    reason: Reason = "",
    path: SamplePath = None,
    table: SampleTable = None,
    query: SampleQuery = None,
    url: SampleUrl = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    missing: Missing = None,
    config: Config = None,
) -> None:
    """Keep a version's bins and counts, and add the features, segments and outcomes that it lacks.

    They are counted on the rows that it was made from, unless you name others.
    """
    from psi_tasks.pipeline import baselines

    with working_on(monitor, config) as job:
        sample = _sample(job, context.params)
        written = baselines.extend(job, job.baseline(old), version, sample, actor(author), reason)
        print_written(job, written)


@app.command()
def sensitivity(
    context: typer.Context,
    monitor: MonitorName,
    period: Annotated[str | None, typer.Option(help="Default: the last complete one.")] = None,
    version: Annotated[str | None, typer.Option(help="Default: the one in force then.")] = None,
    first: From = None,
    last: To = None,
    path: SamplePath = None,
    table: SampleTable = None,
    query: SampleQuery = None,
    url: SampleUrl = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    missing: Missing = None,
    config: Config = None,
) -> None:
    """Judge a period at 5, 10, 15 and 20 bins, to see if the verdict depends on the number.

    Bins are fitted on the rows that the baseline was made from, unless you name others.
    """
    with working_on(monitor, config) as job:
        chosen, sample = job.period(period), _sample(job, context.params)
        _print_sensitivity(job, version or job.monitor.version_for(chosen), chosen, sample)


def _sample(job: "Job", given: Mapping[str, Any]) -> "Sample | None":
    """From the options that all three commands have."""
    from psi_tasks.config.sample import Sample

    for_a_file = ("encoding", "delimiter", "decimal", "sheet", "header_row", "missing")
    (options,) = for_files(1, **{key: given[key] for key in for_a_file})
    place = {key: given[key] for key in ("path", "table", "query", "url")}
    place |= options.model_dump(mode="json", exclude_unset=True)
    return Sample.typed(job.monitor, job.project.folder, given["first"], given["last"], place)


def print_written(job: "Job", written: "Written") -> None:
    from psi_tasks.cli.output import note, print_table
    from psi_tasks.core.bins import NumericBins
    from psi_tasks.method.advice import advise

    baseline = written.baseline
    path = job.project.baseline_path(job.name, baseline.version)
    histograms = baseline.profile.histograms[""]
    print_table(
        f"Wrote {path}: {baseline.profile.rows['']:,} rows",
        ["feature", "type", ">bins", ">missing", "advice"],
        (
            [
                name,
                "numeric" if isinstance(bins, NumericBins) else "categorical",
                sum(map(bool, histograms[name].counts)),
                f"{histograms[name].counts[-1] / histograms[name].rows:.1%}",
                "; ".join(advise(bins, histograms[name])),
            ]
            for name, bins in baseline.bins.items()
        ),
    )
    for text in written.notes:
        note(text)
    if all(use.version != baseline.version for use in job.monitor.baselines):
        note(
            f"{baseline.version} is a draft until the monitor lists it under `baselines`. Try it: "
            f"psi run {job.name} --baseline {baseline.version} --dry-run"
        )


def _print_sensitivity(job: "Job", version: str, period: "Period", sample: "Sample | None") -> None:
    from psi_tasks.cli.output import number, print_table
    from psi_tasks.method.advice import SENSITIVITY_BINS
    from psi_tasks.pipeline.sensitivity import sensitivity

    print_table(
        f"Sensitivity of the numeric features' PSI in {period}",
        ["feature", *(f"{count} bins" for count in SENSITIVITY_BINS), "verdict"],
        [
            [
                row.feature,
                *(f"{number(f.psi)} {f.status}" for f in row.findings.values()),
                "depends on the bin count" if row.verdict_varies else "the same",
            ]
            for row in sensitivity(job, version, period, sample)
        ],
    )
