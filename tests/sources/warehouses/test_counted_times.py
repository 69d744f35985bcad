"""Times as epoch numbers, SAS days, years, or a year, a month and a day apart."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from psi_tasks.core.bins import NumericBins
from psi_tasks.core.errors import ConfigError
from psi_tasks.sources.census import take_census
from tests.sources.warehouses.oracle import JANUARY, opened

ZONE = ZoneInfo("Australia/Lord_Howe")
# Each side of every midnight, over a new year and a leap day.
MOMENTS = [
    (datetime(2023, 12, 20, tzinfo=ZONE) + timedelta(days)).astimezone(UTC) + timedelta(seconds=s)
    for days in range(0, 80)
    for s in (-1, 0)[: 1 + days % 3]
]
LOCAL = [moment.astimezone(ZONE) for moment in MOMENTS]
DAYS = [moment.date() for moment in LOCAL]
UNDATED = [datetime(1970, 1, 1, tzinfo=UTC), datetime(2031, 1, 1, tzinfo=UTC)]
COLUMNS = {
    "seconds": ("bigint", lambda m: int(m.timestamp())),
    "fractions": ("double", lambda m: m.timestamp() + 0.75),
    "millis": ("bigint", lambda m: int(m.timestamp()) * 1000 + 999),
    "sas": ("double", lambda m: float(m.toordinal() - date(1960, 1, 1).toordinal())),
    "y": ("bigint", lambda m: m.year),
    "m": ("bigint", lambda m: m.month),
    "d": ("bigint", lambda m: m.day),
    "y_text": ("text", "{:%Y}".format),
    "m_text": ("text", "{:%m}".format),
    "d_text": ("text", lambda m: str(m.day)),
}
BY_DAY = {
    "seconds": {"time_column": "seconds", "date_format": "epoch_seconds"},
    "fractions": {"time_column": "fractions", "date_format": "epoch_seconds"},
    "millis": {"time_column": "millis", "date_format": "epoch_millis"},
    "sas": {"time_column": "sas", "date_format": "sas"},
    "parts": {"time_column": ["y", "m", "d"]},
    "text_parts": {"time_column": ["y_text", "m_text", "d_text"]},
}


@pytest.fixture(scope="session")
def counted(engine):
    moments = [*LOCAL, *UNDATED]
    columns = {name: (kind, [*map(f, moments), None]) for name, (kind, f) in COLUMNS.items()}
    return engine.load(columns | {"x": ("double", [1.0] * (len(moments) + 1))})


@pytest.mark.parametrize("form", BY_DAY)
def test_each_row_is_on_its_local_day(counted, form):
    weeks = [date(2023, 12, 25) + timedelta(weeks=i) for i in range(11)]
    with opened(counted | BY_DAY[form], ZONE.key) as table:
        table.refuse_stray_times(weeks)
        tally = table.rows(weeks).count({"x": NumericBins()})
        census = take_census(table, weeks[0], weeks[-1], date(2024, 5, 20))
        assert census.undated == (None if table.undated_skipped else 3)
        assert table.dates_found()[0] == DAYS[0]
    by_week = Counter((day - weeks[0]).days // 7 for day in DAYS)
    assert [tally.rows(i) for i in range(10)] == [by_week[i] for i in range(10)]
    assert census.rows == Counter(day for day in DAYS if weeks[0] <= day < weeks[-1])


@pytest.mark.parametrize("columns", [["y", "m"], ["y_text", "m_text"], "y", "y_text"], ids=str)
def test_months_and_years_are_counted_whole(counted, columns):
    years = [date(year, 1, 1) for year in (2023, 2024, 2025)]
    by_year = isinstance(columns, str)
    firsts = Counter(day.replace(month=1 if by_year else day.month, day=1) for day in DAYS)
    with opened(counted | {"time_column": columns, "where": "seconds > 0 AND y < 2030"}) as table:
        table.refuse_stray_times(years)
        assert table.row_counts(years) == list(Counter(day.year for day in DAYS).values())
        assert take_census(table, years[0], years[-1]).rows == firsts
        assert table.dates_found() == (min(firsts), max(firsts))
        with pytest.raises(ConfigError, match="holds years" if by_year else "holds months"):
            table.row_counts([date(2024, 1, 1), date(2024, 1, 2)])


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"time_column": "millis", "date_format": "epoch_seconds"}, "is not epoch_seconds"),
        ({"time_column": "seconds", "date_format": "epoch_millis"}, "is not epoch_millis"),
        ({"time_column": "seconds", "date_format": "sas"}, "is not sas"),
        ({"time_column": ["y", "d", "m"]}, "is no month"),
        ({"time_column": ["d", "m", "y"]}, "is no year"),
        ({"time_column": "seconds"}, "epoch_seconds"),
    ],
)
def test_the_wrong_unit_or_order_is_refused(counted, settings, says):
    with opened(counted | settings) as table, pytest.raises(ConfigError, match=says):
        table.refuse_stray_times(JANUARY)
        table.row_counts(JANUARY)
