"""Moves incidents and fills the outbox, inside the transaction that stores the results."""

from collections.abc import Mapping
from uuid import uuid4

from sqlalchemy import Connection

from psi_tasks.alerts import incidents, messages
from psi_tasks.alerts.incidents import RUN_FAILED, Incident, Key, Observation
from psi_tasks.alerts.observing import observe, observe_failure
from psi_tasks.alerts.telling import routes, tell
from psi_tasks.core.periods import Period
from psi_tasks.core.redaction import redact
from psi_tasks.core.runs import Evaluation
from psi_tasks.pipeline.job import Job
from psi_tasks.store import findings, outbox, runs, told
from psi_tasks.store import incidents as stored_incidents


def observed(job: Job, evaluation: Evaluation) -> Observation:
    run = evaluation.run
    return observe(evaluation.findings, evaluation.expectations, job.monitor.score, run.baseline)


def move_incidents(job: Job, connection: Connection, evaluation: Evaluation) -> None:
    if _is_newest(job, connection, evaluation.run.period):
        _move(job, connection, evaluation.run.period, observed(job, evaluation))


def record_failure(job: Job, period: Period, reason: str) -> None:
    """Open the `run_failed` incident and queue its page. The next good run resolves it."""
    with job.store.write(job.name) as connection:
        if _is_newest(job, connection, period):
            _move(job, connection, period, observe_failure(redact(reason)))
            announce(job, connection)


def announce(job: Job, connection: Connection) -> None:
    """Queue one message for each channel that has something to hear."""
    now = job.clock.now()
    open_now = stored_incidents.open_incidents(connection, job.name)
    superseded = stored_incidents.superseded(connection, job.name)
    silences = stored_incidents.active_silences(connection, job.name, now).values()
    context = None
    for channel, route in routes(job.monitor).items():
        heard = told.to(connection, job.name, channel)
        telling = tell(route, open_now, superseded, heard, silences, now)
        if telling.news:
            context = context or _context(job, connection, open_now)
            notification = messages.compose(uuid4().hex, context, telling)
            outbox.enqueue(connection, channel, notification, now)
            told.replace(connection, job.name, channel, telling.told)


def _is_newest(job: Job, connection: Connection, period: Period) -> bool:
    newest = runs.newest(connection, job.name, period.length)
    return newest is None or period.start >= newest.run.period.start


def _move(job: Job, connection: Connection, period: Period, seen: Observation) -> None:
    before = stored_incidents.open_incidents(connection, job.name)
    moves = incidents.moves(before.values(), seen, period)
    now = job.clock.now()
    stored_incidents.apply(connection, job.name, before, moves, str(period), seen.baseline, now)


def _context(
    job: Job, connection: Connection, open_now: Mapping[Key, Incident]
) -> messages.Context:
    newest = runs.newest(connection, job.name, job.monitor.period)
    if RUN_FAILED in open_now or newest is None:
        return messages.Context(job.name, job.monitor, open_now[RUN_FAILED].last_period, open_now)
    period = newest.run.period
    previous = runs.revisions(connection, job.name, [period.shift(-1)])
    evaluations = [findings.load(connection, revision) for revision in (newest, *previous)]
    return messages.Context(job.name, job.monitor, str(period), open_now, *evaluations)
