"""`psi baseline list`, `show` and `diff`."""

from typing import Annotated

import typer

from psi_tasks.cli.options import (
    AnyMonitor,
    Config,
    Format,
    MonitorName,
    chosen_monitors,
    project_at,
    working_on,
)

app = typer.Typer()

Version = Annotated[str | None, typer.Option(help="Default: the last that the monitor lists.")]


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

    from psi_tasks.cli.output import number, print_records, print_table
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
    limits = ("warn", "alert", "missing_rate", "out_of_range", "unseen_categories")
    if learned := [
        [name, its.reference.name, *(number(its.limits.get(key)) for key in limits)]
        for name, its in found.learned.items()
        if its.limits and feature in (None, name)
    ]:
        headers = ["feature", "reference", *(f">{key}" for key in limits)]
        print_table("Learned limits that are wider than the defaults", headers, learned)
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
