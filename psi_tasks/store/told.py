"""What each channel has been told is open. It is written with the message that tells it."""

from collections.abc import Mapping

from sqlalchemy import Connection, delete, insert, select

from psi_tasks.alerts.incidents import Key
from psi_tasks.alerts.telling import Told
from psi_tasks.store.incidents import key_columns
from psi_tasks.store.schema import told


def to(connection: Connection, monitor: str, channel: str) -> dict[Key, Told]:
    rows = connection.execute(select(told).filter_by(monitor=monitor, channel=channel))
    return {
        Key(r.segment, r.feature, r.check_name): Told(r.severity or None, r.psi, bool(r.doubled))
        for r in rows
    }


def channels(connection: Connection, monitor: str) -> list[str]:
    return list(connection.scalars(select(told.c.channel).filter_by(monitor=monitor).distinct()))


def known_as(connection: Connection, monitor: str, channel: str) -> str | None:
    """The monitor's former name, while the channel has alerts that were opened under it."""
    query = select(told.c.told_as).filter_by(monitor=monitor, channel=channel)
    name: str | None = connection.scalar(query)
    return name


def replace(
    connection: Connection, monitor: str, channel: str, now: Mapping[Key, Told], told_as: str | None
) -> None:
    theirs = {"channel": channel, "told_as": told_as}
    connection.execute(delete(told).filter_by(monitor=monitor, channel=channel))
    rows = [
        key_columns(monitor, key) | theirs | heard._asdict() | {"severity": heard.severity or ""}
        for key, heard in now.items()
    ]
    if rows:
        connection.execute(insert(told), rows)
