"""`run`, `status` and the reports give one answer."""

import re
from datetime import UTC, datetime

import pytest

from tests.support.scenario import ALERT, SAME, Scenario, values


@pytest.fixture
def story(workspace, webhook, clock):
    clock.time = datetime(2025, 3, 5, tzinfo=UTC)
    patterns = {"channel": ["web", "branch"]}
    return Scenario(workspace, "sqlite:///../psi.db", webhook, patterns=patterns)


def verdicts(story):
    """Of the monitor's page, the overview and `psi status`."""
    page = story.workspace.root / "page.html"
    found = []
    for which in (["m"], []):
        story.psi("report", *which, "--output", page)
        found.append(re.search(r'id="verdict"[^>]*data-level="(\w+)"', page.read_text())[1])
    return {*found, story.psi("status", "--format", "json", status=None).json[0]["verdict"]}


def exits(story, fail_on):
    month = ("--from", "2025-02", "--to", "2025-02")
    commands = (("run", "m"), ("backfill", "m", *month), ("status", "m"))
    return [story.psi(*command, "--fail-on", fail_on, status=None).status for command in commands]


def rule(severity):
    return [{"type": "expect_column_values_to_be_null", "column": "income", "severity": severity}]


def test_a_calm_month_is_calm_everywhere(story):
    story.start(segments=["channel"]).load("2025-02")
    assert (exits(story, "warn"), verdicts(story)) == ([0, 0, 0], {"ok"})


def test_a_dropped_segment_column_is_a_problem_everywhere(story):
    story.start(segments=["channel"]).load("2025-02")
    story.workspace.sql("ALTER TABLE scores DROP COLUMN channel")
    assert (exits(story, "alert"), verdicts(story)) == ([3, 3, 1], {"blind"})


def test_a_failed_warning_expectation_is_a_warning_everywhere(story):
    story.start(expectations=rule("warning")).load("2025-02")
    assert (exits(story, "warn"), exits(story, "alert")) == ([3, 3, 3], [0, 0, 0])
    assert verdicts(story) == {"warn"}


@pytest.mark.parametrize("cause", ["segment", "expectation", "volume"])
def test_what_paged_is_an_alert_everywhere(story, cause):
    story.start(segments=["channel"], expectations=rule("critical") * (cause == "expectation"))
    story.load("2025-02", rows=300 if cause == "volume" else 1000)
    if cause == "segment":
        score = values(ALERT, 500) + values(SAME, 500)
        channel = ["web"] * 500 + ["branch"] * 500
        story.workspace.load("2025-02", score=score, income=values(SAME, 500) * 2, channel=channel)
    assert (exits(story, "alert"), verdicts(story)) == ([3, 3, 3], {"alert"})
    assert story.levels("page") == ["alert"]


@pytest.mark.parametrize("harm", ["deleted", "edited"])
def test_without_its_baseline_a_monitor_is_not_known_to_be_stable(story, harm):
    story.start().month("2025-02")
    file = story.workspace.config / "baselines/m/v1.yaml"
    if harm == "deleted":
        file.unlink()
    else:
        file.write_text(file.read_text().replace("600", "601"))
    assert verdicts(story) == {"blind"}
    assert "v1.yaml" in (story.workspace.root / "page.html").read_text()
    assert "v1.yaml" in story.psi("status", status=1).out
