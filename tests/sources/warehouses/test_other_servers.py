"""Engines with no dialect of ours. Firebird is in the contract suite; these are only compiled."""

import tracemalloc
from datetime import UTC, date, datetime
from decimal import Decimal
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
import sqlglot
from sqlalchemy import make_url
from sqlglot import exp

from psi_tasks.config import Source
from psi_tasks.core.bins import CategoryBins, NumericBins
from psi_tasks.core.errors import ConfigError
from psi_tasks.sources import other_servers
from psi_tasks.sources.census import take_census
from psi_tasks.sources.dialects.compiled import compiled
from psi_tasks.sources.table import Table
from tests.sources.warehouses.oracle import opened
from tests.sources.warehouses.servers import running
from tests.sources.warehouses.test_cloud import KINDS, MONTHS, Unconnected
from tests.sources.warehouses.test_values import NAMES

PARSERS = {"mssql": "tsql", "oracle": "oracle"}
FEBRUARY = {
    ("mssql", "date"): "CAST('2024-02-01' AS DATE)",
    ("mssql", "timestamp"): "CAST('2024-02-01 00:00:00' AS DATETIME2)",
    ("mssql", "zoned"): "CAST('2024-01-31 16:00:00 +00:00' AS DATETIMEOFFSET)",
    ("oracle", "date"): "TO_DATE('2024-02-01', 'YYYY-MM-DD')",
    ("oracle", "timestamp"): "TO_DATE('2024-02-01 00:00:00', 'YYYY-MM-DD HH24:MI:SS')",
    ("oracle", "zoned"): "TIMESTAMP '2024-01-31 16:00:00 +00:00'",
    ("mssql", "text"): "'2024-02-01'",
    ("oracle", "text"): "'2024-02-01'",
}


class Streamed(Unconnected):
    def stream(self, select):
        return iter(())


def dialect_of(name):
    return compiled(make_url(f"{name}://").get_dialect()())


@pytest.mark.parametrize(("name", "time_column"), FEBRUARY)
def test_every_statement_parses_in_the_engines_own_sql(name, time_column):
    database, probes = Streamed(dialect_of(name)), []
    database.fetch = lambda sql: probes.append(sql) or [["2024-01-15"]]
    table = Table(database, "1 = 1", time_column, ZoneInfo("Asia/Shanghai"))
    table.dry_run = True
    table.try_filter()
    table.refuse_stray_times(MONTHS)
    table.row_counts(MONTHS)
    take_census(table, MONTHS[0], MONTHS[-1], date(2024, 6, 1))
    bins = dict.fromkeys([*KINDS[:3], *NAMES], NumericBins()) | {"text": CategoryBins()}
    table.rows(MONTHS).count(bins, ["boolean"])
    assert FEBRUARY[name, time_column] in table.statements[-1]
    assert {"mssql": "SELECT TOP 0 1", "oracle": "FETCH FIRST 0 ROWS ONLY"}[name] in probes[0]
    *_, counted = (sqlglot.parse_one(sql, read=PARSERS[name]) for sql in probes + table.statements)
    assert {c.name for c in counted.find_all(exp.Column)} == {*bins, "boolean", time_column}


@pytest.mark.parametrize(
    ("name", "relation"), [("mssql", "[risk].[a]]b]"), ("oracle", '"RISK"."a]b"')]
)
def test_a_table_is_named_as_the_engine_expects(name, relation):
    source = Source(url="x://", table='risk."a]b"', time_column="day")
    assert dialect_of(name).relation(source) == relation


@pytest.mark.parametrize(
    ("type_code", "values", "kind"),
    [
        ("<DbType DB_TYPE_NUMBER>", [None, 1, Decimal("1.5")], "decimal"),
        ("<DbType DB_TYPE_DATE>", [datetime(2024, 1, 1)], "timestamp"),
        ("<DbType DB_TYPE_TIMESTAMP_TZ>", [datetime(2024, 1, 1)], "zoned"),
        (2, [datetime(2024, 1, 1, tzinfo=UTC)], "zoned"),
        (3, [True], "boolean"),
        (3, [None], "decimal"),
        (float, [], "float"),
    ],
)
def test_a_columns_kind_comes_from_its_values_or_else_from_its_driver(type_code, values, kind):
    assert other_servers.column_kind(type_code, values, SimpleNamespace(NUMBER=3)) == kind


def test_an_unknown_engine_is_told_to_install_its_dialect():
    source = {"url": "nosuchdb://127.0.0.1/db", "table": "t", "time_column": "day"}
    with pytest.raises(ConfigError, match="Install it and its dialect"), opened(source):
        pass


@pytest.mark.heavy
def test_firebirds_rows_are_streamed_in_flat_memory(monkeypatch):
    monkeypatch.setattr(other_servers, "_CELLS_PER_BATCH", 2000)
    peaks = []
    with running("firebird") as engine:
        source = engine.load({"x": ("double", list(map(float, range(100))))})
        table = source.pop("table")
        for copies in (40, 40, 400):
            rows = f"(SELECT FIRST {copies} b.x FROM {table} b, {table} c) d"
            with opened(source | {"query": f"SELECT a.x FROM {table} a, {rows}"}) as many:
                tracemalloc.start()
                assert many.rows().count({"x": NumericBins()}).rows(0) == 100 * copies
                peaks.append(tracemalloc.get_traced_memory()[1])
                tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]
