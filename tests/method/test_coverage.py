"""Which days usually have rows is learned, whatever the feed's habit."""

from datetime import timedelta

import numpy as np
import pytest

from psi_tasks.config.calendar import Calendar
from psi_tasks.method.coverage import lack, pattern
from tests.support.feed import periods

MONTHS = periods("2023-01", "2025-12")


def is_workday(day):
    return day.weekday() < 5


def workdays(day):
    return [other for other in periods(f"{day:%Y-%m}")[0].days if is_workday(other)]


HABITS = {
    "every day": lambda day: True,
    "weekdays": is_workday,
    "not Sundays": lambda day: day.weekday() < 6,
    "Fridays": lambda day: day.weekday() == 4,
    "the 1st": lambda day: day.day == 1,
    "the 15th and the last": lambda day: day.day == 15 or (day + timedelta(1)).day == 1,
    "the first workday": lambda day: day == workdays(day)[0],
    "the last workday": lambda day: day == workdays(day)[-1],
    "up to the 28th": lambda day: day.day <= 28,
    "up to the 20th": lambda day: day.day <= 20,
}


def spread(random, period, rows, on):
    weights = np.array([float(on(day)) for day in period.days])
    return tuple(random.multinomial(rows, weights / weights.sum()).tolist())


def lacks(months, remembered, calendar=None):
    for i in range(1, len(MONTHS)):
        earlier = list(zip(MONTHS, months, strict=True))[max(0, i - remembered) : i]
        yield lack(months[i], pattern(earlier, MONTHS[i], calendar or Calendar()).due)


@pytest.mark.parametrize("habit", HABITS)
def test_no_habit_fails_at_any_size_or_length_of_history(habit):
    random = np.random.default_rng(0)
    for rows in (30, 100, 300, 5000):
        months = [spread(random, month, rows, HABITS[habit]) for month in MONTHS]
        for remembered in (1, 2, 6):
            assert max(found.share for found in lacks(months, remembered)) < 0.1, (rows, remembered)


def test_a_feed_that_skips_days_at_random_rarely_fails():
    random = np.random.default_rng(0)
    months = [spread(random, month, 5000, lambda _: random.random() < 0.8) for month in MONTHS]
    assert sum(found.share >= 0.1 for found in lacks(months, 6)) <= 1


@pytest.mark.parametrize("habit", ["every day", "weekdays", "Fridays", "up to the 28th"])
@pytest.mark.parametrize("remembered", [1, 6])
def test_the_last_third_is_always_missed(habit, remembered):
    random, on = np.random.default_rng(0), HABITS[habit]
    for i in range(6, len(MONTHS)):
        earlier = [(month, spread(random, month, 2000, on)) for month in MONTHS[i - remembered : i]]
        days = spread(random, MONTHS[i], 1300, lambda day: on(day) and day.day <= 20)
        found = lack(days, pattern(earlier, MONTHS[i], Calendar()).due)
        assert found.to_the_end and found.share >= 0.1, MONTHS[i]


def test_the_spring_festival_is_no_gap_and_lowers_the_expected_rows():
    """In 2024, 10 to 17 February were holidays, and Sundays the 4th and the 18th were worked."""
    random, (february,) = np.random.default_rng(0), periods("2024-02")
    earlier = [(month, spread(random, month, 200_000, is_workday)) for month in MONTHS[10:12]]
    days = spread(
        random,
        february,
        2000,
        lambda d: d.day in (4, 18) or (is_workday(d) and not 10 <= d.day <= 17),
    )
    shape = pattern(earlier, february, Calendar(holidays="CN"))
    assert lack(days, shape.due).share == 0
    assert shape.openness == pytest.approx(18 / 21, abs=0.01)
    assert lack(days, pattern(earlier, february, Calendar()).due).share > 0.2
