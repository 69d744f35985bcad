"""What a person does to the record. Each act keeps every revision, and says who and why."""

from dataclasses import replace

from sqlalchemy import Connection

from psi_tasks.core.days import Due
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Revision, Run
from psi_tasks.method import restating
from psi_tasks.pipeline import alerting
from psi_tasks.pipeline.committing import save_judged_again
from psi_tasks.pipeline.evaluate import plan_for
from psi_tasks.pipeline.job import Job
from psi_tasks.store import cohorts, findings, incidents, monitors, runs
from psi_tasks.store.incidents import Event


def withdraw(job: Job, period: Period, actor: str, reason: str) -> Revision:
    """Leave the period with no current result. Returns the revision that was in force."""
    _refuse_blank(reason)
    with job.store.write(job.name) as connection:
        if not (current := runs.current(connection, job.name, period)):
            raise ConfigError(f"{job.name} has no result in force for {period}. Check --period.")
        _put_in_force(job, connection, period, None)
        _record(job, connection, "withdrawn", period, actor, f"revision {current.number}: {reason}")
    return current


def reinstate(job: Job, period: Period, number: int, actor: str, reason: str) -> Revision:
    _refuse_blank(reason)
    with job.store.write(job.name) as connection:
        stored = {r.number: r for r in runs.revisions(connection, job.name, [period], earlier=True)}
        if number not in stored:
            known = ", ".join(map(str, stored)) or "none"
            raise ConfigError(f"{job.name} has no revision {number} of {period}. It has: {known}.")
        if stored[number].is_current:
            raise ConfigError(f"Revision {number} of {period} is in force already.")
        _put_in_force(job, connection, period, stored[number])
        _record(job, connection, "reinstated", period, actor, f"revision {number}: {reason}")
    return stored[number]


def accept(job: Job, actor: str, reason: str) -> Run:
    """Make the newest period's volume and days the usual ones, and queue the news."""
    _refuse_blank(reason)
    with job.store.write(job.name) as connection:
        newest = next(iter(runs.latest(connection, job.name, job.last_complete())), None)
        if not (newest and newest.run.rows):
            raise ConfigError(
                f"{job.name}'s newest period has no rows, so there is no volume to accept. "
                "Run one that has, or close its days under `calendar`."
            )
        run = newest.run
        monitors.accept(connection, job.name, run.period, run.rows)
        _record(job, connection, "accepted", run.period, actor, f"{run.rows:,} rows: {reason}")
        plan = plan_for(job, run.baseline)
        plan = restating.keeping(plan, run, findings.holding(connection, newest))
        usual = replace(run, usual_rows=run.rows, evidence=replace(run.evidence, due=Due()))
        stored = save_judged_again(job, connection, plan, replace(newest, run=usual))
        alerting.move_incidents(job, connection, stored.evaluation)
        alerting.announce(job, connection)
    return run


def _put_in_force(
    job: Job, connection: Connection, period: Period, revision: Revision | None
) -> None:
    """If that changes the newest result, the incidents follow it."""
    was_newest = period.length == job.monitor.period and alerting.is_newest(job, connection, period)
    runs.put_in_force(connection, job.name, period, revision)
    cohorts.put_in_force(connection, job.name, period, in_force=bool(revision))
    if job.monitor.outcome:
        alerting.move_outcome_incidents(job, connection)
    if not was_newest:
        return
    still_open = incidents.open_incidents(connection, job.name)
    if not revision:  # What only this period showed was not seen to recover.
        opened = (i for i in still_open.values() if i.opened_period == str(period))
        its_own = [i for i in opened if not i.key.is_of_cohorts]
        alerting.supersede(job, connection, its_own, period)
    for newest in runs.latest(connection, job.name, job.last_complete()):
        evaluation = findings.load(connection, newest, bins="none")
        alerting.move_incidents(job, connection, evaluation)


def _record(
    job: Job, connection: Connection, event: str, period: Period, actor: str, note: str
) -> None:
    happened = Event(event, job.clock.now(), period=str(period), actor=actor, note=note)
    incidents.record(connection, job.name, happened)


def _refuse_blank(reason: str) -> None:
    if not reason.strip():
        raise ConfigError("The record needs a reason. Give one with --reason.")
