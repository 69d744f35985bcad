"""Whether a period's data has arrived, and how long a scheduled run waits for it."""

from datetime import UTC, datetime, timedelta

from psi_tasks.config import Monitor
from psi_tasks.core.errors import PsiError
from psi_tasks.core.periods import Period, bounds_of
from psi_tasks.pipeline.job import Job

_DAILY_TIMEOUT = timedelta(hours=12)


class NotReady(PsiError):
    """The wait is over, and the readiness query still says no."""


def next_look(job: Job, period: Period) -> datetime | None:
    """When to look again, or None once the period should be evaluated.

    Both limits count from the period's end, so a run that starts late does not wait again.
    """
    schedule, now = job.monitor.airflow, job.clock.now()
    settled = period.ends_at(job.monitor.zone).astimezone(UTC) + schedule.settle
    deadline = settled + _timeout(job.monitor)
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
        if not (query := job.monitor.airflow.ready):
            return table.row_counts(bounds_of([period]))[0] > 0
        for name, value in {"period": period, "start": period.start, "end": period.end}.items():
            query = query.replace(f"{{{name}}}", str(value))
        rows = table.database.fetch(query)
    answer = rows[0][0] if rows else None
    return bool(answer) and str(answer).lower() not in ("0", "f", "false")


def _timeout(monitor: Monitor) -> timedelta:
    # Only the newest period pages, so a missing day must be called before the next is stored.
    if monitor.period == "daily" and "timeout" not in monitor.airflow.model_fields_set:
        return _DAILY_TIMEOUT
    return monitor.airflow.timeout
