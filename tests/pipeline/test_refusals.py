"""What waits, what is set aside, and who gets how many copies."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from psi_tasks.store import outbox
from tests.support.scenario import ALERT
from tests.support.services import divert_requests

GOOD, BAD = "risk@example.com", "gone@example.com"


def undelivered(scenario):
    """The period of each message, and whether it is set aside."""
    with scenario.workspace.job().store.read() as connection:
        found = outbox.pending(connection, "m")
    return [(p.notification.period, p.refused_at is not None) for p in found]


def periods(bodies):
    return [body["period"] for body in bodies]


def test_a_message_that_is_refused_for_good_holds_up_nothing_and_stays_listed(scenario, service):
    scenario.channels(page=service.url())
    service.answer = lambda body: body["period"] == "2025-02" and 400
    assert "set aside" in scenario.month("2025-02", score=ALERT, status=1).err
    scenario.run("2025-02")
    scenario.month("2025-03")
    service.answer = lambda body: None
    scenario.channels(page=service.url() + "/mended")
    scenario.run("2025-03")
    assert periods(service.received) == ["2025-02", "2025-03"]
    assert undelivered(scenario) == [("2025-02", True)]
    assert "code 400" in scenario.psi("alerts", "list").out.partition("Refused")[2]
    scenario.psi("alerts", "discard", "m", "page")
    assert undelivered(scenario) == []


@pytest.mark.parametrize("status", [400, 401, 403, 404])
def test_a_wrong_token_that_is_mended_loses_no_page(on_sqlite, service, status):
    on_sqlite.channels(page=service.url())
    service.status = status
    on_sqlite.month("2025-02", score=ALERT, status=1)
    on_sqlite.month("2025-03", status=1)
    on_sqlite.channels()
    on_sqlite.run("2025-03")
    assert on_sqlite.levels("page") == ["alert", "resolved"]
    assert undelivered(on_sqlite) == []


def test_a_403_is_the_messages_own_once_a_newer_one_is_taken(on_sqlite, service):
    on_sqlite.channels(page=service.url())
    service.answer = lambda body: body["period"] == "2025-02" and 403
    on_sqlite.month("2025-02", score=ALERT, status=1)
    assert undelivered(on_sqlite) == [("2025-02", False)]
    on_sqlite.month("2025-03", status=1)
    service.answer = lambda body: None
    on_sqlite.run("2025-03")
    assert periods(service.taken) == ["2025-03"]
    assert undelivered(on_sqlite) == [("2025-02", True)]


def test_what_is_set_aside_fails_no_run_once_its_channel_is_removed(on_sqlite, service):
    on_sqlite.channels(page=service.url())
    service.status = 413
    on_sqlite.month("2025-02", score=ALERT, status=1)
    on_sqlite.channels(page=None)
    on_sqlite.monitor(notify={"digest": "digest"})
    on_sqlite.run("2025-02")
    assert undelivered(on_sqlite) == [("2025-02", True)]


@pytest.mark.parametrize("to", [f"to={BAD},{GOOD}", f"to={GOOD}&cc={BAD}", f"to={BAD}&bcc={GOOD}"])
def test_a_bad_address_costs_a_good_one_no_page_and_no_second_copy(on_sqlite, mailbox, to):
    on_sqlite.channels(page=mailbox.url(to))
    mailbox.unwelcome[BAD] = f"550 No such user {BAD}"
    failed = on_sqlite.month("2025-02", score=ALERT, status=1)
    on_sqlite.run("2025-02")
    on_sqlite.month("2025-03", status=1)
    assert len(set(mailbox.subjects(GOOD))) == len(mailbox.copies) == 2
    assert undelivered(on_sqlite) == [("2025-02", True), ("2025-03", True)]
    assert "code 550 (recipient" in failed.err
    assert "example.com" not in repr([failed, on_sqlite.query("SELECT * FROM psi_outbox")])


def test_a_full_mailbox_catches_up_in_order_and_holds_up_no_other(on_sqlite, mailbox):
    on_sqlite.channels(page=mailbox.url(f"to={BAD},{GOOD}&cc=boss@example.com"))
    mailbox.unwelcome[BAD] = "452 Full"
    on_sqlite.month("2025-02", score=ALERT, status=1)
    on_sqlite.month("2025-03", status=1)
    both = mailbox.subjects(GOOD)
    assert len(set(both)) == len(both) == 2
    mailbox.unwelcome.clear()
    on_sqlite.run("2025-03")
    assert [mailbox.subjects(a) for a in (GOOD, BAD, "boss@example.com")] == [both] * 3
    assert {mail["Cc"] for mail in mailbox.received} == {"boss@example.com"}


def test_a_mail_server_that_relays_for_nobody_loses_no_page(on_sqlite, mailbox):
    on_sqlite.channels(page=mailbox.url())
    mailbox.unwelcome[GOOD] = "554 Relay access denied"
    on_sqlite.month("2025-02", score=ALERT, status=1)
    mailbox.unwelcome.clear()
    on_sqlite.run("2025-02")
    assert len(mailbox.copies) == 1


def test_pagerduty_is_not_sent_again_the_request_that_it_took(on_sqlite, service, monkeypatch):
    divert_requests(monkeypatch, service)
    on_sqlite.channels(page="pagerduty://key@key")
    on_sqlite.monitor(notify={"page": "page"})
    on_sqlite.run("2025-02")
    service.answer = lambda event: event["dedup_key"] == "psi-tasks/m" and 500
    on_sqlite.month("2025-03", score=ALERT, status=1)
    service.answer = lambda event: None
    on_sqlite.run("2025-03")
    assert [(e["event_action"], e["dedup_key"]) for e in service.taken] == [
        ("trigger", "psi-tasks/m/data"),
        ("resolve", "psi-tasks/m/data"),
        ("trigger", "psi-tasks/m"),
    ]


@pytest.mark.parametrize(
    ("asked", "tries"),
    [("10", [0, 10]), ("date", [0, 10]), ("60", [0]), ("soon", [0, 1, 3, 7])],
)
def test_retry_after_is_obeyed_within_the_timeout(on_sqlite, service, clock, asked, tries):
    on_sqlite.channels(page=service.url())
    on_sqlite.load("2025-02", score=ALERT)
    started, seen = clock.time, []

    def answer(body):
        seen.append((clock.time - started).total_seconds())
        date = format_datetime(datetime.now(UTC) + timedelta(seconds=10.5), usegmt=True)
        return 429, {"Retry-After": date if asked == "date" else asked}

    service.answer = answer
    on_sqlite.run("2025-02", status=1)
    assert seen == pytest.approx(tries, abs=0.9)
    assert undelivered(on_sqlite) == [("2025-02", False)]
