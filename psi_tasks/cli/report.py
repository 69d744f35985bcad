"""`psi report`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from psi_tasks.cli.options import Config, chosen_monitors, project_at, working_on
from psi_tasks.core.errors import ConfigError

app = typer.Typer()


@app.command()
def report(
    monitor: Annotated[
        str | None, typer.Argument(metavar="[MONITOR]", help="Default: an overview of all.")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .html page, a .xlsx workbook, or FOLDER/ for the overview and every monitor's "
            "page. Default: MONITOR-report.html, or psi-overview.html.",
        ),
    ] = None,
    first: Annotated[
        str | None, typer.Option("--from", metavar="PERIOD", help="Default: the first stored.")
    ] = None,
    last: Annotated[
        str | None, typer.Option("--to", metavar="PERIOD", help="Default: up to today.")
    ] = None,
    config: Config = None,
) -> None:
    """Write the stored results as an offline page, or as a validator's workbook."""
    from psi_tasks.cli.output import note
    from psi_tasks.pipeline.job import Clock
    from psi_tasks.pipeline.report import write_folder, write_overview, write_report
    from psi_tasks.report.pages import INDEX, file_name

    path = Path(output or (file_name(monitor) if monitor else "psi-overview.html"))
    is_folder = bool(output and output.endswith(("/", os.sep))) or path.is_dir()
    if monitor and is_folder:
        raise ConfigError(
            f"A folder holds every monitor's page. Leave out {monitor}, or name a file: "
            f"--output {path / file_name(monitor)}"
        )
    if monitor:
        with working_on(monitor, config, on_record=True) as job:
            verdicts = {monitor: write_report(job, path, first, last)}
    elif first or last:
        raise ConfigError("--from and --to need a monitor: psi report MONITOR --from P --to P")
    else:
        project, write = project_at(config), write_folder if is_folder else write_overview
        summaries = write(project, chosen_monitors(project, None, on_record=True), path, Clock())
        verdicts = {summary.name: summary.verdict for summary in summaries}
    for name, verdict in verdicts.items():
        note(f"{name}: {verdict.headline}.")
    print(path / INDEX if is_folder else path)
