import json
import re
from datetime import datetime

import pytest

from psi_tasks.airflow.period import period_of_run
from tests.support.airflow import ROOT

pytestmark = pytest.mark.integration

PARSE = """
import json, sys
from datetime import datetime
from airflow.dag_processing.dagbag import DagBag
from airflow.serialization.serialized_objects import DagSerialization as Serial
before = set(sys.modules)
bag = DagBag(sys.argv[1])
imported = sorted(set(sys.modules) - before)
dags = {}
for dag_id, parsed in bag.dags.items():
    dag = Serial.from_dict(Serial.to_dict(parsed))
    window = map(datetime.fromisoformat, sys.argv[2:])
    task = parsed.get_task("evaluate")
    dags[dag_id] = {
        "starts": [i.logical_date.isoformat() for i in dag.iter_dagrun_infos_between(*window)],
        "tags": sorted(dag.tags),
        "docs": dag.doc_md,
        "form": parsed.params.get_param("period").schema["pattern"],
        "task": [task.owner, task.pool, task.queue, task.retries, task.retry_delay.seconds],
    }
print(json.dumps({"dags": dags, "errors": bag.import_errors, "imported": imported}))
"""


def parse(airflow, first="2018-01-01T00:00Z", last="2018-12-31T00:00Z"):
    printed = airflow.python("-c", PARSE, ROOT / "dags", first, last).stdout
    return json.loads(printed.splitlines()[-1])


def test_parsing_needs_no_source_secret_or_baseline_and_a_bad_file_hides_nothing(
    airflow, workspace
):
    airflow.variables["AIRFLOW__CORE__PLUGINS_FOLDER"] = str(ROOT / "plugins")
    source = {"url": "${UNSET}", "table": "scores", "time_column": "day"}
    section = {"tags": ["cards"], "docs": "Ask *risk*.", "pool": "warehouse", "queue": "big"}
    section |= {"retries": 5, "retry_delay": "90s"}
    workspace.monitor("good", source=source, owner="risk", airflow=section)
    workspace.monitor("评分卡.v2")
    workspace.monitor("typo", scoer="x")
    workspace.monitor("a b")
    workspace.write("monitors/torn.yaml", "source: {")

    found = parse(airflow)

    assert sorted(found["dags"]) == ["psi_good", "psi_评分卡.v2"]
    good = found["dags"]["psi_good"]
    assert good["tags"] == ["cards", "psi"]
    assert good["docs"].startswith("Ask *risk*.")
    assert good["task"] == ["risk", "warehouse", "big", 5, 90]
    ((file, error),) = found["errors"].items()
    assert file.endswith("psi_config_errors.py")
    assert all(part in error for part in ("typo.yaml", "Did you mean 'score'", "torn.yaml", "a b"))
    heavy = {"pandas", "numpy", "pyarrow", "duckdb", "psycopg", "apprise", "psi_tasks.baselines"}
    assert not heavy.intersection(found["imported"])


def test_a_folder_with_no_monitors_is_an_import_error(airflow):
    (error,) = parse(airflow)["errors"].values()
    assert "There are no monitors" in error


@pytest.mark.parametrize(
    ("plugins", "window"),
    [("plugins", ()), ("none", ("2017-12-31T12:00Z", "2018-12-31T11:00Z"))],
    ids=["bare dates", "exact times, without the plugin"],
)
def test_a_years_backfill_covers_each_period_once_in_any_zone(airflow, workspace, plugins, window):
    airflow.variables["AIRFLOW__CORE__PLUGINS_FOLDER"] = str(ROOT / plugins)
    wanted = {
        "daily": (365, "2018-01-01", "2018-12-31"),
        "weekly": (53, "2018-W01", "2019-W01"),
        "monthly": (12, "2018-01", "2018-12"),
        "quarterly": (4, "2018-Q1", "2018-Q4"),
        "yearly": (1, "2018", "2018"),
    }
    # In 2018, daylight saving skipped a midnight in São Paulo and repeated one in Havana.
    zones = ["Asia/Shanghai", "America/Sao_Paulo", "America/Havana", "UTC"]
    for length in wanted:
        for number, zone in enumerate(zones):
            workspace.monitor(f"{length}{number}", period=length, timezone=zone)

    dags = parse(airflow, *window)["dags"]

    assert len(dags) == 20
    for dag_id, dag in dags.items():
        monitor = workspace.job(dag_id.removeprefix("psi_")).monitor
        starts = map(datetime.fromisoformat, dag["starts"])
        periods = [str(period_of_run(monitor, "backfill", start, start)) for start in starts]
        assert (len(set(periods)), periods[0], periods[-1]) == wanted[monitor.period], dag_id
        assert all(re.search(dag["form"], period) for period in periods)
        others = [first for length, (_, first, _) in wanted.items() if length != monitor.period]
        assert not any(re.search(dag["form"], period) for period in others)
