"""The warehouse forgets, and the store does not."""

import shutil
from datetime import timedelta

import openpyxl
import pytest

from tests.support.workspace import psi

TIGHT = {"warn": 0.02, "alert": 0.05}


def brief(feed, feature="score"):
    return {period: (r["status"], r["rows"]) for period, r in feed.stored(feature).items()}


@pytest.fixture
def lived(feed):
    """April is calm, and May's score has moved a little: a PSI of about 0.07."""
    feed.start().load("2025-04")
    feed.load("2025-05", shift=0.25)
    feed.load("2025-06")
    feed.after("2025-06")
    feed.backfill("2025-04", "2025-06")
    assert {status for status, _ in brief(feed).values()} == {"ok"}
    return feed


def test_a_change_of_rules_is_judged_from_the_store_with_no_scan(lived):
    before = lived.stored()
    lived.workspace.warehouse.unlink()
    lived.edit(thresholds=TIGHT)
    assert "3 restated" in lived.backfill("2025-04", "2025-06").err
    after = lived.stored()
    assert [r["status"] for r in after.values()] == ["ok", "alert", "ok"]
    assert [(r["psi"], r["bins"]) for r in after.values()] == [
        (r["psi"], r["bins"]) for r in before.values()
    ]
    assert "3 skipped as current" in lived.backfill("2025-04", "2025-06").err


def test_judging_again_gives_what_a_recount_would(feed):
    feed.start(segments=["channel"]).live("2025-04", shift=0.4, web=0.5)
    feed.edit(thresholds=TIGHT, smoothing="laplace", checks={"out_of_range": 0.005})
    feed.backfill("2025-04", "2025-04")
    assert "1 unchanged" in feed.backfill("2025-04", "2025-04", "--recount").err


@pytest.mark.parametrize("purged", ["2025-06-01", "2025-05-20", "2025-05-03"])
@pytest.mark.parametrize("how", ["recount", "lookback", "rerun", "new expectation"])
def test_purged_months_are_kept_and_judged_under_the_new_threshold(lived, how, purged):
    lived.purge(purged)
    lived.edit(thresholds=TIGHT, lookback=2 * (how == "lookback"))
    if how == "new expectation":
        lived.edit(expectations=[{"type": "expect_column_to_exist", "column": "x"}])
    if how in ("lookback", "rerun"):
        said = lived.run("2025-06" if how == "lookback" else "2025-05").err
    else:
        said = lived.backfill("2025-04", "2025-06", *["--recount"] * (how == "recount")).err
    assert "2025-05 is kept as stored" in said
    assert brief(lived) == {
        "2025-04": ("ok", 2000),
        "2025-05": ("alert", 2000),
        "2025-06": ("ok", 2000),
    }
    assert lived.titles() == []


def test_force_replaces_a_result_and_reinstate_brings_it_back(feed_on_each_store):
    feed = feed_on_each_store
    feed.start().live("2025-04")
    feed.purge("2025-05")
    feed.run("2025-04", "--force")
    assert (brief(feed), list(feed.open())) == ({"2025-04": ("no_data", 0)}, [(None, "no_data")])
    which = ("m", "--period", "2025-04", "--reason", "A slip", "--by", "risk")
    assert "It has: 1, 2" in feed.psi("reinstate", *which, "--revision", 7, status=2).err
    feed.psi("reinstate", *which, "--revision", 1)
    assert (brief(feed), feed.open()) == ({"2025-04": ("ok", 2000)}, {})
    feed.psi("withdraw", *which)
    assert brief(feed) == {}
    feed.load("2025-04", rows=2100)
    feed.run("2025-04")
    assert feed.stored()["2025-04"]["revision"] == 3
    assert len(feed.workspace.results("--revisions")) == 3 * 2
    feed.psi("report", "m", "--output", feed.workspace.root / "book.xlsx")
    rows = openpyxl.load_workbook(feed.workspace.root / "book.xlsx")["Withdrawals"].values
    assert [row[:5] for row in rows][1:] == [
        ("2025-04", event, "1", "A slip", "risk") for event in ("reinstated", "withdrawn")
    ]


def test_a_doubled_load_that_is_cleaned_up_and_late_rows_both_restate(feed):
    feed.start().live("2025-04", rows=4000)
    for rows in (2000, 1950, 2100):
        feed.live("2025-04", rows=rows)
        assert brief(feed) == {"2025-04": ("ok", rows)}


def test_a_short_month_is_not_made_shorter_by_a_purge(feed):
    feed.start().live("2025-04", rows=500)
    feed.purge("2025-05")
    feed.backfill("2025-04", "2025-04")
    assert brief(feed) == {"2025-04": ("warn", 500)}


@pytest.mark.parametrize("column_is_gone", [False, True])
def test_dropping_an_input_or_a_segment_leaves_earlier_periods_as_they_were(feed, column_is_gone):
    feed.start(segments=["channel"]).live("2025-04", x_shift=1)
    before = feed.workspace.results("--revisions")
    feed.load("2025-05", "2025-06")
    feed.after("2025-06")
    feed.edit(features=[], segments=[])
    feed.workspace.baseline("2025-05", version="v2")
    feed.edit(baselines=[{"version": "v1"}, {"version": "v2", "from": "2025-06"}])
    if column_is_gone:
        feed.workspace.sql("ALTER TABLE scores DROP x; ALTER TABLE scores DROP channel")
    for options in ((), ("--recount",)):
        feed.backfill("2025-04", "2025-06", *options)
        assert feed.workspace.results("--revisions", "--period", "2025-04") == before
    feed.edit(thresholds=TIGHT)
    feed.backfill("2025-04", "2025-06")
    assert (brief(feed, "x"), feed.open()) == ({"2025-04": ("alert", 2000)}, {})


def test_a_column_that_the_source_loses_does_not_blank_its_history(lived):
    lived.workspace.sql("ALTER TABLE scores DROP x")
    lived.backfill("2025-04", "2025-06", "--recount")
    assert [r["status"] for r in lived.stored("x").values()] == ["ok", "ok", "error"]


def test_an_empty_period_from_before_it_all_began_is_refused_and_wakes_nobody(feed):
    feed.start().after("2025-04")
    assert "before m's baseline" in feed.run("2016-12", status=2).err
    assert "3 skipped as empty" in feed.backfill("2024-10", "2025-01").err
    assert (list(feed.stored()), feed.titles(), feed.open()) == (["2025-01"], [], {})
    feed.run("2025-04")
    assert feed.titles() == ["[ALERT] m 2025-04: no rows"]


def test_withdrawing_a_stray_period_ends_its_gaps_and_withdrawing_the_newest_its_incidents(lived):
    lived.load("2016-12")
    lived.run("2016-12")
    assert len(lived.status()["gaps"]) == 99
    lived.psi("withdraw", "m", "--period", "2016-12", "--reason", "A test load")
    assert (lived.status()["healthy"], lived.status()["withdrawn"]) == (True, ["2016-12"])
    lived.live("2025-07", shift=1)
    lived.psi("withdraw", "m", "--period", "2025-07", "--reason", "The wrong model's scores")
    lived.psi("alerts", "deliver")
    assert (lived.open(), lived.webhook.bodies("page")[-1]["level"]) == ({}, "resolved")
    assert lived.status()["last_period"] == "2025-06"


def test_a_second_config_folder_cannot_use_the_first_ones_default_store(feed):
    feed.start().live("2025-04", shift=1)
    staging = shutil.copytree(feed.workspace.config, feed.workspace.root / "staging")
    feed.load("2025-04")
    for command in (
        ("run", "m"),
        ("results", "m"),
        ("backfill", "m", "--from=2025-04", "--to=2025-04"),
    ):
        assert "default store" in psi(*command, "--config", staging, status=2).err
    assert (brief(feed), (("score", "psi") in feed.open())) == ({"2025-04": ("alert", 2000)}, True)
    shutil.rmtree(feed.workspace.config)  # So it has only moved.
    psi("run", "m", "--config", staging)


def test_one_run_with_the_clock_ahead_blocks_no_later_one(feed):
    feed.start().live("2025-04")
    feed.clock.time += timedelta(days=2)
    feed.run("2025-04")
    assert feed.live("2025-04", shift=1)[0].startswith("[ALERT] m 2025-04: drift in score")


def test_a_day_that_a_wrong_clock_stored_early_hides_no_real_one(feed):
    feed.start("2025-03-01", "2025-03-07", rows=300).live("2025-03-08", rows=300)
    feed.after("2025-03-10")
    feed.run("2025-03-10")
    assert "drift in score" in feed.live("2025-03-09", rows=300, shift=1)[0]
    assert feed.status()["last_period"] == "2025-03-09"


def test_an_edited_filter_is_said_and_pages_nobody(lived):
    lived.edit(where="channel = 'web'")
    assert "differs from what baseline v1 counted" in lived.psi("validate").err
    assert lived.live("2025-07") == []
    assert "3 restated" in lived.backfill("2025-04", "2025-06").err
    assert all(not r["checks"] and r["rows"] < 700 for r in lived.stored().values())
    assert "unusual row count" in lived.live("2025-08", rows=600)[0]


@pytest.mark.parametrize("stored", [True, False])
def test_a_source_that_keeps_six_weeks_pages_only_for_a_real_fall(feed, stored):
    feed.start(rows=1000).load("2025-04", "2025-06", rows=1000)
    if stored:
        feed.backfill("2025-04", "2025-06")
    feed.purge("2025-06-17")
    assert feed.live("2025-07", rows=1000) == []
    feed.purge("2025-07-17")
    feed.live("2025-08", rows=500)
    assert "500 rows, against a usual 1,000" in feed.webhook.texts("page")[0]


def test_rows_that_move_to_a_new_table_are_still_held_to_the_usual_volume(lived):
    lived.load("2025-07", rows=100)
    lived.workspace.sql("CREATE TABLE moved AS SELECT * FROM scores WHERE day >= '2025-07'")
    lived.edit(source={"url": "sqlite:///../warehouse.db", "table": "moved", "time_column": "day"})
    lived.after("2025-07")
    lived.run("2025-07")
    assert lived.failed("2025-07") == ["volume"]
