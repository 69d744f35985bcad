"""DuckDB, for its own database files and as the reader of data files."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import duckdb
import pyarrow as pa
from sqlalchemy import URL, Engine, StaticPool

from psi_tasks.config import Source
from psi_tasks.connections import engine_for
from psi_tasks.core.errors import ConfigError, PsiError, cause
from psi_tasks.sources.columns import Column, Columns, kind_of
from psi_tasks.sources.database import Select, batch_rows
from psi_tasks.sources.dialects import DUCKDB, Dialect, quoted

#: Starts the message of an error() that this package put in a statement.
REFUSAL = "psi: "


@dataclass
class Duck:
    connection: duckdb.DuckDBPyConnection
    relation: str
    label: str
    dialect: Dialect = DUCKDB

    def describe(self) -> Columns:
        found = self.fetch(f"DESCRIBE SELECT * FROM {self.relation} src")
        return Columns(Column(name, kind_of(type_name)) for name, type_name, *_ in found)

    def fetch(self, sql: str) -> Sequence[Sequence[Any]]:
        with self._explained(), self.connection.cursor() as cursor:
            return cursor.execute(sql).fetchall()

    def stream(self, select: Select) -> Iterator[pa.RecordBatch]:
        with self._explained(), self.connection.cursor() as cursor:
            yield from cursor.sql(str(select)).to_arrow_reader(batch_rows(select))

    def engine(self) -> Engine:
        from duckdb_sqlalchemy import ConnectionWrapper

        # Great Expectations fetches a result after it has released the connection, and a
        # rollback would close that result.
        return engine_for(
            URL.create("duckdb"),
            creator=lambda: ConnectionWrapper(self.cursor_for_libraries()),
            poolclass=StaticPool,
            isolation_level="AUTOCOMMIT",
            skip_autocommit_rollback=True,
        )

    def cursor_for_libraries(self) -> duckdb.DuckDBPyConnection:
        return self.connection.cursor()

    def explain(self, error: Exception) -> PsiError:
        if refused := re.search(f"Invalid Input Error: {REFUSAL}(.*)", str(error)):
            return ConfigError(f"{self.label}: {refused[1]}.")
        return PsiError(f"Cannot read {self.label}: {cause(error)}.")

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            raise self.explain(error) from None


def connect(zone: ZoneInfo, path: Path | None = None) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(path or ":memory:", read_only=path is not None)
    settings = {
        "TimeZone": quoted(zone.key),
        "autoinstall_known_extensions": "false",
        # Parquet's statistics leave NaN out, so a filter must not trust them alone.
        "parquet_can_have_nan": "true",
        # These would hold rows in memory.
        "read_ahead_depth": "0",
        "disable_parquet_prefetching": "true",
        "enable_external_file_cache": "false",
        "preserve_insertion_order": "false",
    }
    for name, value in settings.items():
        connection.execute(f"SET GLOBAL {name} = {value}")
    return connection


def open_duckdb(path: Path, source: Source, zone: ZoneInfo) -> Duck:
    if not path.is_file():
        raise ConfigError(f"There is no DuckDB file {path}. Check source.url.")
    label = f"{source.table or 'the query'} in {path}"
    try:
        return Duck(connect(zone, path), DUCKDB.relation(source), label)
    except duckdb.Error as error:
        raise PsiError(f"Cannot read {label}: {cause(error)}.") from None
