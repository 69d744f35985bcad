"""Which period an Airflow run is about. It depends on the run alone, so a retry agrees."""

from datetime import UTC, datetime, time, timedelta

from psi_tasks.config import Monitor
from psi_tasks.core.periods import Period, midnight


def period_of_run(
    monitor: Monitor,
    run_type: str,
    logical_date: datetime | None,
    run_after: datetime,
    asked: str | None = None,
) -> Period:
    zone = monitor.zone
    if logical_date and run_type in ("scheduled", "backfill"):
        # The period starts here. Noon is on the right day even if daylight saving moved midnight.
        noon = logical_date + timedelta(hours=12)
        return Period.containing(noon.astimezone(zone).date(), monitor.period)
    if asked:
        return monitor.parse_period(asked)
    # A manual run's data interval is no help: `dags trigger` infers it from the time of day.
    moment = (logical_date or run_after).astimezone(UTC)
    if logical_date and moment.time() == time.min and midnight(moment.date(), zone) <= run_after:
        # Airflow reads a bare date as UTC, which west of Greenwich is still the day before.
        moment = midnight(moment.date(), zone)
    return Period.last_complete(moment, monitor.period, zone)
