"""What the planners make of the statements."""

import json
from datetime import date

import pytest

from psi_tasks.core.bins import NumericBins
from psi_tasks.sources.census import take_census
from tests.sources.warehouses.oracle import opened
from tests.sources.warehouses.servers import running

MARCH = [date(2021, 3, 1), date(2021, 4, 1)]
BINS = dict.fromkeys(["amount", "age"], NumericBins(tuple(map(float, range(10)))))
TIMES = ["day", "moment", "iso", "with_offset", "number"]


def statements(engine, time_column, bounds=MARCH, segments=("channel",), census=True):
    with opened({"url": engine.url, "table": "big", "time_column": time_column}) as table:
        table.refuse_stray_times(bounds)
        assert table.rows(bounds).count(BINS, segments).rows(0) > 0
        table.row_counts(bounds)
        if census:
            take_census(table, bounds[0], bounds[-1], date(2026, 1, 1))
    return table.statements


@pytest.fixture(scope="module")
def postgresql():
    with running("postgresql") as engine:
        engine.execute(
            "CREATE TABLE big AS SELECT day, day::timestamptz AS moment, day::text AS iso, "
            "day || 'T10:00:00Z' AS with_offset, to_char(day, 'YYYYMMDD')::int AS number, "
            "i / 7.0 AS amount, mod(i, 90) AS age, mod(i, 3)::text AS channel FROM "
            "(SELECT i, DATE '2015-01-01' + i / 60 AS day FROM generate_series(1, 200000) i) days"
        )
        for column in TIMES:
            engine.execute(f"CREATE INDEX ON big ({column})")
        engine.execute("ANALYZE big")
        yield engine


def plan(engine, sql):
    return json.dumps(engine.execute(f"EXPLAIN (VERBOSE, FORMAT JSON) {sql}"))


@pytest.mark.integration
@pytest.mark.parametrize("time_column", TIMES)
def test_postgresql_reads_a_period_through_the_index(postgresql, time_column):
    for sql in statements(postgresql, time_column):
        found = plan(postgresql, sql)
        assert "Index Cond" in found and "Seq Scan" not in found, sql


@pytest.mark.integration
@pytest.mark.parametrize("segments", [(), ("channel",)])
def test_postgresql_casts_each_column_once_and_aggregates_in_parallel(postgresql, segments):
    years = [date(year, 1, 1) for year in range(2015, 2026)]
    found = plan(postgresql, statements(postgresql, "day", years, segments, census=False)[-2])
    scan = found[found.rindex('"Node Type"') :]
    assert scan.count("(src.amount)::double precision") == 1
    assert scan.count("(src.age)::double precision") == 1
    assert '"Partial Mode": "Partial"' in found and "Gather" in found


@pytest.mark.parametrize("time_column", TIMES)
def test_sqlite_reads_a_period_through_the_index(time_column):
    with running("sqlite") as engine:
        engine.execute(
            "CREATE TABLE big (day DATE, moment TIMESTAMP, iso TEXT, with_offset TEXT, "
            "number INTEGER, amount REAL, age INTEGER, channel TEXT)"
        )
        engine.execute(
            "INSERT INTO big VALUES ('2021-03-05', '2021-03-05 10:00:00', '2021-03-05', "
            "'2021-03-05T10:00:00Z', 20210305, 1.5, 30, 'web')"
        )
        engine.execute(f"CREATE INDEX by_time ON big ({time_column})")
        for sql in statements(engine, time_column):
            steps = [step[-1] for step in engine.execute(f"EXPLAIN QUERY PLAN {sql}")]
            assert any(step.startswith("SEARCH src USING") for step in steps), sql
            assert not any(step.startswith("SCAN src") for step in steps), sql
