import csv
import io
import json
import re
from datetime import UTC, datetime

import numpy as np
import pytest

from psi_tasks.pipeline import report
from psi_tasks.report import survey, workbook
from tests.support.workspace import FakeClock

STEADY = np.arange(600.0)


@pytest.fixture
def steady(workspace):
    workspace.monitor(features=["x"])
    for changed, month in enumerate(("2026-03", "2026-04", "2026-05")):
        workspace.load(month, score=[*STEADY[changed:], *[300] * changed], x=STEADY)
    workspace.baseline("2026-03")
    return workspace


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def shown(page):
    return re.search(r'id="verdict"[^>]*data-level="(\w+)"', page)[1]


@pytest.mark.parametrize(
    ("change", "months", "level", "words"),
    [
        ("", "345", "ok", "Stable in 2026-05"),
        ("", "", "blind", "No results"),
        ("", "35", "blind", "Never evaluated: 2026-04"),
        ("", "34", "blind", "no result yet for 2026-05"),
        ("DELETE FROM scores WHERE day > '2026-05'", "345", "blind", "No data for 2026-05"),
        ("ALTER TABLE scores DROP x", "5", "blind", "1 feature could not be measured"),
        ("UPDATE scores SET score = 1", "5", "alert", "A major shift in the score in 2026-05"),
        ("DELETE FROM scores WHERE day > '2026-05' AND x % 2", "5", "alert", "300 rows"),
    ],
)
def test_the_verdict_is_green_only_when_all_is_known_and_well(steady, change, months, level, words):
    steady.sql(change)
    for month in months:
        steady.psi("run", "m", "--period", f"2026-0{month}")
    page = report.monitor_html(steady.job())
    assert shown(page) == level
    assert words in page.partition("</section>")[0]


def test_a_failed_run_or_an_unheard_alert_is_in_the_verdict(steady):
    steady.psi("backfill", "m", "--from", "2026-03", "--to", "2026-05")
    steady.settings(channels={"oncall": "${UNSET_CHANNEL}"})
    steady.monitor(features=["x"], notify={"page": "oncall"})
    steady.sql("DROP TABLE scores")
    steady.psi("run", "m", "--period", "2026-05", status=1)
    page = report.monitor_html(steady.job())
    assert shown(page) == "blind"
    verdict = page.partition("</section>")[0].partition('id="verdict"')[2]
    assert "The last run failed" in verdict
    assert "1 message did not reach a channel" in verdict


@pytest.mark.parametrize(
    ("period", "first", "last", "count"),
    [
        ("daily", "2026-01-01", "2026-06-14", 165),
        ("weekly", "2026-W02", "2026-W24", 23),
        ("quarterly", "2025-Q4", "2026-Q1", 2),
    ],
)
def test_every_period_length_is_counted_and_reported(workspace, period, first, last, count):
    workspace.load("2025-10", score=np.arange(60 * 260) % 60)
    workspace.sql("UPDATE scores SET day = date('2025-10-01', ((rowid - 1) / 60) || ' days')")
    workspace.monitor(period=period, completeness={"stale": False})
    workspace.baseline(first)
    workspace.psi("backfill", "m", "--from", first, "--to", last)
    rows = {"daily": [60] * 165, "weekly": [420] * 23, "quarterly": [92 * 60, 90 * 60]}[period]
    assert [result["rows"] for result in workspace.results()] == rows
    page = report.monitor_html(workspace.job())
    assert shown(page) == "ok"
    assert len(data_of(page)["periods"]) == count


def test_a_past_range_is_judged_on_its_own_periods(steady):
    steady.psi("backfill", "m", "--from", "2026-03", "--to", "2026-05")
    job = steady.job(clock=FakeClock(datetime(2027, 1, 15, tzinfo=UTC)))
    assert shown(report.monitor_html(job, "2026-03", "2026-04")) == "ok"
    assert shown(report.monitor_html(job, "2026-03", "2026-06")) == "blind"


def test_a_page_without_room_for_all_segments_keeps_each_ones_worst_and_says_so(story, monkeypatch):
    monkeypatch.setattr(survey, "ROOM", 32)
    page = report.monitor_html(story.job())
    data = data_of(page)
    kept = [(segment, cells[-1][0]) for segment, _, cells in data["series"] if segment]
    assert len(kept) == 8
    assert set(kept) == {(segment["name"], "alert") for segment in data["segments"]}
    assert sum(len(segment["brief"]) for segment in data["segments"]) == 24
    assert "8 of the 32 segment and feature pairs" in page


def test_the_overview_lists_a_broken_monitor_beside_the_others(steady, monkeypatch):
    monkeypatch.chdir(steady.root)
    steady.write("monitors/broken.yaml", "<b>: 1")
    assert steady.psi("report").out == "psi-overview.html\n"
    page = (steady.root / "psi-overview.html").read_text("utf-8")
    assert "2 of 2 monitors need a look" in page
    assert "Its settings cannot be read" in page
    assert "&lt;b&gt;" in page


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("m --output r.pdf", 2, ".html or .xlsx"),
        ("--output r.xlsx", 2, "name a monitor"),
        ("m --output pages/", 2, "pages/m-report.html"),
        ("--from 2026-01", 2, "need a monitor"),
        ("m --from 2026-03 --to 2026-01", 2, "Swap them"),
        ("m --output warehouse.db/r.html", 1, "Cannot write"),
    ],
)
def test_bad_usage_names_the_remedy(story, monkeypatch, arguments, status, words):
    monkeypatch.chdir(story.root)
    assert words in story.psi("report", *arguments.split(), status=status).err


def test_a_failed_write_leaves_the_old_file_and_nothing_else(story, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(workbook.Workbook, "_store_workbook", full)
    (path := tmp_path / "r.xlsx").write_text("old")
    assert "No space left" in story.psi("report", "m", "--output", path, status=1).err
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("r.xlsx", "old")]


def test_a_formula_stays_text_in_csv(story):
    rows = list(csv.DictReader(io.StringIO(story.psi("results", "m", "--format", "csv").out)))
    assert {"'=1+1", "月收入"} <= {row["feature"] for row in rows}
    assert not [cell for row in rows for cell in row.values() if cell.startswith("=")]


def test_each_kind_of_store_gives_the_page_its_counts(workspace, store_url):
    workspace.settings(store=store_url)
    workspace.monitor(segments=["part"], features={"score": {"edges": [99]}})
    workspace.load("2026-05", score=STEADY, part=["a", "b"] * 300)
    workspace.baseline("2026-05")
    workspace.psi("run", "m", "--period", "2026-05")
    series = data_of(report.monitor_html(workspace.job()))["series"]
    counts = {segment: cells[0][10] for segment, name, cells in series if name == "score"}
    assert counts == {"": [100, 500], "part=a": [50, 250], "part=b": [50, 250]}
