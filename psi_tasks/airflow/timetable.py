"""A run for each calendar period, as it ends in the monitor's time zone."""

from datetime import time

from airflow.plugins_manager import get_timetables_plugins
from airflow.timetables.base import DagRunInfo, DataInterval, TimeRestriction
from airflow.timetables.interval import CronDataIntervalTimetable
from pendulum import DateTime

from psi_tasks.config import Monitor
from psi_tasks.core.periods import Length

_CRON: dict[Length, str] = {
    "daily": "0 0 * * *",
    "weekly": "0 0 * * 1",
    "monthly": "0 0 1 * *",
    "quarterly": "0 0 1 1,4,7,10 *",
}


class PeriodTimetable(CronDataIntervalTimetable):
    """Reads a backfill's bare dates as local days.

    Airflow reads them as UTC, which drops the first period east of Greenwich and the last west.
    """

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        earliest, latest, catchup = restriction
        return super().next_dagrun_info(
            last_automated_data_interval=last_automated_data_interval,
            restriction=TimeRestriction(self._local(earliest), self._local(latest), catchup),
        )

    def _local(self, bound: DateTime | None) -> DateTime | None:
        if bound and (utc := bound.in_timezone("UTC")).time() == time.min:
            return self.localize_partition_datetime(utc)
        return bound


def timetable_for(monitor: Monitor) -> CronDataIntervalTimetable:
    # Airflow refuses a timetable that no plugin lists, and the DAGs must work without the plugin.
    listed = PeriodTimetable in get_timetables_plugins().values()
    kind = PeriodTimetable if listed else CronDataIntervalTimetable
    return kind(_CRON[monitor.period], monitor.timezone)
