"""Loads rows into each engine, by means that share nothing with the product's own SQL.

A table is a mapping from column name to (type, values). The types are the keys of _ARROW.
"""

import csv
import math
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, date
from decimal import Decimal
from itertools import count
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

_ARROW = {
    "double": pa.float64(),
    "float32": pa.float32(),
    "decimal": pa.decimal128(38, 18),
    "bigint": pa.int64(),
    "boolean": pa.bool_(),
    "text": pa.string(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "zoned": pa.timestamp("us", "UTC"),
}
_numbers = count()


@dataclass
class Engine:
    name: str
    url: str | None
    #: Given a table's name and columns, stores them and returns its `table` or `path` setting.
    store: Callable[[str, dict], str]
    execute: Callable[[str], object] | None = None
    quote: str = '"'
    #: Of: nonfinite (NaN and infinities), decimal, boolean, timestamp, zoned, types at all, a
    #: dialect of ours, timeouts of its own, and odd names.
    lacks: tuple[str, ...] = ()
    #: More of the `source` section.
    settings: dict = field(default_factory=dict)

    @property
    def streams(self):
        return not self.url or self.name in ("sqlite", "duckdb") or "dialect" in self.lacks

    def cannot_hold(self, kind, form):
        """A form of time, given its column's type."""
        return kind in self.lacks or (form == "offsets" and "dialect" in self.lacks)

    def load(self, columns, name="t", **settings):
        """The `source` section for a new table. By default all its rows are of 2024-01."""
        size = len(next(iter(columns.values()))[1])
        columns = {"day": ("date", [date(2024, 1, 15)] * size)} | columns
        where = self.store(f"{name}{next(_numbers)}", columns)
        source = {"url": self.url, "table": where} if self.url else {"path": where}
        return source | {"time_column": "day"} | self.settings | settings

    def storable(self, values):
        if "nonfinite" not in self.lacks:
            return values
        return [v if v is None or math.isfinite(v) else None for v in values]


def arrow(columns):
    return pa.table({name: pa.array(values, _ARROW[t]) for name, (t, values) in columns.items()})


def folded(columns):
    """As an engine that reads a bare name as upper case would have them."""
    return {
        n.upper() if n.isascii() and n.islower() and n.isidentifier() else n: c
        for n, c in columns.items()
    }


def _quoted(name, quote='"'):
    return quote + name.replace(quote, quote * 2) + quote


def _create(name, columns, types, quote='"'):
    named = dict(zip(_ARROW, types, strict=True))
    listed = ", ".join(f"{_quoted(c, quote)} {named[t]}" for c, (t, _) in columns.items())
    return f"CREATE TABLE {_quoted(name, quote)} ({listed})"


def _rows(columns, convert=lambda value: value):
    return zip(*([*map(convert, values)] for _, values in columns.values()), strict=True)


def _parquet_file(folder, columns):
    path = folder / f"{next(_numbers)}.parquet"
    pq.write_table(arrow(columns), path)
    return path


def parquet(folder: Path):
    return Engine("parquet", None, lambda _, columns: str(_parquet_file(folder, columns)))


def csv_file(folder: Path):
    def store(_, columns):
        path = folder / f"{next(_numbers)}.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([list(columns), *_rows(columns)])
        return str(path)

    return Engine("csv", None, store, lacks=("types", "decimal"))


def sqlite(folder: Path):
    path = folder / "warehouse.db"
    types = "REAL,REAL,NUMERIC,INTEGER,BOOLEAN,TEXT COLLATE NOCASE,DATE,TIMESTAMP,TIMESTAMP"

    def convert(value):
        if isinstance(value, Decimal):
            return float(value)
        return str(value) if isinstance(value, date) else value

    def store(name, columns):
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute(_create(name, columns, types.split(",")))
            insert = f"INSERT INTO {_quoted(name)} VALUES ({', '.join('?' * len(columns))})"
            connection.executemany(insert, _rows(columns, convert))
        return _quoted(name)

    def execute(sql):
        with closing(sqlite3.connect(path)) as connection, connection:
            return connection.execute(sql).fetchall()

    return Engine("sqlite", f"sqlite:///{path}", store, execute, lacks=("decimal",))


def duck(folder: Path):
    path = folder / "warehouse.duckdb"
    types = (
        "DOUBLE;FLOAT;DECIMAL(38,18);BIGINT;BOOLEAN;TEXT COLLATE NOCASE;DATE;TIMESTAMP;TIMESTAMPTZ"
    )

    def store(name, columns):
        with duckdb.connect(path) as connection:
            connection.execute(_create(name, columns, types.split(";")))
            connection.register("loaded", arrow(columns))
            connection.execute(f"INSERT INTO {_quoted(name)} SELECT * FROM loaded")
        return _quoted(name)

    def execute(sql):
        with duckdb.connect(path) as connection:
            return connection.execute(sql).fetchall()

    return Engine("duckdb", f"duckdb:///{path}", store, execute)


def postgresql(url):
    import psycopg

    types = "float8,real,numeric,bigint,boolean,text COLLATE loose,date,timestamp,timestamptz"

    def execute(sql):
        with psycopg.connect(url, autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def store(name, columns):
        execute(_create(name, columns, types.split(",")))
        with (
            psycopg.connect(url) as connection,
            connection.cursor().copy(f"COPY {_quoted(name)} FROM STDIN") as copy,
        ):
            for row in _rows(columns):
                copy.write_row(row)
        return _quoted(name)

    execute("CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1')")
    execute(f"ALTER DATABASE {url.rpartition('/')[2]} SET timezone = 'Pacific/Honolulu'")
    return Engine("postgresql", url, store, execute)


def mysql(name, port, password):
    import pymysql

    types = (
        "DOUBLE;FLOAT;DECIMAL(38,18);BIGINT;BOOLEAN;TEXT COLLATE utf8mb4_general_ci;"
        "DATE;DATETIME(6);TIMESTAMP(6) NULL"
    )

    def connect():
        zone = "SET time_zone = '+00:00'"
        login = {"user": "psi", "password": password, "database": "psi"}
        return pymysql.connect(
            host="127.0.0.1", port=port, autocommit=True, init_command=zone, **login
        )

    def execute(sql):
        with connect() as connection, connection.cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetchall()

    def convert(value):
        return value.astimezone(UTC) if getattr(value, "tzinfo", None) else value

    def store(name, columns):
        execute(_create(name, columns, types.split(";"), "`"))
        with connect() as connection:
            rows = ", ".join(
                f"({', '.join(map(connection.escape, row))})" for row in _rows(columns, convert)
            )
        execute(f"INSERT INTO {_quoted(name, '`')} VALUES {rows}")
        return _quoted(name)

    url = f"mysql://psi:{password}@127.0.0.1:{port}/psi"
    return Engine(name, url, store, execute, "`", lacks=("nonfinite", "boolean"))


def clickhouse(folder: Path, client):
    """`client` is connected to the embedded engine whose data is in `folder`/data."""
    types = (
        "Float64;Float32;Decimal(38,18);Int64;Bool;String;Date;DateTime64(6);DateTime64(6,'Japan')"
    )
    types = [f"Nullable({name})" for name in types.split(";")]
    by_position = "use_structure_from_insertion_table_in_table_functions = 0"
    types[5] = "LowCardinality(Nullable(String))"

    def store(name, columns):
        create = _create(name, columns, types, "`").replace("\\", "\\\\")
        client.command(f"{create} ENGINE = MergeTree ORDER BY tuple()")
        path = _parquet_file(folder, {f"c{i}": c for i, c in enumerate(columns.values())})
        table = _quoted(name, "`").replace("\\", "\\\\")
        client.command(f"INSERT INTO {table} SELECT * FROM file('{path}') SETTINGS {by_position}")
        return _quoted(name)

    url = f"clickhouse:///?interface=chdb&path={folder / 'data'}"
    return Engine("clickhouse", url, store, client.command, "`", lacks=("timestamp",))


def trino(port):
    from trino.dbapi import connect

    types = [
        "DOUBLE",
        "REAL",
        "DECIMAL(38,18)",
        "BIGINT",
        "BOOLEAN",
        "VARCHAR",
        "DATE",
        "TIMESTAMP(6)",
        "TIMESTAMP(6) WITH TIME ZONE",
    ]

    def execute(sql):
        with connect("127.0.0.1", port, "psi", catalog="memory", schema="default") as connection:
            return connection.cursor().execute(sql).fetchall()

    def text(value):
        if isinstance(value, float) and not math.isfinite(value):
            return str(value).replace("inf", "Infinity").replace("nan", "NaN")
        return format(value, "f") if isinstance(value, Decimal) else str(value)

    def store(name, columns):
        # Each row is one string of hex fields: thousands of literals take minutes to plan.
        def hexed(value):
            return "-" if value is None else text(value).encode().hex()

        named = dict(zip(_ARROW, types, strict=True))
        fields = ", ".join(
            f"CAST(from_utf8(from_hex(NULLIF(f[{i}], '-'))) AS {named[t]}) AS {_quoted(column)}"
            for i, (column, (t, _)) in enumerate(columns.items(), 1)
        )
        rows = ";".join(",".join(row) for row in _rows(columns, hexed))
        execute(
            f"CREATE TABLE {_quoted(name)} AS SELECT {fields} FROM "
            f"(SELECT split(line, ',') AS f FROM UNNEST(split('{rows}', ';')) AS u (line))"
        )
        return _quoted(name)

    url = f"trino://psi@127.0.0.1:{port}/memory/default?timezone=Pacific/Honolulu"
    return Engine("trino", url, store, execute)


def spark(folder: Path, port):
    from pyhive import hive

    def execute(sql):
        settings = {"spark.sql.variable.substitute": "false"}
        with hive.connect("127.0.0.1", port, username="psi", configuration=settings) as connection:
            cursor = connection.cursor()
            cursor.execute("SET spark.sql.variable.substitute = false")
            cursor.execute(sql)
            return cursor.fetchall()

    def store(name, columns):
        path = _parquet_file(folder, {f"c{i}": c for i, c in enumerate(columns.values())})
        listed = ", ".join(
            f"c{i} {'COLLATE UTF8_LCASE' * (t == 'text')} AS {_quoted(column, '`')}"
            for i, (column, (t, _)) in enumerate(columns.items())
        )
        # Only views may have awkward names.
        view = f"CREATE GLOBAL TEMPORARY VIEW {_quoted(name, '`')}"
        execute(f"{view} AS SELECT {listed} FROM parquet.`{path}`")
        return f"global_temp.{_quoted(name)}"

    return Engine("spark", f"hive://psi@127.0.0.1:{port}/default", store, execute, "`")
