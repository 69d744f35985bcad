"""Every kind of time column puts each row in exactly one period."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from psi_tasks.core.bins import NumericBins
from psi_tasks.core.errors import PsiError
from tests.sources.warehouses.oracle import JANUARY, opened

ZONE = ZoneInfo("Europe/Berlin")
MONTHS = [date(2024, month, 1) for month in range(3, 12)]
# Midnight on each 1st, and the moments around it, in winter and summer time.
MOMENTS = [
    (datetime(2024, month, 1, tzinfo=ZONE).astimezone(UTC) + step).astimezone(ZONE)
    for month in range(2, 13)
    for step in [timedelta(microseconds=-1), timedelta(0), timedelta(hours=1)]
    + [timedelta(hours=-1)] * month
]
OFFSETS = [timezone(timedelta(hours=hours)) for hours in (14, -11, 5.75, -3.5, 0)]


def _with_offset(i, moment):
    text = moment.astimezone(OFFSETS[i % 5]).isoformat(" T"[i % 2])
    return [text, text.replace("+00:00", "Z"), text[:-3] + text[-2:], text.removesuffix(":00")][
        i % 4
    ]


FORMS = {
    "a_date": ("date", [m.date() for m in MOMENTS]),
    "naive": ("timestamp", [m.replace(tzinfo=None) for m in MOMENTS]),
    "zoned": ("zoned", [m.astimezone(UTC) for m in MOMENTS]),
    "iso_day": ("text", [f"{m:%Y-%m-%d}" for m in MOMENTS]),
    "iso_month": ("text", [f"{m:%Y-%m}" for m in MOMENTS]),
    "iso_time": ("text", [m.replace(tzinfo=None).isoformat(" T"[m.month % 2]) for m in MOMENTS]),
    "offsets": ("text", [_with_offset(i, m) for i, m in enumerate(MOMENTS)]),
    "day_number": ("bigint", [int(f"{m:%Y%m%d}") for m in MOMENTS]),
    "month_number": ("bigint", [int(f"{m:%Y%m}") for m in MOMENTS]),
    "day_digits": ("text", [f"{m:%Y%m%d}" for m in MOMENTS]),
    "month_digits": ("text", [f"{m:%Y%m}" for m in MOMENTS]),
}


@pytest.fixture(scope="session")
def times(engine):
    columns = {name: (kind, [None, *values]) for name, (kind, values) in FORMS.items()}
    return engine.load(columns | {"x": ("double", [1.0] * (len(MOMENTS) + 1))})


@pytest.mark.parametrize("form", FORMS)
def test_a_row_at_midnight_on_the_first_is_in_that_month_and_no_other(engine, times, form):
    if engine.cannot_hold(FORMS[form][0], form):
        pytest.skip("it has no such form of time")
    expected = Counter(moment.date().replace(day=1) for moment in MOMENTS)
    with opened(times | {"time_column": form}, ZONE.key) as table:
        table.refuse_stray_times(MONTHS)
        tally = table.rows(MONTHS).count({"x": NumericBins()})
        assert table.row_counts(MONTHS[1:3]) == [expected[MONTHS[1]]]
    assert [tally.rows(i) for i in range(8)] == [expected[month] for month in MONTHS[:-1]]


def test_days_have_23_and_25_hours_when_the_clocks_change(engine):
    """Havana skips midnight in March, and repeats it in November."""
    if "zoned" in engine.lacks:
        pytest.skip("it has no instants")
    hours = [datetime(2024, 3, 1, tzinfo=UTC) + timedelta(hours=h) for h in range(24 * 15)]
    hours += [hour + timedelta(days=238) for hour in hours]
    source = engine.load({"day": ("zoned", hours), "x": ("double", [1.0] * len(hours))})
    with opened(source, "America/Havana") as table:
        assert table.row_counts([date(2024, 3, day) for day in range(9, 13)]) == [24, 23, 24]
        assert table.row_counts([date(2024, 11, day) for day in range(2, 6)]) == [24, 25, 24]


MIXED = {
    "slashes": ("2024-01-15", "2024/01/20"),
    "day_first": ("2024-01-15", "20/01/2024"),
    "month_first": ("2024-01-15", "01/20/2024"),
    "unpadded": ("2024-01-15", "2024-1-20"),
    "compact": ("2024-01-15", "20240120"),
    "epoch": ("2024-01-15", "1705708800"),
    "word": ("2024-01-15", "soon"),
    "offset_too": ("2024-01-15 10:00:00", "2024-01-31 23:00:00-05:00"),
    "naive_too": ("2024-01-15T10:00:00Z", "2024-01-31T23:00:00"),
    "dashes_too": ("20240115", "2024-01-20"),
    "unreadable": ("15.01.2024", "16.01.2024"),
}


def test_unreadable_or_mixed_times_are_refused_and_never_dropped(engine):
    if not engine.url:
        pytest.skip("the file readers parse times themselves, and have their own tests")
    columns = {name: ("text", [usual] * 5 + [odd]) for name, (usual, odd) in MIXED.items()}
    columns["months_too"] = ("bigint", [20240115] * 5 + [202401])
    columns["seconds"] = ("bigint", [1705708800] * 6)
    if "dialect" in engine.lacks:
        del columns["naive_too"]
    source = engine.load(columns)
    for name, (_, values) in columns.items():
        with opened(source | {"time_column": name}) as table, pytest.raises(PsiError) as refusal:
            table.refuse_stray_times(JANUARY)
        fault = "cannot be read" if name in ("unreadable", "seconds") else "mixes forms"
        assert f"{name!r} {fault}" in str(refusal.value).lower()
        assert str(values[0]) in str(refusal.value)


def test_a_column_of_months_cannot_be_cut_into_days(times):
    with (
        opened(times | {"time_column": "month_number"}) as table,
        pytest.raises(PsiError, match="holds months"),
    ):
        table.row_counts([date(2024, 3, 1), date(2024, 3, 2)])
