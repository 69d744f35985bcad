"""Moves incidents and fills the outbox, inside the transaction that stores the results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from uuid import uuid4

from sqlalchemy import Connection

from psi_tasks.alerts import incidents, messages
from psi_tasks.alerts.incidents import RUN_FAILED, Incident, Key, Move, Observation, Patience
from psi_tasks.alerts.observing import (
    observe_cohort,
    observe_failure,
    observe_outcome_failure,
    observe_run,
)
from psi_tasks.alerts.telling import Route, Telling, routes, tell
from psi_tasks.core.periods import Period
from psi_tasks.core.redaction import redact
from psi_tasks.core.runs import Evaluation
from psi_tasks.pipeline.job import Job
from psi_tasks.store import cohorts, findings, outbox, runs, told
from psi_tasks.store import incidents as stored_incidents


def observed(job: Job, evaluation: Evaluation) -> Observation:
    return observe_run(evaluation, job.monitor)


def is_newest(job: Job, connection: Connection, period: Period) -> bool:
    """A period that was stored before it had ended, by a clock that was wrong, does not count."""
    newest = runs.latest(connection, job.name, job.last_complete())
    return not newest or period >= newest[0].run.period


def move_incidents(job: Job, connection: Connection, evaluation: Evaluation) -> None:
    if is_newest(job, connection, evaluation.run.period):
        _move(job, connection, evaluation.run.period, observed(job, evaluation))


def move_outcome_incidents(job: Job, connection: Connection, failure: str = "") -> None:
    """By the newest matured cohort, or by why outcomes could not be counted."""
    last = job.last_complete()
    newest = cohorts.newest_matured(connection, job.name, last)
    before = [i for i in _open(job, connection) if i.key.is_of_cohorts]
    if failure:
        seen = observe_outcome_failure(redact(failure))
    elif newest:
        seen = observe_cohort(newest.run)
    else:
        supersede(job, connection, before, last)
        return
    period = newest.run.period if newest else last
    moves = incidents.moves(before, seen, period, last, Patience())
    _apply(job, connection, moves, period, seen.baseline)


def record_failure(job: Job, period: Period, reason: str) -> None:
    """Open the `run_failed` incident and queue its page. The next good run resolves it."""
    with job.store.write(job.name) as connection:
        if is_newest(job, connection, period):
            _move(job, connection, period, observe_failure(redact(reason)))
            announce(job, connection)


def supersede(job: Job, connection: Connection, which: Iterable[Incident], period: Period) -> None:
    _apply(job, connection, incidents.superseding(which), period, "")


def tellings(job: Job, connection: Connection) -> dict[str, Telling]:
    """What each channel has yet to hear, those that the monitor no longer names included."""
    now = job.clock.now()
    open_now = stored_incidents.open_incidents(connection, job.name)
    superseded = stored_incidents.superseded(connection, job.name)
    silences = stored_incidents.active_silences(connection, job.name, now).values()
    known = job.project.settings.channels
    former: dict[str, Route] = {
        c: "none" for c in told.channels(connection, job.name) if c in known
    }
    return {
        channel: tell(
            route, open_now, superseded, told.to(connection, job.name, channel), silences, now
        )
        for channel, route in (former | routes(job.monitor)).items()
    }


def announce(job: Job, connection: Connection) -> None:
    """Queue one message for each channel that has something to hear."""
    news = {channel: its for channel, its in tellings(job, connection).items() if its.news}
    if not news:
        return
    open_now = stored_incidents.open_incidents(connection, job.name)
    context = replace(_context(job, connection, open_now), settings=job.project.settings)
    doubled: set[Key] = set()
    for channel, telling in news.items():
        doubled.update(key for key in telling.doubled if telling.news[key] == "worse")
        told_as = told.known_as(connection, job.name, channel)
        notification = replace(messages.compose(uuid4().hex, context, telling), told_as=told_as)
        outbox.enqueue(connection, channel, notification, job.clock.now())
        told.replace(connection, job.name, channel, telling.told, told_as)
    for incident in (open_now[key] for key in sorted(doubled)):
        move = Move("worsened", incident.key, incident.condition)
        _apply(job, connection, [move], Period.named(incident.last_period), incident.baseline)


def _move(job: Job, connection: Connection, period: Period, seen: Observation) -> None:
    still_open = _open(job, connection)
    before = [i for i in still_open if not i.key.is_of_cohorts]
    drifts = any(key.check == "psi" for key in (*seen.wrong, *(i.key for i in before)))
    patience = _patience(job, connection, period) if drifts else Patience()
    moves = incidents.moves(before, seen, period, job.last_complete(), patience)
    if not job.monitor.outcome:
        moves += incidents.superseding(i for i in still_open if i.key.is_of_cohorts)
    _apply(job, connection, moves, period, seen.baseline)


def _open(job: Job, connection: Connection) -> list[Incident]:
    return list(stored_incidents.open_incidents(connection, job.name).values())


def _patience(job: Job, connection: Connection, period: Period) -> Patience:
    after, resolve_after = job.monitor.notify.after, job.monitor.resolve_after
    needed = max(after, resolve_after) - 1
    # Closed days that had rows all the same are passed over.
    stored = runs.latest(connection, job.name, period.shift(-1), 7 * needed)
    earlier = [revision for revision in stored if not revision.run.evidence.closed][:needed]
    seen = [observed(job, findings.load(connection, r, bins="none")) for r in earlier]
    return Patience(after, resolve_after, seen)


def _apply(
    job: Job, connection: Connection, moves: Sequence[Move], period: Period, baseline: str
) -> None:
    if moves:
        before, now = stored_incidents.open_incidents(connection, job.name), job.clock.now()
        stored_incidents.apply(connection, job.name, before, moves, str(period), baseline, now)


def _context(
    job: Job, connection: Connection, open_now: Mapping[Key, Incident]
) -> messages.Context:
    latest = runs.latest(connection, job.name, job.last_complete(), 2)
    if RUN_FAILED in open_now or not latest:
        period = open_now[RUN_FAILED].last_period if RUN_FAILED in open_now else job.last_complete()
        return messages.Context(job.name, job.monitor, str(period), open_now)
    now, *before = (findings.load(connection, revision, bins="telling") for revision in latest)
    return messages.Context(
        job.name, job.monitor, str(latest[0].run.period), open_now, now, next(iter(before), None)
    )
