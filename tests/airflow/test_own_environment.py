"""deploy/psi_own_environment.py, on the Airflow whose Python PSI_TEST_AIRFLOW names."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.airflow import ROOT, Airflow

PYTHON = os.environ.get("PSI_TEST_AIRFLOW")
pytestmark = [
    pytest.mark.heavy,
    pytest.mark.skipif(not PYTHON, reason="`make test-airflow-versions` installs Airflow 2"),
]


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    home = tmp_path_factory.mktemp("airflow")
    Airflow(home, {}, PYTHON)("db", "migrate")
    return home / "airflow.db"


@pytest.fixture
def airflow(migrated, workspace):
    home = workspace.root / "airflow"
    (home / "dags").mkdir(parents=True)
    shutil.copy(migrated, home)
    shutil.copy(ROOT / "deploy/psi_own_environment.py", home / "dags")
    variables = {
        "AIRFLOW__CORE__DAGS_FOLDER": str(home / "dags"),
        "PSI_COMMAND": str(Path(sys.executable).with_name("psi")),
        "PSI_CONFIG": str(workspace.config),
        "PYTHONPATH": "",
    }
    return Airflow(home, variables, PYTHON)


def stored(workspace, name="m"):
    return {result["period"]: result["status"] for result in workspace.results(name=name)}


def test_a_month_is_stored_and_pages(airflow, drifted, webhook):
    assert "m 2025-02: alert" in airflow("dags", "test", "psi_m", "2025-03-01")
    assert stored(drifted) == {"2025-02": "alert"}
    (text,) = webhook.texts()
    assert "score" in text and "2025-02" in text


def test_a_backfill_stores_the_monitors_own_months_and_tells_nobody(airflow, drifted, webhook):
    drifted.monitor(notify={"page": ["oncall"]}, timezone="Asia/Shanghai")
    window = ["-s", "2025-01-01T00:00+08:00", "-e", "2025-02-01T00:00+08:00"]
    airflow("dags", "backfill", "psi_m", *window)
    assert stored(drifted) == {"2025-01": "ok", "2025-02": "alert"}
    assert webhook.received == []


@pytest.mark.parametrize(
    ("length", "baseline", "date", "wanted"),
    [
        ("daily", "2025-01-15", "2025-02-16", "2025-02-15"),
        ("weekly", "2025-W03", "2025-02-17", "2025-W07"),
        ("quarterly", "2025-Q1", "2025-04-01", "2025-Q1"),
        ("yearly", "2025", "2026-01-01", "2025"),
    ],
)
def test_a_period_of_any_length_is_named_as_psi_names_it(
    airflow, drifted, length, baseline, date, wanted
):
    drifted.monitor("other", period=length, timezone="America/New_York")
    drifted.baseline(baseline, name="other")
    airflow("dags", "test", "psi_other", f"{date}T12:00Z")
    assert list(stored(drifted, "other")) == [wanted]


def test_the_period_parameter_decides_and_is_never_read_by_a_shell(airflow, drifted, webhook):
    def run(period, status):
        return airflow("dags", "test", "psi_m", "-c", json.dumps({"period": period}), status=status)

    assert "'2025-02; true' is not a monthly period" in run("2025-02; true", 1)
    run("2025-01", 0)
    assert stored(drifted) == {"2025-01": "ok"}
    assert webhook.received == []


def test_a_broken_file_fails_its_own_run_with_the_reason(airflow, drifted):
    drifted.write("monitors/torn.yaml", "source: {")
    assert "torn.yaml" in airflow("dags", "test", "psi_torn", "2025-03-01", status=1)
