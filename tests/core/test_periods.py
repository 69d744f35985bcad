from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from psi_tasks.core.errors import ConfigError
from psi_tasks.core.periods import EXAMPLES, Period


@pytest.mark.parametrize(
    "text, length, start, end",
    [
        ("2012-02-29", "daily", date(2012, 2, 29), date(2012, 3, 1)),
        ("2020-W53", "weekly", date(2020, 12, 28), date(2021, 1, 4)),
        ("2011-12", "monthly", date(2011, 12, 1), date(2012, 1, 1)),
        ("2011-Q4", "quarterly", date(2011, 10, 1), date(2012, 1, 1)),
    ],
)
def test_a_label_names_its_days(text, length, start, end):
    period = Period.parse(text, length)
    assert (period.start, period.end, str(period)) == (start, end, text)


@given(st.dates(date(1900, 1, 1), date(2900, 1, 1)), st.sampled_from(list(EXAMPLES)))
def test_every_day_is_in_one_period_which_its_label_gives_back(day, length):
    period = Period.containing(day, length)
    assert period.shift(-1).end == period.start <= day < period.end
    assert Period.parse(str(period), length) == period


@pytest.mark.parametrize(
    "text, length",
    [("2011-13", "monthly"), ("2011-W53", "weekly"), ("2011-Q5", "quarterly"), ("2011", "daily")],
)
def test_a_wrong_label_shows_a_right_one(text, length):
    with pytest.raises(ConfigError, match=EXAMPLES[length]):
        Period.parse(text, length)


def test_the_last_complete_period_follows_the_monitors_zone():
    now = datetime(2026, 11, 30, 16, tzinfo=UTC)
    assert str(Period.last_complete(now, "monthly", ZoneInfo("Asia/Shanghai"))) == "2026-11"
    assert str(Period.last_complete(now, "monthly", UTC)) == "2026-10"
