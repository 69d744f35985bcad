"""Whether a period's data has arrived, and how long a scheduled run waits for it."""

from datetime import UTC, datetime

from psi_tasks.core.errors import PsiError
from psi_tasks.core.periods import Period
from psi_tasks.method.coverage import lack
from psi_tasks.method.timeline import Timeline
from psi_tasks.pipeline.census import census_for
from psi_tasks.pipeline.evaluate import plan_for
from psi_tasks.pipeline.job import Job
from psi_tasks.pipeline.run import history_if_any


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
    """By default, once the last day that usually has rows has some. A closed day always is."""
    plan = plan_for(job, job.monitor.version_for(period))
    timeline = Timeline(plan, history_if_any(job, period))
    with job.table() as table:
        days = census_for(job, table, timeline, [period], with_undated=False).days(period)
        expected = timeline.expected(period)
        if expected.closed:
            return True
        if query := job.monitor.airflow.ready:
            return table.says_ready(query, period)
    return any(days) and not lack(days, expected.due).to_the_end
