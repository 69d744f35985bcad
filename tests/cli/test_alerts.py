"""`psi alerts` and `psi status`."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.scenario import ALERT, WARN


def log(scenario):
    events = scenario.psi("alerts", "log", "--format", "json").json
    return [(e["event"], e["actor"]) for e in events if e["actor"]]


def status(scenario, *options, exits):
    return scenario.psi("status", "--format", "json", *options, status=exits).json


def test_an_ack_records_who_and_when_until_the_incident_worsens(scenario, clock, monkeypatch):
    scenario.month("2025-02", score=WARN, income=WARN)
    scenario.psi("alerts", "ack", "m", 1, "--by", "first-line")
    monkeypatch.setenv("PSI_USER", "second-line")
    scenario.psi("alerts", "ack", "m")
    taken = [(i["acked_by"], i["acked_at"]) for i in scenario.incidents()]
    assert taken == [(by, clock.time.isoformat()) for by in ("first-line", "second-line")]
    scenario.month("2025-03", score=ALERT, income=WARN)
    assert [i["acked_by"] for i in scenario.incidents()] == [None, "second-line"]
    assert log(scenario) == [("acked", "first-line"), ("acked", "second-line")]


def test_a_silence_holds_back_only_its_own_news_and_only_until_it_expires(scenario, clock):
    scenario.psi("alerts", "silence", "m", "--feature", "score", "--for", "2d", "--reason", "promo")
    scenario.month("2025-02", score=ALERT, income=ALERT)
    assert scenario.levels("page") == []
    assert "score" not in scenario.last("digest")
    ends = clock.time + timedelta(days=2)
    assert [i["silenced_until"] for i in scenario.incidents()] == [ends.isoformat(), None]
    assert "promo" in scenario.psi("alerts", "list", "m").out
    clock.time = ends
    scenario.run("2025-02")
    assert scenario.levels("page") == ["alert"]


def test_a_silence_can_be_ended_and_never_holds_back_a_resolve(scenario):
    scenario.monitor(timezone="Asia/Shanghai")
    scenario.month("2025-02", score=ALERT)
    options = ["--until", "2026-07-01", "--reason", "refit", "--by", "a"]
    assert "2026-06-30 16:00 UTC" in scenario.psi("alerts", "silence", "m", *options).out
    scenario.month("2025-03")
    scenario.month("2025-04", score=ALERT)
    assert scenario.levels("page") == ["alert", "resolved"]
    scenario.psi("alerts", "unsilence", "m", "--by", "b")
    scenario.run("2025-04")
    assert scenario.levels("page") == ["alert", "resolved", "alert"]
    assert log(scenario) == [("silenced", "a"), ("unsilenced", "b")]


def test_mistakes_are_refused_with_the_remedy(on_sqlite):
    silence = "silence m --reason r"
    for command, said in {
        silence: "A silence must end",
        f"{silence} --for 1d --until 2030-01-01": "either --for",
        f"{silence} --for soon": "not a duration",
        f"{silence} --for 999999w": "no usable time",
        f"{silence} --until tomorrow": "no usable time",
        f"{silence} --until 2020-01-01": "in the future",
        f"{silence} --for 1d --feature incom": "Did you mean 'income'",
        f"{silence} --for 1d --segment web": "no segment 'web'",
        f"{silence} --for 1d --check volum": "Did you mean 'volume'",
        "silence m --for 1d --reason=": "needs a reason",
        "ack m 7": "no open incident with id 7",
        "unsilence m 7": "no silence in force with id 7",
        "discard m page": "no undelivered messages",
        "list other": "no monitor 'other'",
        "test pag": "Did you mean 'page'",
    }.items():
        assert said in on_sqlite.psi("alerts", *command.split(), status=2).err
    assert log(on_sqlite) == []


def test_a_test_message_reaches_the_channels_asked_for_and_opens_nothing(scenario, service):
    scenario.channels(spare=service.url())
    service.status = 404
    assert scenario.psi("alerts", "test", "m", "--by", "a").out == "page: sent\ndigest: sent\n"
    scenario.psi("alerts", "test", "page", "--by", "b")
    failed = scenario.psi("alerts", "test", "--by", "c", status=1)
    assert "spare: failed" in failed.out and "code 404" in failed.err
    assert (scenario.levels("page"), scenario.levels("digest")) == (["test"] * 3, ["test"] * 2)
    assert log(scenario) == [("tested", by) for by in "abc"]
    assert scenario.incidents() == scenario.query("SELECT * FROM psi_outbox") == []


def test_drift_is_healthy_unless_the_watchdog_asks(scenario, clock):
    clock.time = datetime(2025, 3, 10, tzinfo=UTC)
    scenario.month("2025-02", score=WARN)
    assert status(scenario, exits=0) == [
        {
            "monitor": "m",
            "healthy": True,
            "problems": [],
            "verdict": "warn",
            "last_period": "2025-02",
            "last_status": "warn",
            "gaps": [],
            "overdue": [],
            "open_incidents": 1,
            "undelivered": 0,
            "untold": 0,
            "refused": 0,
            "withdrawn": [],
        }
    ]
    status(scenario, "--fail-on", "alert", exits=0)
    status(scenario, "--fail-on", "warn", exits=3)


def test_a_period_is_overdue_once_settle_and_timeout_have_passed(on_sqlite, clock):
    on_sqlite.monitor(timezone="Asia/Shanghai", airflow={"settle": "2h", "timeout": "1d"})
    on_sqlite.month("2025-02")
    clock.time = datetime(2025, 4, 1, 17, 59, tzinfo=UTC)
    status(on_sqlite, exits=0)
    clock.sleep(60)
    assert status(on_sqlite, exits=1)[0]["overdue"] == ["2025-03"]


def test_a_monitor_that_never_ran_is_overdue(on_sqlite):
    assert "overdue: 2026-05" in on_sqlite.psi("status", "m", status=1).out


@pytest.mark.parametrize("rows", [0, 1000])
def test_gaps_no_data_and_undelivered_messages_are_problems(on_sqlite, service, clock, rows):
    clock.time = datetime(2025, 5, 10, tzinfo=UTC)
    on_sqlite.channels(page=service.url())
    service.status = 500
    on_sqlite.month("2025-02")
    on_sqlite.month("2025-04", score=ALERT, rows=rows, status=1)
    blind = [] if rows else ["the last period has no rows"]
    assert status(on_sqlite, exits=1)[0]["problems"] == [*blind, "gaps: 2025-03", "1 undelivered"]


def test_a_broken_monitor_hides_no_other(on_sqlite):
    on_sqlite.month("2025-02", score=ALERT)
    on_sqlite.workspace.write("monitors/a.yaml", "scor: x")
    broken, other = status(on_sqlite, exits=2)
    assert "unknown key 'scor'" in broken["problems"][0]
    assert (broken.keys(), other["last_period"]) == (other.keys(), "2025-02")
    assert len(on_sqlite.incidents()) == 1
