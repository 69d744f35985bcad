"""Which period an Airflow run is about. It depends on the run alone, so a retry agrees."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo

from psi_tasks.config import Monitor
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.periods import Period, midnight

# Zones span more than a day, so UTC-11 and UTC+14 are taken for New Zealand's and Hawaii's.
_EASTMOST = timedelta(hours=13, minutes=45)
_MINUTE = timedelta(minutes=1)


def day_typed(moment: datetime, zone: tzinfo) -> date | None:
    """The day that starts at this moment in `zone`, or else anywhere, if one does.

    Airflow's forms send a date as its midnight in the browser's zone, and do not say which that is.
    """
    local, utc = moment.astimezone(zone), moment.astimezone(UTC)
    if local.time() == time.min:
        return local.date()
    if utc.minute % 15 or utc.second or utc.microsecond:
        return None
    return (utc + _EASTMOST).date()


def last_day_typed(moment: datetime, zone: tzinfo) -> date | None:
    """The same for the end of a range, which a form may send as 23:59 of its day."""
    following = day_typed(moment.replace(second=0, microsecond=0) + _MINUTE, zone)
    return following - timedelta(1) if following else day_typed(moment, zone)


def period_of_run(
    monitor: Monitor,
    run_type: str,
    logical_date: datetime | None,
    run_after: datetime,
    asked: str | None = None,
    interval: tuple[datetime, datetime] | None = None,
) -> Period:
    zone = monitor.zone
    if logical_date and run_type in ("scheduled", "backfill"):
        # The period starts here. Noon is on the right day even if daylight saving moved midnight.
        noon = logical_date + timedelta(hours=12)
        return Period.containing(noon.astimezone(zone).date(), monitor.period)
    if asked:
        return monitor.parse_period(asked)
    moment = logical_date or run_after
    # Unless someone gives an interval, Airflow infers one from either of the run's dates.
    inferred = {Period.last_complete(at, monitor.period, zone) for at in (moment, run_after)}
    if interval and (given := _period_spanning(monitor, *interval)) not in inferred:
        return given
    by_a_person = run_type == "manual" or moment.astimezone(UTC).time() == time.min
    day = day_typed(logical_date, zone) if logical_date and by_a_person else None
    if day and midnight(day, zone) <= run_after:
        moment = midnight(day, zone)
    return Period.last_complete(moment, monitor.period, zone)


def _period_spanning(monitor: Monitor, start: datetime, end: datetime) -> Period:
    """The interval may end on the period's last day, or on the day after."""
    zone = monitor.zone
    first = day_typed(start, zone) or start.astimezone(zone).date()
    last = last_day_typed(end, zone) or end.astimezone(zone).date()
    period = Period.containing(first, monitor.period)
    if first != period.start or last not in (period.end - timedelta(1), period.end):
        raise ConfigError(
            f"The data interval from {first} to {last} is not one {monitor.period} period. "
            f"Give `period`, such as {period}, or use a backfill for several."
        )
    return period
