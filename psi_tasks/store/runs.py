"""Stores and reads runs. A revision is never changed or deleted, only followed by another."""

from collections.abc import Collection
from dataclasses import fields
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    insert,
    select,
    update,
)

from psi_tasks.core.digests import with_later_rules
from psi_tasks.core.findings import Status
from psi_tasks.core.periods import Length, Period
from psi_tasks.core.runs import Effect, Evaluation, Revision, Run
from psi_tasks.store import findings as stored_findings
from psi_tasks.store.schema import findings, runs

_RUN_FIELDS = [field.name for field in fields(Run) if field.name != "period"]


def save(connection: Connection, evaluation: Evaluation) -> Effect:
    run = evaluation.run
    this = _current(run.monitor) & (runs.c.period == str(run.period))
    current = connection.execute(select(runs).where(this)).first()
    if current:
        if current.confirmed_at > run.scanned_at:
            return "stale"
        if (current.result_digest, current.rules_digest) == (run.result_digest, run.rules_digest):
            confirmed = {"confirmed_at": run.scanned_at, "scope_digest": run.scope_digest}
            connection.execute(update(runs).where(this).values(confirmed))
            return "unchanged"
        connection.execute(update(runs).where(this).values(is_current=False))
    values = {name: getattr(run, name) for name in _RUN_FIELDS} | {
        "period": str(run.period),
        "period_start": run.period.start,
        "period_length": run.period.length,
        "revision": current.revision + 1 if current else 1,
        "is_current": True,
        "confirmed_at": run.scanned_at,
    }
    run_id = connection.execute(insert(runs).values(values).returning(runs.c.id)).scalar_one()
    stored_findings.save(connection, run_id, evaluation)
    return "restated" if current else "new"


def revisions(
    connection: Connection,
    monitor: str,
    periods: Collection[Period] | None = None,
    earlier: bool = False,
) -> list[Revision]:
    """Oldest period first. With `earlier`, replaced revisions too."""
    query = select(runs).where(runs.c.monitor == monitor if earlier else _current(monitor))
    if periods is not None:
        query = query.where(runs.c.period.in_([str(period) for period in periods]))
    return list(map(_revision, connection.execute(query.order_by("period_start", "id"))))


def statuses(connection: Connection, monitor: str) -> dict[Period, Status]:
    """Each stored period's current status, oldest first."""
    query = select(runs.c.period_start, runs.c.period_length, runs.c.status)
    rows = connection.execute(query.where(_current(monitor)).order_by("period_start"))
    return {Period(start, length): status for start, length, status in rows}


def newest(connection: Connection, monitor: str, length: Length | None = None) -> Revision | None:
    """With `length`, periods from before the monitor's `period` was changed are passed over."""
    query = select(runs).where(_current(monitor)).order_by(runs.c.period_start.desc()).limit(1)
    if length:
        query = query.filter_by(period_length=length)
    row = connection.execute(query).first()
    return _revision(row) if row else None


def unsettled(connection: Connection, monitor: str) -> set[str]:
    """Periods whose current run had no rows or an error, which a backfill tries again."""
    failed = select(findings.c.run_id).where(
        findings.c.run_id == runs.c.id, findings.c.status == "error"
    )
    query = select(runs.c.period).where(_current(monitor), (runs.c.rows == 0) | failed.exists())
    return set(connection.scalars(query))


def _current(monitor: str) -> ColumnElement[bool]:
    return (runs.c.monitor == monitor) & runs.c.is_current


def _revision(row: Any) -> Revision:
    period = Period(row.period_start, row.period_length)
    values = {name: getattr(row, name) for name in _RUN_FIELDS}
    values["rules"] = with_later_rules(row.rules)
    run = Run(period=period, **values)
    return Revision(row.id, row.revision, row.is_current, run)
