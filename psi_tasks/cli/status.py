"""`psi status`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from psi_tasks.cli.options import AnyMonitor, Config, Format, chosen_monitors, exit_on, project_at
from psi_tasks.core.errors import PsiError

if TYPE_CHECKING:
    from psi_tasks.alerts.health import Health

app = typer.Typer()

_FIELDS = (
    "last_period",
    "last_status",
    "gaps",
    "overdue",
    "open_incidents",
    "undelivered",
    "untold",
    "refused",
    "withdrawn",
)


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
    wrong, failures = [], [0]
    for name in chosen_monitors(project, monitor, on_record=True):
        try:
            found = status_of(Job(project, name, on_record=True))
        except PsiError as error:
            if monitor:
                raise
            # One broken monitor must not hide the others.
            records.append(_verdict(name, [str(error)], "blind") | dict.fromkeys(_FIELDS))
            failures.append(error.exit_status)
            continue
        records.append(_record(found))
        wrong.append(found.wrong)
        failures.append(0 if found.healthy else 1)
    if output == "table":
        headers = ["monitor", "verdict", "last period", "status", ">open incidents", "problems"]
        columns = ("monitor", "verdict", "last_period", "last_status", "open_incidents")
        rows = ([*(r[c] for c in columns), "; ".join(r["problems"]) or "none"] for r in records)
        print_table("", headers, rows)
    else:
        print_records(records, output == "json")
    if max(failures):
        raise typer.Exit(max(failures))
    exit_on(fail_on, wrong)


def _record(found: "Health") -> dict[str, Any]:
    values = (
        found.last_period and str(found.last_period),
        found.last_status,
        [str(period) for period in found.gaps],
        [str(period) for period in found.overdue],
        len(found.wrong),
        found.undelivered + len(found.refusals),
        found.untold,
        len(found.refusals),
        [str(period) for period in found.withdrawn],
    )
    problems = [problem.brief for problem in found.problems]
    return _verdict(found.name, problems, found.level) | dict(zip(_FIELDS, values, strict=True))


def _verdict(name: str, problems: list[str], level: str) -> dict[str, Any]:
    return {"monitor": name, "healthy": not problems, "problems": problems, "verdict": level}
