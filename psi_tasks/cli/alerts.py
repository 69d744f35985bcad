"""`psi alerts`."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from psi_tasks.cli.options import (
    AnyMonitor,
    By,
    Config,
    Format,
    MonitorName,
    Reason,
    actor,
    chosen_monitors,
    project_at,
    working_on,
)
from psi_tasks.core.errors import ConfigError, PsiError, suggest

if TYPE_CHECKING:
    from psi_tasks.pipeline.job import Job

app = typer.Typer(help="Incidents and delivery.", no_args_is_help=True)

Ids = Annotated[list[int] | None, typer.Argument(metavar="[ID]...", help="Default: all.")]


@app.command("list")
def list_incidents(
    monitor: AnyMonitor = None,
    everything: Annotated[bool, typer.Option("--all", help="Closed incidents too.")] = False,
    output: Format = "table",
    config: Config = None,
) -> None:
    """Print the open incidents, and in a table the silences and undelivered messages too."""
    from psi_tasks.cli.alert_tables import plain, print_alerts
    from psi_tasks.cli.output import print_records
    from psi_tasks.pipeline.status import alerts

    found = [alerts(job, everything) for job in _jobs(monitor, config)]
    if output == "table":
        print_alerts(found)
    else:
        print_records((plain(r) for one in found for r in one.records()), output == "json")


@app.command()
def log(monitor: AnyMonitor = None, output: Format = "table", config: Config = None) -> None:
    """Print what happened to incidents, and who did what."""
    from psi_tasks.cli.alert_tables import moment, plain
    from psi_tasks.cli.output import print_records, print_table
    from psi_tasks.pipeline.job import Job
    from psi_tasks.pipeline.status import events

    # A test of a channel belongs to no monitor.
    jobs = [*_jobs(monitor, config), *([] if monitor else [Job(project_at(config), "")])]
    found = [(job.name, event) for job in jobs for event in events(job)]
    found.sort(key=lambda pair: pair[1].happened_at)
    if output != "table":
        records: Iterator[dict[str, Any]] = ({"monitor": m or None} | vars(e) for m, e in found)
        print_records(map(plain, records), output == "json")
        return
    print_table(
        "" if found else "Nothing has happened yet.",
        ["when", "monitor", "event", ">incident", "period", "by", "note"],
        (
            [moment(e.happened_at), name, e.event, e.incident_id, e.period, e.actor, e.note]
            for name, e in found
        ),
    )


@app.command()
def ack(
    monitor: MonitorName,
    ids: Ids = None,
    note: Annotated[str | None, typer.Option(help="What is known so far.")] = None,
    by: By = None,
    config: Config = None,
) -> None:
    """Record that you have taken open incidents. One that worsens needs taking again."""
    from psi_tasks.alerts.messages import subject
    from psi_tasks.cli.output import print_table
    from psi_tasks.pipeline import oncall

    with working_on(monitor, config, on_record=True) as job:
        taken = oncall.acknowledge(job, ids or None, actor(by), note)
    print_table(
        "Acknowledged" if taken else f"{monitor} has no open incident that nobody has taken.",
        [">id", "about", "by"],
        ([incident.id, subject(incident.key), incident.acked_by] for incident in taken),
    )


@app.command()
def silence(
    monitor: MonitorName,
    reason: Reason,
    duration: Annotated[
        str | None, typer.Option("--for", metavar="DURATION", help="Such as 6h, 2d or 1w.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="An ISO date or time, in the monitor's zone.")
    ] = None,
    feature: Annotated[str | None, typer.Option(help="Only this feature.")] = None,
    segment: Annotated[str | None, typer.Option(help="Only this one, as channel=web.")] = None,
    check: Annotated[str | None, typer.Option(help="Only this one, as psi or volume.")] = None,
    by: By = None,
    config: Config = None,
) -> None:
    """Hold back news of incidents for a while. They are still recorded."""
    from psi_tasks.alerts.silences import Silence
    from psi_tasks.cli.alert_tables import moment
    from psi_tasks.pipeline import oncall

    with working_on(monitor, config, on_record=True) as job:
        wanted = Silence(_expiry(job, duration, until), feature, segment, check, reason, actor(by))
        number = oncall.silence(job, wanted)
    print(f"Silence {number} covers {wanted.scope} until {moment(wanted.until)}.")


def _expiry(job: "Job", duration: str | None, until: str | None) -> datetime:
    from psi_tasks.config.strict import parse_duration

    try:
        if duration and not until:
            return job.clock.now() + parse_duration(duration)
        if until and not duration:
            given = datetime.fromisoformat(until)
            return given.replace(tzinfo=given.tzinfo or job.monitor.zone).astimezone(UTC)
    except ConfigError:
        raise
    except (ValueError, OverflowError):
        raise ConfigError(
            f"{until or duration!r} gives no usable time. Write --for 2d, or --until 2030-01-31."
        ) from None
    raise ConfigError("A silence must end. Give either --for, as in --for 2d, or --until.")


@app.command()
def unsilence(monitor: MonitorName, ids: Ids = None, by: By = None, config: Config = None) -> None:
    """End silences now. The next run, or `deliver`, tells of what is still open."""
    from psi_tasks.pipeline import oncall

    with working_on(monitor, config, on_record=True) as job:
        ended = oncall.unsilence(job, ids or None, actor(by))
    print("\n".join(f"Silence {n} has ended." for n in ended) or "No silence is in force.")


@app.command()
def accept(monitor: MonitorName, reason: Reason, by: By = None, config: Config = None) -> None:
    """Make the newest period's volume, and its days with rows, the usual ones from now on."""
    from psi_tasks.pipeline import amending, delivery

    with working_on(monitor, config) as job:
        run = amending.accept(job, actor(by), reason)
        print(f"{run.rows:,} rows, as in {run.period}, are now usual for {monitor}.")
        delivery.deliver(job)


@app.command()
def test(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[MONITOR|CHANNEL]", help="Default: every channel."),
    ] = None,
    by: By = None,
    config: Config = None,
) -> None:
    """Send a test message to a monitor's channels, or to one channel."""
    from psi_tasks.alerts.telling import routes
    from psi_tasks.pipeline import oncall
    from psi_tasks.pipeline.job import Job

    project = project_at(config)
    known, monitors = list(project.settings.channels), project.monitor_names()
    job = Job(project, name if name and name in monitors else "")
    if name and not job.name and name not in known:
        hint = suggest(name, [*monitors, *known])
        raise ConfigError(f"There is no monitor or channel {name!r}. {hint}")
    names = list(routes(job.monitor)) if job.name else [name] if name else known
    if not names:
        raise ConfigError(
            "There is no channel to test. Add one under `channels` in settings.yaml, "
            "and name it under the monitor's `notify`."
        )
    problems = oncall.try_channels(job, names, actor(by))
    for channel in names:
        print(f"{channel}: {'failed' if channel in problems else 'sent'}")
    if problems:
        raise PsiError(" ".join(problems.values()))


@app.command()
def deliver(monitor: AnyMonitor = None, by: By = None, config: Config = None) -> None:
    """Send what earlier runs could not, and tell of what is open and untold."""
    from psi_tasks.pipeline import oncall

    problems = []
    for job in _jobs(monitor, config):
        try:
            sent = oncall.deliver(job, actor(by))
            print(f"{job.name}: {f'sent {sent}' if sent else 'nothing to send'}")
        except PsiError as error:
            problems.append(f"{job.name}: {error}")
    if problems:
        raise PsiError("\n".join(problems))


@app.command()
def discard(
    monitor: MonitorName,
    channel: Annotated[str, typer.Argument(metavar="CHANNEL", help="The channel's name.")],
    by: By = None,
    config: Config = None,
) -> None:
    """Drop a channel's undelivered messages. The next run tells it of all that is open."""
    from psi_tasks.pipeline import oncall

    with working_on(monitor, config, on_record=True) as job:
        count = oncall.discard(job, channel, actor(by))
    print(f"Discarded {count} for {channel}.")


def _jobs(monitor: str | None, config: Config) -> list["Job"]:
    """No monitor's file is read, so that a broken one hides no incident and holds no message."""
    from psi_tasks.cli.output import note
    from psi_tasks.pipeline.job import Job

    project = project_at(config)
    _ = project.settings
    names = chosen_monitors(project, monitor, on_record=True)
    jobs = [Job(project, name, note=note, on_record=True) for name in names]
    if monitor and jobs[0].gone:
        _ = jobs[0].monitor  # Raises with the nearest name, unless it has a history.
    return jobs
