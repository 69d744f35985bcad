import json

import numpy as np
import pytest

pytestmark = pytest.mark.integration


def test_the_dag_judges_a_matured_cohort_and_a_failure_to_loses_no_psi(airflow, workspace, webhook):
    score = np.arange(2000)
    for month, bad in {"01": (score % 10 == 0) & (score > 900), "02": score % 9 == 0}.items():
        workspace.load(f"2025-{month}", score=score + (score == 9) * int(month) * 300, bad=bad * 1)
    workspace.load("2025-03", score=score + 1, bad=0)
    workspace.settings(channels={name: webhook.url(name) for name in ("page", "digest")})
    outcome = {"column": "bad", "horizon": "3 months", "higher_score": "riskier"}
    workspace.monitor(outcome=outcome, notify={"page": ["page"], "digest": ["digest"]})
    workspace.baseline("2025-01")

    def run(period, status):
        airflow("dags", "test", "psi_m", "--conf", json.dumps({"period": period}), status=status)

    run("2025-02", status=0)
    (cohort,) = workspace.psi("outcomes", "m", "--format", "json").json
    assert (cohort["period"], cohort["status"]) == ("2025-02", "alert")
    assert "a fall in Gini" in webhook.bodies("digest")[-1]["title"]
    workspace.sql("ALTER TABLE scores DROP COLUMN bad")
    run("2025-03", status=1)
    assert workspace.results("--period", "2025-03")[0]["status"] == "ok"
    assert "cannot count outcomes" in webhook.bodies("digest")[-1]["title"]
    assert webhook.bodies("page") == []
