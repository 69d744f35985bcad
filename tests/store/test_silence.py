"""A backend of the test's own PostgreSQL server is frozen with SIGSTOP."""

import os
import signal
import threading
import time
from contextlib import suppress

import psycopg
import pytest
from sqlalchemy import make_url

from psi_tasks.core.errors import PsiError
from psi_tasks.pipeline import delivery, run
from psi_tasks.store import Store, transactions
from psi_tasks.store import postgres as watched
from tests.support.scenario import ALERT, Scenario

pytestmark = pytest.mark.integration


@pytest.fixture
def scenario(workspace, postgres, webhook, clock, monkeypatch):
    made = Scenario(workspace, postgres.new_database(), webhook).start()
    made.month("2025-02")
    made.load("2025-03", score=ALERT)
    monkeypatch.setattr(watched, "SILENCE_SECONDS", 0.7)
    monkeypatch.setattr(transactions, "LOCK_SECONDS", 0.4)
    return made


@pytest.fixture
def freeze():
    frozen = []

    def stop(pid):
        frozen.append(pid)
        os.kill(pid, signal.SIGSTOP)

    yield stop
    for pid in frozen:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)


def freeze_whoever_reaches(table, url, freeze):
    """Its statement waits on a lock, and is frozen there."""
    holder = psycopg.connect(url)
    holder.execute(f"LOCK TABLE {table}")

    def watch():
        waiting = f"SELECT pid FROM pg_locks WHERE NOT granted AND relation = '{table}'::regclass"
        with holder:
            for _ in range(2000):
                if found := holder.execute(waiting).fetchone():
                    freeze(*found)
                    break
                time.sleep(0.005)

    threading.Thread(target=watch, daemon=True).start()


def test_a_backend_frozen_in_a_write_fails_the_run_which_pages_directly(scenario, freeze):
    freeze_whoever_reaches("psi_bin_counts", scenario.store_url, freeze)
    assert "no answer in" in scenario.run("2025-03", status=1).err
    assert scenario.levels("page") == ["alert"]


def test_a_backend_frozen_over_the_outbox_still_pages(scenario, freeze):
    job = scenario.workspace.job()
    run.store(job, job.period("2025-03"))
    freeze_whoever_reaches("psi_outbox", scenario.store_url, freeze)
    with pytest.raises(PsiError, match="no answer in"):
        delivery.deliver(job)
    assert scenario.levels("page") == ["alert"]


@pytest.mark.parametrize("driver", ["psycopg", "psycopg2"])
def test_a_backend_frozen_before_the_commit_is_given_up_on(scenario, freeze, driver):
    store = Store(make_url(scenario.store_url).set(drivername=f"postgresql+{driver}"))
    with pytest.raises(PsiError, match="no answer in"), store.write("m") as connection:
        freeze(connection.exec_driver_sql("SELECT pg_backend_pid()").scalar())


def test_a_write_that_outlasts_the_limit_and_is_healthy_is_not_cut_off(scenario):
    """The trigger stands for the checks at the end of a large COPY."""
    scenario.execute(
        "CREATE TABLE wide (t text)",
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN PERFORM pg_sleep(1.5); RETURN NULL; END'",
        "CREATE TRIGGER slow AFTER INSERT ON wide EXECUTE FUNCTION slow()",
    )
    with scenario.workspace.job().store.write("m") as connection:
        for _ in range(4):
            connection.exec_driver_sql("SELECT pg_sleep(0.25)")
        with connection.connection.cursor().copy("COPY wide FROM STDIN") as copy:
            for _ in range(2000):
                copy.write_row(["x" * 1000])
    assert scenario.query("SELECT count(*) FROM wide") == [(2000,)]


def test_no_statement_is_prepared_as_a_pooler_would_lose_it(scenario):
    with scenario.workspace.job().store.read() as connection:
        count = "SELECT count(*) FROM pg_prepared_statements WHERE %s"
        assert {connection.exec_driver_sql(count, (True,)).scalar() for _ in range(10)} == {0}
