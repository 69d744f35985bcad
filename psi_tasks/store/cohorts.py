"""Stores and reads cohorts. A matured one's revisions are never changed or deleted."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, Select, Table, delete, func, insert, select, update

from psi_tasks.core.findings import Check
from psi_tasks.core.outcome_results import (
    CohortRun,
    OutcomeBand,
    OutcomeResult,
    OutcomeStatus,
    StoredCohort,
    VintagePoint,
)
from psi_tasks.core.outcomes import Cohort
from psi_tasks.core.periods import Length, Period
from psi_tasks.core.runs import Effect
from psi_tasks.store.findings import checks_as_json
from psi_tasks.store.schema import cohort_bands, cohort_results, cohorts, vintages

#: Those that a column holds as they are.
_RUN = [f.name for f in fields(CohortRun) if f.name not in ("period", "counts", "results")]
_RESULT = [f.name for f in fields(OutcomeResult) if f.name in cohort_results.c]


def save(connection: Connection, run: CohortRun, current: StoredCohort | None) -> Effect:
    """A pending cohort is revision 0, which whatever comes next replaces."""
    if current and current.run.result_digest == run.result_digest:
        facts = {"selection": run.selection, "matures_on": run.matures_on}
        connection.execute(update(cohorts).filter_by(id=current.id).values(facts))
        return "unchanged"
    own = {"monitor": run.monitor, "period": str(run.period)}
    pending = select(cohorts.c.id).filter_by(**own, revision=0)
    for table in (cohort_bands, cohort_results):
        connection.execute(delete(table).where(table.c.cohort_id.in_(pending)))
    connection.execute(delete(cohorts).filter_by(**own, revision=0))
    connection.execute(update(cohorts).filter_by(**own).values(is_current=False))
    last = connection.scalar(select(func.max(cohorts.c.revision)).filter_by(**own)) or 0
    values = {name: getattr(run, name) for name in _RUN} | {
        "period": str(run.period),
        "period_start": run.period.start,
        "period_length": run.period.length,
        "revision": 0 if run.is_pending else last + 1,
        "is_current": True,
        "counts": run.counts.document,
    }
    added = insert(cohorts).values(values).returning(cohorts.c.id)
    _save_results(connection, connection.execute(added).scalar_one(), run.results)
    return "restated" if last and not run.is_pending else "new"


def _save_results(connection: Connection, cohort: int, results: Sequence[OutcomeResult]) -> None:
    rows, bands = [], []
    for i, result in enumerate(results):
        key = {"cohort_id": cohort, "result": i}
        checks = {
            "checks": ",".join(result.checks),
            "check_details": checks_as_json(result.material),
        }
        rows.append({**key, **checks, **{name: getattr(result, name) for name in _RESULT}})
        bands += [{**key, "position": j, **band._asdict()} for j, band in enumerate(result.bands)]
    connection.execute(insert(cohort_results), rows)
    if bands:
        connection.execute(insert(cohort_bands), bands)


def put_in_force(connection: Connection, monitor: str, period: Period, in_force: bool) -> None:
    """Its last revision, or none."""
    own = {"monitor": monitor, "period": str(period)}
    connection.execute(update(cohorts).filter_by(**own).values(is_current=False))
    if in_force and (last := connection.scalar(select(func.max(cohorts.c.id)).filter_by(**own))):
        connection.execute(update(cohorts).filter_by(id=last).values(is_current=True))


def load(
    connection: Connection,
    monitor: str,
    periods: Collection[Period] | None = None,
    earlier: bool = False,
) -> list[StoredCohort]:
    """Oldest first. With `earlier`, replaced and withdrawn revisions too."""
    query = select(cohorts).filter_by(monitor=monitor)
    query = query if earlier else query.where(cohorts.c.is_current)
    if periods is not None:
        query = query.where(cohorts.c.period.in_([str(period) for period in periods]))
    return _load(connection, query.order_by(cohorts.c.period_start, cohorts.c.id))


def newest_matured(connection: Connection, monitor: str, until: Period) -> StoredCohort | None:
    query = select(cohorts).filter_by(monitor=monitor, period_length=until.length, is_current=True)
    query = query.where(cohorts.c.revision > 0, cohorts.c.period_start <= until.start)
    return next(
        iter(_load(connection, query.order_by(cohorts.c.period_start.desc()).limit(1))), None
    )


def statuses(connection: Connection, monitor: str, length: Length) -> dict[Period, OutcomeStatus]:
    query = select(cohorts.c.period_start, cohort_results.c.status).select_from(cohorts)
    query = query.filter_by(monitor=monitor, period_length=length, is_current=True)
    rows = connection.execute(query.join(cohort_results).filter_by(result=0))
    return {Period(start, length): status for start, status in rows}


def _load(connection: Connection, query: Select[Any]) -> list[StoredCohort]:
    found = {row.id: row for row in connection.execute(query)}

    def rows(table: Table) -> Sequence[Any]:
        chosen = select(table).where(table.c.cohort_id.in_(list(found)))
        return connection.execute(chosen.order_by(*table.primary_key)).all() if found else []

    bands, results = defaultdict(list), defaultdict(list)
    for row in rows(cohort_bands):
        band = OutcomeBand._make(getattr(row, name) for name in OutcomeBand._fields)
        bands[row.cohort_id, row.result].append(band)
    for row in rows(cohort_results):
        result = OutcomeResult(
            period=found[row.cohort_id].period,
            baseline=found[row.cohort_id].baseline,
            material=tuple(Check(**check) for check in json.loads(row.check_details)),
            bands=tuple(bands[row.cohort_id, row.result]),
            **{name: getattr(row, name) for name in _RESULT},
        )
        results[row.cohort_id].append(result)
    return [_stored(row, results[row.id]) for row in found.values()]


def _stored(row: Any, results: Sequence[OutcomeResult]) -> StoredCohort:
    run = CohortRun(
        period=Period(row.period_start, row.period_length),
        counts=Cohort.from_document(row.counts),
        results=results,
        **{name: getattr(row, name) for name in _RUN},
    )
    return StoredCohort(row.id, row.revision, row.is_current, run)


def save_vintage(
    connection: Connection, monitor: str, period: Period, curve: Sequence[VintagePoint]
) -> None:
    own = {"monitor": monitor, "period": str(period)}
    connection.execute(delete(vintages).filter_by(**own))
    if rows := [{**own, "period_start": period.start, **point._asdict()} for point in curve]:
        connection.execute(insert(vintages), rows)


def load_vintages(connection: Connection, monitor: str) -> Mapping[Period, Sequence[VintagePoint]]:
    """Oldest cohort first."""
    query = select(vintages.c.period, *vintages.c[VintagePoint._fields]).filter_by(monitor=monitor)
    curves = defaultdict(list)
    for label, *point in connection.execute(query.order_by("period_start", "on_book")):
        curves[label].append(VintagePoint(*point))
    return {Period.named(label): curve for label, curve in curves.items()}
