"""Stores incidents, their history, and silences."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, bindparam, func, insert, select, update

from psi_tasks.alerts.incidents import Condition, Incident, Key, Move, Reason
from psi_tasks.alerts.silences import Silence
from psi_tasks.store.schema import events, incidents, silences


@dataclass(frozen=True)
class Record(Incident):
    """An incident, open or closed, with when it moved and who took it."""

    state: Literal["open", "resolved", "superseded"]
    opened_at: datetime
    closed_period: str | None
    closed_at: datetime | None
    acked_by: str | None
    acked_at: datetime | None


@dataclass(frozen=True)
class Event:
    """One line of the audit trail."""

    #: A run's: opened, worsened, resolved, superseded.
    #: A person's: acked, silenced, unsilenced, tested, delivered, discarded, accepted,
    #: withdrawn, reinstated, renamed, retired.
    event: str
    happened_at: datetime
    incident_id: int | None = None
    period: str | None = None
    #: Who did it. None for what a run did.
    actor: str | None = None
    note: str | None = None


def history(connection: Connection, monitor: str) -> list[Record]:
    """Every incident, oldest first."""
    return _records(connection, monitor=monitor)


def open_incidents(connection: Connection, monitor: str) -> dict[Key, Record]:
    return {found.key: found for found in _records(connection, monitor=monitor, state="open")}


def _records(connection: Connection, **where: str) -> list[Record]:
    query = select(incidents).filter_by(**where).order_by(incidents.c.id)
    plain = [field.name for field in fields(Record) if field.name in incidents.c]
    return [
        Record(
            key=Key(row.segment, row.feature, row.check_name),
            condition=Condition(row.severity, row.pages, row.summary, row.psi, bool(row.held)),
            **{name: getattr(row, name) for name in plain},
        )
        for row in connection.execute(query)
    ]


def events_of(connection: Connection, monitor: str) -> list[Event]:
    """Oldest first."""
    columns = (events.c[field.name] for field in fields(Event))
    query = select(*columns).filter_by(monitor=monitor).order_by(events.c.id)
    return [Event(*row) for row in connection.execute(query)]


def superseded(connection: Connection, monitor: str) -> set[Key]:
    """The keys whose latest incident closed as superseded."""
    key = (incidents.c.segment, incidents.c.feature, incidents.c.check_name)
    latest = select(func.max(incidents.c.id)).filter_by(monitor=monitor).group_by(*key)
    query = select(*key).where(incidents.c.id.in_(latest), incidents.c.state == "superseded")
    return {Key(*row) for row in connection.execute(query)}


def apply(
    connection: Connection,
    monitor: str,
    before: Mapping[Key, Incident],
    moves: Sequence[Move],
    period: str,
    baseline: str,
    now: datetime,
) -> None:
    """A few statements however many moves there are, as other writers are waiting."""
    batches: dict[Reason, list[dict[str, object]]] = defaultdict(list)
    for reason, key, condition in moves:
        values: dict[str, object]
        if condition:
            values = condition._asdict() | {"baseline": baseline, "last_period": period}
        else:
            values = {"state": reason, "closed_period": period, "closed_at": now}
        if reason == "worsened":
            values |= {"acked_by": None, "acked_at": None}
        if reason == "opened":
            values |= key_columns(monitor, key)
            values |= {"state": "open", "opened_period": period, "opened_at": now}
        else:
            values["which"] = before[key].id
        batches[reason].append(values)
    # New ones go in last: a key that is superseded may open again at once.
    opened = batches.pop("opened", None)
    for batch in batches.values():
        connection.execute(update(incidents).where(incidents.c.id == bindparam("which")), batch)
    if opened:
        connection.execute(insert(incidents), opened)
    after = open_incidents(connection, monitor) if opened else before
    happened = (
        Event(
            reason,
            now,
            (after if condition else before)[key].id,
            period,
            note=condition.summary if condition else None,
        )
        for reason, key, condition in moves
        if reason != "continued"
    )
    record(connection, monitor, *happened)


def record(connection: Connection, monitor: str, *happened: Event) -> None:
    if happened:
        connection.execute(insert(events), [vars(e) | {"monitor": monitor} for e in happened])


def acknowledge(
    connection: Connection, ids: Sequence[int], actor: str | None, now: datetime | None
) -> None:
    """With no actor, they need taking again."""
    taken = update(incidents).values(acked_by=actor, acked_at=now)
    if ids:
        which = [{"which": number} for number in ids]
        connection.execute(taken.where(incidents.c.id == bindparam("which")), which)


def active_silences(connection: Connection, monitor: str, now: datetime) -> dict[int, Silence]:
    """By id."""
    query = select(silences).filter_by(monitor=monitor).where(silences.c.expires_at > now)
    return {
        r.id: Silence(r.expires_at, r.feature, r.segment, r.check_name, r.reason, r.actor)
        for r in connection.execute(query.order_by(silences.c.id))
    }


def add_silence(connection: Connection, monitor: str, silence: Silence, now: datetime) -> int:
    row = insert(silences).values(
        monitor=monitor,
        segment=silence.segment,
        feature=silence.feature,
        check_name=silence.check,
        expires_at=silence.until,
        reason=silence.reason,
        actor=silence.actor,
        created_at=now,
    )
    return int(connection.execute(row.returning(silences.c.id)).scalar_one())


def end_silences(connection: Connection, ids: Sequence[int], now: datetime) -> None:
    connection.execute(update(silences).where(silences.c.id.in_(ids)).values(expires_at=now))


def key_columns(monitor: str, key: Key) -> dict[str, object]:
    return {
        "monitor": monitor,
        "segment": key.segment,
        "feature": key.feature,
        "check_name": key.check,
    }
