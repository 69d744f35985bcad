"""Stores and reads runs. A revision is never changed or deleted, only followed by another."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import fields
from datetime import datetime
from operator import attrgetter
from typing import Any

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Connection,
    Integer,
    Table,
    bindparam,
    insert,
    select,
    update,
)

from psi_tasks.core.baseline import Baseline
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.findings import BinResult, Check, Finding, Outcome, Status
from psi_tasks.core.periods import Length, Period
from psi_tasks.core.runs import Effect, Evaluation, Revision, Run
from psi_tasks.store.schema import baselines, bin_counts, expectations, findings, runs

_RUN_FIELDS = [field.name for field in fields(Run) if field.name != "period"]
_FINDING_FIELDS = [column.name for column in findings.c][2:-2]


def refuse_changed_baseline(connection: Connection, baseline: Baseline) -> bool:
    """Raises if this version was used before with other content. Returns whether it was used."""
    pinned = connection.scalar(
        select(baselines.c.digest).filter_by(monitor=baseline.monitor, version=baseline.version)
    )
    if pinned not in (None, baseline.digest):
        raise ConfigError(
            f"Baseline {baseline.version} of {baseline.monitor} is not the one that stored results "
            "used: its digest differs. Restore the file, or give the new one a new version."
        )
    return pinned is not None


def pin_baseline(connection: Connection, baseline: Baseline, now: datetime) -> None:
    if not refuse_changed_baseline(connection, baseline):
        connection.execute(
            insert(baselines).values(
                monitor=baseline.monitor,
                version=baseline.version,
                digest=baseline.digest,
                first_used_at=now,
                document=baseline.to_document(),
            )
        )


def used_baselines(connection: Connection, monitor: str) -> list[Baseline]:
    query = select(baselines.c.document).filter_by(monitor=monitor)
    documents = connection.scalars(query.order_by(baselines.c.first_used_at))
    return [Baseline.from_document(document) for document in documents]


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
    _save_findings(connection, run_id, evaluation.findings)
    outcomes = [(run_id, i, *outcome) for i, outcome in enumerate(evaluation.outcomes)]
    _insert_rows(connection, expectations, outcomes)
    return "restated" if current else "new"


def _save_findings(connection: Connection, run_id: int, found: Sequence[Finding]) -> None:
    plain = attrgetter(*_FINDING_FIELDS)
    finding_rows = [
        (run_id, i, *plain(f), ",".join(f.failed_checks), _checks_json(f.checks))
        for i, f in enumerate(found)
    ]
    bin_rows = [(run_id, i, j, *b) for i, f in enumerate(found) for j, b in enumerate(f.bins)]
    _insert_rows(connection, findings, finding_rows)
    _insert_rows(connection, bin_counts, bin_rows)


def _checks_json(checks: Sequence[Check]) -> str:
    return json.dumps([check._asdict() for check in checks], ensure_ascii=False) if checks else "[]"


def _insert_rows(connection: Connection, table: Table, rows: list[tuple[Any, ...]]) -> None:
    """Tuples straight to the driver: a wide monitor has hundreds of thousands a period."""
    if not rows:
        return
    names = ", ".join(f'"{column.name}"' for column in table.c)
    if connection.dialect.driver == "psycopg":
        cursor: Any = connection.connection.cursor()
        with cursor, cursor.copy(f"COPY {table.name} ({names}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    else:
        marks = ", ".join(["?" if connection.dialect.name == "sqlite" else "%s"] * len(table.c))
        connection.exec_driver_sql(f"INSERT INTO {table.name} ({names}) VALUES ({marks})", rows)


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


def load(
    connection: Connection, revision: Revision, pairs: Collection[tuple[str, str]] | None = None
) -> Evaluation:
    """Given pairs of segment and feature, the other segment findings are left out."""
    wanted = None if pairs is None else _positions(connection, revision, pairs)

    def rows(table: Table) -> Sequence[Any]:
        query = select(table).where(table.c.run_id == revision.id).order_by(*table.primary_key)
        if wanted is not None and "finding" in table.c:
            query = query.where(table.c.finding.in_(wanted))
        return connection.execute(query).all()

    bins = defaultdict(list)
    for _, finding, _, label, kind, expected, *rest in rows(bin_counts):
        whole = int(expected) if expected.is_integer() else expected
        bins[finding].append(BinResult(label, kind, whole, *rest))
    found = [
        Finding(
            **dict(zip(_FINDING_FIELDS, row[2:-2], strict=True)),
            checks=tuple(Check(**check) for check in json.loads(row.check_details)),
            bins=tuple(bins[row.finding]),
        )
        for row in rows(findings)
    ]
    return Evaluation(revision.run, found, [Outcome(*row[2:]) for row in rows(expectations)])


def _positions(
    connection: Connection, revision: Revision, pairs: Collection[tuple[str, str]]
) -> BindParameter[Any]:
    names = select(*findings.c["finding", "segment", "feature"]).filter_by(run_id=revision.id)
    positions = [
        position
        for position, segment, feature in connection.execute(names).all()
        if not segment or (segment, feature) in pairs
    ]
    # Written into the statement, as there may be more than a driver takes as parameters.
    return bindparam("wanted", positions, Integer(), expanding=True, literal_execute=True)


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
    run = Run(period=period, **{name: getattr(row, name) for name in _RUN_FIELDS})
    return Revision(row.id, row.revision, row.is_current, run)
