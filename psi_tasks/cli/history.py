"""`psi note`, `psi withdraw`, `psi reinstate` and `psi monitor`."""

from typing import TYPE_CHECKING, Annotated

import typer

from psi_tasks.cli.options import By, Config, MonitorName, Reason, actor, project_at, working_on
from psi_tasks.core.errors import ConfigError

if TYPE_CHECKING:
    from psi_tasks.pipeline.job import Job

app = typer.Typer()
monitor_app = typer.Typer(help="Rename and retire monitors.", no_args_is_help=True)
app.add_typer(monitor_app, name="monitor")

OnePeriod = Annotated[str, typer.Option(help="The period, as its results name it.")]


@app.command("note")
def add_note(
    monitor: MonitorName,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What was found or decided.")],
    period: Annotated[str | None, typer.Option(help="The period that it is about.")] = None,
    incident: Annotated[
        int | None, typer.Option(metavar="ID", help="An incident, in place of a period.")
    ] = None,
    by: By = None,
    config: Config = None,
) -> None:
    """Add a comment, which the reports show with its author and time."""
    from psi_tasks.pipeline import oncall

    if (period is None) == (incident is None):
        raise ConfigError("Say what the note is about: give either --period or --incident.")
    with working_on(monitor, config, on_record=True) as job:
        about = job.stored_period(period or "") if incident is None else [incident]
        oncall.note(job, about, actor(by), text)
    print(f"Noted on {about if incident is None else f'incident {incident}'}, as {actor(by)}.")


@app.command()
def withdraw(
    monitor: MonitorName, period: OnePeriod, reason: Reason, by: By = None, config: Config = None
) -> None:
    """Take a period's result out of force. Its revisions are kept."""
    from psi_tasks.pipeline import amending

    with working_on(monitor, config, on_record=True) as job:
        revision = amending.withdraw(job, job.stored_period(period), actor(by), reason)
    print(f"Revision {revision.number} of {revision.run.period} is withdrawn.")
    _note_news(job)


@app.command()
def reinstate(
    monitor: MonitorName,
    period: OnePeriod,
    revision: Annotated[int, typer.Option(help="As in `psi results --revisions`.")],
    reason: Reason,
    by: By = None,
    config: Config = None,
) -> None:
    """Put an earlier revision of a period in force again."""
    from psi_tasks.pipeline import amending

    with working_on(monitor, config, on_record=True) as job:
        run = amending.reinstate(job, job.stored_period(period), revision, actor(by), reason).run
    print(f"Revision {revision} of {run.period} is in force: {run.status}, {run.rows:,} rows.")
    _note_news(job)


def _note_news(job: "Job") -> None:
    from psi_tasks.cli.output import note
    from psi_tasks.pipeline.status import has_news

    if has_news(job):
        note(f"The channels hear of it with the next run, or `psi alerts deliver {job.name}`.")


@monitor_app.command()
def rename(
    old: Annotated[str, typer.Argument(metavar="OLD", help="Its name so far.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Its name from now on.")],
    by: By = None,
    config: Config = None,
) -> None:
    """Move a monitor's file, baselines, history and open incidents to a new name."""
    from psi_tasks.pipeline import delivery, monitors
    from psi_tasks.pipeline.job import Job

    with working_on(old, config, on_record=True) as job:
        monitors.rename(job, new, actor(by))
        print(f"{old} is now {new}. Commit the changes in {job.project.folder}.")
        delivery.deliver(Job(project_at(config), new))


@monitor_app.command()
def retire(monitor: MonitorName, reason: Reason = "", by: By = None, config: Config = None) -> None:
    """Stop a monitor for good, and close its incidents. Its history can still be read."""
    from psi_tasks.core.words import counted
    from psi_tasks.pipeline import delivery, monitors

    with working_on(monitor, config, on_record=True) as job:
        closed, moved = monitors.retire(job, actor(by), reason)
        print(f"{monitor} is retired, and {counted(closed, 'incident')} closed.")
        if moved:
            print(f"Its file is now {moved}.")
        delivery.deliver(job)
