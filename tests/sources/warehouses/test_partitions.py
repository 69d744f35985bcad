"""No statement reads a partition that its periods have no use for."""

import re
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from psi_tasks import expectations
from psi_tasks.config import Monitor
from psi_tasks.core.bins import NumericBins
from psi_tasks.core.periods import Period
from psi_tasks.sources.census import take_census
from tests.sources.warehouses.oracle import opened
from tests.sources.warehouses.test_cloud import MONTHS, dry_table

MARCH = [date(2024, 3, 1), date(2024, 4, 1)]


def as_a_run_does(table):
    table.refuse_stray_times(MARCH)
    rows = table.rows(MARCH)
    rows.first_values([table.columns.find("x")])
    census = take_census(table, *MARCH, date(2024, 6, 15))
    return rows.count({"x": NumericBins()}).rows(0), census.undated


@pytest.mark.parametrize("column", ["text", "integer"])
def test_the_look_at_one_time_value_is_bounded_on_bigquery(column):
    table, sent = dry_table("bigquery", column), []
    table.database.fetch = lambda sql: sent.append(sql) or [[202401]] * (len(sent) - 1)
    table.refuse_stray_times(MONTHS)
    as_days, probe = sent
    assert re.search(r">= '?2024-?01-?01'? AND .* < '?2024-?03-?01'? AND", as_days)
    assert re.search(rf"src.`{column}` >= '?202401'? AND src.`{column}` < '?202403'?", probe)


def test_folders_of_other_months_are_not_scanned(tmp_path):
    for month in (2, 3, 10):
        path = tmp_path / f"year=2024/month={month}/day=05/part.parquet"
        path.parent.mkdir(parents=True)
        pq.write_table(pa.table({"x": [1.0, 2.0]}), path)
        if month != 3:  # Its footer stays whole.
            path.write_bytes(b"PAR1" + b"\xff" * 30 + path.read_bytes()[34:])
    with opened({"path": str(tmp_path), "time_column": ["year", "month", "day"]}) as table:
        table.refuse_stray_times(MARCH)
        assert table.rows(MARCH).count({"x": NumericBins()}).rows(0) == 2
        assert take_census(table, *MARCH, date(2024, 12, 15)).undated == 0


def test_init_writes_a_time_of_several_columns(workspace):
    path = workspace.root / "rows.csv"
    path.write_text("Year,Month,amount\n2024,1,5.5\n2024,2,6.5\n")
    workspace.psi("init", "m", "--path", path, "--time-column", "year", "--time-column", "month")
    monitor = workspace.job().monitor
    assert (monitor.source.time_column, monitor.feature_names) == (("Year", "Month"), ["amount"])


@pytest.mark.integration
@pytest.mark.parametrize(
    ("name", "key", "spell", "time_column"),
    [
        ("by_number", "number", "2024{:02}01", "number"),
        ("by_text", 'iso COLLATE "default"', "'2024-{:02}-01'", "iso"),
        ("by_month", "m", "{}", ["y", "m"]),
    ],
)
def test_postgresql_plans_no_scan_of_another_month(postgres, name, key, spell, time_column):
    import psycopg

    source = {"url": postgres.new_database(), "table": name, "time_column": time_column}
    with psycopg.connect(source["url"], autocommit=True) as server:
        columns = "number int, iso text, y int, m int, x float8"
        server.execute(f"CREATE TABLE {name} ({columns}) PARTITION BY RANGE ({key})")
        for m in (2, 3, 4):
            ends = f"FROM ({spell.format(m)}) TO ({spell.format(m + 1)})"
            server.execute(f"CREATE TABLE month_{m} PARTITION OF {name} FOR VALUES {ends}")
            server.execute(f"INSERT INTO {name} VALUES (20240{m}05, '2024-0{m}-05', 2024, {m}, 1)")
        rule = {"type": "expect_column_values_to_not_be_null", "column": "x"}
        monitor = Monitor(source=source, score="x", expectations=[rule])
        with opened(source) as table:
            sent, fetch = [], table.database.fetch
            table.database.fetch = lambda sql: sent.append(sql) or fetch(sql)
            assert as_a_run_does(table) == (1, None if name == "by_month" else 0)
            assert bool(table.undated_skipped) == (name == "by_month")
            march = Period.parse("2024-03", "monthly")
            assert expectations.run(monitor, Path(), table, march, 1)[0].passed
        # A month of 13 could be in any partition of the period's year.
        for sql in (sql for sql in sent if name != "by_month" or "NOT (" not in sql):
            plan = str(server.execute(f"EXPLAIN {sql}").fetchall())
            assert "month_2" not in plan and "month_4" not in plan, sql


def test_a_window_with_no_rows_shows_the_dates_that_there_are(workspace):
    path = workspace.root / "rows.csv"
    path.write_text("days,score\n21275,1\n21365,2\n")
    workspace.monitor(source={"path": str(path), "time_column": "days", "date_format": "sas"})
    window = ["--from", "2024-01", "--to", "2024-01"]
    printed = workspace.psi("baseline", "create", "m", "--version", "v1", *window, status=2)
    assert "rows run from 2018-04-01 to 2018-06-30" in printed.err


@pytest.mark.integration
def test_validate_says_that_undated_is_skipped(postgres, workspace):
    import psycopg

    source = {"url": postgres.new_database(), "table": "t", "time_column": ["y", "m"]}
    with psycopg.connect(source["url"], autocommit=True) as server:
        server.execute("CREATE TABLE t (y int, m int, score float8) PARTITION BY RANGE (y, m)")
    workspace.monitor(source=source)
    assert "`undated` check is skipped" in workspace.psi("validate", "m", status=None).err


def test_a_column_of_years_is_monitored_yearly(workspace):
    path = workspace.root / "rows.csv"
    rows = [(y, i + 500 * (y == 2024)) for y in (2022, 2023, 2024) for i in range(y - 1500)]
    path.write_text("year,score\n" + "".join(f"{year},{score}\n" for year, score in rows))
    workspace.psi("init", "m", "--path", path, "--time-column", "year", "--period", "yearly")
    workspace.baseline("2022")
    workspace.psi("backfill", "m", "--from", "2023", "--to", "2024")
    found = [(r["period"], r["rows"], r["status"]) for r in workspace.results()]
    assert found == [("2023", 523, "ok"), ("2024", 524, "alert")]
