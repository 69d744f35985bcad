"""Lookback, revisions, previews and backfills."""

from dataclasses import replace

from psi_tasks.pipeline import run
from tests.support.scenario import ALERT, CALM


def scores(scenario, *options):
    found = scenario.workspace.results("--feature", "score", *options)
    return [(r["period"], r["revision"], r["rows"]) for r in found]


def test_lookback_restates_changed_periods_and_keeps_the_earlier_revision(scenario):
    scenario.monitor(lookback=2)
    for month in ("2025-02", "2025-03", "2025-04"):
        scenario.month(month)
    scenario.load("2025-02", rows=1200)
    scenario.load("2025-03", rows=1100)
    assert "2025-03 changed" in scenario.month("2025-05").err
    assert scores(scenario, "--revisions") == [
        ("2025-02", 1, 1000),
        ("2025-03", 1, 1000),
        ("2025-03", 2, 1100),
        ("2025-04", 1, 1000),
        ("2025-05", 1, 1000),
    ]
    view = "SELECT DISTINCT revision FROM {} WHERE period = '2025-03'"
    assert scenario.query(view.format("psi_results")) == [(2,)]
    assert scenario.query(view.format("psi_bins")) == [(2,)]


def test_a_restatement_of_the_newest_period_resolves_its_incident(scenario):
    scenario.month("2025-02", score=ALERT)
    scenario.month("2025-02", score=CALM)
    assert scenario.levels("page") == ["alert", "resolved"]
    assert scores(scenario) == [("2025-02", 2, 1000)]


def test_new_thresholds_make_a_new_revision(on_sqlite):
    on_sqlite.month("2025-02", score=CALM)
    on_sqlite.monitor(thresholds={"warn": 0.01, "alert": 0.015})
    on_sqlite.backfill("2025-02", "2025-02")
    assert [r["status"] for r in on_sqlite.workspace.results("--revisions")][::2] == ["ok", "alert"]


def test_an_older_scan_never_replaces_a_newer_one(scenario, clock):
    def overtake(step):
        if step.startswith("Counting"):
            clock.sleep(10)
            scenario.month("2025-02", score=ALERT)
            clock.sleep(-5)
            scenario.load("2025-02")

    job = replace(scenario.workspace.job(clock=clock), progress=overtake)
    assert [stored.effect for stored in run.store(job, job.period("2025-02"))] == ["stale"]
    assert scores(scenario, "--revisions") == [("2025-02", 1, 1000)]
    assert scenario.levels("page") == ["alert"]


def test_an_unfinished_period_is_refused_unless_previewed_and_leaves_no_trace(on_sqlite):
    on_sqlite.load("2026-06", score=ALERT)
    assert "--preview" in on_sqlite.run("2026-06", status=2).err
    on_sqlite.backfill("2026-05", "2026-06", status=2)
    shown = on_sqlite.psi("run", "m", "--preview", "--format", "json").json
    assert (shown[0]["period"], shown[0]["status"]) == ("2026-06", "alert")
    assert on_sqlite.workspace.results() == on_sqlite.webhook.received == []


def test_a_backfill_tells_nobody_and_the_next_run_tells_of_what_is_still_open(scenario):
    scenario.load("2025-02", income=ALERT)
    scenario.load("2025-03", score=ALERT)
    scenario.backfill("2025-01", "2025-03")
    assert scenario.webhook.received == []
    scenario.run("2025-03")
    assert scenario.levels("page") == scenario.levels("digest") == ["alert"]
    assert "income" not in scenario.last("digest")


def test_a_backfill_resumes_retries_empty_periods_and_recounts_only_if_told(scenario):
    for month in ("2025-03", "2025-04"):
        scenario.load(month)
    job = scenario.workspace.job()
    interrupted = run.backfill(job, job.monitor.parse_range("2025-01", "2025-04"))
    for _ in range(3):
        next(interrupted)
    interrupted.close()
    scenario.load("2025-02")
    scenario.load("2025-03", rows=1100)
    assert "1 restated, 1 new, 2 skipped" in scenario.backfill("2025-01", "2025-04").err
    assert "3 unchanged, 1 restated" in scenario.backfill("2025-01", "2025-04", "--recount").err


def test_a_backfill_uses_the_baseline_in_force_for_each_period(on_sqlite):
    for month in ("2025-02", "2025-03", "2025-04"):
        on_sqlite.load(month, score=ALERT)
    on_sqlite.workspace.baseline("2025-02", version="v2")
    uses = [{"version": "v2", "from": "2025-03"}, {"version": "v1", "from": "2025-04"}]
    on_sqlite.monitor(baselines=[{"version": "v1"}, *uses])
    on_sqlite.backfill("2025-02", "2025-04")
    found = on_sqlite.workspace.results("--feature", "score")
    assert [(r["baseline"], round(r["psi"], 3)) for r in found] == [
        ("v1", 0.3),
        ("v2", 0),
        ("v1", 0.3),
    ]
