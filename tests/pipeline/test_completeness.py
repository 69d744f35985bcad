"""An incomplete period is never green."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from psi_tasks import compare
from psi_tasks.core.fingerprint import fingerprint
from psi_tasks.pipeline import run
from psi_tasks.pipeline.readiness import is_ready
from psi_tasks.store import monitors
from tests.support.feed import periods


def as_format_1(feed):
    """Rewrites the baseline without what later formats add."""
    document = dict(feed.workspace.job().baseline("v1").document, format=1)
    del document["day_rows"], document["undated"]
    feed.workspace.write("baselines/m/v1.yaml", document | {"digest": fingerprint(document)})


@pytest.fixture(params=["format 1", "format 2"])
def started(feed, request):
    feed.start()
    if request.param == "format 1":
        as_format_1(feed)
    return feed


def test_a_month_without_its_last_ten_days_pages_and_is_waited_for(started):
    job = started.workspace.job()
    for last_day, ready in ((0, False), (20, False), (29, False), (30, True)):
        started.load("2025-04", rows=67 * last_day, on=lambda day, last=last_day: day.day <= last)
        assert is_ready(job, job.period("2025-04")) == ready
    titles = started.live("2025-04", rows=1340, on=lambda day: day.day <= 20)
    assert (titles, started.failed("2025-04")) == (
        ["[ALERT] m 2025-04: days with no rows"],
        ["coverage"],
    )
    assert "2025-04-21 to 2025-04-30" in started.webhook.texts("page")[0]
    assert started.live("2025-04") == ["[RESOLVED] m 2025-04: no longer: days with no rows"]


def test_a_hole_in_the_middle_goes_to_the_digest_and_teaches_nothing(started):
    assert started.live("2025-04", "2025-09", rows=1600, on=lambda day: not 9 < day.day < 16) == []
    assert all(result["checks"] == ["coverage"] for result in started.stored().values())
    assert started.titles("digest") == ["[WARN] m 2025-04: days with no rows"]


@pytest.mark.parametrize("time", ["NULL", "''", "'2099-01-01'", "'1900-01-01'"])
def test_a_third_of_the_rows_with_no_usable_time(started, time):
    started.load("2025-04")
    started.workspace.sql(
        f"UPDATE scores SET day = {time} WHERE day > '2025-04' AND rowid / 30 % 3 = 0"
    )
    started.after("2025-04")
    for _ in range(2):
        started.run("2025-04")
    assert (started.failed("2025-04"), started.titles()) == (["undated"], [])
    started.edit(lookback=1)
    started.live("2025-05")
    assert (started.failed("2025-05"), started.stored()["2025-04"]["revision"]) == ([], 1)


def test_undated_rows_count_when_they_grow_and_a_backfill_blames_the_short_month(feed):
    def undate(rows):
        feed.workspace.sql(f"INSERT INTO scores SELECT NULL, 1, 1, '' FROM scores LIMIT {rows}")

    feed.load("2024-12")
    undate(1500)
    feed.start().live("2025-04")
    undate(20)
    feed.live("2025-05")
    undate(300)
    feed.live("2025-06")
    feed.load("2025-07", "2025-09")
    feed.load("2025-08", rows=1400)
    undate(600)
    feed.after("2025-09")
    feed.backfill("2025-07", "2025-09")
    assert [p for p, r in feed.stored().items() if r["checks"]] == ["2025-06", "2025-08"]


@pytest.mark.parametrize("march", ["stored", "only in the source", "in the same backfill"])
def test_rows_copied_forward_are_stale(started, march):
    started.workspace.sql(
        "INSERT INTO scores SELECT min(replace(day, '-03-', '-04-'), '2025-04-30'), score, x, "
        "channel FROM scores WHERE day LIKE '2025-03%'"
    )
    started.after("2025-04")
    if march != "only in the source":
        started.backfill("2025-03", "2025-03" if march == "stored" else "2025-04")
    started.run("2025-04")
    assert started.titles() == ["[ALERT] m 2025-04: a copy of the last period"]
    assert (started.failed("2025-04"), started.stored()["2025-04"]["revision"]) == (["stale"], 1)


def test_a_snapshot_that_barely_changes_and_a_few_equal_rows_are_not_stale(feed):
    feed.start()
    feed.workspace.sql(
        "INSERT INTO scores SELECT min(replace(day, '-03-', '-04-'), '2025-04-30'), "
        "score + 40 * (rowid % 500 = 0), x, channel FROM scores WHERE day LIKE '2025-03%'"
    )
    feed.run("2025-04")
    feed.edit(volume=None)
    feed.live("2025-05", "2025-06", rows=1, score=600, x=0)
    assert [result["checks"] for result in feed.stored().values()] == [[], [], []]


def test_a_fall_stays_open_until_it_recovers_and_recovery_opens_nothing(feed):
    feed.start(rows=1000)
    assert feed.live("2025-04", "2025-09", rows=5) == ["[ALERT] m 2025-04: unusual row count"]
    assert "5 rows, against a usual 1,000" in feed.stored()["2025-09"]["explanation"]
    assert feed.live("2025-10", rows=1000) == ["[RESOLVED] m 2025-10: no longer: unusual row count"]
    assert feed.open() == {}


def test_a_fall_that_nobody_ran_is_not_usual_either(feed):
    feed.start(rows=1000).load("2025-04", "2025-08", rows=5)
    assert feed.live("2025-09", rows=5) == ["[ALERT] m 2025-09: unusual row count"]


@pytest.mark.parametrize("way", ["accept", "baseline"])
def test_a_fall_ends_when_someone_says_so(feed_on_each_store, way):
    feed = feed_on_each_store
    feed.start().live("2025-04", "2025-05", rows=600, on=lambda day: day.weekday() < 5)
    if way == "accept":
        feed.psi("alerts", "accept", "m", "--reason", "A branch closed", "--by", "risk")
        feed.run("2025-05")
        assert feed.open() == {}
        assert "600 rows: A branch closed" in feed.psi("alerts", "log").out
    else:
        feed.workspace.baseline("2025-04", "2025-05", version="v2")
        feed.edit(baselines=[{"version": "v1"}, {"version": "v2", "from": "2025-06"}])
    feed.live("2025-06", rows=600, on=lambda day: day.weekday() < 5)
    assert (feed.failed("2025-06"), feed.open()) == ([], {})
    assert feed.titles()[-1].startswith("[RESOLVED]")
    assert "unusual row count" in feed.live("2025-07", rows=200, on=lambda d: d.weekday() < 5)[0]


def test_a_rise_is_usual_once_it_has_lasted_and_a_doubled_load_is_not(feed):
    feed.start(rows=500)
    for month, rows in enumerate([1000, 1000, 500, 1000, 1000, 1000, 1000], 4):
        feed.live(f"2025-{month:02}", rows=rows)
    assert [bool(r["checks"]) for r in feed.stored().values()] == [1, 1, 0, 1, 1, 1, 0]


def test_a_segment_columns_mix_is_judged_like_a_feature(feed):
    feed.start(segments=["channel"]).live("2025-04")
    feed.live("2025-05", web=0.95)
    with closing(sqlite3.connect(feed.workspace.warehouse)) as connection:
        rows = pd.read_sql("SELECT * FROM scores", connection)
    before, after = (
        part.channel.value_counts(normalize=True)
        for part in (rows[rows.day < "2025-04"], rows[rows.day >= "2025-05"])
    )
    calm, moved = feed.stored("channel").values()
    assert (calm["status"], moved["status"]) == ("ok", "alert")
    assert moved["psi"] == pytest.approx(((after - before) * np.log(after / before)).sum())
    assert (feed.titles(), feed.titles("digest")) == ([], ["[ALERT] m 2025-05: drift in channel"])
    for name in ("m.html", "m.xlsx"):
        feed.psi("report", "m", "--output", feed.workspace.root / name)


def test_a_feature_whose_bins_see_under_half_of_its_rows_is_never_ok(feed):
    codes = [f"code {i}" for i in range(2000)]
    (finding,) = compare(codes, codes).findings
    assert (finding.status, finding.psi) == ("inconclusive", 0)
    assert "98% of the baseline's values are in (other)" in finding.explain()
    assert compare(codes, codes, type="categorical").status == "ok"
    feed.start(features=["x", "day"]).live("2025-04")
    feed.edit(features={"day": {"max_categories": 5}})
    feed.workspace.baseline("2025-03", version="v2")
    (_, found) = feed.run("2025-03", "--dry-run", "--baseline=v2", "--format=json").json[-2:]
    assert found["status"] == "inconclusive"


REAL = {
    "loans by month": ("lendingclub", "issue_d", "int_rate", "2007-06", "2007-08", "2011-12"),
    "loans by week": ("lendingclub", "issue_d", "int_rate", "2010-W01", "2010-W13", "2011-W51"),
    "bikes by month": ("bikes", "ts", "score", "2011-01", "2011-01", "2012-12"),
    "bikes by week": ("bikes", "ts", "score", "2011-W01", "2011-W02", "2012-W52"),
}


@pytest.mark.parametrize("case", REAL)
def test_no_complete_period_of_real_data_fails_them(workspace, real_data, case):
    file, time, score, first, frozen, last = REAL[case]
    source = {"path": str(real_data / f"{file}.csv.gz"), "time_column": time}
    workspace.monitor(source=source, score=score, period=periods(first)[0].length)
    workspace.baseline(first, frozen)
    workspace.psi("backfill", "m", "--from", first, "--to", last)
    results = workspace.results()
    assert len(results) == len(periods(first, last))
    assert not {"coverage", "undated", "stale"} & {c for r in results for c in r["checks"]}


def test_a_flag_that_segments_keeps_its_segments_when_it_becomes_a_number(feed):
    feed.start(rows=600)
    feed.load("2025-04", rows=600)
    feed.workspace.sql(
        "UPDATE scores SET channel = CASE WHEN day < '2025-04' "
        "THEN iif(channel = 'web', 'true', 'false') ELSE iif(channel = 'web', '1', '0') END"
    )
    feed.edit(segments=["channel"], baselines=[{"version": "v2"}])
    feed.workspace.baseline("2025-01", "2025-03", "v2")
    found = feed.run("2025-04", "--format", "json").json
    assert {(r["segment"], r["status"]) for r in found} == {
        (segment, "ok") for segment in (None, "channel=true", "channel=false")
    }


def test_a_long_history_is_read_only_in_part_and_an_outage_never_becomes_usual(
    feed_on_each_store, monkeypatch
):
    feed = feed_on_each_store
    monkeypatch.setattr(monitors, "REMEMBERED", 3)
    feed.start("2023-01", "2023-02", rows=2000)
    sizes = [1700, 1500, 1250, 1050, 900, 800, 800, 800]
    for month, rows in zip(periods("2023-03", "2023-10"), sizes, strict=True):
        assert feed.live(str(month), rows=rows) == []
    feed.live("2023-11", "2024-05", rows=100)
    assert "100 rows, against a usual 800" in feed.stored()["2024-05"]["explanation"]
    (newest,) = periods("2024-05")
    assert str(min(run.history(feed.workspace.job(), newest, newest).entries)) == "2023-07"
