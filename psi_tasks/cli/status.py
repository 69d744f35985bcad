"""`psi status`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from psi_tasks.cli.options import AnyMonitor, Config, Format, chosen_monitors, exit_on, project_at
from psi_tasks.core.errors import PsiError

if TYPE_CHECKING:
    from psi_tasks.pipeline.status import MonitorStatus

app = typer.Typer()

_FIELDS = ("last_period", "last_status", "gaps", "overdue", "open_incidents", "undelivered")


@app.command()
def status(
    monitor: AnyMonitor = None,
    fail_on: Annotated[
        Literal["warn", "alert"] | None,
        typer.Option(help="Exit 3 if an incident this severe, or worse, is open."),
    ] = None,
    output: Format = "table",
    config: Config = None,
) -> None:
    """Say whether monitors are doing their job. Exits 1 if one is late, blind or unheard."""
    from psi_tasks.cli.output import print_records, print_table
    from psi_tasks.pipeline.job import Job
    from psi_tasks.pipeline.status import status as status_of

    project = project_at(config)
    records: list[dict[str, Any]] = []
    severities, failures = set(), [0]
    for name in chosen_monitors(project, monitor):
        try:
            job = Job(project, name)
            _ = job.monitor  # Before the store is opened, which would create it.
            found = status_of(job)
        except PsiError as error:
            if monitor:
                raise
            # One broken monitor must not hide the others.
            records.append(_verdict(name, [str(error)]) | dict.fromkeys(_FIELDS))
            failures.append(error.exit_status)
            continue
        records.append(_record(found))
        severities |= {incident.condition.severity for incident in found.open_incidents}
        failures.append(0 if found.healthy else 1)
    if output == "table":
        headers = ["monitor", "last period", "status", ">open incidents", "problems"]
        columns = ("monitor", "last_period", "last_status", "open_incidents")
        rows = ([*(r[c] for c in columns), "; ".join(r["problems"]) or "none"] for r in records)
        print_table("", headers, rows)
    else:
        print_records(records, output == "json")
    if max(failures):
        raise typer.Exit(max(failures))
    exit_on(fail_on, severities)


def _record(found: "MonitorStatus") -> dict[str, Any]:
    values = (
        found.last_period and str(found.last_period),
        found.last_status,
        [str(period) for period in found.gaps],
        [str(period) for period in found.overdue],
        len(found.open_incidents),
        found.undelivered,
    )
    return _verdict(found.name, found.problems) | dict(zip(_FIELDS, values, strict=True))


def _verdict(name: str, problems: list[str]) -> dict[str, Any]:
    return {"monitor": name, "healthy": not problems, "problems": problems}
