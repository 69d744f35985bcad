"""Leaner reads for reports: a wide, segmented monitor has millions of bins that no page shows."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from psi_tasks.core.findings import Status
from psi_tasks.core.runs import Revision
from psi_tasks.store.schema import findings


class Glance(NamedTuple):
    """A finding's verdict, without its evidence."""

    segment: str
    feature: str
    status: Status
    rows: int
    psi: float | None
    drifted: bool
    #: The failed checks, with commas between.
    checks: str


def glances(connection: Connection, revision: Revision) -> list[Glance]:
    query = select(*findings.c[Glance._fields]).filter_by(run_id=revision.id)
    return list(map(Glance._make, connection.execute(query).all()))
