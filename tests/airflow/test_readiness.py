from datetime import datetime

import pytest

from psi_tasks.core.errors import ConfigError
from psi_tasks.pipeline.readiness import NotReady, next_look
from tests.support.workspace import FakeClock

at = datetime.fromisoformat


def look(workspace, period, now):
    job = workspace.job(clock=FakeClock(at(now)))
    return next_look(job, job.period(period))


@pytest.fixture(autouse=True)
def _january_is_loaded(workspace):
    workspace.load("2025-01", score=[1, 2])
    workspace.monitor()
    workspace.baseline("2025-01")


def test_rows_are_left_to_settle_from_the_local_end_of_the_period(workspace):
    workspace.monitor(timezone="Asia/Shanghai", airflow={"settle": "6h"})
    assert look(workspace, "2025-01", "2025-01-31T16:00Z") == at("2025-01-31T22:00Z")
    assert look(workspace, "2025-01", "2025-01-31T22:00Z") is None


def test_an_empty_period_is_looked_at_until_its_deadline_and_then_evaluated(workspace):
    assert look(workspace, "2025-02", "2025-03-01T01:00Z") == at("2025-03-01T01:15Z")
    assert look(workspace, "2025-02", "2025-03-02T00:55Z") == at("2025-03-02T01:00Z")
    assert look(workspace, "2025-02", "2025-03-02T01:00Z") is None


def test_a_missing_day_is_called_before_the_next_day_ends(workspace):
    workspace.monitor(period="daily")
    workspace.sql("INSERT INTO scores (day) VALUES ('2025-01-09')")  # So Thursdays have rows.
    assert look(workspace, "2025-01-16", "2025-01-17T13:00Z") is None
    workspace.monitor(period="daily", airflow={"timeout": "1d"})
    assert look(workspace, "2025-01-16", "2025-01-17T13:00Z") == at("2025-01-17T13:15Z")


def test_the_readiness_query_holds_back_a_period_that_has_rows(workspace):
    query = "SELECT COUNT(*) FROM loads WHERE note = '{period} {start} {end}'"
    workspace.monitor(airflow={"ready": query})
    workspace.sql("CREATE TABLE loads (note TEXT)")
    assert look(workspace, "2025-01", "2025-02-01T02:00Z") == at("2025-02-01T02:15Z")
    with pytest.raises(NotReady, match="2025-01 was not ready by 2025-02-02 01:00 UTC"):
        look(workspace, "2025-01", "2025-02-02T01:00Z")
    workspace.sql("INSERT INTO loads VALUES ('2025-01 2025-01-01 2025-02-01')")
    assert look(workspace, "2025-01", "2025-02-02T01:00Z") is None


@pytest.mark.parametrize("answer", ["0", "0.0", "NULL", "''", "'false'", "'0'", "1 WHERE 0"])
def test_every_form_of_no_means_not_ready(workspace, answer):
    workspace.monitor(airflow={"ready": f"SELECT {answer}"})
    assert look(workspace, "2025-01", "2025-02-01T02:00Z") == at("2025-02-01T02:15Z")


@pytest.mark.parametrize(
    ("section", "said"),
    [
        ({"poll": "0s"}, "airflow.poll: give 1s or more"),
        ({"tags": ["x" * 101]}, "at most 100 characters"),
        ({"report": "out.pdf"}, ".html or .xlsx"),
        ({"retires": 1}, "Did you mean 'retries'"),
    ],
)
def test_a_mistake_in_the_airflow_section_is_a_config_error(workspace, section, said):
    workspace.monitor(airflow=section)
    with pytest.raises(ConfigError, match=said):
        look(workspace, "2025-01", "2025-02-01T02:00Z")
