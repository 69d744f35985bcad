"""A SQLite file, read-only, streamed as Arrow through ADBC."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import adbc_driver_manager as adbc
import adbc_driver_sqlite
import pyarrow as pa
from sqlalchemy import URL, Engine

from psi_tasks.config import Source
from psi_tasks.connections import engine_for
from psi_tasks.core.errors import ConfigError, PsiError, source_cause
from psi_tasks.sources.columns import Column, ColumnKind, Columns, kind_of
from psi_tasks.sources.database import Select, Term, batch_rows
from psi_tasks.sources.dialects import SQLITE
from psi_tasks.sources.waiting import Waiter

_BUSY_SECONDS = 30


class _TextInNumbers(Exception):
    def __init__(self, terms: list[int]) -> None:
        self.terms = terms


class SQLite:
    dialect = SQLITE

    def __init__(self, path: Path, source: Source) -> None:
        if not path.is_file():
            raise ConfigError(f"There is no SQLite file {path}. Check source.url.")
        self.relation = self.dialect.relation(source)
        self.label = f"{source.table or 'the query'} in {path}"
        self._uri = f"{path.as_uri()}?mode=ro"
        self._connections: list[sqlite3.Connection] = []
        self.waiter = Waiter(source.timeout, self._interrupt)
        with self._explained():
            self._connection = self.waiter.wait(self._connect)

    def describe(self) -> Columns:
        self.fetch(f"CREATE TEMP VIEW psi_source AS SELECT * FROM {self.relation} src")
        declared = self.fetch("SELECT name, type FROM pragma_table_info('psi_source')")
        kinds = {name: kind_of(type_name) for name, type_name in declared}
        # SQLite's NUMERIC is no decimal: it holds integers and reals as they are.
        untyped = [name for name, kind in kinds.items() if kind in ("other", "decimal")]
        for name, types in self._sample_types(untyped).items():
            kinds[name] = _usual_kind(types or self._sample_types([name], filled=True)[name])
        return Columns(Column(name, kind) for name, kind in kinds.items())

    def _sample_types(self, names: Sequence[str], filled: bool = False) -> dict[str, list[str]]:
        """The types of the columns' first values, in one statement, as a `query` may be slow."""
        if not names:
            return {}
        values = [f"NULLIF(src.{self.dialect.identifier(name)}, '')" for name in names]
        types = ", ".join(f"typeof({value})" for value in values)
        where = f"WHERE {values[0]} IS NOT NULL" if filled else ""
        rows = self.fetch(f"SELECT {types} FROM {self.relation} src {where} LIMIT 100")
        return {name: [r[i] for r in rows if r[i] != "null"] for i, name in enumerate(names)}

    def fetch(self, sql: str) -> Sequence[Sequence[Any]]:
        with self._explained():
            return self.waiter.wait(lambda: self._connection.execute(sql).fetchall())

    def stream(self, select: Select) -> Iterator[pa.RecordBatch]:
        with self._explained():
            yield from self.waiter.each(self._batches(select))

    def _batches(self, select: Select) -> Iterator[pa.RecordBatch]:
        """A number column that turns out to hold some text is read on from there as text."""
        with (
            adbc_driver_sqlite.connect(self._uri) as database,
            adbc.AdbcConnection(database) as connection,
        ):
            # One transaction, so that a resumed read sees the same rows.
            for sql in (f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}", "BEGIN"):
                with adbc.AdbcStatement(connection) as statement:
                    statement.set_sql_query(sql)
                    statement.execute_update()
            done = 0
            while True:
                try:
                    for batch in _read(connection, select, done):
                        done += batch.num_rows
                        yield batch
                    return
                except _TextInNumbers as found:
                    terms = [
                        Term(self.dialect.text.format(t.column), False, t.column)
                        if i in found.terms
                        else t
                        for i, t in enumerate(select.terms)
                    ]
                    if terms == select.terms:
                        raise PsiError(f"Cannot read {self.label}: its types are mixed.") from None
                    select = replace(select, terms=terms)

    def engine(self) -> Engine:
        return engine_for(URL.create("sqlite"), creator=self._connect)

    def close(self) -> None:
        self.waiter.close(self._connection.close)

    def _connect(self) -> sqlite3.Connection:
        self._connections.append(
            sqlite3.connect(self._uri, uri=True, timeout=_BUSY_SECONDS, check_same_thread=False)
        )
        return self._connections[-1]

    def _interrupt(self) -> None:
        for connection in self._connections:
            with suppress(sqlite3.ProgrammingError):  # It is closed.
                connection.interrupt()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, adbc.Error, OSError) as error:
            raise PsiError(
                f"Cannot read {self.label}: {source_cause(error)}. Check `source`."
            ) from None


def _usual_kind(types: Sequence[str]) -> ColumnKind:
    if types.count("text") * 2 > len(types):
        return "text"
    if types.count("blob") * 2 > len(types):
        return "other"
    return "integer" if set(types) == {"integer"} else "float"


def _read(connection: adbc.AdbcConnection, select: Select, skip: int) -> Iterator[pa.RecordBatch]:
    # The driver infers types from the first rows, so a made-up first row states them.
    types = ", ".join(["0", *("0.5" if term.is_number else "''" for term in select.terms)])
    with adbc.AdbcStatement(connection) as statement:
        statement.set_options(**{"adbc.sqlite.query.batch_rows": str(batch_rows(select))})
        resumed = f"SELECT * FROM ({select} LIMIT -1 OFFSET {skip})" if skip else select
        statement.set_sql_query(f"SELECT {types} UNION ALL {resumed}")
        with pa.RecordBatchReader.from_stream(statement.execute_query()[0]) as reader:
            # Left to itself, the driver would round such a column's numbers into text.
            if mixed := [
                i
                for i, term in enumerate(select.terms)
                if term.is_number and reader.schema[i + 1].type != pa.float64()
            ]:
                raise _TextInNumbers(mixed)
            try:
                for number, batch in enumerate(reader):
                    yield batch if number else batch.slice(1)
            except OSError as error:
                if match := re.search(r"Type mismatch in column (\d+)", str(error)):
                    raise _TextInNumbers([int(match[1]) - 1]) from None
                raise
