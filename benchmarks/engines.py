"""Times counting on each engine, beside that engine's bare scan of the same rows.

tests/sources/warehouses/run.sh --install
.venv-warehouses/bin/python -m benchmarks.engines [--rows 1000000] [ENGINE ...]
"""

import argparse
import timeit

from psi_tasks.core.bins import NumericBins
from tests.sources.warehouses.oracle import JANUARY, opened
from tests.sources.warehouses.servers import SERVERS, running

ENGINES = ["sqlite", "duckdb", *SERVERS]
FEATURES = [f"f{i}" for i in range(20)]
MODULUS = 1_000_003
BINS = NumericBins(tuple(k * 100.0 for k in range(1, 10)), limits=(10.0, 990.0))
_CREATE = {
    "clickhouse": "CREATE TABLE big ENGINE = MergeTree ORDER BY day "
    "SETTINGS allow_nullable_key = 1 AS",
    "spark": "CREATE TABLE big USING parquet AS",
}


def fill(engine, rows):
    """The engine makes the rows itself: the same scattered values from 0 to 1,000 on each."""
    thousand = {"i": ("bigint", list(range(1000))), "unit": ("double", [0.001] * 1000)}
    source = engine.load(thousand)
    seed = source["table"].replace('"', engine.quote)
    features = ", ".join(
        f"((a.i * 1000 + b.i + c.i * 1000000) * {7919 * (k + 1)} % {MODULUS}) * a.unit AS {name}"
        for k, name in enumerate(FEATURES)
    )
    engine.execute(
        f"{_CREATE.get(engine.name, 'CREATE TABLE big AS')} SELECT a.day AS day, {features} "
        f"FROM {seed} a CROSS JOIN {seed} b CROSS JOIN {seed} c "
        f"WHERE a.i < {-(-min(rows, 10**6) // 1000)} AND c.i < {-(-rows // 10**6)}"
    )
    if engine.name == "postgresql":
        engine.execute("VACUUM ANALYZE big")
    return source | {"table": "big"}


def measure(name, rows):
    with running(name) as engine, opened(fill(engine, rows)) as table:
        sums = ", ".join(f"SUM({feature})" for feature in FEATURES)
        bare = f"SELECT {sums} {table.from_where(table.time.within(JANUARY))}"
        bins = dict.fromkeys(FEATURES, BINS)

        def best(work):
            return min(timeit.repeat(work, number=1, repeat=3))

        (counted,) = table.row_counts(JANUARY)
        scan = best(lambda: table.database.fetch(bare))
        count = best(lambda: table.rows(JANUARY).count(bins))
    return f"| {name} | {counted:,} | {scan:.2f} | {count:.2f} | {count / scan:.1f}× |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("engines", nargs="*", default=ENGINES, help=", ".join(ENGINES))
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    print("| Engine | Rows | Bare scan (s) | Count of 20 features (s) | Ratio |")
    print("| --- | --: | --: | --: | --: |")
    for name in arguments.engines:
        print(measure(name, arguments.rows), flush=True)


if __name__ == "__main__":
    main()
