"""What the store knows of a monitor as a whole, which outlives its file."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from psi_tasks.core.periods import Period
from psi_tasks.core.runs import REMEMBERED, History
from psi_tasks.store import runs
from psi_tasks.store.schema import accepted, incidents, metadata, monitors, outbox, told


class Remembered(NamedTuple):
    #: The name of the config folder that last ran it.
    folder: str
    #: Enough of its file to read its history by.
    settings: Mapping[str, Any]
    closed_weekdays: frozenset[int]


def remembered(connection: Connection, monitor: str) -> Remembered:
    row = connection.execute(select(monitors).filter_by(monitor=monitor)).first()
    if not row:
        return Remembered("", {}, frozenset())
    return Remembered(row.folder, row.settings, frozenset(row.closed_weekdays))


def remember(connection: Connection, monitor: str, facts: Remembered) -> None:
    values = facts._asdict() | {"closed_weekdays": sorted(facts.closed_weekdays)}
    connection.execute(delete(monitors).filter_by(monitor=monitor))
    connection.execute(insert(monitors).values(monitor=monitor, **values))


def history(connection: Connection, monitor: str, first: Period, last: Period) -> History:
    """What bears on these periods, so that a long history costs no more than a short one."""
    query = select(accepted.c.period, accepted.c.rows).filter_by(monitor=monitor)
    usual = {Period.named(label): n for label, n in connection.execute(query.order_by("id"))}
    closed = remembered(connection, monitor).closed_weekdays
    since = runs.complete_before(connection, monitor, first, REMEMBERED)
    return History(runs.entries(connection, monitor, since, last), usual, closed, since)


def accept(connection: Connection, monitor: str, period: Period, rows: int) -> None:
    connection.execute(insert(accepted).values(monitor=monitor, period=str(period), rows=rows))


def unfinished(connection: Connection) -> set[str]:
    """The monitors that have an open incident or an undelivered message."""
    with_incidents = select(incidents.c.monitor).filter_by(state="open")
    with_messages = select(outbox.c.monitor).filter_by(delivered_at=None)
    return set(connection.scalars(with_incidents.union(with_messages)))


def rename(connection: Connection, old: str, new: str) -> None:
    """`new` has no results and no open incident. Open pager alerts keep their keys."""
    for table in (told, monitors):
        connection.execute(delete(table).filter_by(monitor=new))
    known_as = func.coalesce(told.c.told_as, old)
    connection.execute(update(told).filter_by(monitor=old).values(told_as=known_as))
    for table in metadata.sorted_tables:
        if "monitor" in table.c:
            connection.execute(update(table).filter_by(monitor=old).values(monitor=new))
