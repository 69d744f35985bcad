"""The outbox. Its messages are written with the results."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func, insert, literal, select, update

from psi_tasks.alerts.letters import Letter
from psi_tasks.alerts.messages import Notification
from psi_tasks.store.schema import outbox


class Pending(NamedTuple):
    channel: str
    notification: Notification
    created_at: datetime
    attempts: int
    last_error: str | None
    #: When it was set aside. It then holds up nothing, and is listed until it is discarded.
    refused_at: datetime | None = None
    progress: Mapping[str, Any] | None = None

    @property
    def letter(self) -> Letter:
        progress = self.progress or {}
        return Letter(
            self.notification,
            tuple(progress.get("reached", ())),
            self.attempts,
            self.last_error,
            set_aside=self.refused_at is not None,
            refused_by=progress.get("refused_by"),
        )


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
    """Oldest first, with those that are set aside."""
    query = select(outbox).filter_by(monitor=monitor, delivered_at=None).order_by(outbox.c.id)
    return [
        Pending(
            row.channel,
            Notification(**row.payload),
            row.created_at,
            row.attempts,
            row.last_error,
            row.refused_at,
            row.progress,
        )
        for row in connection.execute(query)
    ]


def record(connection: Connection, letter: Letter, now: datetime) -> None:
    first_refusal = func.coalesce(outbox.c.refused_at, literal(now, outbox.c.refused_at.type))
    progress = {"reached": letter.reached, "refused_by": letter.refused_by}
    connection.execute(
        update(outbox)
        .filter_by(message_id=letter.notification.id)
        .values(
            attempts=letter.attempts,
            last_error=letter.error,
            delivered_at=now if letter.delivered else None,
            refused_at=first_refusal if letter.set_aside else None,
            progress=None if letter.delivered else progress,
        )
    )


def discard(connection: Connection, monitor: str, channel: str) -> None:
    """Drop a channel's undelivered messages."""
    theirs = {"monitor": monitor, "channel": channel}
    connection.execute(delete(outbox).filter_by(**theirs, delivered_at=None))
