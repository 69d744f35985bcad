"""A server that has no dialect here, such as SQL Server or Oracle. Its rows are streamed."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
from sqlalchemy import Engine

from psi_tasks.core.bins import code_or_none
from psi_tasks.sources.columns import Column, ColumnKind, Columns, kind_of
from psi_tasks.sources.database import Select, Term
from psi_tasks.sources.dialects import Dialect
from psi_tasks.sources.dialects.compiled import compiled
from psi_tasks.sources.rows import FIRST_ROWS
from psi_tasks.sources.server import Server

# Each is a Python object until its batch is made.
_CELLS_PER_BATCH = 200_000
# The first that any value is an instance of wins.
_BY_CLASS: tuple[tuple[Any, ColumnKind], ...] = (
    (str, "text"),
    (bool, "boolean"),
    (float, "float"),
    (Decimal, "decimal"),
    (int, "integer"),
    (datetime, "timestamp"),
    (date, "date"),
    (bytes | bytearray | memoryview | list | dict, "other"),
)
_BY_DBAPI_TYPE: dict[str, ColumnKind] = {"NUMBER": "decimal", "DATETIME": "timestamp"}


class OtherServer(Server):
    def _dialect_of(self, connected: Engine) -> Dialect:
        return compiled(connected.dialect)

    def describe(self) -> Columns:
        """Drivers share no type codes, so the first rows tell."""

        dbapi = self._connection.dialect.dbapi

        def first() -> list[Column]:
            sql = self.dialect.first.format("src.*", f"FROM {self.relation} src", FIRST_ROWS // 10)
            with closing(self._execute(sql)) as result:
                described, rows = list(result.cursor.description), result.all()
            return [
                Column(about[0], column_kind(about[1], [row[i] for row in rows], dbapi))
                for i, about in enumerate(described)
            ]

        with self._describing():
            return Columns(self.waiter.wait(first))

    def stream(self, select: Select) -> Iterator[pa.RecordBatch]:
        def batches() -> Iterator[pa.RecordBatch]:
            size = _CELLS_PER_BATCH // (len(select.terms) + 1) + 1
            with closing(self._execute(str(select), stream_results=True)) as result:
                for rows in result.partitions(size):
                    periods, *columns = zip(*rows, strict=True)
                    arrays = [np.array(periods, np.int64), *map(_array, select.terms, columns)]
                    yield pa.record_batch(arrays, list(map(str, range(len(arrays)))))

        with self._reading():
            yield from self.waiter.each(batches())


def column_kind(type_code: Any, values: Sequence[object], dbapi: Any) -> ColumnKind:
    """`type_code` is from the cursor's description. Some drivers give a Python class."""
    # Oracle's driver drops the offset from the values, and only the type's name tells of it.
    if kind_of(str(type_code)) == "zoned" or any(getattr(v, "tzinfo", None) for v in values):
        return "zoned"
    classes = {type(value) for value in values if value is not None}
    if not classes and not isinstance(type_code, type):
        known = (k for name, k in _BY_DBAPI_TYPE.items() if type_code == getattr(dbapi, name, ""))
        return next(known, "text")
    found = (k for base, k in _BY_CLASS if any(issubclass(c, base) for c in classes or [type_code]))
    return next(found, "text")


def _array(term: Term, values: Sequence[object]) -> Any:
    if term.is_number:
        return pa.array(np.array(values, np.float64))
    return pa.array(map(code_or_none, values), pa.string(), size=len(values))
