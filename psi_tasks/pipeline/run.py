"""`run` and `backfill`: scan outside any transaction, then commit each period in one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

from psi_tasks.core.errors import PsiError, reason
from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Evaluation, History
from psi_tasks.method import restating
from psi_tasks.method.plan import Plan
from psi_tasks.method.timeline import Timeline
from psi_tasks.pipeline import delivery, outcomes
from psi_tasks.pipeline.committing import BeforeItBegan, Stored, commit, judge_again
from psi_tasks.pipeline.evaluate import evaluate, plan_for
from psi_tasks.pipeline.job import Job
from psi_tasks.store import baselines, findings, monitors, runs


class Ran(NamedTuple):
    #: The period is last, after any that `lookback` recounted.
    stored: Sequence[Stored]
    sent: int = 0
    #: Why a message is still in the outbox, or outcomes could not be counted.
    problem: PsiError | None = None


class _Work(NamedTuple):
    period: Period
    plan: Plan
    need: restating.Need


def run(job: Job, period: Period, force: bool = False) -> Ran:
    """The whole of `psi run`. Airflow makes a task of each step, so as to retry it alone."""
    job.refuse_unfinished(period, "Use --preview to see it so far, without storing it.")
    with job.reading(period):
        with paging_on_failure(job, period):
            stored = store(job, period, force)
        # A page does not wait for outcomes, which may be slow to count.
        sent, undelivered = _delivered(job)
        uncounted = outcomes.after_run(job, period, force)
    if job.monitor.outcome and not undelivered:
        more, undelivered = _delivered(job)
        sent += more
    if undelivered and uncounted:
        job.note(str(uncounted))
    return Ran(stored, sent, undelivered or uncounted)


def _delivered(job: Job) -> tuple[int, PsiError | None]:
    try:
        return delivery.deliver(job), None
    except PsiError as error:
        return 0, error


@contextmanager
def paging_on_failure(
    job: Job, period: Period, is_final: Callable[[Exception], bool] = lambda error: True
) -> Iterator[None]:
    """An error in the block is raised, after the channels have been told if it is final."""
    try:
        yield
    except Exception as error:
        if is_final(error) and not isinstance(error, BeforeItBegan):
            for problem in delivery.page_failure(job, period, reason(error)):
                job.note(problem)
        raise


def store(job: Job, period: Period, force: bool = False) -> list[Stored]:
    """Evaluate the period, after any that `lookback` recounts, and fill the outbox."""
    work = _planned(job, [*_lookback(job, period), period])
    with job.reading(period):
        return list(_counted(job, work, force, notify=period))


def backfill(
    job: Job, periods: Sequence[Period], recount: bool = False, force: bool = False
) -> Iterator[Stored]:
    """Count the periods that need it, and judge again those that need no more. Nobody is told."""
    job.refuse_unfinished(periods[-1])
    work = _with_dependents(job, _planned(job, periods))
    to_count = [w for w in work if recount or force or w.need == "count"]
    with job.reading(periods[-1]):
        for done, stored in enumerate(_counted(job, to_count, force), 1):
            job.progress(f"Stored {stored.evaluation.run.period} ({done} of {len(to_count)})")
            yield stored
        for period, plan, need in () if recount or force else work:
            if need == "judge" and (stored_again := judge_again(job, plan, period)):
                yield stored_again
        if uncounted := outcomes.after_backfill(job, periods, force):
            raise uncounted


def preview(job: Job, period: Period, version: str | None = None) -> Evaluation:
    """Evaluate under any baseline version, and store nothing. It can do without a store."""
    plan = plan_for(job, version or job.monitor.version_for(period))
    with job.reading(period):
        (evaluation,) = evaluate(job, plan, [period], Timeline(plan, history_if_any(job, period)))
    return evaluation


def history_if_any(job: Job, period: Period) -> History:
    try:
        return history(job, period, period)
    except PsiError as error:
        job.note(f"The usual volume comes from the source alone. {error}")
        return History()


def history(job: Job, first: Period, last: Period) -> History:
    with job.store.read() as connection:
        return monitors.history(connection, job.name, first, last)


def _planned(job: Job, periods: Sequence[Period]) -> list[_Work]:
    """Every baseline is loaded and checked first, so that a bad one stops all before it starts."""
    plans = {v: plan_for(job, v) for v in dict.fromkeys(map(job.monitor.version_for, periods))}
    work: list[_Work] = []
    with job.store.read() as connection:
        for plan in plans.values():
            baselines.refuse_changed(connection, job.name, plan.baseline)
        stored = {r.run.period: r for r in runs.revisions(connection, job.name, periods)}
        for period in periods:
            plan = plans[job.monitor.version_for(period)]
            if revision := stored.get(period):
                held = findings.holding(connection, revision)
                plan = restating.keeping(plan, revision.run, held)
                # Equal plans are one object, so that their periods share a pass.
                plan = work[-1].plan if work and _is_same(work[-1].plan, plan) else plan
                work.append(_Work(period, plan, restating.need(plan, revision.run, held)))
            else:
                work.append(_Work(period, plan, "count"))
    return work


def _with_dependents(job: Job, work: Sequence[_Work]) -> Sequence[_Work]:
    """A period is counted again when its moving reference changes."""
    if not any(w.plan.references for w in work):
        return work
    stored = history(job, work[0].period, work[-1].period)
    recounted = {w.period for w in work if w.need == "count"}
    return [
        w._replace(need="count")
        if w.need == "count" or restating.reference_changed(w.plan, w.period, stored, recounted)
        else w
        for w in work
    ]


def _is_same(one: Plan, other: Plan) -> bool:
    return one is other or (one.baseline is other.baseline and one.monitor == other.monitor)


def _counted(
    job: Job, work: Sequence[_Work], force: bool, notify: Period | None = None
) -> Iterator[Stored]:
    for _, group in groupby(work, lambda w: id(w.plan)):
        alike = list(group)
        plan = alike[0].plan
        timeline = Timeline(plan, history(job, alike[0].period, alike[-1].period))
        for evaluation in evaluate(job, plan, [w.period for w in alike], timeline):
            stored = commit(job, plan, timeline, evaluation, force, evaluation.run.period == notify)
            if stored.effect != "skipped":
                timeline.record(stored.evaluation.run)
            yield stored


def _lookback(job: Job, period: Period) -> list[Period]:
    """The periods to recount: none from before the monitor's history, and none withdrawn."""
    if not job.monitor.lookback:
        return []
    with job.store.read() as connection:
        stored = runs.statuses(connection, job.name, period.length)
    begun = min((p for p, status in stored.items() if status), default=period)
    earlier = max(begun, period.shift(-job.monitor.lookback)).through(period.shift(-1))
    return [p for p in earlier if stored.get(p, "never stored")]
