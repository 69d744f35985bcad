"""Stores and reads runs. A revision's results are never changed or deleted."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, fields
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from psi_tasks.core.days import Due
from psi_tasks.core.digests import rules_differ, with_later_rules
from psi_tasks.core.findings import Status
from psi_tasks.core.periods import Length, Period
from psi_tasks.core.profile import Profile
from psi_tasks.core.runs import Effect, Entry, Evaluation, Evidence, Revision, Run
from psi_tasks.store import findings
from psi_tasks.store.schema import profiles, runs

_RUN_FIELDS = [field.name for field in fields(Run) if field.name != "period"]


def overtaken(connection: Connection, run: Run, confirmed_before: datetime | None) -> bool:
    """Whether a later scan was stored while this one ran.

    What was there before it began is older whatever its time says, as a clock may have been wrong.
    """
    query = select(runs.c.confirmed_at).where(_in_force(run.monitor, run.period))
    confirmed: datetime | None = connection.scalar(query)
    return bool(confirmed and confirmed != confirmed_before and confirmed > run.scanned_at)


def save(connection: Connection, evaluation: Evaluation, current: Revision | None) -> Effect:
    run = evaluation.run
    facts = {"confirmed_at": run.scanned_at, "evidence": asdict(run.evidence)}
    same_result = current and current.run.result_digest == run.result_digest
    if current and same_result and not rules_differ(current.run.rules, run.rules):
        facts["scope_digest"] = run.scope_digest
        connection.execute(update(runs).filter_by(id=current.id).values(facts))
        connection.execute(delete(profiles).filter_by(run_id=current.id))
        _save_profile(connection, current.id, evaluation)
        return "unchanged"
    put_in_force(connection, run.monitor, run.period, None)
    last = select(func.max(runs.c.revision)).filter_by(monitor=run.monitor, period=str(run.period))
    values = {name: getattr(run, name) for name in _RUN_FIELDS} | {
        "period": str(run.period),
        "period_start": run.period.start,
        "period_length": run.period.length,
        "revision": (connection.scalar(last) or 0) + 1,
        "is_current": True,
        **facts,
    }
    run_id = connection.execute(insert(runs).values(values).returning(runs.c.id)).scalar_one()
    findings.save(connection, run_id, evaluation)
    _save_profile(connection, run_id, evaluation)
    return "restated" if current else "new"


def _save_profile(connection: Connection, run_id: int, evaluation: Evaluation) -> None:
    if evaluation.profile:
        row = insert(profiles).values(run_id=run_id, document=evaluation.profile.document)
        connection.execute(row)


def profile(connection: Connection, run_id: int) -> Profile | None:
    """None for a run of schema 0001."""
    document = connection.scalar(select(profiles.c.document).filter_by(run_id=run_id))
    return Profile.from_document(document) if document else None


def put_in_force(
    connection: Connection, monitor: str, period: Period, revision: Revision | None
) -> None:
    """With no revision, the period is left without a current result."""
    connection.execute(update(runs).where(_in_force(monitor, period)).values(is_current=False))
    if revision:
        connection.execute(update(runs).filter_by(id=revision.id).values(is_current=True))


def revisions(
    connection: Connection,
    monitor: str,
    periods: Collection[Period] | None = None,
    earlier: bool = False,
) -> list[Revision]:
    """Oldest period first. With `earlier`, replaced and withdrawn revisions too."""
    query = select(runs).where(runs.c.monitor == monitor if earlier else _current(monitor))
    if periods is not None:
        query = query.where(runs.c.period.in_([str(period) for period in periods]))
    return list(map(_revision, connection.execute(query.order_by("period_start", "id"))))


def current(connection: Connection, monitor: str, period: Period) -> Revision | None:
    return next(iter(revisions(connection, monitor, [period])), None)


def latest(connection: Connection, monitor: str, until: Period, count: int = 1) -> list[Revision]:
    """The current revisions of its length up to this period, newest first."""
    query = select(runs).where(_current(monitor), runs.c.period_start <= until.start)
    query = query.filter_by(period_length=until.length).order_by(runs.c.period_start.desc())
    return list(map(_revision, connection.execute(query.limit(count))))


def last_stored(connection: Connection, monitor: str) -> Revision | None:
    """The one that was written last, in force or not."""
    query = select(runs).filter_by(monitor=monitor).order_by(runs.c.id.desc()).limit(1)
    return next(map(_revision, connection.execute(query)), None)


def statuses(connection: Connection, monitor: str, length: Length) -> dict[Period, Status | None]:
    """Each stored period's current status, or None if it was withdrawn."""
    query = select(runs.c.period_start, runs.c.is_current, runs.c.status)
    query = query.filter_by(monitor=monitor, period_length=length).order_by(runs.c.is_current)
    return {
        Period(start, length): status if is_current else None
        for start, is_current, status in connection.execute(query)
    }


def entries(
    connection: Connection, monitor: str, since: Period | None, last: Period
) -> dict[Period, Entry]:
    """Those from `since` up to `last`, and the next one after it."""
    query = select(runs.c.period_start, *runs.c[Entry._fields]).where(_current(monitor))
    query = query.filter_by(period_length=last.length).order_by(runs.c.period_start)
    within = runs.c.period_start.between(since.start if since else date.min, last.start)
    found = {}
    for part in (query.where(within), query.where(runs.c.period_start > last.start).limit(1)):
        for row in connection.execute(part).mappings():
            values = {name: row[name] for name in Entry._fields}
            values["evidence"] = _evidence(row["evidence"])
            found[Period(row["period_start"], last.length)] = Entry(**values)
    return found


def complete_before(
    connection: Connection, monitor: str, period: Period, back: int
) -> Period | None:
    """The complete period that has `back` more between it and this one."""
    query = select(runs.c.period_start).where(_current(monitor), runs.c.rows > 0)
    query = query.where(runs.c.evidence["incomplete"].as_boolean().is_not(True))
    query = query.filter_by(period_length=period.length).where(runs.c.period_start < period.start)
    start = connection.scalar(query.order_by(runs.c.period_start.desc()).offset(back).limit(1))
    return Period(start, period.length) if start else None


def _current(monitor: str) -> ColumnElement[bool]:
    return (runs.c.monitor == monitor) & runs.c.is_current


def _in_force(monitor: str, period: Period) -> ColumnElement[bool]:
    return _current(monitor) & (runs.c.period == str(period))


def _revision(row: Any) -> Revision:
    period = Period(row.period_start, row.period_length)
    values = {name: getattr(row, name) for name in _RUN_FIELDS}
    values["rules"], values["evidence"] = with_later_rules(row.rules), _evidence(row.evidence)
    return Revision(row.id, row.revision, row.is_current, Run(period=period, **values))


def _evidence(stored: Mapping[str, Any] | None) -> Evidence:
    if not stored:
        return Evidence()
    due = Due(tuple(stored["due"]["shares"]), stored["due"]["patchy"])
    return Evidence(**{**stored, "days": tuple(stored["days"]), "due": due})
