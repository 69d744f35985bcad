"""Whole runs, through `airflow dags test`. scripts/check_airflow.py covers the scheduler."""

import csv
import gzip
import json
import math
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

pytestmark = pytest.mark.integration

# `dag.test()`, unlike the command, can make a run with no logical date.
NO_DATE = """
from pathlib import Path
from psi_tasks.airflow.factory import monitor_dags
assert monitor_dags(Path())["psi_m"].test(logical_date=None).state == "success"
"""


def run(airflow, period, status=0):
    return airflow("dags", "test", "psi_m", "--conf", json.dumps({"period": period}), status=status)


def metadata(airflow, sql):
    with closing(sqlite3.connect(airflow.home / "airflow.db")) as connection:
        return connection.execute(sql).fetchall()


def test_a_month_of_real_loans_is_stored_and_its_alert_is_received(
    airflow, workspace, webhook, real_data
):
    loans = real_data / "lendingclub.csv.gz"
    workspace.settings(channels={"oncall": webhook.url()})
    workspace.monitor(
        source={"path": str(loans), "time_column": "issue_d"},
        score="int_rate",
        features=["loan_amnt", "grade"],
        notify={"page": ["oncall"]},
    )
    workspace.baseline("2010-01", "2010-12")

    airflow("dags", "test", "psi_m", "2012-01-01")

    found = {result["feature"]: result for result in workspace.results()}
    assert {result["period"] for result in found.values()} == {"2011-12"}
    with gzip.open(loans, "rt") as file:
        rows = [(row["issue_d"], row["grade"]) for row in csv.DictReader(file)]
    old, new = (Counter(g for day, g in rows if day.startswith(p)) for p in ("2010", "2011-12"))
    shares = [(old[grade] / old.total(), new[grade] / new.total()) for grade in old]
    assert found["grade"]["rows"] == new.total()
    assert found["grade"]["psi"] == pytest.approx(sum((a - e) * math.log(a / e) for e, a in shares))
    assert found["int_rate"]["status"] == "alert"
    (text,) = webhook.texts()
    assert "int_rate" in text and "2011-12" in text


def test_drift_is_a_good_run_that_writes_its_report_and_updates_the_asset(
    airflow, drifted, webhook
):
    drifted.monitor(notify={"page": ["oncall"]}, airflow={"report": "../out/{period}.html"})
    run(airflow, "2025-02")
    assert len(webhook.received) == 1
    assert "2025-02" in (drifted.root / "out/2025-02.html").read_text()
    ((extra,),) = metadata(airflow, "SELECT extra FROM asset_event")
    assert json.loads(extra) == {
        "monitor": "m",
        "period": "2025-02",
        "newest": True,
        "baseline": "v1",
        "rows": 1000,
        "status": "alert",
    }


def test_a_yearly_monitor_stores_the_year_that_was_asked_for(airflow, workspace):
    workspace.load("2023-06", score=range(1000))
    workspace.load("2024-06", score=range(500, 1500))
    workspace.monitor(period="yearly", timezone="Asia/Shanghai")
    workspace.baseline("2023")
    run(airflow, "2024")
    assert [(r["period"], r["status"]) for r in workspace.results()] == [("2024", "alert")]


def test_a_run_with_no_logical_date_pages_at_once_if_last_month_is_empty(airflow, drifted, webhook):
    airflow.python("-c", NO_DATE)
    last_month = f"{datetime.now(UTC).replace(day=1) - timedelta(1):%Y-%m}"
    assert [(r["period"], r["status"]) for r in drifted.results()] == [(last_month, "no_data")]
    assert len(webhook.received) == 1


def test_a_broken_source_fails_the_run_and_pages_once_without_its_password(
    airflow, drifted, webhook, postgres
):
    airflow.variables["WAREHOUSE"] = postgres.url("missing")
    source = {"url": "${WAREHOUSE}", "table": "scores", "time_column": "day"}
    drifted.monitor(source=source, notify={"page": ["oncall"]})
    log = run(airflow, "2025-02", status=1)
    (text,) = webhook.texts()
    assert "Cannot connect" in text
    assert postgres.password not in log + text
    assert metadata(airflow, "SELECT * FROM asset_event") == []


def test_a_broken_store_still_pages_once(airflow, drifted, webhook, postgres):
    drifted.settings(store=postgres.url("missing"), channels={"oncall": webhook.url()})
    run(airflow, "2025-02", status=1)
    (text,) = webhook.texts()
    assert "store" in text


def test_an_evaluation_that_airflow_stops_pages_once(airflow, drifted, webhook, postgres):
    stuck = "SELECT 1 AS score, DATE '2025-02-15' AS day FROM pg_sleep(600)"
    drifted.monitor(
        source={"url": postgres.url(), "query": stuck, "time_column": "day"},
        notify={"page": ["oncall"]},
        airflow={"execution_timeout": "3s", "retries": 0},
    )
    run(airflow, "2025-02", status=1)
    (text,) = webhook.texts()
    assert "killed" in text


def test_a_monitor_whose_name_is_not_ascii_is_stored_beside_the_others(airflow, drifted):
    drifted.monitor("评分卡")
    airflow("dags", "reserialize")
    stored = metadata(airflow, "SELECT dag_id FROM serialized_dag ORDER BY 1")
    assert stored == [("psi_m",), ("psi_评分卡",)]


def test_a_mistyped_period_fails_the_run_and_wakes_nobody(airflow, drifted, webhook):
    assert "Invalid input for param period" in run(airflow, "2025-13", status=1)
    assert "has not ended" in run(airflow, "2052-02", status=1)
    assert webhook.received == []


def test_a_refused_message_fails_the_run_and_is_sent_once_by_the_next(airflow, drifted, webhook):
    webhook.refusals = [500] * 50
    run(airflow, "2025-02", status=1)
    assert [result["status"] for result in drifted.results()] == ["alert"]
    webhook.refusals = []
    run(airflow, "2025-02")
    assert len(webhook.received) == 1
