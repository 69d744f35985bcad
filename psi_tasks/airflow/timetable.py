"""A run for each calendar period, as it ends in the monitor's time zone."""

from datetime import date, time, timedelta

import pendulum
from airflow.plugins_manager import get_timetables_plugins
from airflow.timetables.base import DagRunInfo, DataInterval, TimeRestriction
from airflow.timetables.interval import CronDataIntervalTimetable

from psi_tasks.airflow.period import day_typed, last_day_typed
from psi_tasks.config import Monitor

_CRON = {
    "daily": "0 0 * * *",
    "weekly": "0 0 * * 1",
    "monthly": "0 0 1 * *",
    "quarterly": "0 0 1 1,4,7,10 *",
    "yearly": "0 0 1 1 *",
}


class PeriodTimetable(CronDataIntervalTimetable):
    """Reads a backfill's dates as the monitor's own days.

    Airflow reads them in UTC, or in the browser's zone, which drops a period or adds one.
    """

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        earliest, latest, catchup = restriction
        # Noon keeps clear of the midnights that daylight saving skips or repeats.
        if earliest and (first := day_typed(earliest, self._timezone)):
            earliest = self._noon(first - timedelta(1))
        if latest and (last := last_day_typed(latest, self._timezone)):
            latest = self._noon(last)
        return super().next_dagrun_info(
            last_automated_data_interval=last_automated_data_interval,
            restriction=TimeRestriction(earliest, latest, catchup),
        )

    def _noon(self, day: date) -> pendulum.DateTime:
        return pendulum.DateTime.combine(day, time(12), self._timezone).in_timezone("UTC")


def timetable_for(monitor: Monitor) -> CronDataIntervalTimetable:
    # Airflow refuses a timetable that no plugin lists, and the DAGs must work without the plugin.
    listed = PeriodTimetable in get_timetables_plugins().values()
    kind = PeriodTimetable if listed else CronDataIntervalTimetable
    return kind(_CRON[monitor.period], monitor.timezone)
