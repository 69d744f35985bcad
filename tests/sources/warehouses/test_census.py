"""Every engine puts each row on its local day, and counts the rows that have none."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from psi_tasks.sources.census import take_census
from tests.sources.warehouses.oracle import opened

# It is 10½ or 11 hours ahead of UTC, and its clocks went back on 7 April 2024.
ZONE = ZoneInfo("Australia/Lord_Howe")
START, END, TODAY = date(2024, 4, 1), date(2024, 5, 1), date(2024, 5, 20)
MOMENTS = [
    (datetime(2024, 3, 29, tzinfo=UTC) + timedelta(minutes=minutes)).astimezone(ZONE)
    for minutes in range(0, 36 * 24 * 60, 197)
]
UNDATED = [datetime(1970, 1, 2, 12, tzinfo=ZONE), datetime(2031, 1, 1, 12, tzinfo=ZONE)]
FORMS = {
    "a_date": ("date", lambda m: m.date()),
    "naive": ("timestamp", lambda m: m.replace(tzinfo=None)),
    "zoned": ("zoned", lambda m: m.astimezone(UTC)),
    "iso_time": ("text", lambda m: m.replace(tzinfo=None).isoformat()),
    "offsets": ("text", lambda m: m.astimezone(timezone(timedelta(hours=-3))).isoformat()),
    "day_number": ("bigint", lambda m: int(f"{m:%Y%m%d}")),
    "day_digits": ("text", "{:%Y%m%d}".format),
    "iso_month": ("text", "{:%Y-%m}".format),
    "month_number": ("bigint", lambda m: int(f"{m:%Y%m}")),
}


@pytest.fixture(scope="session")
def dated(engine):
    moments = [*MOMENTS, *UNDATED]
    return engine.load(
        {name: (kind, [*map(f, moments), None]) for name, (kind, f) in FORMS.items()}
    )


@pytest.mark.parametrize("form", FORMS)
def test_rows_are_counted_by_local_day_in_one_statement(engine, dated, form):
    if engine.cannot_hold(FORMS[form][0], form):
        pytest.skip("it has no such form of time")
    days = [moment.date() for moment in MOMENTS if START <= moment.date() < END]
    with opened(dated | {"time_column": form}, ZONE.key) as table:
        census = take_census(table, START, END, TODAY)
        assert len(table.statements) == 1
        assert take_census(table, START, END).undated is None
    assert census.rows == ({START: len(days)} if "month" in form else Counter(days))
    assert census.undated == 3
