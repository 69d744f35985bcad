"""`psi note`, and what the acts of on-call do with a selection."""

from datetime import timedelta

import pytest

from psi_tasks.alerts.silences import Silence
from psi_tasks.pipeline import oncall
from tests.support.scenario import ALERT


def notes(scenario):
    events = scenario.psi("alerts", "log", "--format", "json").json
    fields = ("period", "incident_id", "actor", "note", "happened_at")
    return [tuple(e[field] for field in fields) for e in events if e["event"] == "noted"]


def test_a_note_is_kept_with_its_author_and_time_and_tells_nobody(scenario, clock):
    scenario.month("2025-02", score=ALERT)
    scenario.month("2025-03")
    sent, text = len(scenario.webhook.received), "It's <b>a campaign</b>; 风控\nknows"
    scenario.psi("note", "m", "--period", "2025-2", text, "--by", "validator")
    scenario.psi("note", "m", "--incident", 1, "Over now", "--by", "owner")
    now = clock.time.isoformat()
    assert notes(scenario) == [
        ("2025-02", None, "validator", text, now),
        (None, 1, "owner", "Over now", now),
    ]
    assert len(scenario.webhook.received) == sent


def test_a_note_that_nobody_would_see_is_refused(on_sqlite):
    assert "no monthly results" in on_sqlite.psi("note", "m", "--period=2025-02", "x", status=2).err
    on_sqlite.month("2025-02", score=ALERT)
    for arguments, says in [
        (["--period=2025-02", " "], "The note is empty"),
        (["--period=2052-02", "x"], "Give 2025-02 to 2026-06"),
        (["--period=2025-13", "x"], "not a monthly period"),
        (["--incident=9", "x"], "no incident with id 9"),
        (["x"], "either --period or --incident"),
        (["--period=2025-02", "--incident=1", "x"], "either --period or --incident"),
    ]:
        assert says in on_sqlite.psi("note", "m", *arguments, status=2).err
    assert notes(on_sqlite) == []


@pytest.mark.parametrize(("chosen", "wanted"), [([], [False, False]), ([2], [False, True])])
def test_an_act_reaches_only_the_selected_incidents(on_sqlite, clock, chosen, wanted):
    on_sqlite.month("2025-02", score=ALERT, income=ALERT)
    job = on_sqlite.workspace.job()
    oncall.acknowledge(job, chosen, "a", None)
    oncall.silence_incidents(job, chosen, Silence(clock.time + timedelta(1), reason="r", actor="a"))
    assert oncall.unsilence(job, [], "a") == []
    found = sorted(on_sqlite.incidents(), key=lambda incident: incident["id"])
    assert [bool(incident["acked_by"]) for incident in found] == wanted
    assert [bool(incident["silenced_until"]) for incident in found] == wanted
