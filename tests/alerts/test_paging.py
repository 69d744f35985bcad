"""On-call is woken for what matters, and only for that."""

from datetime import date

import pytest

from benchmarks import paging
from psi_tasks.pipeline.readiness import is_ready
from tests.support.feed import periods

DAY = {"rows": 400}


def on_weekdays(day):
    return day.weekday() < 5


def test_an_acknowledged_alert_hides_neither_a_missing_score_nor_a_constant_one(feed):
    feed.start()
    assert feed.live("2025-04", shift=0.65) == ["[ALERT] m 2025-04: drift in score"]
    feed.psi("alerts", "ack", "m")
    assert feed.live("2025-05", score=None) == [
        "[ALERT] m 2025-05: missing values in score; worse drift in score"
    ]
    assert feed.live("2025-06", score=600) == [
        "[ALERT] m 2025-06: nearly all rows in one bin in score"
    ]


@pytest.mark.parametrize(("missing", "pages"), [(8, False), (12, True)])
def test_missing_scores_page_from_ten_points_and_missing_inputs_never(feed, missing, pages):
    feed.start(thresholds={"warn": 5, "alert": 9}).load("2025-04")
    where = "WHERE day > '2025-04' AND rowid % 100 <"
    feed.workspace.sql(f"UPDATE scores SET score = NULL {where} {missing}")
    feed.workspace.sql(f"UPDATE scores SET x = NULL {where} 50")
    feed.run("2025-04")
    assert feed.titles() == ["[ALERT] m 2025-04: missing values in score"] * pages
    assert feed.open().keys() == {("score", "missing_rate"), ("x", "missing_rate")}


def test_an_alert_is_worse_each_time_that_it_has_doubled_since_it_was_told(feed_on_each_store):
    feed = feed_on_each_store
    feed.start().live("2025-04", shift=0.6)
    feed.psi("alerts", "ack", "m")
    assert feed.live("2025-05", shift=0.72) == [] and feed.open()["score", "psi"]["acked_by"]
    assert feed.live("2025-06", shift=1) == ["[ALERT] m 2025-06: worse drift in score"]
    assert feed.open()["score", "psi"]["acked_by"] is None
    assert feed.live("2025-07", shift=1.1) == []
    assert " up from " in feed.webhook.texts("page")[0]


def test_a_small_segment_goes_to_the_digest(feed):
    feed.start(segments=["channel"], rows=4000).load("2025-04", rows=4000, web=0.01)
    feed.workspace.sql("UPDATE scores SET score = 900 WHERE day > '2025-04' AND channel = 'web'")
    feed.run("2025-04")
    assert feed.titles() == []
    assert "alert score in channel=web" in feed.webhook.texts("digest")[0]


@pytest.mark.parametrize("window", ["2025-03-09", "2025-03-04"])
def test_a_weekday_that_never_has_rows_is_closed_with_no_setting(feed, window):
    feed.start("2025-03-03", window, on=on_weekdays, **DAY)
    feed.load("2025-03-05", "2025-03-14", on=on_weekdays, **DAY)
    assert feed.live("2025-03-15", "2025-03-30", on=on_weekdays, **DAY) == []
    job = feed.workspace.job()
    assert is_ready(job, job.period("2025-03-29"))
    assert feed.run("2025-03-30", "--fail-on", "warn").status == 0
    assert (len(feed.stored()), feed.status()["problems"]) == (10, [])
    feed.live("2025-03-31", **DAY)
    assert not is_ready(job, job.period("2025-04-01"))
    assert feed.live("2025-04-01", rows=0) == ["[ALERT] m 2025-04-01: no rows"]
    feed.after("2025-06-20")
    feed.backfill("2025-04-02", "2025-06-20")
    assert feed.stored()["2025-06-20"]["status"] == "no_data"


def test_a_scheduler_that_rests_at_weekends_leaves_no_gap(feed):
    feed.start("2025-03-03", "2025-03-09", on=on_weekdays, **DAY)
    feed.live("2025-03-14", **DAY)
    feed.after("2025-03-17")
    assert feed.status()["problems"] == []
    feed.live("2025-03-17", **DAY)
    assert feed.status()["problems"] == []


def test_stray_rows_on_a_closed_day_neither_page_nor_open_it(feed):
    feed.start("2025-03-03", "2025-03-16", on=on_weekdays, **DAY)
    assert feed.live("2025-03-22", rows=150, score=None) == []
    assert feed.live("2025-03-23", "2025-03-30", on=on_weekdays, **DAY) == []


def test_a_normal_saturday_after_a_long_holiday_is_silent(feed):
    feed.start("2025-01-06", "2025-01-19", rows=1000).live("2025-01-25", "2025-02-01", rows=200)
    feed.live("2025-02-02", "2025-02-07", rows=1000)
    assert (feed.live("2025-02-08", rows=1000), feed.failed("2025-02-08")) == ([], [])


def test_chinas_holidays_are_closed_and_its_working_weekends_are_not(feed):
    """In 2024, 10 to 17 February were holidays, and Sundays the 4th and the 18th were worked."""
    calendar = {"closed": ["sat", "Sunday", "2024-02-09"], "holidays": "CN"}
    feed.start("2024-01-22", "2024-01-28", on=on_weekdays, calendar=calendar, **DAY)
    assert feed.live("2024-02-04", **DAY) == []
    assert feed.live("2024-02-05", "2024-02-17", on=lambda d: d < date(2024, 2, 9), **DAY) == []
    assert feed.live("2024-02-18", rows=0) == ["[ALERT] m 2024-02-18: no rows"]


@pytest.mark.parametrize(
    ("calendar", "says"),
    [({"closed": ["sa"]}, "no weekday or date"), ({"holidays": "China!"}, "no holidays are known")],
)
def test_a_wrong_calendar_is_refused(workspace, calendar, says):
    workspace.monitor(calendar=calendar)
    assert says in workspace.psi("validate", status=2).err


SHIFTS = [1, 0, 1, 0, 0, 1, 0, 0, 0, 0, 1]


def test_daily_drift_pages_at_once_and_resolves_after_three_clean_days(feed):
    feed.start("2025-03-01", "2025-03-07", **DAY)
    for day, shift in zip(periods("2025-03-08", "2025-03-18"), SHIFTS, strict=True):
        feed.live(str(day), shift=shift, **DAY)
        feed.run(str(day))
    assert [title.partition(":")[0] for title in feed.titles()] == [
        "[ALERT] m 2025-03-08",
        "[RESOLVED] m 2025-03-16",
        "[ALERT] m 2025-03-18",
    ]


def test_the_same_periods_give_the_same_incidents_in_a_backfill(feed):
    def incidents():
        fields = ("feature", "check", "state", "opened_period", "last_period", "closed_period")
        found = feed.psi("alerts", "list", "--all", "--format", "json").json
        return [[incident[field] for field in fields] for incident in found]

    feed.start("2025-03-01", "2025-03-07", notify={"after": 2, "resolve_after": 2}, **DAY)
    for day, shift in zip(periods("2025-03-08", "2025-03-18"), SHIFTS, strict=True):
        feed.live(str(day), shift=shift, rows=100 if day.start.day == 15 else 400)
    one_by_one = incidents()
    (feed.workspace.root / "psi.db").unlink()
    feed.backfill("2025-03-08", "2025-03-18")
    assert incidents() == one_by_one and len(one_by_one) > 3


def test_after_holds_back_drift_and_never_an_outage(feed):
    feed.start(notify={"after": 2})
    assert feed.live("2025-04", shift=0.7) + feed.live("2025-04", shift=0.7) == []
    assert (feed.status()["verdict"], feed.status()["problems"]) == ("alert", [])
    assert feed.live("2025-05") + feed.live("2025-06", shift=0.7) == []
    assert feed.live("2025-07", shift=0.7) == ["[ALERT] m 2025-07: drift in score"]
    assert feed.live("2025-08", rows=0) == ["[ALERT] m 2025-08: no rows"]


@pytest.mark.parametrize("why", ["backfill", "silence"])
def test_what_is_open_and_untold_shows_in_status_and_deliver_sends_it(feed, why):
    feed.start().load("2025-04", shift=1)
    feed.after("2025-04")
    if why == "silence":
        feed.psi("alerts", "silence", "m", "--for", "1d", "--reason", "A release")
        feed.run("2025-04")
        assert feed.status()["healthy"]
        feed.clock.sleep(86_400)
    else:
        feed.backfill("2025-04", "2025-04")
    assert "untold: `psi alerts deliver m`" in feed.psi("status", status=1).out
    for _ in range(2):
        feed.psi("alerts", "deliver")
    assert (feed.titles(), feed.status()["healthy"]) == (
        ["[ALERT] m 2025-04: drift in score"],
        True,
    )


def test_a_resolve_that_was_discarded_is_sent_by_the_next_run(feed):
    feed.start().live("2025-04", shift=1)
    feed.load("2025-05")
    feed.webhook.refusals += [503] * 8
    feed.after("2025-05")
    feed.run("2025-05", status=1)
    feed.psi("alerts", "discard", "m", "page")
    assert feed.live("2025-06") == ["[RESOLVED] m 2025-06: no longer: drift in score"]


def test_a_channel_that_is_no_longer_named_still_hears_that_its_alert_is_over(feed):
    feed.start().live("2025-04", shift=1)
    feed.edit(notify={"page": []})
    assert feed.live("2025-05", rows=0) == []
    assert feed.live("2025-06") == ["[RESOLVED] m 2025-06: no longer: drift in score"]


@pytest.mark.integration
def test_a_year_pages_for_each_outage_on_its_first_day_and_seldom_else():
    pages = paging.replay()
    causes = ["no rows", "unusual row count", "missing values", "in one bin", "a copy"]
    for day, cause in zip(paging.OUTAGES, causes, strict=True):
        assert cause in pages.pop(day)
    assert 1 <= len(pages) <= 4
