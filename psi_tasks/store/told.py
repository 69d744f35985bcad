"""What each channel has been told is open. It is written with the message that tells it."""

from collections.abc import Mapping

from sqlalchemy import Connection, delete, insert, select

from psi_tasks.alerts.incidents import Key
from psi_tasks.core.checks import Severity
from psi_tasks.store.incidents import key_columns
from psi_tasks.store.schema import told


def to(connection: Connection, monitor: str, channel: str) -> dict[Key, Severity]:
    rows = connection.execute(select(told).filter_by(monitor=monitor, channel=channel))
    return {Key(row.segment, row.feature, row.check_name): row.severity for row in rows}


def replace(
    connection: Connection, monitor: str, channel: str, now_told: Mapping[Key, Severity]
) -> None:
    connection.execute(delete(told).filter_by(monitor=monitor, channel=channel))
    rows = [
        key_columns(monitor, key) | {"channel": channel, "severity": severity}
        for key, severity in now_told.items()
    ]
    if rows:
        connection.execute(insert(told), rows)
