"""Moving references, learned thresholds and yearly periods."""

import math
import random
import sqlite3
from contextlib import closing
from itertools import pairwise

import pandas as pd
import pytest

from psi_tasks.core.periods import Period
from tests.support import oracle
from tests.support.feed import periods


def scores(feed, *labels, column="score"):
    query = f"SELECT {column} FROM scores WHERE day >= ? AND day < ?"
    with closing(sqlite3.connect(feed.workspace.warehouse)) as connection:
        bounds = ([str(p.start), str(p.end)] for p in map(Period.named, labels))
        return [value for pair in bounds for (value,) in connection.execute(query, pair)]


def psi_of(feed, expected, actual, window, column="score"):
    cuts = oracle.numeric_bins(scores(feed, *window, column=column))
    sides = (scores(feed, *labels, column=column) for labels in (expected, actual))
    return oracle.psi(*(oracle.numeric_counts(side, *cuts) for side in sides))


def labels(first, last):
    return list(map(str, periods(first, last)))


@pytest.mark.parametrize(
    ("period", "before"),
    [
        ("2024-03", "2023-03"),
        ("2024-Q1", "2023-Q1"),
        ("2024", "2023"),
        ("2021-W01", "2020-W01"),
        ("2020-W53", "2019-W52"),
        ("2024-02-29", "2023-03-02"),
        ("2021-01-01", "2019-12-27"),
    ],
)
def test_last_year_keeps_the_weekday_and_the_iso_week(period, before):
    assert str(Period.named(period).last_year) == before


@pytest.mark.parametrize("order", ["backfill", "backwards", "shuffled"])
def test_results_equal_the_oracles_in_any_order(feed, order):
    features = {"x": {"reference": "last_year"}, "channel": {"reference": "baseline"}}
    feed.start("2024-01", "2024-02", 500, reference={"previous": 3}, features=features)
    for i, month in enumerate(labels("2024-03", "2025-04")):
        feed.load(month, rows=500, shift=i / 10, x_shift=i % 3 / 4)
    months, window = labels("2024-12", "2025-04"), ["2024-01", "2024-02"]
    if order == "backfill":
        feed.backfill(months[0], months[-1])
    else:
        for month in months[::-1] if order == "backwards" else random.Random(1).sample(months, 5):
            feed.run(month)
    score, x = feed.stored(), feed.stored("x")
    for month in months:
        period = Period.named(month)
        previous = [str(period.shift(-back)) for back in (1, 2, 3)]
        assert (score[month]["reference"], score[month]["baseline_rows"]) == ("previous", 1500)
        assert score[month]["psi"] == pytest.approx(psi_of(feed, previous, [month], window))
        assert score[month]["psi_vs_baseline"] == pytest.approx(
            psi_of(feed, window, [month], window)
        )
    for month in months[1:]:
        expected = psi_of(feed, [f"2024{month[4:]}"], [month], window, "x")
        assert (x[month]["reference"], x[month]["psi"]) == ("last_year", pytest.approx(expected))
    assert x["2024-12"]["reference"] == "baseline"
    assert "stands in for last year, as 2023-12 has no rows" in x["2024-12"]["explanation"]
    assert {r["reference"] for r in feed.stored("channel").values()} == {"baseline"}
    feed.backfill(months[0], months[-1], "--recount")
    assert {r["revision"] for r in feed.workspace.results()} == {1}


def test_the_store_serves_when_the_source_has_forgotten(feed_on_each_store):
    feed = feed_on_each_store.start(rows=600, reference={"previous": 2}, segments=["channel"])
    feed.live("2025-04", "2025-05", rows=600, shift=0.2)
    feed.load("2025-06", rows=600, shift=1.5)
    expected = psi_of(feed, ["2025-04", "2025-05"], ["2025-06"], labels("2025-01", "2025-03"))
    before = feed.workspace.results()
    feed.purge("2025-04-01")
    feed.run("2025-04")
    feed.purge("2025-06-01")
    feed.backfill("2025-04", "2025-05", "--recount")
    assert feed.workspace.results() == before
    feed.after("2025-06")
    feed.run("2025-06")
    assert feed.stored()["2025-06"]["psi"] == pytest.approx(expected)
    assert {r["reference"] for r in feed.workspace.results("--period", "2025-06")} == {"previous"}
    assert "against the previous periods (" in feed.webhook.bodies("page")[-1]["message"]
    with feed.workspace.job().store.read() as connection:
        view = "SELECT DISTINCT reference FROM psi_results WHERE psi <> psi_vs_baseline"
        assert connection.exec_driver_sql(view).all() == [("previous",)]


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.parametrize("fault", [{"rows": 100}, {"rows": 600, "on": lambda day: day.day < 20}])
def test_the_baseline_stands_in_for_an_incomplete_reference(feed, fault, stored):
    feed.start(rows=600, reference={"previous": 1})
    (feed.live if stored else feed.load)("2025-04", shift=2, **fault)
    feed.live("2025-05", rows=600)
    found = feed.stored()["2025-05"]
    assert (found["reference"], found["status"]) == ("baseline", "ok")
    assert "2025-04 was incomplete" in found["explanation"]


def test_a_reference_that_is_partly_purged_or_was_withdrawn_is_not_used(feed):
    feed.start(rows=600, reference="last_year")
    feed.load("2024-04", "2024-12", rows=600)
    feed.run("2024-05")
    feed.psi("withdraw", "m", "--period", "2024-05", "--reason", "test rows")
    feed.purge("2024-04-20")
    feed.live("2025-04", "2025-05", rows=600)
    assert "2024-04 was incomplete" in feed.stored()["2025-04"]["explanation"]
    assert "2024-05 was withdrawn" in feed.stored()["2025-05"]["explanation"]


def test_an_outage_does_not_become_its_own_reference(feed):
    feed.start(rows=600, reference={"previous": 1})
    feed.live("2025-04", "2025-05", rows=600, score=None)
    assert feed.failed("2025-05") == ["missing_rate"]
    assert ("score", "missing_rate") in feed.open()


def test_a_backfill_follows_a_change_of_reference_and_a_restated_one(feed):
    feed.start(rows=600)
    feed.live("2025-04", "2025-05", rows=600)
    feed.edit(reference={"previous": 1})
    feed.backfill("2025-04", "2025-05")
    feed.load("2025-04", rows=700, shift=1)
    feed.run("2025-04")
    feed.backfill("2025-05", "2025-05")
    assert (feed.stored()["2025-05"]["baseline_rows"], feed.stored()["2025-05"]["status"]) == (
        700,
        "alert",
    )
    feed.workspace.sql("DROP TABLE scores")
    feed.edit(thresholds={"warn": 5, "alert": 6})
    feed.backfill("2025-04", "2025-05")
    assert (feed.stored()["2025-05"]["baseline_rows"], feed.stored()["2025-05"]["status"]) == (
        700,
        "ok",
    )


def test_the_previous_days_pass_over_a_closed_weekend(feed):
    weekdays = {"rows": 300, "on": lambda day: day.weekday() < 5}
    feed.start("2025-03-03", "2025-03-16", reference={"previous": 2}, **weekdays)
    feed.live("2025-03-17", **weekdays)
    assert feed.stored()["2025-03-17"]["explanation"].endswith("against 2025-03-13 to 2025-03-14")


def test_a_yearly_monitor(feed):
    feed.start("2022", "2023", reference="last_year")
    assert feed.live("2024") == []
    assert feed.live("2025", shift=1) == ["[ALERT] m 2025: drift in score"]
    expected = psi_of(feed, ["2024"], ["2025"], ["2022", "2023"])
    assert feed.stored()["2025"]["psi"] == pytest.approx(expected)
    assert feed.status()["healthy"]


def seasons(feed, **settings):
    """Twelve months in which the score swings a little, and `x` a lot."""
    feed.start("2024-01", "2024-01", rows=1000)
    for i, month in enumerate(labels("2024-01", "2025-01")):
        swing = math.sin(i * math.pi / 6)
        feed.load(month, rows=1000, shift=0.5 * swing, x_shift=2 * swing)
    feed.edit(baselines=[{"version": "v2"}], **settings)
    return feed.workspace.baseline("2024-01", "2024-12", "v2")


def test_learned_thresholds_are_advised_but_never_the_default(feed):
    said = seasons(feed).err
    assert "cross the fixed thresholds in score, x" in said
    assert "would blind x (alert at" in said and "blind score" not in said
    feed.run("2025-01")
    assert {(r["warn_at"], r["alert_at"]) for r in feed.workspace.results()} == {(0.1, 0.25)}


def test_learned_thresholds_equal_the_oracles_and_a_typed_one_wins(feed):
    seasons(feed, thresholds="learned", features={"x": {"thresholds": {"alert": 0.3}}})
    window = labels("2024-01", "2024-12")
    highest = max(psi_of(feed, window, [month], window) for month in window)
    feed.run("2025-01")
    score, x = feed.stored()["2025-01"], feed.stored("x")["2025-01"]
    assert (score["warn_at"], score["alert_at"]) == pytest.approx((1.25 * highest, 2 * highest))
    assert (x["warn_at"], x["alert_at"]) == (0.3, 0.3)


def test_thresholds_are_learned_against_the_reference_and_again_when_it_changes(feed):
    seasons(feed, thresholds="learned")
    feed.edit(reference={"previous": 1})
    assert "psi baseline extend m v2" in feed.psi("validate", status=2).err
    feed.psi("baseline", "extend", "m", "v2", "--version", "v3")
    feed.edit(baselines=[{"version": "v3"}])
    window = labels("2024-01", "2024-12")
    steps = (psi_of(feed, [a], [b], window, "x") for a, b in pairwise(window))
    feed.run("2025-01")
    assert feed.stored("x")["2025-01"]["alert_at"] == pytest.approx(2 * max(steps))


def test_an_outage_in_the_window_teaches_no_patience_with_missing_scores(feed):
    feed.start("2024-01", "2024-09", rows=500)
    feed.load("2024-05", rows=500, score=None)
    feed.edit(thresholds="learned", baselines=[{"version": "v2"}])
    feed.workspace.baseline("2024-01", "2024-09", "v2")
    assert feed.live("2024-10", rows=500, score=None) == [
        "[ALERT] m 2024-10: missing values in score"
    ]


def test_too_few_periods_to_learn_from_are_refused(feed):
    feed.start()
    feed.edit(thresholds="learned")
    window = ("--from", "2025-01", "--to", "2025-03")
    said = feed.psi("baseline", "create", "m", "--version", "v2", *window, status=2).err
    assert "at least 8 periods" in said
    assert feed.workspace.job().project.baseline_versions("m") == ["v1"]
    assert "at least 8 periods" in feed.run("2025-03", status=2).err


def test_the_bikes_seasons_raise_few_alerts_and_a_planted_shift_always_does(workspace, real_data):
    bikes = pd.read_csv(real_data / "bikes.csv.gz")
    later = bikes.ts >= "2012-01-02"
    moved = bikes.assign(score=bikes.score + later * bikes.score[~later].std())
    features = ["hr", "workingday", "weathersit", "temp", "hum", "windspeed"]
    found = {}
    for name, frame in {"real": bikes, "moved": moved}.items():
        frame.to_parquet(workspace.root / f"{name}.parquet")
        source = {"path": f"../{name}.parquet", "time_column": "ts"}
        settings = {"period": "weekly", "features": features, "thresholds": "learned"}
        workspace.monitor(name, source=source, **settings)
        advice = workspace.baseline("2011-W01", "2011-W52", name=name).err
        assert "temp (alert at 12.6)" in advice and "score (" not in advice
        workspace.psi("backfill", name, "--from", "2012-W01", "--to", "2012-W52")
        found[name] = [r for r in workspace.results(name=name) if r["status"] == "alert"]
    assert len({r["period"] for r in found["real"]}) <= 3
    assert len({r["period"] for r in found["moved"] if r["feature"] == "score"}) == 52
