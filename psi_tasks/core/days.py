"""Census: how a source's rows fall on the days, and how many fall on none."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from psi_tasks.core.periods import Period

#: The rows on each day of a period, in order.
Days = tuple[int, ...]


@dataclass(frozen=True)
class Census:
    #: Days with no rows are left out. A time column of months puts each month on its first day.
    rows: Mapping[date, int]
    #: In the whole source: rows with no time, a placeholder, or a time in the future.
    undated: int = 0

    def days(self, period: Period) -> Days:
        return tuple(self.rows.get(day, 0) for day in period.days)
