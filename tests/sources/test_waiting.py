"""Every wait on a source ends at `source.timeout`: the run pages, and the process exits."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from datetime import timedelta

import duckdb
import psycopg
import pytest

from psi_tasks import expectations
from psi_tasks.core.errors import PsiError
from psi_tasks.core.periods import Period
from psi_tasks.sources.waiting import Waiter
from tests.support.months import month

pytestmark = pytest.mark.integration

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
FILL = "CREATE TABLE t AS SELECT DATE '2024-02-05' AS day, 600.5 AS score"


@pytest.fixture
def paging(workspace, webhook):
    for number in (1, 2):
        workspace.load(f"2024-0{number}", **month(number, 200))
    workspace.settings(channels={"oncall": webhook.url("oncall")})
    workspace.monitor()
    workspace.baseline("2024-01")
    return workspace


def watch(workspace, source, **settings):
    source = source | {"time_column": "day", "timeout": "1s"}
    workspace.monitor(source=source, notify={"page": ["oncall"]}, **settings)


@contextmanager
def giving_up(workspace, webhook):
    """A run in a process of its own, which must end by itself after the block."""
    command = [sys.executable, "-m", "psi_tasks", "run", "m", "--period", "2024-02"]
    with subprocess.Popen([*command, "--config", workspace.config]) as process:
        try:
            yield
            assert process.wait(30) == 1
        finally:
            process.kill()
    (page,) = webhook.texts("oncall")
    assert "no answer in 1 s (see source.timeout)" in page


@pytest.mark.parametrize("trouble", ["sqlite", "locked", "duckdb", "pipe"])
def test_a_runaway_query_a_lock_and_a_pipe_are_given_up_on(paging, webhook, trouble):
    slow = f"SELECT day, score + ({ENDLESS}) AS score FROM"
    sqlite, duck = f"sqlite:///{paging.warehouse}", f"duckdb:///{paging.root}/w.duckdb"
    with duckdb.connect(paging.root / "w.duckdb") as connection:
        connection.execute(FILL)
    os.mkfifo(pipe := paging.root / "pipe")
    paging.write("rows.csv", "day,score\n2024-02-05,600\n")
    sources = {
        "sqlite": {"url": sqlite, "query": f"{slow} scores"},
        "locked": {"url": sqlite, "table": "scores"},
        "duckdb": {"url": duck, "query": f"{slow} t"},
        "pipe": {"path": "rows.csv", "where": f"score IN (FROM read_csv('{pipe}'))"},
    }
    watch(paging, sources[trouble])
    with closing(sqlite3.connect(paging.warehouse)) as other:
        other.execute("BEGIN EXCLUSIVE" if trouble == "locked" else "BEGIN")
        with giving_up(paging, webhook):
            pass


def test_a_frozen_postgresql_backend_is_given_up_on(paging, webhook, postgres):
    url, frozen = postgres.new_database(), []
    watch(paging, {"url": url, "table": "t", "where": "pg_sleep(0.8) IS NOT NULL"})
    asleep = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(FILL)
        try:
            with giving_up(paging, webhook):
                deadline = time.monotonic() + 30
                while not (frozen := connection.execute(asleep).fetchall()):
                    assert time.monotonic() < deadline
                    time.sleep(0.02)
                os.kill(frozen[0][0], signal.SIGSTOP)
        finally:
            for (pid,) in frozen:
                os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize("kind", ["sqlite", "csv", "postgresql"])
def test_a_rule_that_times_out_fails_the_run_and_not_the_data(paging, request, kind):
    if kind == "postgresql":
        source = {"url": request.getfixturevalue("postgres").new_database(), "table": "t"}
        with psycopg.connect(source["url"], autocommit=True) as connection:
            connection.execute(FILL)
    else:
        paging.write("rows.csv", "day,score\n2024-02-05,600\n")
        sqlite = {"url": f"sqlite:///{paging.warehouse}", "table": "scores"}
        source = sqlite if kind == "sqlite" else {"path": "rows.csv"}
    endless = f"SELECT * FROM {{batch}} WHERE score > ({ENDLESS})"
    rule = {"type": "unexpected_rows_expectation", "unexpected_rows_query": endless}
    watch(paging, source, expectations=[rule])
    job, february = paging.job(), Period.parse("2024-02", "monthly")
    with job.table() as table, pytest.raises(PsiError, match=r"expectations .* no answer in 1 s"):
        expectations.run(job.monitor, paging.config, table, february, 1)


def test_the_limit_is_for_each_statement_and_for_all_of_its_batches():
    def slowly(steps):
        for step in range(steps):
            time.sleep(0.1)
            yield step

    waiter = Waiter(timedelta(seconds=0.5))
    assert waiter.watch(lambda starting: [starting() for _ in slowly(7)]) == [None] * 7
    with pytest.raises(TimeoutError):
        list(waiter.each(slowly(7)))
