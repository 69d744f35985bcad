"""One transaction for each period: its results, its incidents and its messages."""

from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from sqlalchemy import Connection

from psi_tasks.core.errors import ConfigError
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import Profile
from psi_tasks.core.runs import Effect, Evaluation, Revision
from psi_tasks.method import keeping, restating
from psi_tasks.method.plan import Plan
from psi_tasks.method.timeline import Timeline
from psi_tasks.pipeline import alerting
from psi_tasks.pipeline.job import Job
from psi_tasks.pipeline.profiles import stored_profile
from psi_tasks.store import baselines, findings, monitors, runs


class BeforeItBegan(ConfigError):
    """A run was asked for an empty period before the monitor's history. It wakes nobody."""


class Stored(NamedTuple):
    #: What is now in force for the period. For one that is not stored, what was counted.
    evaluation: Evaluation
    effect: Effect
    #: Why a stored result was kept.
    why: str = ""

    @property
    def remark(self) -> str:
        """What whoever asked for it should be told, if anything."""
        remarks = {
            "restated": "changed, and is stored as a new revision.",
            "stale": "was scanned again meanwhile; that result stands.",
            "closed": "is closed and has no rows, so there is nothing to store.",
            "kept": f"is kept as stored: {self.why}. --force would replace it.",
        }
        said = remarks.get(self.effect)
        return f"{self.evaluation.run.period} {said}" if said else ""


def commit(
    job: Job, plan: Plan, timeline: Timeline, evaluation: Evaluation, force: bool, notify: bool
) -> Stored:
    run = evaluation.run
    if keeping.predates(
        run,
        chain(timeline.history.entries, timeline.seen, plan.reference_rows),
        job.last_complete(),
    ):
        if notify:
            raise BeforeItBegan(
                f"{run.period} has no rows, and is before {job.name}'s baseline and every stored "
                f"period. Nothing was stored. The last complete period is {job.last_complete()}."
            )
        return Stored(evaluation, "skipped")
    with job.store.write(job.name) as connection:
        baselines.pin(connection, job.name, plan.baseline, job.clock.now())
        closed = timeline.usual.closed_weekdays
        facts = monitors.Remembered(job.project.folder.name, job.monitor.essentials, closed)
        if alerting.is_newest(job, connection, run.period):
            monitors.remember(connection, job.name, facts)
        stored = _save(job, connection, plan, timeline, evaluation, force)
        if stored.effect != "stale":
            alerting.move_incidents(job, connection, stored.evaluation)
        if notify:
            alerting.announce(job, connection)
    return stored


def judge_again(job: Job, plan: Plan, period: Period) -> Stored | None:
    """The period's stored counts under today's rules. The source is not read."""
    with job.store.write(job.name) as connection:
        if not (current := runs.current(connection, job.name, period)):
            return None
        stored = save_judged_again(job, connection, plan, current)
        alerting.move_incidents(job, connection, stored.evaluation)
    return stored


def save_judged_again(
    job: Job, connection: Connection, plan: Plan, current: Revision, recount: Profile | None = None
) -> Stored:
    """A `recount` that was not kept still has today's moving references."""
    profile = stored_profile(connection, current, plan.baseline)
    profile = replace(profile, references=recount.references) if recount else profile
    before = findings.load(connection, current, bins="none")
    again = restating.judged_again(plan, before, profile, job.clock.now())
    return Stored(again, runs.save(connection, again, current))


def _save(
    job: Job, connection: Connection, plan: Plan, timeline: Timeline, new: Evaluation, force: bool
) -> Stored:
    run = new.run
    entry = timeline.history.entries.get(run.period)
    if runs.overtaken(connection, run, entry and entry.confirmed_at):
        return Stored(new, "stale")
    current = runs.current(connection, job.name, run.period)
    if run.evidence.closed and not (run.rows or (current and current.run.rows)):
        return Stored(new, "closed")
    if current and not force:
        is_newest = alerting.is_newest(job, connection, run.period)
        live = [*job.monitor.feature_names, *job.monitor.segments] if is_newest else []
        if why := keeping.loss(current.run, findings.holding(connection, current), new, live):
            if restating.can_judge_again(plan, current.run):
                again = save_judged_again(job, connection, plan, current, new.profile)
                return Stored(again.evaluation, "kept", why)
            return Stored(findings.load(connection, current), "kept", why)
    return Stored(new, runs.save(connection, new, current))
