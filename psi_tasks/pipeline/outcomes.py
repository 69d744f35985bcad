"""A monitor's outcomes, for whoever runs or reads it. With no `outcome`, nothing more is loaded."""

from collections.abc import Mapping, Sequence
from typing import Any

from psi_tasks.alerts.incidents import Condition, Key
from psi_tasks.alerts.observing import observe_cohort
from psi_tasks.core.errors import PsiError
from psi_tasks.core.outcome_results import StoredCohort, VintagePoint
from psi_tasks.core.periods import Period
from psi_tasks.pipeline.job import Job
from psi_tasks.store import cohorts


def after_run(job: Job, period: Period, force: bool = False) -> PsiError | None:
    """Evaluate the cohorts that are due, and queue the news. Returns why it failed, if it did."""
    if not job.monitor.outcome:
        return None
    from psi_tasks.pipeline.cohorts import Cohorts

    work = Cohorts(job, job.monitor.outcome, force)
    with job.reading(period):
        return work.evaluate(work.due(period), notify=True)


def after_backfill(job: Job, periods: Sequence[Period], force: bool = False) -> PsiError | None:
    """Every cohort in the range is counted again, as labels may have come since."""
    if not job.monitor.outcome:
        return None
    from psi_tasks.pipeline.cohorts import Cohorts

    return Cohorts(job, job.monitor.outcome, force).evaluate(periods, notify=False)


def stored(
    job: Job, periods: Sequence[Period] | None = None, earlier: bool = False
) -> list[StoredCohort]:
    """Oldest first. With `earlier`, replaced and withdrawn revisions too."""
    with job.store.read() as connection:
        return cohorts.load(connection, job.name, periods, earlier)


def newest_matured(job: Job, until: Period) -> StoredCohort | None:
    if not job.monitor.outcome:
        return None
    with job.store.read() as connection:
        return cohorts.newest_matured(connection, job.name, until)


def vintages(job: Job) -> Mapping[Period, Sequence[VintagePoint]]:
    """Of the cohorts that are in force, oldest first."""
    with job.store.read() as connection:
        in_force = cohorts.statuses(connection, job.name, job.monitor.period)
        curves = cohorts.load_vintages(connection, job.name)
    return {period: curve for period, curve in curves.items() if period in in_force}


def vintage_records(job: Job) -> list[dict[str, Any]]:
    curves = vintages(job).items()
    return [{"period": str(period), **point._asdict()} for period, its in curves for point in its]


def wrong(cohort: StoredCohort | None) -> Mapping[Key, Condition]:
    return observe_cohort(cohort.run).wrong if cohort else {}
