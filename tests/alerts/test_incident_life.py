"""From rows in the warehouse to messages on real servers."""

import numpy as np

from psi_tasks.alerts import messages
from tests.support.scenario import ALERT, CALM, SAME, WARN, Scenario, values


def test_a_breach_run_five_times_is_one_message_a_channel_and_one_revision(scenario, mailbox):
    scenario.channels(mail=mailbox.url())
    scenario.monitor(notify={"page": ["page"], "digest": ["digest", "mail"]})
    scenario.load("2025-02", score=ALERT)
    for _ in range(5):
        scenario.run("2025-02")
    assert scenario.levels("page") == scenario.levels("digest") == ["alert"]
    assert [mail["Subject"] for mail in mailbox.received] == ["[ALERT] m 2025-02: drift in score"]
    assert scenario.query("SELECT period, revision FROM psi_runs") == [("2025-02", 1)]


def test_two_bad_months_and_a_good_one_are_one_trigger_and_one_resolve(scenario, mailbox):
    scenario.channels(digest=mailbox.url())
    for month, score in {"2025-02": ALERT, "2025-03": ALERT, "2025-04": CALM}.items():
        scenario.month(month, score=score)
    assert scenario.levels("page") == ["alert", "resolved"]
    assert "RESOLVED score: PSI 0.020" in scenario.last("page")
    assert [mail["Subject"].split()[0] for mail in mailbox.received] == ["[ALERT]", "[RESOLVED]"]
    (incident,) = scenario.incidents("--all")
    life = [incident[name] for name in ("state", "opened_period", "last_period", "closed_period")]
    assert life == ["resolved", "2025-02", "2025-03", "2025-04"]


def test_a_period_with_no_rows_pages_and_resolves_nothing(scenario):
    scenario.month("2025-02", income=ALERT)
    results = scenario.run("2025-03", "--format", "json").json
    assert {(r["status"], r["psi"]) for r in results} == {("no_data", None)}
    assert scenario.levels("page") == ["alert"]
    assert "no_data: The period has no rows" in scenario.last("page")
    assert [i["check"] for i in scenario.incidents()] == ["psi", "no_data"]
    scenario.month("2025-03", income=ALERT)
    assert scenario.levels("page") == ["alert", "resolved"]
    assert scenario.levels("digest") == ["alert", "alert", "eased"]


def test_nobody_is_told_of_sampling_noise_and_it_resolves_nothing(scenario):
    scenario.monitor(volume=None)
    noisy = {"rows": 50, "score": 68}
    scenario.month("2025-02", **noisy)
    assert scenario.workspace.results()[0]["status"] == "inconclusive"
    assert scenario.webhook.received == []
    scenario.month("2025-03", score=ALERT)
    scenario.month("2025-04", **noisy)
    assert scenario.levels("page") == scenario.levels("digest") == ["alert"]


def test_nobody_is_told_of_fifty_rows_from_the_baselines_own_distribution(workspace, webhook):
    workspace.settings(channels={"all": webhook.url()})
    workspace.monitor(notify={"digest": "all"}, volume=None)
    random = np.random.default_rng(3)
    workspace.load("2025-01", score=random.normal(size=5000))
    workspace.load("2025-02", score=random.normal(size=50))
    workspace.baseline("2025-01")
    (result,) = workspace.psi("run", "m", "--period", "2025-02", "--format", "json").json
    assert (result["status"], result["psi"] > 0.1, webhook.received) == ("inconclusive", True, [])


def test_two_hundred_breaches_and_a_429_are_one_digest(workspace, store_url, webhook, monkeypatch):
    monkeypatch.setattr(messages, "_MOST_ITEMS", 150)
    names = ("score", *(f"f{i}" for i in range(200)))
    scenario = Scenario(workspace, store_url, webhook, names).start()
    webhook.refusals = [429]
    scenario.month("2025-02", **dict.fromkeys(names[1:], ALERT))
    assert (scenario.levels("page"), scenario.levels("digest")) == ([], ["alert"])
    text = scenario.last("digest")
    assert (
        "drift in f0; drift in f1; 198 more" in text
        and f"and {200 - text.count('NEW alert')} more" in text
    )
    assert scenario.query("SELECT attempts, last_error FROM psi_outbox") == [(2, None)]


def test_a_page_says_all_that_is_needed_at_night(on_sqlite):
    on_sqlite.monitor(owner="credit-risk", runbook="https://wiki.example.com/m?a=1")
    on_sqlite.month("2025-02", score=CALM)
    scores = [*values(ALERT, 1000), *[None] * 100]
    on_sqlite.workspace.load("2025-03", score=scores, income=values(50, 1100))
    on_sqlite.run("2025-03")
    title, rows, item, *foot = on_sqlite.last("page").splitlines()
    assert title == "[ALERT] m 2025-03: drift in score"
    assert rows == "Rows: 1,100 (usual 1,000). Baseline v1."
    # The shares are 240, 760 and 100 in 1,100, against .5, .5, 1e-4.
    shares = zip((240 / 1100, 760 / 1100, 100 / 1100), (0.5, 0.5, 1e-4), strict=True)
    psi = sum((a - e) * np.log(a / e) for a, e in shares)
    assert item.startswith(f"NEW alert score: PSI {psi:.3f}, at or over 0.25 (last period 0.020)")
    assert "Failed checks: missing_rate" in item
    assert "down from 50.0% to 21.8%" in item
    assert foot == [
        "Owner: credit-risk",
        "Runbook: https://wiki.example.com/m?a=1",
        "Rerun: psi run m --period 2025-03",
    ]


def test_a_warning_that_worsens_pages_then_and_flapping_does_not(scenario):
    for month, score in enumerate([WARN, ALERT, WARN, ALERT], 2):
        scenario.month(f"2025-0{month}", score=score)
    assert (scenario.levels("page"), scenario.levels("digest")) == (["alert"], ["warn", "alert"])
    assert "WORSE alert score" in scenario.last("digest")


def test_a_page_channel_hears_no_resolve_of_what_it_never_heard_of(on_sqlite):
    on_sqlite.month("2025-02", income=ALERT)
    on_sqlite.month("2025-03")
    assert (on_sqlite.levels("page"), on_sqlite.levels("digest")) == ([], ["alert", "resolved"])


def test_a_half_loaded_period_pages_and_resolves_no_drift(on_sqlite):
    on_sqlite.month("2025-02", income=ALERT)
    on_sqlite.month("2025-03", rows=400)
    assert "volume: 400 rows, against a usual 1,000" in on_sqlite.last("page")
    assert [i["check"] for i in on_sqlite.incidents()] == ["psi", "volume"]


def test_a_retired_feature_is_superseded_and_not_resolved(scenario):
    scenario.month("2025-02", income=ALERT)
    scenario.monitor(features={"score": {"edges": [600]}})
    scenario.month("2025-03", income=ALERT)
    assert [i["state"] for i in scenario.incidents("--all")] == ["superseded"]
    assert "SUPERSEDED income" in scenario.last("digest")


def test_a_new_baseline_supersedes_and_what_is_still_wrong_opens_afresh(scenario):
    scenario.month("2025-02", score=ALERT, income=ALERT)
    scenario.workspace.baseline("2025-02", version="v2")
    scenario.monitor(baselines=[{"version": "v1"}, {"version": "v2", "from": "2025-03"}])
    scenario.month("2025-03", score=ALERT, income=SAME)
    assert [(i["feature"], i["baseline"], i["state"]) for i in scenario.incidents("--all")] == [
        ("score", "v1", "superseded"),
        ("income", "v1", "superseded"),
        ("income", "v2", "open"),
    ]
    assert scenario.levels("page") == ["alert", "resolved"]
    events = scenario.psi("alerts", "log", "--format", "json").json
    assert [(e["event"], e["incident_id"]) for e in events[2:]] == [
        ("superseded", 1),
        ("superseded", 2),
        ("opened", 3),
    ]


def test_a_rerun_of_an_earlier_period_moves_no_incident(scenario):
    scenario.month("2025-03", score=ALERT)
    scenario.month("2025-02", income=ALERT)
    assert [i["feature"] for i in scenario.incidents()] == ["score"]
    assert scenario.levels("digest") == ["alert"]


def test_a_channel_added_later_hears_of_what_is_open_with_its_own_period(on_sqlite):
    on_sqlite.monitor(notify={})
    on_sqlite.month("2025-02", score=ALERT)
    on_sqlite.monitor()
    on_sqlite.run("2025-03")
    assert "score: PSI 0.300, at or over 0.25 (in 2025-02)" in on_sqlite.last("page")


def test_a_change_to_a_longer_period_still_moves_incidents(on_sqlite):
    on_sqlite.month("2025-03")
    on_sqlite.monitor(period="quarterly", volume=None)
    on_sqlite.load("2025-02", score=ALERT, rows=5000)
    on_sqlite.run("2025-Q1")
    assert on_sqlite.last("digest").startswith("[WARN] m 2025-Q1: drift in score")
