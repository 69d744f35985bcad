import csv
import io
import os
import subprocess
import sys

import pytest
import sqlalchemy as sa
from pytest import approx

from tests.support import oracle
from tests.support.months import month, run


def counts(result, side):
    return [b[f"{side}_count"] for b in result["bins"]]


def test_a_steady_month_is_ok_and_its_segments_add_up(steady):
    results = run(steady, "2024-02")
    assert {r["status"] for r in results.values()} == {"ok"}
    whole, web, branch = (results[s, "score"] for s in (None, "channel=web", "channel=branch"))
    assert (whole["rows"], whole["baseline_rows"], whole["baseline"]) == (2000, 2000, "v1")
    for side in ("expected", "actual"):
        parts = zip(counts(web, side), counts(branch, side), strict=True)
        assert list(map(sum, parts)) == counts(whole, side)


def test_a_drift_in_one_segment_does_not_change_the_overall_verdict(steady):
    rows = month(9)
    rows["score"] += 12 * (rows["channel"] == "web")
    steady.load("2024-04", **rows)
    with_segments = run(steady, "2024-04", "--dry-run")
    steady.monitor(features=["income", "channel"])
    without = run(steady, "2024-04", "--dry-run")
    assert without == {key: r for key, r in with_segments.items() if key[0] is None}
    assert with_segments["channel=web", "score"]["psi"] > without[None, "score"]["psi"]


def test_new_null_and_vanished_segments_are_never_ok(steady):
    steady.load("2024-04", **month(9, channels=["web", "partner", None]))
    results = run(steady, "2024-04")
    seen = {s: (r["status"], r["checks"]) for (s, name), r in results.items() if name == "score"}
    assert seen == {
        None: ("ok", []),
        "channel=web": ("ok", []),
        "channel=partner": ("warn", ["unseen_segment"]),
        "channel=(missing)": ("warn", ["unseen_segment"]),
        "channel=branch": ("no_data", ["absent_segment"]),
    }
    assert "'partner'" in results[None, "channel"]["explanation"]


@pytest.mark.parametrize("size, fails", [(1000, True), (4000, True), (1500, False), (2600, False)])
def test_a_half_loaded_or_doubled_period_fails_volume(steady, size, fails):
    steady.load("2024-04", **month(9, size))
    result = run(steady, "2024-04")[None, "score"]
    assert (result["status"], result["checks"]) == (("warn", ["volume"]) if fails else ("ok", []))


def test_steady_growth_is_not_a_volume_failure_in_any_order_of_runs(steady):
    for number in range(4, 10):
        steady.load(f"2024-0{number}", **month(number, int(2000 * 1.2 ** (number - 3))))
    alone = run(steady, "2024-09")[None, "score"]
    assert alone["rows"] > 2.9 * alone["baseline_rows"]
    assert alone["checks"] == []
    assert "1 unchanged" in (
        steady.psi("backfill", "m", "--from", "2024-02", "--to", "2024-09", "--recount").err
    )


def test_a_quiet_weekend_is_compared_with_earlier_weekends(workspace):
    workspace.load("2024-01", **month(1, 31 * 500))
    workspace.sql(
        "UPDATE scores SET day = date('2024-01-01', (rowid % 31) || ' days');"
        "DELETE FROM scores WHERE strftime('%w', day) IN ('0', '6') AND rowid > 3100"
    )
    workspace.monitor(period="daily")
    workspace.baseline("2024-01-01", "2024-01-07")
    sunday = run(workspace, "2024-01-28")[None, "score"]
    assert (sunday["rows"], sunday["checks"]) == (100, [])


@pytest.mark.parametrize("column", ["income", "channel"])
def test_a_dropped_column_is_an_error_and_the_rest_is_stored(steady, column):
    steady.sql(f"ALTER TABLE scores DROP COLUMN {column}")
    printed = steady.psi("run", "m", "--period", "2024-02")
    assert f"no column '{column}'" in printed.err
    results = {(r["segment"], r["feature"]): r for r in steady.results()}
    assert (results[None, column]["status"], results[None, column]["psi"]) == ("error", None)
    assert results[None, "score"]["status"] == "ok"
    assert (("channel=*", "score") in results) == (column == "channel")


def test_stray_text_fails_its_feature_only_in_its_own_period(steady):
    steady.sql("UPDATE scores SET income = 'unknown' WHERE rowid = 5000")
    steady.psi("backfill", "m", "--from", "2024-02", "--to", "2024-03")
    statuses = [r["status"] for r in steady.results("--feature", "income") if not r["segment"]]
    assert statuses == ["ok", "error"]


def test_a_feature_that_the_baseline_lacks_is_an_error_and_not_silence(steady):
    steady.sql("ALTER TABLE scores ADD COLUMN age")
    steady.monitor(features=["age"])
    result = run(steady, "2024-02")[None, "age"]
    assert result["status"] == "error"
    assert "not in baseline v1" in result["explanation"]


def test_each_period_is_also_compared_with_the_one_before(steady):
    steady.load("2024-03", **month(3, shift=0.5))
    before, after = (run(steady, period)[None, "score"] for period in ("2024-02", "2024-03"))
    assert after["last_psi"] == before["psi"]
    step = oracle.psi(counts(before, "actual"), counts(after, "actual"))
    assert after["psi_vs_previous"] == approx(step)
    assert "inf) up from 10.0%" in after["explanation"]


@pytest.mark.parametrize(
    "shift, level, status",
    [(0, "warn", 0), (0.4, "warn", 3), (0.4, "alert", 0), (1, "alert", 3), (None, "alert", 3)],
)
def test_drift_changes_the_exit_status_only_when_asked(steady, shift, level, status):
    if shift is not None:
        steady.load("2024-04", **month(9, shift=shift))
    assert steady.psi("run", "m", "--period", "2024-04", status=None).status == 0
    steady.psi("run", "m", "--period", "2024-04", "--fail-on", level, status=status)


def test_a_rare_segment_with_no_rows_is_no_failure(steady):
    steady.sql("UPDATE scores SET channel = 'fax' WHERE rowid = 1")
    steady.baseline("2024-01", version="v2")
    steady.monitor(segments=["channel"], baselines=[{"version": "v2"}])
    assert (
        run(steady, "2024-02", "--fail-on", "warn")["channel=fax", "score"]["status"] == "no_data"
    )


def test_json_csv_and_the_views_hold_the_same_facts(steady, store_url):
    steady.settings(store=store_url)
    run(steady, "2024-02")
    steady.load("2024-02", **month(7, shift=1))
    results = list(run(steady, "2024-02").values())
    as_csv = csv.DictReader(io.StringIO(steady.psi("results", "m", "--format", "csv").out))
    assert [float(row["psi"]) for row in as_csv] == [r["psi"] for r in results]
    with sa.create_engine(store_url, poolclass=sa.NullPool).connect() as connection:
        view, bins = (
            connection.exec_driver_sql(f"SELECT * FROM {rest}").mappings().all()
            for rest in ("psi_results ORDER BY finding", "psi_bins ORDER BY finding, position")
        )
    keys = ["period", "segment", "feature", "baseline", "rows", "psi", "band", "status", "p_value"]
    assert [[row[k] for k in keys] for row in view] == [[r[k] for k in keys] for r in results]
    listed = [b for r in results for b in r["bins"]]
    assert [{k: row[k] for k in listed[0]} for row in bins] == listed


def test_a_plain_run_imports_neither_pandas_nor_great_expectations(steady):
    program = (
        "import sys; from psi_tasks.cli import app;"
        "app(['run', 'm', '--period', '2024-02'], standalone_mode=False);"
        "assert not sys.modules.keys() & {'pandas', 'great_expectations', 'airflow'}"
    )
    environment = os.environ | {"PSI_CONFIG": str(steady.config)}
    assert subprocess.run([sys.executable, "-c", program], env=environment).returncode == 0


def test_output_is_utf_8_whatever_the_locale(steady):
    steady.load("2024-04", **month(9, channels=["网上"]))
    command = [sys.executable, "-m", "psi_tasks", "run", "m", "--period", "2024-04"]
    environment = os.environ | {"PSI_CONFIG": str(steady.config), "PYTHONIOENCODING": "ascii"}
    assert "网上" in subprocess.check_output(command, env=environment).decode()
