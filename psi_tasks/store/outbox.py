"""The outbox, and what each channel has been told. Both are written with the results."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from psi_tasks.alerts.incidents import Key
from psi_tasks.alerts.messages import Notification
from psi_tasks.core.checks import Severity
from psi_tasks.store.incidents import key_columns
from psi_tasks.store.schema import outbox, told


class Pending(NamedTuple):
    channel: str
    notification: Notification
    created_at: datetime
    attempts: int
    last_error: str | None


def told_to(connection: Connection, monitor: str, channel: str) -> dict[Key, Severity]:
    rows = connection.execute(select(told).filter_by(monitor=monitor, channel=channel))
    return {Key(row.segment, row.feature, row.check_name): row.severity for row in rows}


def enqueue(
    connection: Connection,
    channel: str,
    notification: Notification,
    now_told: Mapping[Key, Severity],
    now: datetime,
) -> None:
    monitor = notification.monitor
    connection.execute(
        insert(outbox).values(
            message_id=notification.id,
            monitor=monitor,
            channel=channel,
            payload=asdict(notification),
            created_at=now,
            attempts=0,
        )
    )
    connection.execute(delete(told).filter_by(monitor=monitor, channel=channel))
    rows = [
        key_columns(monitor, key) | {"channel": channel, "severity": severity}
        for key, severity in now_told.items()
    ]
    if rows:
        connection.execute(insert(told), rows)


def pending(connection: Connection, monitor: str) -> list[Pending]:
    """Oldest first."""
    query = select(outbox).filter_by(monitor=monitor, delivered_at=None).order_by(outbox.c.id)
    return [
        Pending(
            row.channel, Notification(**row.payload), row.created_at, row.attempts, row.last_error
        )
        for row in connection.execute(query)
    ]


def record_attempt(
    connection: Connection, message_id: str, error: str | None, now: datetime
) -> None:
    connection.execute(
        update(outbox)
        .filter_by(message_id=message_id)
        .values(
            attempts=outbox.c.attempts + 1, last_error=error, delivered_at=None if error else now
        )
    )


def discard(connection: Connection, monitor: str, channel: str) -> None:
    """Drop a channel's undelivered messages. It will be told afresh of all that is open."""
    theirs = {"monitor": monitor, "channel": channel}
    connection.execute(delete(outbox).filter_by(**theirs, delivered_at=None))
    connection.execute(delete(told).filter_by(**theirs))
