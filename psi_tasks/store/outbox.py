"""The outbox. Its messages are written with the results."""

from dataclasses import asdict
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from psi_tasks.alerts.messages import Notification
from psi_tasks.store.schema import outbox


class Pending(NamedTuple):
    channel: str
    notification: Notification
    created_at: datetime
    attempts: int
    last_error: str | None


def enqueue(
    connection: Connection,
    channel: str,
    notification: Notification,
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
    """Drop a channel's undelivered messages."""
    theirs = {"monitor": monitor, "channel": channel}
    connection.execute(delete(outbox).filter_by(**theirs, delivered_at=None))
