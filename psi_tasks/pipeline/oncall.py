"""What a person does about alerts. Each act is recorded, with who and when."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from uuid import uuid4

from psi_tasks.alerts import messages
from psi_tasks.alerts.silences import Silence, refuse_useless
from psi_tasks.alerts.telling import after_discarding
from psi_tasks.core.errors import ConfigError, suggest
from psi_tasks.pipeline import alerting, delivery
from psi_tasks.pipeline.job import Job
from psi_tasks.store import incidents, outbox, told
from psi_tasks.store.incidents import Event, Record


def acknowledge(job: Job, ids: Sequence[int], actor: str, note: str | None) -> list[Record]:
    """With no ids, every open incident that nobody has taken."""
    now = job.clock.now()
    with job.store.write(job.name) as connection:
        by_id = {i.id: i for i in incidents.open_incidents(connection, job.name).values()}
        _refuse_unknown(job, "open incident", ids, by_id)
        chosen = list(dict.fromkeys(ids)) or [n for n, i in by_id.items() if not i.acked_by]
        incidents.acknowledge(connection, chosen, actor, now)
        events = (Event("acked", now, number, actor=actor, note=note) for number in chosen)
        incidents.record(connection, job.name, *events)
    return [replace(by_id[number], acked_by=actor, acked_at=now) for number in chosen]


def silence(job: Job, wanted: Silence) -> int:
    """Returns its id."""
    now = job.clock.now()
    refuse_useless(wanted, job.name, job.monitor, now)
    with job.store.write(job.name) as connection:
        number = incidents.add_silence(connection, job.name, wanted, now)
        note = f"silence {number}, of {wanted.scope}, until {wanted.until:%Y-%m-%d %H:%M %Z}"
        event = Event("silenced", now, actor=wanted.actor, note=f"{note}: {wanted.reason}")
        incidents.record(connection, job.name, event)
    return number


def unsilence(job: Job, ids: Sequence[int], actor: str) -> list[int]:
    """With no ids, every silence in force. Returns those that it ended."""
    now = job.clock.now()
    with job.store.write(job.name) as connection:
        active = incidents.active_silences(connection, job.name, now)
        _refuse_unknown(job, "silence in force", ids, active)
        chosen = list(dict.fromkeys(ids or active))
        incidents.end_silences(connection, chosen, now)
        events = (Event("unsilenced", now, actor=actor, note=f"silence {n}") for n in chosen)
        incidents.record(connection, job.name, *events)
    return chosen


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


def _refuse_unknown(job: Job, what: str, ids: Sequence[int], known: Collection[int]) -> None:
    for number in ids:
        if number not in known:
            raise ConfigError(
                f"{job.name} has no {what} with id {number}. "
                f"`psi alerts list {job.name}` shows the ids."
            )
