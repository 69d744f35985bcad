"""Each baseline's content, pinned when it is first used."""

from datetime import datetime

from sqlalchemy import Connection, insert, select

from psi_tasks.core.baseline import Baseline
from psi_tasks.core.errors import ConfigError
from psi_tasks.store.schema import baselines


def refuse_changed(connection: Connection, monitor: str, baseline: Baseline) -> bool:
    """Raises if this version was used before with other content. Returns whether it was used."""
    pinned = connection.scalar(
        select(baselines.c.digest).filter_by(monitor=monitor, version=baseline.version)
    )
    if pinned not in (None, baseline.digest):
        raise ConfigError(
            f"Baseline {baseline.version} of {monitor} is not the one that stored results "
            "used: its digest differs. Restore the file, or give the new one a new version."
        )
    return pinned is not None


def pin(connection: Connection, monitor: str, baseline: Baseline, now: datetime) -> None:
    if not refuse_changed(connection, monitor, baseline):
        connection.execute(
            insert(baselines).values(
                monitor=monitor,
                version=baseline.version,
                digest=baseline.digest,
                first_used_at=now,
                document=baseline.document,
            )
        )


def used(connection: Connection, monitor: str) -> list[Baseline]:
    query = select(baselines.c.document).filter_by(monitor=monitor)
    documents = connection.scalars(query.order_by(baselines.c.first_used_at))
    return [Baseline.from_document(document) for document in documents]
