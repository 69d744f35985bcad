"""`run` and `backfill`: scan outside any transaction, then commit each period in one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

from psi_tasks.core.errors import PsiError, reason
from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Effect, Evaluation
from psi_tasks.method.plan import Plan
from psi_tasks.pipeline import alerting, delivery
from psi_tasks.pipeline.evaluate import evaluate, plan_for
from psi_tasks.pipeline.job import Job
from psi_tasks.store import baselines, runs


class Stored(NamedTuple):
    evaluation: Evaluation
    effect: Effect


class Ran(NamedTuple):
    #: The period is last, after any that `lookback` recounted.
    stored: Sequence[Stored]
    sent: int = 0
    #: Why a message is still in the outbox.
    undelivered: PsiError | None = None


def run(job: Job, period: Period) -> Ran:
    """The whole of `psi run`. Airflow makes a task of each step, so as to retry it alone."""
    job.refuse_unfinished(period, "Use --preview to see it so far, without storing it.")
    with paging_on_failure(job, period):
        stored = store(job, period)
    try:
        return Ran(stored, delivery.deliver(job))
    except PsiError as error:
        return Ran(stored, undelivered=error)


@contextmanager
def paging_on_failure(
    job: Job, period: Period, is_final: Callable[[Exception], bool] = lambda error: True
) -> Iterator[None]:
    """An error in the block is raised, after the channels have been told if it is final."""
    try:
        yield
    except Exception as error:
        if is_final(error):
            for problem in delivery.page_failure(job, period, reason(error)):
                job.note(problem)
        raise


def store(job: Job, period: Period) -> list[Stored]:
    """Evaluate the period, after any that `lookback` recounts, and fill the outbox."""
    return [
        _commit(job, plan, evaluation, notify=evaluation.run.period == period)
        for plan, periods in _by_baseline(job, [*_lookback(job, period), period])
        for evaluation in evaluate(job, plan, periods)
    ]


def backfill(job: Job, periods: Sequence[Period], recount: bool = False) -> Iterator[Stored]:
    """Evaluate the periods that are not current. Nobody is notified."""
    job.refuse_unfinished(periods[-1])
    for plan, governed in _by_baseline(job, periods):
        needed = governed if recount else _not_current(job, plan, governed)
        for done, evaluation in enumerate(evaluate(job, plan, needed), 1):
            job.progress(f"Storing {evaluation.run.period} ({done} of {len(needed)})")
            yield _commit(job, plan, evaluation, notify=False)


def preview(job: Job, period: Period, version: str | None = None) -> Evaluation:
    """Evaluate without touching the store, under any baseline version."""
    plan = plan_for(job, version or job.monitor.version_for(period))
    (evaluation,) = evaluate(job, plan, [period])
    return evaluation


def _by_baseline(job: Job, periods: Sequence[Period]) -> list[tuple[Plan, list[Period]]]:
    """Every baseline is loaded and checked first, so that a bad one stops all before it starts."""
    groups = groupby(periods, job.monitor.version_for)
    plans = [(plan_for(job, version), list(governed)) for version, governed in groups]
    with job.store.read() as connection:
        for plan, _ in plans:
            baselines.refuse_changed(connection, job.name, plan.baseline)
    return plans


def _lookback(job: Job, period: Period) -> list[Period]:
    """The periods to recount, going no further back than the monitor's history."""
    if not job.monitor.lookback:
        return []
    with job.store.read() as connection:
        stored = runs.revisions(connection, job.name)
    earlier = period.shift(-job.monitor.lookback).through(period.shift(-1))
    return [p for p in earlier if stored and p.start >= stored[0].run.period.start]


def _not_current(job: Job, plan: Plan, periods: Sequence[Period]) -> list[Period]:
    with job.store.read() as connection:
        unsettled = runs.unsettled(connection, job.name)
        current = {
            stored.run.period
            for stored in runs.revisions(connection, job.name)
            if stored.run.scope_digest == plan.scope_digest
            and stored.run.rules_digest == plan.rules_digest
        }
    return [period for period in periods if period not in current or str(period) in unsettled]


def _commit(job: Job, plan: Plan, evaluation: Evaluation, notify: bool) -> Stored:
    with job.store.write(job.name) as connection:
        baselines.pin(connection, job.name, plan.baseline, job.clock.now())
        effect = runs.save(connection, evaluation)
        if effect != "stale":
            alerting.move_incidents(job, connection, evaluation)
        if notify:
            alerting.announce(job, connection)
    return Stored(evaluation, effect)
