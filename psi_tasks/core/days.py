"""How a source's rows fall on the days, and how they usually do."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from psi_tasks.core.periods import Period

#: The rows on each day of a period, in order.
Days = tuple[int, ...]


@dataclass(frozen=True)
class Due:
    """How a period's rows usually fall on its days."""

    #: Each day's share of the rows. Empty if no pattern is known.
    shares: tuple[float, ...] = ()
    #: How often a day with a share has been empty all the same.
    patchy: float = 0.0


@dataclass(frozen=True)
class Census:
    #: Days with no rows are left out. A time column of months puts each month on its first day.
    rows: Mapping[date, int]
    #: In the whole source: rows with no time, a placeholder, or a time in the future.
    undated: int | None = None

    def days(self, period: Period) -> Days:
        return tuple(self.rows.get(day, 0) for day in period.days)
