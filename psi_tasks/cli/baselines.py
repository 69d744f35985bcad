"""`psi baseline`."""

from typing import TYPE_CHECKING, Annotated

import typer

from psi_tasks.cli.options import (
    AnyMonitor,
    Config,
    First,
    Format,
    Last,
    MonitorName,
    actor,
    chosen_monitors,
    project_at,
    working_on,
)

if TYPE_CHECKING:
    from psi_tasks.core.baseline import Baseline
    from psi_tasks.core.periods import Period
    from psi_tasks.pipeline.job import Job

app = typer.Typer(help="Create, import and inspect baselines.", no_args_is_help=True)

NewVersion = Annotated[str, typer.Option(help="The new version's name.")]
Version = Annotated[str | None, typer.Option(help="Default: the last that the monitor lists.")]
Author = Annotated[str | None, typer.Option(help="Default: $PSI_USER, else your login name.")]
Reason = Annotated[str, typer.Option(help="Why this version exists, for the validator.")]


@app.command()
def create(
    monitor: MonitorName,
    first: First,
    last: Last,
    version: NewVersion = "v1",
    author: Author = None,
    reason: Reason = "",
    sensitivity: Annotated[
        str | None, typer.Option(metavar="PERIOD", help="Also judge it at 5, 10, 15 and 20 bins.")
    ] = None,
    config: Config = None,
) -> None:
    """Fit bins, count the reference rows, and write the file."""
    from psi_tasks.pipeline import baselines

    with working_on(monitor, config) as job:
        periods = job.monitor.parse_range(first, last)
        probe = job.monitor.parse_period(sensitivity) if sensitivity else None
        print_written(job, baselines.create(job, version, periods, actor(author), reason))
        if probe:
            _print_sensitivity(job, version, probe)


def print_written(job: "Job", baseline: "Baseline") -> None:
    from psi_tasks.cli.output import note, print_table
    from psi_tasks.core.bins import NumericBins
    from psi_tasks.method.advice import advise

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
    if all(use.version != baseline.version for use in job.monitor.baselines):
        note(
            f"{baseline.version} is a draft until the monitor lists it under `baselines`. Try it: "
            f"psi run {job.name} --baseline {baseline.version} --dry-run"
        )


@app.command()
def sensitivity(
    monitor: MonitorName,
    period: Annotated[str | None, typer.Option(help="Default: the last complete one.")] = None,
    version: Annotated[str | None, typer.Option(help="Default: the one in force then.")] = None,
    config: Config = None,
) -> None:
    """Judge a period at 5, 10, 15 and 20 bins, to see if the verdict depends on the number."""
    with working_on(monitor, config) as job:
        chosen = job.period(period)
        _print_sensitivity(job, version or job.monitor.version_for(chosen), chosen)


def _print_sensitivity(job: "Job", version: str, period: "Period") -> None:
    from psi_tasks.cli.output import number, print_table
    from psi_tasks.method.advice import SENSITIVITY_BINS
    from psi_tasks.pipeline import baselines

    print_table(
        f"Sensitivity of the numeric features' PSI in {period}",
        ["feature", *(f"{count} bins" for count in SENSITIVITY_BINS), "verdict"],
        [
            [
                row.feature,
                *(f"{number(f.psi)} {f.status}" for f in row.findings.values()),
                "depends on the bin count" if row.verdict_varies else "the same",
            ]
            for row in baselines.sensitivity(job, version, period)
        ],
    )


@app.command("list")
def list_versions(
    monitor: AnyMonitor = None, output: Format = "table", config: Config = None
) -> None:
    """List the versions, and the periods that each governs."""
    from dataclasses import asdict

    from psi_tasks.baselines import file as baseline_file
    from psi_tasks.cli.output import note, print_records, print_table

    project = project_at(config)
    records = []
    for name in chosen_monitors(project, monitor):
        settings = project.monitor(name)
        for version in project.baseline_versions(name):
            found = baseline_file.load(project, name, version)
            records.append(
                {"monitor": name, "version": version, "governs": settings.governed_by(version)}
                | {"rows": found.profile.rows[""], "digest": found.digest}
                | asdict(found.provenance)
            )
    if output != "table":
        print_records(records, output == "json")
    elif records:
        keys = ["monitor", "version", "governs", "first_period", "last_period", "rows"]
        keys += ["created_at", "author", "reason"]
        headers = [key.replace("_", " ") for key in keys]
        print_table("", headers, ([record[key] for key in keys] for record in records))
    else:
        note("There are no baselines. Create one with `psi baseline create`.")


@app.command()
def show(
    monitor: MonitorName,
    named: Annotated[str | None, typer.Argument(metavar="[VERSION]", hidden=True)] = None,
    version: Version = None,
    feature: Annotated[str | None, typer.Option(help="Only this feature.")] = None,
    output: Format = "table",
    config: Config = None,
) -> None:
    """Print a version's provenance, bins and counts."""
    from dataclasses import asdict

    from psi_tasks.cli.output import print_records, print_table
    from psi_tasks.core.errors import ConfigError, suggest

    with working_on(monitor, config) as job:
        found = job.baseline(named or version or job.monitor.baselines[-1].version)
    if feature and feature not in found.bins:
        raise ConfigError(f"It has no feature {feature!r}. {suggest(feature, found.bins)}")
    bins = {name: found.reference_bins(name) for name in ([feature] if feature else found.bins)}
    if output != "table":
        records = ({"feature": name} | b._asdict() for name in bins for b in bins[name])
        print_records(records, output == "json")
        return
    facts = asdict(found.provenance) | {"digest": found.digest}
    print_table(f"{monitor} {found.version}", ["fact", "value"], (f for f in facts.items() if f[1]))
    for name, rows in bins.items():
        cells = ([b.label, f"{b.count:,.10g}", f"{b.share:.2%}", b.points] for b in rows)
        print_table(name, ["bin", ">count", ">share", ">points"], cells)


@app.command()
def diff(
    monitor: MonitorName,
    old: Annotated[str, typer.Argument(metavar="OLD", help="A version.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Another version.")],
    config: Config = None,
) -> None:
    """Show what differs between two versions."""
    from psi_tasks.baselines.diff import differences
    from psi_tasks.cli.output import print_table

    with working_on(monitor, config) as job:
        found = list(differences(job.baseline(old), job.baseline(new)))
    title = f"{monitor}: {old} against {new}" + ("" if found else ": no difference")
    print_table(title, ["feature", "what", old, new], found)
