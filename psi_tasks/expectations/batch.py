"""The rows as Great Expectations sees them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import great_expectations as gx
import sqlalchemy as sa
from great_expectations.core.batch import Batch
from great_expectations.execution_engine import SqlAlchemyExecutionEngine
from great_expectations.execution_engine.sqlalchemy_batch_data import SqlAlchemyBatchData
from great_expectations.validator.validator import Validator

from psi_tasks.sources.columns import Column
from psi_tasks.sources.database import alias
from psi_tasks.sources.table import Table

_TYPES: Mapping[str, Any] = {
    "float": sa.Double,
    "decimal": sa.Numeric,
    "integer": sa.BigInteger,
    "boolean": sa.Boolean,
    "date": sa.Date,
    "timestamp": sa.DateTime,
    "zoned": sa.DateTime,
}


@dataclass(frozen=True)
class _KnownColumns:
    """Stands in for SQLAlchemy's inspector, which cannot describe a query or a file."""

    dialect: Any
    columns: list[Column]

    def get_columns(self, **_: object) -> list[dict[str, Any]]:
        return [{"name": c.name, "type": _TYPES.get(c.kind, sa.Text)()} for c in self.columns]


@dataclass(frozen=True)
class RuleRows:
    table: Table
    conditions: list[str]
    #: Further columns of whole numbers: their SQL, by name.
    ranks: Mapping[str, str]

    @contextmanager
    def validator(self, source: sa.Engine) -> Iterator[Validator]:
        # text() would take ":name" for a parameter.
        rows = sa.select(sa.text("src.*")).select_from(sa.text(self._sql().replace(":", r"\:")))
        engine: Any = SqlAlchemyExecutionEngine(engine=source)
        if engine.dialect_name == "duckdb":
            # The library knows no regular expressions for DuckDB, whose function is Dremio's.
            engine.dialect_module = SimpleNamespace(DremioDialect=None)
        columns = [*self.table.columns.all, *(Column(name, "integer") for name in self.ranks)]
        engine.get_inspector = partial(_KnownColumns, engine.dialect, columns)
        engine.execute_query = partial(_fetched, source)
        data = SqlAlchemyBatchData(
            engine, selectable=rows, create_temp_table=False, source_table_name="period_rows"
        )
        try:
            yield Validator(engine, data_context=context(), batches=[Batch(data=data)])
        finally:
            engine.close()

    def _sql(self) -> str:
        """What follows FROM. Names come back in a step of their own, or `where` would see them."""
        table = self.table
        terms = {column.name: self._value(column) for column in table.columns.all} | {**self.ranks}
        inner = ", ".join(f"{sql} AS {alias(i)}" for i, sql in enumerate(terms.values()))
        names = map(table.database.dialect.identifier, terms)
        outer = ", ".join(f"r.{alias(i)} AS {name}" for i, name in enumerate(names))
        return f"(SELECT {outer} FROM (SELECT {inner} {table.from_where(*self.conditions)}) r) src"

    def _value(self, column: Column) -> str:
        """NaN is missing, as it is for PSI."""
        dialect, sql = self.table.database.dialect, self.table.reference(column)
        if column.kind not in ("float", "decimal") or dialect.dynamic or not dialect.infinity:
            return sql
        return f"CASE WHEN {dialect.number.format(sql)} <= {dialect.infinity} THEN {sql} END"


def _fetched(source: sa.Engine, query: sa.Executable) -> sa.Result[Any]:
    """The library fetches after it has ended its transaction, and that closes some cursors."""
    longest = source.dialect.max_identifier_length
    names = query.selected_columns.keys() if isinstance(query, sa.Select) else []
    if isinstance(query, sa.Select) and max(map(len, names), default=0) > longest:
        # It names each aggregate after its metric, and reads them by position.
        short = (c.label(alias(i)) for i, c in enumerate(query.selected_columns))
        query = query.with_only_columns(*short, maintain_column_froms=True)
    with source.connect() as connection:
        return connection.execute(query).freeze()()


@cache
def context() -> Any:
    made = gx.get_context(mode="ephemeral")
    made.variables.progress_bars = {"globally": False}
    return made
