"""`psi report`."""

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
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .html page or a .xlsx workbook. Default: MONITOR-report.html, or "
            "psi-overview.html.",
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
    from psi_tasks.pipeline.report import write_overview, write_report

    if monitor:
        output = output or Path(f"{monitor}-report.html")
        with working_on(monitor, config, on_record=True) as job:
            verdicts = {monitor: write_report(job, output, first, last)}
    elif first or last:
        raise ConfigError("--from and --to need a monitor: psi report MONITOR --from P --to P")
    else:
        output = output or Path("psi-overview.html")
        project = project_at(config)
        summaries = write_overview(
            project, chosen_monitors(project, None, on_record=True), output, Clock()
        )
        verdicts = {summary.name: summary.verdict for summary in summaries}
    for name, verdict in verdicts.items():
        note(f"{name}: {verdict.headline}.")
    print(output)
