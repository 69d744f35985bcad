"""Whether a period's data has arrived, and how long a scheduled run waits for it."""

from datetime import UTC, datetime

from psi_tasks.core.errors import PsiError
from psi_tasks.core.periods import Period, bounds_of
from psi_tasks.pipeline.job import Job


class NotReady(PsiError):
    """The wait is over, and the readiness query still says no."""


def next_look(job: Job, period: Period) -> datetime | None:
    """When to look again, or None once the period should be evaluated.

    Both limits count from the period's end, so a run that starts late does not wait again.
    """
    schedule, now = job.monitor.airflow, job.clock.now()
    settled = period.ends_at(job.monitor.zone).astimezone(UTC) + schedule.settle
    deadline = settled + job.monitor.wait_limit
    if now < settled:
        return settled
    if is_ready(job, period):
        return None
    if now < deadline:
        return min(now + schedule.poll, deadline)
    if schedule.ready:
        raise NotReady(
            f"The data for {period} was not ready by {deadline:%Y-%m-%d %H:%M} UTC, says "
            "airflow.ready. Check the job that loads it, then clear this run."
        )
    return None  # An empty period is a result: it is stored as `no_data`, which pages.


def is_ready(job: Job, period: Period) -> bool:
    with job.table() as table:
        if query := job.monitor.airflow.ready:
            return table.says_ready(query, period)
        return table.row_counts(bounds_of([period]))[0] > 0
