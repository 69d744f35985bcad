"""What is usual for a period, learned from those before it. An outage teaches nothing."""

from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from statistics import median
from typing import NamedTuple

from psi_tasks.config import Monitor
from psi_tasks.core.days import Days, Due
from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Evidence
from psi_tasks.method.completeness import coverage_check, is_incomplete, volume_check
from psi_tasks.method.coverage import Pattern, pattern

#: The usual volume is the median of this many periods, and a rise that lasts as long is usual.
RECENT = 3
#: Which days have rows is learned from this many periods.
PATTERN_PERIODS = 6
_WEEKS = 8


class Seen(NamedTuple):
    rows: int
    days: Days = ()
    #: It is in the baseline's window, so someone has vouched for it.
    vouched: bool = False
    #: It is the oldest that the source has, so a purge may have taken part of it.
    at_least: bool = False
    #: What was due when it was stored, which the source may no longer show.
    due: Due = Due()


class Expected(NamedTuple):
    rows: float | None = None
    due: Due = Due()
    closed: bool = False


@dataclass
class _Lane:
    """Periods that are compared with each other: all of them, or for days, one weekday's."""

    sizes: list[float] = field(default_factory=list)
    rise: list[float] = field(default_factory=list)
    at_least: float | None = None
    #: Whether its latest days had rows. Once it is open, only the baseline's empty days count.
    had_rows: deque[bool] = field(default_factory=lambda: deque(maxlen=_WEEKS))

    @property
    def closed(self) -> bool:
        return self.had_rows.count(False) > self.had_rows.count(True)

    def add(self, size: float, is_high: bool) -> None:
        self.rise = [*self.rise, size] if is_high else []
        if not is_high:
            self.sizes.append(size)
        elif len(self.rise) == RECENT:
            self.sizes, self.rise = self.rise, []


class Usual:
    """Ask it of ascending periods. `seen` may gain a period until a later one has been asked of."""

    def __init__(
        self, monitor: Monitor, seen: Mapping[Period, Seen], accepted: Mapping[Period, int]
    ) -> None:
        self._monitor, self._seen, self._accepted = monitor, seen, accepted
        self._lanes: dict[int, _Lane] = defaultdict(_Lane)
        self._shapes: deque[tuple[Period, Days]] = deque(maxlen=PATTERN_PERIODS)
        self._window: list[int] = []
        self._in_window = False
        self._next: Period | None = None
        #: Of the periods passed so far.
        self.incomplete: set[Period] = set()
        self.closed: set[Period] = set()

    def at(self, period: Period, rows: int = 0) -> Expected:
        self._next = self._next or min([period, *self._seen])
        while self._next < period:
            if seen := self._seen.get(self._next):
                self._learn(self._next, seen)
            self._next = self._next.shift(1)
        return self._expected(period, rows, self._pattern(period))

    @property
    def closed_weekdays(self) -> frozenset[int]:
        return frozenset(weekday for weekday, lane in self._lanes.items() if lane.closed)

    def is_closed(self, period: Period) -> bool:
        return is_shut(self._monitor, self.closed_weekdays, period)

    def due(self, period: Period) -> Due:
        """By what has been learned so far, whenever the period is."""
        return self._pattern(period).due

    def _lane(self, period: Period) -> _Lane:
        return self._lanes[period.start.weekday() if period.length == "daily" else -1]

    def _pattern(self, period: Period) -> Pattern:
        if period.length == "daily":
            shut = is_closed(self._monitor, self.closed_weekdays, period.start)
            return Pattern(openness=float(not shut))
        return pattern(self._shapes, period, self._monitor.calendar)

    def _expected(self, period: Period, rows: int, shape: Pattern) -> Expected:
        if period in self._accepted:
            return Expected(float(self._accepted[period]))
        if not shape.openness:
            return Expected(closed=True)
        lane = self._lane(period)
        sizes = lane.sizes[-RECENT:]
        if period.length == "daily" and self._monitor.calendar.makes_up(period.start):
            sizes = [size for day in range(5) for size in self._lanes[day].sizes[-RECENT:]]
        usual = median(sizes or self._window) if sizes or self._window else None
        if usual is None and lane.at_least and rows < lane.at_least:
            usual = lane.at_least
        return Expected(usual and usual * shape.openness, shape.due)

    def _learn(self, period: Period, seen: Seen) -> None:
        if seen.due.shares and not self._shapes:
            self._shapes.append((period, tuple(round(1e6 * share) for share in seen.due.shares)))
        shape = self._pattern(period)
        expected = self._expected(period, seen.rows, shape)
        gap = coverage_check(self._monitor, period, Evidence(days=seen.days, due=expected.due))
        volume = volume_check(self._monitor, seen.rows, expected.rows)
        if expected.closed:
            self.closed.add(period)
        elif is_incomplete(seen.rows, expected.rows, [gap, volume]):
            self.incomplete.add(period)
        if seen.vouched and not self._in_window:  # A baseline starts afresh.
            self._lanes.clear()
            self._shapes.clear()
        self._in_window = seen.vouched
        if period.length == "daily" and not self._learn_weekday(period, seen):
            return
        if seen.rows and shape.openness:
            is_high = bool(volume) and seen.rows > (expected.rows or 0)
            is_short = bool(gap or (volume and not is_high))
            self._learn_size(period, seen, shape.openness, is_short, is_high)

    def _learn_weekday(self, day: Period, seen: Seen) -> bool:
        """Returns whether the day is an ordinary one of its weekday."""
        calendar, lane = self._monitor.calendar, self._lane(day)
        if calendar.closes(day.start) or calendar.makes_up(day.start):
            return False
        begun = any(True in other.had_rows for other in self._lanes.values())
        if seen.rows or (begun and (seen.vouched or lane.closed or not lane.had_rows)):
            lane.had_rows.append(bool(seen.rows))
        return True

    def _learn_size(
        self, period: Period, seen: Seen, openness: float, is_short: bool, is_high: bool
    ) -> None:
        lane, size = self._lane(period), seen.rows / openness
        if period in self._accepted:
            self._accept(lane, self._accepted[period] / openness)
        elif seen.vouched:
            lane.add(size, is_high=False)
            self._window.append(seen.rows)
        elif is_short:
            lane.rise.clear()
            return
        elif seen.at_least:
            lane.at_least = size
        else:
            lane.add(size, is_high)
        if seen.days and not (seen.at_least and self._shapes):
            self._shapes.append((period, seen.days))

    def _accept(self, lane: _Lane, size: float) -> None:
        """The other weekdays are taken to have moved in proportion."""
        ratio = size / median(lane.sizes[-RECENT:] or self._window or [size])
        for other in self._lanes.values():
            other.sizes, other.rise = [n * ratio for n in other.sizes[-RECENT:]], []
        lane.sizes = [size]
        self._window.clear()
        self._shapes.clear()


def is_closed(monitor: Monitor, closed_weekdays: frozenset[int], day: date) -> bool:
    """By the calendar, or because its weekday never has rows."""
    calendar = monitor.calendar
    return calendar.closes(day) or (day.weekday() in closed_weekdays and not calendar.makes_up(day))


def is_shut(monitor: Monitor, closed_weekdays: frozenset[int], period: Period) -> bool:
    return all(is_closed(monitor, closed_weekdays, day) for day in period.days)
