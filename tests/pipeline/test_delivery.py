"""The outbox, and what happens when a channel, the store or the warehouse fails."""

import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import timedelta

import psycopg
import pytest

from psi_tasks.pipeline import delivery, run
from psi_tasks.store import transactions
from tests.support.scenario import ALERT, values


def test_a_dead_channel_holds_up_no_other_and_catches_up_in_order(scenario, service, clock):
    scenario.channels(page=service.url())
    service.status, started = 500, clock.time
    failed = scenario.month("2025-02", score=ALERT, status=1)
    assert "Channel 'page' refused the message with code 500" in failed.err
    assert "psi alerts deliver m" in failed.err
    assert (len(service.received), clock.time - started) == (4, timedelta(seconds=7))
    scenario.month("2025-03", status=1)
    assert scenario.levels("digest") == ["alert", "resolved"]
    assert len(scenario.workspace.results()) == 4
    assert "code 500" in scenario.psi("alerts", "list").out
    scenario.psi("alerts", "deliver", status=1)

    service.status = 200
    assert scenario.psi("alerts", "deliver").out == "m: sent 2\n"
    *attempts, last = service.received
    assert {(body["id"], body["level"]) for body in attempts} == {(attempts[0]["id"], "alert")}
    assert last["level"] == "resolved"
    assert scenario.psi("alerts", "deliver").out == "m: nothing to send\n"


def test_mail_that_is_deferred_goes_out_on_a_retry(scenario, mailbox):
    scenario.channels(page=mailbox.url())
    mailbox.refusals = ["451 Try again"]
    scenario.month("2025-02", score=ALERT)
    assert (len(mailbox.received), mailbox.refusals) == (1, [])


def test_a_channel_that_hangs_is_given_up_on_and_the_next_run_completes(scenario, service):
    scenario.channels(page={"url": service.url(), "timeout": "0.3s"})
    service.answering.clear()
    failed = scenario.month("2025-02", score=ALERT, status=1)
    assert "Channel 'page' did not answer in 0.3 s" in failed.err
    assert scenario.query("SELECT attempts FROM psi_outbox") == [(1,), (1,)]
    assert scenario.levels("digest") == ["alert"]
    scenario.channels()
    scenario.run("2025-02")
    assert scenario.levels("page") == ["alert"]


@pytest.mark.integration
def test_a_channel_that_hangs_does_not_keep_the_process_from_ending(on_sqlite, service):
    on_sqlite.channels(page={"url": service.url(), "timeout": "1s"})
    on_sqlite.load("2025-02", score=ALERT)
    service.answering.clear()
    command = [sys.executable, "-m", "psi_tasks", "run", "m", "--period", "2025-02"]
    done = subprocess.run(command, cwd=on_sqlite.workspace.root, capture_output=True, timeout=60)
    assert (done.returncode, b"did not answer" in done.stderr) == (1, True)


def test_channels_are_sent_to_at_the_same_time(on_sqlite, service, monkeypatch):
    """The first channel answers only once the second has had its message."""
    on_sqlite.channels(page=service.url())
    service.answering.clear()

    class Releasing(list):
        def append(self, item):
            service.answering.set()

    on_sqlite.webhook.received = Releasing()
    assert "Sent 2 messages" in on_sqlite.month("2025-02", score=ALERT).err


def test_deliveries_at_once_send_each_message_once(scenario):
    scenario.load("2025-02", score=ALERT)
    job = scenario.workspace.job()
    run.store(job, job.period("2025-02"))
    threads = [threading.Thread(target=delivery.deliver, args=[job]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert scenario.levels("page") == scenario.levels("digest") == ["alert"]


def test_an_unset_variable_loses_nothing_and_blocks_no_other_channel(on_sqlite, monkeypatch):
    monkeypatch.delenv("PAGE_URL", raising=False)
    on_sqlite.channels(page="${PAGE_URL}")
    failed = on_sqlite.month("2025-02", score=ALERT, status=1)
    assert "Channel 'page': The environment variable PAGE_URL is not set" in failed.err
    assert on_sqlite.levels("digest") == ["alert"]
    monkeypatch.setenv("PAGE_URL", on_sqlite.webhook.url("page"))
    on_sqlite.run("2025-02")
    assert on_sqlite.levels("page") == ["alert"]


def test_a_removed_channels_messages_wait_until_they_are_discarded(scenario, service):
    scenario.channels(page=service.url())
    service.status = 500
    scenario.month("2025-02", score=ALERT, status=1)
    scenario.channels(page=None)
    scenario.monitor(notify={"digest": "digest"})
    failed = scenario.month("2025-03", score=ALERT, income=ALERT, status=1)
    assert "psi alerts discard m page" in failed.err
    assert len(scenario.levels("digest")) == 2
    scenario.psi("alerts", "discard", "m", "page")
    scenario.run("2025-03")
    scenario.channels()
    scenario.monitor()
    scenario.run("2025-03")
    assert "NEW alert score" in scenario.last("page")


def test_a_failed_run_pages_once_and_the_next_good_one_resolves_it(scenario):
    scenario.month("2025-02", income=ALERT)
    scenario.load("2025-03", income=ALERT)
    scenario.workspace.sql("ALTER TABLE scores RENAME TO gone")
    scenario.run("2025-01", status=None)
    assert scenario.levels("page") == []
    for _ in range(2):
        assert scenario.run("2025-03", status=None).status
    assert scenario.levels("page") == ["alert"]
    assert "run_failed" in scenario.last("page")
    scenario.workspace.sql("ALTER TABLE gone RENAME TO scores")
    scenario.run("2025-02")
    assert scenario.levels("page") == ["alert"]
    scenario.run("2025-03")
    assert scenario.levels("page") == ["alert", "resolved"]
    assert [i["feature"] for i in scenario.incidents()] == ["income"]


@pytest.mark.integration
def test_a_dropped_warehouse_connection_pages_and_the_next_run_completes(scenario, postgres):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as warehouse:
        warehouse.execute(
            "CREATE TABLE rows AS SELECT unnest(%s::int[]) score, unnest(%s::int[]) income, "
            "date '2025-02-15' AS day",
            [values(ALERT), values(50)],
        )
        # The server hangs up as soon as a row is read.
        view = "CREATE OR REPLACE VIEW scores AS SELECT * FROM rows"
        warehouse.execute(f"{view} WHERE pg_terminate_backend(pg_backend_pid())")
        scenario.monitor(source={"url": url, "table": "scores", "time_column": "day"})
        failed = scenario.run("2025-02", status=1)
        warehouse.execute(view)
    assert "connection" in failed.err and "unexpected" not in failed.err
    assert postgres.password not in failed.err + scenario.last("page")
    assert scenario.workspace.results() == []
    scenario.run("2025-02")
    assert "NEW alert score" in scenario.last("page")
    assert "RESOLVED run_failed" in scenario.last("page")


@contextmanager
def unwritable(scenario):
    if scenario.store_url.startswith("sqlite"):
        store = scenario.workspace.root / "psi.db"
        kept = store.rename(store.with_name("kept"))
        store.mkdir()
        yield
        store.rmdir()
        kept.rename(store)
        return
    with psycopg.connect(scenario.store_url, autocommit=True) as connection:
        change = f"ALTER DATABASE {connection.info.dbname} SET default_transaction_read_only ="
        connection.execute(f"{change} on")
        yield
        connection.execute(f"{change} off")


def test_a_store_that_cannot_be_written_still_pages_and_the_next_run_completes(scenario):
    scenario.month("2025-02")
    with unwritable(scenario):
        failed = scenario.month("2025-03", score=ALERT, status=1)
        scenario.run("2025-03", status=1)
    assert failed.err.count("Check `store` in settings.yaml") == 1
    assert "the run failed" in scenario.last("page")
    assert len({body["id"] for body in scenario.webhook.bodies("page")}) == 1
    scenario.run("2025-03")
    assert "NEW alert score" in scenario.last("page")


def test_a_store_that_stays_locked_is_given_up_on(scenario, monkeypatch):
    scenario.month("2025-02")
    monkeypatch.setattr(transactions, "LOCK_SECONDS", 0.1)
    with scenario.workspace.job().store.write("m"):
        failed = scenario.month("2025-03", status=1)
    assert "Another process held it" in failed.err
    assert scenario.levels("page") == ["alert"]
    scenario.run("2025-03")


def test_results_are_not_stored_without_their_messages(scenario):
    scenario.month("2025-02")
    scenario.execute("ALTER TABLE psi_outbox RENAME TO away")
    scenario.month("2025-03", score=ALERT, status=1)
    scenario.execute("ALTER TABLE away RENAME TO psi_outbox")
    assert {r["period"] for r in scenario.workspace.results()} == {"2025-02"}
    assert scenario.query("SELECT count(DISTINCT run_id) FROM psi_bin_counts") == [(1,)]
    assert scenario.incidents() == []
