"""DuckDB, for its own database files and as the reader of data files."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import duckdb
import pyarrow as pa

from psi_tasks.config import Source
from psi_tasks.core.errors import ConfigError, PsiError, cause, cell, source_cause
from psi_tasks.sources.columns import Column, Columns, kind_of
from psi_tasks.sources.database import Select, batch_rows
from psi_tasks.sources.dialects import DUCKDB, Dialect, quoted
from psi_tasks.sources.waiting import Waiter

if TYPE_CHECKING:
    from sqlalchemy import Engine

#: Starts the message of an error() that this package put in a statement.
REFUSAL = "psi: "


@dataclass
class Duck:
    connection: duckdb.DuckDBPyConnection
    relation: str
    label: str
    timeout: timedelta | None = None
    dialect: Dialect = DUCKDB
    _cursors: list[duckdb.DuckDBPyConnection] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.waiter = Waiter(self.timeout, self._interrupt)

    def describe(self) -> Columns:
        found = self.fetch(f"DESCRIBE SELECT * FROM {self.relation} src")
        return Columns(Column(name, kind_of(type_name)) for name, type_name, *_ in found)

    def fetch(self, sql: str) -> Sequence[Sequence[Any]]:
        def rows() -> Sequence[Sequence[Any]]:
            with self._cursor() as cursor:
                return cursor.execute(sql).fetchall()

        with self._explained():
            return self.waiter.wait(rows)

    def stream(self, select: Select) -> Iterator[pa.RecordBatch]:
        def batches() -> Iterator[pa.RecordBatch]:
            with self._cursor() as cursor:
                yield from cursor.sql(str(select)).to_arrow_reader(batch_rows(select))

        with self._explained():
            yield from self.waiter.each(batches())

    def engine(self) -> "Engine":
        from duckdb_sqlalchemy import ConnectionWrapper
        from sqlalchemy import URL, StaticPool

        from psi_tasks.connections import engine_for

        # Great Expectations fetches a result after it has released the connection, and a
        # rollback would close that result.
        return engine_for(
            URL.create("duckdb"),
            creator=lambda: ConnectionWrapper(self._cursor()),
            poolclass=StaticPool,
            isolation_level="AUTOCOMMIT",
            skip_autocommit_rollback=True,
        )

    def explain(self, error: Exception) -> PsiError:
        if refused := re.search(f"Invalid Input Error: {REFUSAL}(.*)\n(.*)\n(.*)", str(error)):
            return ConfigError(f"{self.label}: {refused[1]}{cell(refused[2])}{refused[3]}.")
        return PsiError(f"Cannot read {self.label}: {source_cause(error)}.")

    def close(self) -> None:
        self.waiter.close(self.connection.close)

    def _cursor(self) -> duckdb.DuckDBPyConnection:
        self._cursors.append(self.connection.cursor())
        return self._cursors[-1]

    def _interrupt(self) -> None:
        for cursor in self._cursors:
            with suppress(duckdb.ConnectionException):  # It is closed.
                cursor.interrupt()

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
        connection = Waiter(source.timeout).wait(lambda: connect(zone, path))
        return Duck(connection, DUCKDB.relation(source), label, source.timeout)
    except (duckdb.Error, OSError) as error:
        raise PsiError(f"Cannot read {label}: {cause(error)}.") from None
