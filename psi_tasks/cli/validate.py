"""`psi validate`."""

from typing import Annotated

import typer

from psi_tasks.cli.options import AnyMonitor, Config, chosen_monitors, project_at
from psi_tasks.core.errors import ConfigError

app = typer.Typer()


@app.command()
def validate(
    monitor: AnyMonitor = None,
    sql: Annotated[
        bool, typer.Option("--sql", help="Print the statements that a run would send.")
    ] = False,
    period: Annotated[
        str | None, typer.Option(help="The period for --sql. Default: the last complete one.")
    ] = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Check the files alone: no secret or connection.")
    ] = False,
    merged: Annotated[
        bool, typer.Option("--merged", help="Print each monitor's keys, with those it inherits.")
    ] = False,
    config: Config = None,
) -> None:
    """Check config, baselines, connections and columns, without scanning."""
    from psi_tasks.cli.output import note
    from psi_tasks.config.inheriting import shown
    from psi_tasks.pipeline.job import Job
    from psi_tasks.pipeline.validate import statements, validate

    if offline and sql:
        raise ConfigError("--sql needs the source's columns, so it cannot be --offline.")
    project = project_at(config)
    _ = project.settings
    status = 0
    for name in chosen_monitors(project, monitor):
        job = Job(project, name)
        found = validate(job, offline)
        if merged:
            with found.step():
                print(f"--- # {name}\n{shown(project.merged(name))}", end="")
        if sql and not found.problems:
            with found.step():
                chosen = job.period(period)
                script = "".join(f"{text};\n\n" for text in statements(job, chosen))
                print(f"-- {name}, {chosen}\n{script}", end="")
        for problem in dict.fromkeys(map(str, found.problems)):
            note(f"Error: {name}: {problem}")
        for text in found.notes:
            note(f"Note: {name}: {text}")
        if not found.problems:
            (note if sql or merged else print)(f"{name}: ok")
        status = max([status, *(problem.exit_status for problem in found.problems)])
    raise typer.Exit(status)
