from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from psi_tasks.airflow.period import day_typed, last_day_typed, period_of_run
from psi_tasks.config import Monitor
from psi_tasks.core.errors import ConfigError

NOW = "2026-06-15T12:00Z"
YEARS = (date(2000, 1, 1), date(2026, 1, 1))
ZONES = ["UTC", "Asia/Shanghai", "America/Sao_Paulo", "Pacific/Kiritimati", "Pacific/Pago_Pago"]


def period(
    zone, run_type, logical_date, run_after=NOW, asked=None, length="monthly", interval=None
):
    source = {"path": "x.csv", "time_column": "day"}
    monitor = Monitor(source=source, score="score", timezone=zone, period=length)
    dates = (text and datetime.fromisoformat(text) for text in (logical_date, run_after))
    return str(period_of_run(monitor, run_type, *dates, asked, interval))


@pytest.mark.parametrize("run_type", ["scheduled", "backfill"])
@pytest.mark.parametrize(
    ("length", "starts", "wanted"),
    [
        ("daily", "2025-11-30T16:00Z", "2025-12-01"),
        ("weekly", "2025-12-28T16:00Z", "2026-W01"),
        ("monthly", "2025-11-30T16:00Z", "2025-12"),
        ("quarterly", "2025-09-30T16:00Z", "2025-Q4"),
        ("yearly", "2024-12-31T16:00Z", "2025"),
    ],
)
def test_an_automatic_run_is_about_the_local_period_that_starts_at_its_date(
    run_type, length, starts, wanted
):
    assert period("Asia/Shanghai", run_type, starts, length=length) == wanted


@given(st.sampled_from(ZONES), st.dates(*YEARS))
def test_a_day_is_itself_even_if_daylight_saving_moves_its_start_by_an_hour(zone, day):
    start = datetime(day.year, day.month, day.day, tzinfo=ZoneInfo(zone)).astimezone(UTC)
    for hours in (-1, 0, 1):
        moved = (start + timedelta(hours=hours)).isoformat()
        assert period(zone, "scheduled", moved, length="daily") == day.isoformat()


@pytest.mark.parametrize(
    ("zone", "run_after", "wanted"),
    [
        ("Asia/Shanghai", "2026-05-31T15:59Z", "2026-04"),
        ("Asia/Shanghai", "2026-05-31T16:00Z", "2026-05"),
        ("America/New_York", "2026-06-01T00:00Z", "2026-04"),
    ],
)
def test_a_manual_run_with_no_logical_date_is_about_the_last_complete_period(
    zone, run_after, wanted
):
    assert period(zone, "manual", None, run_after) == wanted


@pytest.mark.parametrize("zone", ZONES)
def test_a_bare_date_means_the_same_day_in_every_zone(zone):
    assert period(zone, "manual", "2011-04-01T00:00Z") == "2011-03"
    assert period(zone, "manual", "2011-03-31T00:00Z") == "2011-02"


def test_a_run_started_at_midnight_utc_is_not_about_a_month_that_has_not_ended():
    now = "2026-06-01T00:00Z"
    assert period("America/New_York", "operator_triggered", now, now) == "2026-04"


def test_the_period_parameter_decides_a_manual_run_but_not_a_backfills_runs():
    assert period("UTC", "manual", "2025-01-01T00:00Z", asked="2011-03") == "2011-03"
    assert period("UTC", "backfill", "2025-01-01T00:00Z", asked="2011-03") == "2025-01"


def test_a_manual_run_of_a_yearly_monitor_is_about_last_year_or_the_year_asked_for():
    assert period("America/New_York", "manual", None, length="yearly") == "2025"
    assert period("America/New_York", "manual", "2024-01-01T00:00Z", length="yearly") == "2023"
    assert period("America/New_York", "manual", None, asked="2011", length="yearly") == "2011"


def test_a_period_of_another_length_is_refused():
    with pytest.raises(ConfigError, match="not a monthly period"):
        period("UTC", "manual", None, asked="2011-Q1")


BROWSERS = ["UTC", "America/New_York", "Asia/Shanghai", "Asia/Kathmandu", "Pacific/Auckland"]


def typed(text, browser):
    """As Airflow's forms send it."""
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(browser)).astimezone(UTC)


@given(st.sampled_from(ZONES[:3]), st.sampled_from(BROWSERS), st.dates(*YEARS))
def test_a_form_gives_the_days_that_were_typed_from_any_zone(zone, browser, day):
    assert day_typed(typed(f"{day}", browser), ZoneInfo(zone)) == day
    assert last_day_typed(typed(f"{day}T23:59:59.999", browser), ZoneInfo(zone)) == day


@pytest.mark.parametrize("browser", BROWSERS)
@pytest.mark.parametrize("end", ["2025-06-30", "2025-06-30T23:59", "2025-07-01"])
def test_a_data_interval_of_one_period_is_that_period(browser, end):
    interval = (typed("2025-06-01", browser), typed(end, browser))
    assert period("UTC", "manual", NOW, interval=interval) == "2025-06"


@pytest.mark.parametrize("days", [("2025-06-01", "2025-08-01"), ("2025-06-10", "2025-07-01")])
def test_any_other_data_interval_is_refused(days):
    with pytest.raises(ConfigError, match="is not one monthly period"):
        period("UTC", "manual", NOW, interval=tuple(typed(day, "UTC") for day in days))
