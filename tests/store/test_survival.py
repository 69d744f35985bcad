"""Real processes, killed and in competition. PSI_TEST_KILLS=100 runs the full trial."""

import os
import random
import time
from collections import Counter
from itertools import groupby

import pytest

from psi_tasks.core.periods import Period
from tests.support.processes import at_once, finish, start
from tests.support.scenario import ALERT, SAME, Scenario
from tests.support.services import serving_service

pytestmark = pytest.mark.integration

KILLS = int(os.environ.get("PSI_TEST_KILLS", "6"))
FIRST = Period.parse("2000-01", "monthly")
FEATURES = ("score", *(f"f{i}" for i in range(19)))
#: Every feature, for the whole population and four segments, and the segments' mix.
FINDINGS = len(FEATURES) * 5 + 1


@pytest.fixture
def scenario(workspace, store_url, webhook):
    """The store is still empty: the baseline is made with another."""
    patterns = {"region": list("abcd")}
    made = Scenario(workspace, "sqlite:///../other.db", webhook, FEATURES, patterns)
    made.start(str(FIRST), segments=["region"])
    made.store_url = store_url
    made.channels()
    return made


@pytest.fixture
def service():
    with serving_service() as server:
        yield server


def load_month(scenario, i):
    """Every other month all features breach, so each month has news for both channels."""
    month = str(FIRST.shift(i + 1))
    scenario.load(month, **dict.fromkeys(FEATURES, SAME if i % 2 else ALERT))
    return month


def whole_periods(scenario):
    """The stored periods, each checked to be there once and in full."""
    stored = scenario.query(
        """SELECT period, revision,
                  (SELECT count(*) FROM psi_findings WHERE run_id = id),
                  (SELECT sum(actual_count) FROM psi_bin_counts WHERE run_id = id)
           FROM psi_runs ORDER BY period"""
    )
    assert {row[1:] for row in stored} <= {(1, FINDINGS, 1000 * (2 * len(FEATURES) + 1))}
    assert scenario.query("SELECT count(*) FROM psi_results") == [(FINDINGS * len(stored),)]
    return [row[0] for row in stored]


def test_runs_killed_at_random_lose_nothing_and_repeat_nothing(scenario):
    chance, landed = random.Random(1), Counter()
    done, seconds = [], 0.0
    while landed.total() < KILLS:  # A kill that comes too late does not count.
        scenario.workspace.sql("DELETE FROM scores")  # Else the scan would take most of the kills.
        month = load_month(scenario, len(done))
        command = ("run", "m", "--period", month)
        process = start(scenario.workspace, *command)
        # Every ninth month is left alone, to learn how long a run takes on this machine.
        began = time.monotonic()
        if seconds and len(done) % 9:
            time.sleep(chance.uniform(0, seconds))
            process.kill()
        if finish(process) == 0:
            seconds = time.monotonic() - began
        else:
            assert process.exitcode == -9
            stored = whole_periods(scenario)
            assert stored in (done, [*done, month])
            (queued, sent), *_ = scenario.query(
                "SELECT count(*), count(delivered_at) FROM psi_outbox"
            )
            assert queued == 2 * len(stored)
            stage = "delivering" if sent < queued else "after delivery"
            landed["before the commit" if stored == done else stage] += 1
            assert finish(start(scenario.workspace, *command)) == 0
        done.append(month)

    assert whole_periods(scenario) == done
    resent = 0
    for channel in ("page", "digest"):
        bodies = scenario.webhook.bodies(channel)
        # A kill between a send and its record repeats that message, under the same id.
        heard = [next(same) for _, same in groupby(bodies, lambda body: body["id"])]
        levels = [(month, "resolved" if i % 2 else "alert") for i, month in enumerate(done)]
        assert [(body["period"], body["level"]) for body in heard] == levels
        resent += len(bodies) - len(heard)
    print(f"{dict(landed)}; {2 * len(done)} messages, {resent} sent again under the same id")


def test_a_run_killed_while_a_channel_hangs_blocks_no_later_run(scenario, service):
    command = ("run", "m", "--period", load_month(scenario, 0))
    scenario.channels(page=service.url())
    service.answering.clear()
    process = start(scenario.workspace, *command)
    assert service.asked.wait(60)
    process.kill()
    assert finish(process) == -9
    service.answering.set()
    assert finish(start(scenario.workspace, *command)) == 0
    first, second = service.received
    assert first == second


def test_eight_runs_at_once_on_an_empty_store_make_one_revision_and_one_message(scenario):
    month = load_month(scenario, 0)
    assert at_once(scenario.workspace, [("run", "m", "--period", month)] * 8) == [0] * 8
    assert whole_periods(scenario) == [month]
    assert scenario.levels("page") == scenario.levels("digest") == ["alert"]
    assert len(scenario.incidents("--all")) == FINDINGS - 1


def test_overlapping_backfills_and_runs_leave_one_current_row_each(scenario):
    months = [load_month(scenario, i) for i in range(9)]
    backfills = [("backfill", "m", "--from", months[i], "--to", months[i + 3]) for i in range(6)]
    runs = [("run", "m", "--period", months[-1])] * 2
    assert at_once(scenario.workspace, backfills + runs) == [0] * 8
    assert whole_periods(scenario) == months
    assert scenario.levels("page") == scenario.levels("digest") == ["alert"]
    assert len(scenario.incidents()) == FINDINGS - 1
