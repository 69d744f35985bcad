"""What a person does about alerts. Each act is recorded, with who and when."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from uuid import uuid4

from sqlalchemy import Connection

from psi_tasks.alerts import messages
from psi_tasks.alerts.silences import Silence, refuse_useless
from psi_tasks.alerts.telling import after_discarding
from psi_tasks.core.errors import ConfigError, suggest
from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Evaluation
from psi_tasks.pipeline import alerting, delivery
from psi_tasks.pipeline.job import Job
from psi_tasks.store import findings, incidents, outbox, runs, told
from psi_tasks.store.incidents import Event, Record


def evidence(job: Job, incident: Record) -> Evaluation | None:
    """The last period that showed it: its own finding, and the whole population's."""
    with job.store.read() as connection:
        revision = runs.current(connection, job.name, Period.named(incident.last_period))
        return findings.load(connection, revision, [incident.key[:2]]) if revision else None


def acknowledge(job: Job, ids: Sequence[int] | None, actor: str, note: str | None) -> list[Record]:
    """None stands for every open incident that nobody has taken."""
    now = job.clock.now()
    with job.store.write(job.name) as connection:
        by_id = _open_by_id(job, connection)
        untaken = [number for number, incident in by_id.items() if not incident.acked_by]
        chosen = _chosen(job, "open incident", untaken if ids is None else ids, by_id)
        incidents.acknowledge(connection, chosen, actor, now)
        events = (Event("acked", now, number, actor=actor, note=note) for number in chosen)
        incidents.record(connection, job.name, *events)
    return [replace(by_id[number], acked_by=actor, acked_at=now) for number in chosen]


def silence(job: Job, wanted: Silence) -> int:
    """Returns its id."""
    now = job.clock.now()
    refuse_useless(wanted, job.name, job.monitor, now)
    with job.store.write(job.name) as connection:
        return _add_silence(job, connection, wanted, now)


def silence_incidents(job: Job, ids: Sequence[int], wanted: Silence) -> None:
    """A silence for each, which covers that incident and nothing else."""
    now = job.clock.now()
    refuse_useless(wanted, job.name, job.monitor, now)
    with job.store.write(job.name) as connection:
        by_id = _open_by_id(job, connection)
        for number in _chosen(job, "open incident", ids, by_id):
            narrow = replace(wanted, **by_id[number].key._asdict())
            _add_silence(job, connection, narrow, now, number)


def _add_silence(
    job: Job, connection: Connection, wanted: Silence, now: datetime, incident: int | None = None
) -> int:
    number = incidents.add_silence(connection, job.name, wanted, now)
    what = f"silence {number}, of {wanted.scope}, until {wanted.until:%Y-%m-%d %H:%M %Z}"
    event = Event("silenced", now, incident, actor=wanted.actor, note=f"{what}: {wanted.reason}")
    incidents.record(connection, job.name, event)
    return number


def unsilence(job: Job, ids: Sequence[int] | None, actor: str) -> list[int]:
    """None stands for every silence in force. Returns those that it ended."""
    now = job.clock.now()
    with job.store.write(job.name) as connection:
        active = incidents.active_silences(connection, job.name, now)
        chosen = _chosen(job, "silence in force", list(active) if ids is None else ids, active)
        incidents.end_silences(connection, chosen, now)
        events = (Event("unsilenced", now, actor=actor, note=f"silence {n}") for n in chosen)
        incidents.record(connection, job.name, *events)
    return chosen


def note(job: Job, about: Period | Sequence[int], actor: str, text: str) -> None:
    """A comment on a period, or on each of some incidents, open or closed."""
    if not text.strip():
        raise ConfigError("The note is empty. Say what was found or decided.")
    noted = Event("noted", job.clock.now(), actor=actor, note=text.strip())
    with job.store.write(job.name) as connection:
        if isinstance(about, Period):
            _refuse_outside_history(job, connection, about)
            events = [replace(noted, period=str(about))]
        else:
            known = {incident.id for incident in incidents.history(connection, job.name)}
            events = [replace(noted, incident_id=n) for n in _chosen(job, "incident", about, known)]
        incidents.record(connection, job.name, *events)


def _refuse_outside_history(job: Job, connection: Connection, period: Period) -> None:
    """No report would show a note on a mistyped year."""
    stored = runs.statuses(connection, job.name, period.length)
    if not stored:
        raise ConfigError(f"{job.name} has no {period.length} results yet to put a note on.")
    running = Period.containing(job.today(), period.length)
    if period not in stored and not min(stored) <= period <= running:
        raise ConfigError(f"{job.name} has no period {period}. Give {min(stored)} to {running}.")


def deliver(job: Job, actor: str) -> int:
    """Tell the channels all that they have yet to hear."""
    try:
        _ = job.monitor
    except ConfigError as error:  # A broken file must not hold up what is in the outbox.
        job.note(str(error))
    else:
        with job.store.write(job.name) as connection:
            alerting.announce(job, connection)
    if sent := delivery.deliver(job):
        _record(job, "delivered", actor, f"{sent} from the outbox")
    return sent


def discard(job: Job, channel: str, actor: str) -> int:
    """Give up on a channel's undelivered messages. Returns how many there were."""
    with job.store.write(job.name) as connection:
        waiting = outbox.pending(connection, job.name)
        dropped = [p.notification for p in waiting if p.channel == channel]
        if not dropped:
            hint = suggest(channel, dict.fromkeys(p.channel for p in waiting))
            raise ConfigError(f"{job.name} has no undelivered messages for {channel!r}. {hint}")
        outbox.discard(connection, job.name, channel)
        closed = (key for message in dropped for key in message.closes)
        doubled = any(messages.DOUBLED in message.alerts for message in dropped)
        unsure = after_discarding(told.to(connection, job.name, channel), closed, doubled)
        told_as = told.known_as(connection, job.name, channel) or dropped[-1].told_as
        told.replace(connection, job.name, channel, unsure, told_as)
        now = job.clock.now()
        events = (
            Event("discarded", now, actor=actor, note=f"{channel}: {m.title}") for m in dropped
        )
        incidents.record(connection, job.name, *events)
    return len(dropped)


def try_channels(job: Job, names: Collection[str], actor: str) -> dict[str, str]:
    """Send each a test message. Returns what went wrong, by channel.

    A job with an empty name stands for no monitor in particular.
    """
    problems = delivery.send_now(
        job, names, lambda name: messages.trial(uuid4().hex, job.name, name, actor)
    )
    outcomes = (problems.get(name, f"Channel {name!r} took it.") for name in names)
    _record(job, "tested", actor, " ".join(outcomes))
    return problems


def _record(job: Job, event: str, actor: str, note: str) -> None:
    with job.store.write(job.name) as connection:
        happened = Event(event, job.clock.now(), actor=actor, note=note)
        incidents.record(connection, job.name, happened)


def _open_by_id(job: Job, connection: Connection) -> dict[int, Record]:
    return {found.id: found for found in incidents.open_incidents(connection, job.name).values()}


def _chosen(job: Job, what: str, ids: Sequence[int], known: Collection[int]) -> list[int]:
    for number in ids:
        if number not in known:
            raise ConfigError(
                f"{job.name} has no {what} with id {number}. "
                f"`psi alerts list {job.name}` shows the ids."
            )
    return list(dict.fromkeys(ids))
