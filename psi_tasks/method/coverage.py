"""Which days usually have rows, and which of those a period lacks."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from psi_tasks.config.calendar import Calendar
from psi_tasks.core.days import Days, Due
from psi_tasks.core.periods import Period

#: A kind of day usually has rows if this share of them had.
_USUALLY = 0.75
#: Up to this share of empty days are put down to holidays, and not to the feed's habits.
_HOLIDAYS = 0.05
#: How often chance alone may leave a stretch of days empty somewhere in a period.
_CHANCE = 0.001
_LAST_OF_MONTH = 31
#: Each day's rows, as a multiple of its period's daily mean.
_Sizes = Sequence[tuple[date, float]]


class Pattern(NamedTuple):
    due: Due = Due()
    #: The period's expected rows, as a share of one with no holiday.
    openness: float = 1.0


def pattern(earlier: Iterable[tuple[Period, Days]], period: Period, calendar: Calendar) -> Pattern:
    """Rows follow the weekdays, or else the days of the month, or else no pattern is known."""
    sizes = [
        (day, rows * len(days) / sum(days))
        for before, days in earlier
        for day, rows in zip(before.days, days, strict=True)
        if not (calendar.closes(day) or calendar.makes_up(day))
    ]
    if by_weekday := _usual(sizes, date.weekday):
        size = _weekday_size(by_weekday, sizes, period)
        workday = fmean(by_weekday.values())
        ordinary = sum(map(size, period.days))
        wanted = {day: workday if calendar.makes_up(day) else size(day) for day in period.days}
    elif period.length != "weekly" and (by_place := _usual(sizes, _place)):
        # Such a table is stamped on its days whether they are holidays or not.
        size, ordinary = (lambda day: by_place.get(_place(day), 0.0)), 0.0
        wanted = {day: size(day) for day in period.days}
    else:
        return Pattern(openness=float(not all(map(calendar.closes, period.days))))
    due = [0.0 if calendar.closes(day) else rows for day, rows in wanted.items()]
    total = sum(due)
    shares = tuple(round(rows / total, 6) for rows in due) if total else ()
    patchy = fmean([not rows for day, rows in sizes if size(day)] or [0])
    patchy = round(patchy, 6) if patchy > _HOLIDAYS else 0.0
    return Pattern(Due(shares, patchy), total / ordinary if ordinary else 1.0)


def _usual(sizes: _Sizes, kind: Callable[[date], int]) -> dict[int, float]:
    """The mean size of each kind of day that usually has rows, if those hold most of the rows."""
    found = _grouped(sizes, kind)
    usual = {k: own for k, own in found.items() if fmean(map(bool, own)) >= _USUALLY}
    explains = sum(map(sum, usual.values())) > sum(rows for _, rows in sizes) / 2
    return {k: fmean(own) for k, own in usual.items()} if explains else {}


def _weekday_size(
    by_weekday: dict[int, float], sizes: _Sizes, period: Period
) -> Callable[[date], float]:
    """By weekday, bar the days of the month that tend to be empty, such as all after the 28th."""
    idle: set[int] = set()
    if period.length != "weekly":
        places = _grouped([(day, n) for day, n in sizes if day.weekday() in by_weekday], _place)
        idle = {place for place, own in places.items() if fmean(map(bool, own)) < 0.5}
        idle |= {29, 30} - {_place(day) for day, _ in sizes}
    return lambda day: 0.0 if _place(day) in idle else by_weekday.get(day.weekday(), 0.0)


def _grouped(sizes: _Sizes, kind: Callable[[date], int]) -> dict[int, list[float]]:
    found = defaultdict(list)
    for day, rows in sizes:
        found[kind(day)].append(rows)
    return found


def _place(day: date) -> int:
    return _LAST_OF_MONTH if (day + timedelta(1)).day == 1 else day.day


class Lack(NamedTuple):
    """Days that usually have rows and have none."""

    #: Each unbroken stretch of them, as positions in the period.
    stretches: Sequence[Sequence[int]] = ()
    share: float = 0.0
    #: The last day that usually has rows is among them.
    to_the_end: bool = False


def lack(days: Days, due: Due) -> Lack:
    """It leaves out days that few rows, or a patchy feed, could leave empty by chance."""
    shares, rows = due.shares, sum(days)
    if not (shares and rows):
        return Lack()
    wanted = [i for i, share in enumerate(shares) if share]
    stretches = []
    for is_empty, group in groupby(wanted, lambda i: not days[i]):
        stretch = list(group)
        chance = math.prod(max(math.exp(-rows * shares[i]), due.patchy) for i in stretch)
        if is_empty and chance * len(wanted) <= _CHANCE:
            stretches.append(stretch)
    share = sum(shares[i] for stretch in stretches for i in stretch)
    elsewhere = sum(n for n, its in zip(days, shares, strict=True) if not its) / rows
    if elsewhere >= share / 2:  # The rows came on other days, as when a load moves off a holiday.
        return Lack()
    return Lack(stretches, share, stretches[-1][-1] == wanted[-1])
