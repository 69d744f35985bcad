"""Another column of a table, read as its time column would be."""

from collections import Counter
from datetime import date, datetime

from psi_tasks.config import Source
from psi_tasks.config.source import COUNTED_TIMES
from psi_tasks.core.bins import code
from psi_tasks.sources.columns import Column
from psi_tasks.sources.table import Table
from psi_tasks.sources.time_column import TimeColumn
from psi_tasks.sources.time_forms import read_time_column


def other_time_column(table: Table, name: str, source: Source) -> TimeColumn:
    """`table` was opened from `source`."""
    found = column = table.columns.find(name)
    sql, form = table.reference(column), source.date_format
    written = None if form in COUNTED_TIMES else form
    if source.path and (written or column.kind == "date"):
        values = table.some_values(found, 200)
        if values and isinstance(values[0], datetime) and column.kind == "date":
            column = Column(column.name, "timestamp")  # In text, dates may have a time of day.
        elif values and not isinstance(values[0], date):
            from psi_tasks.sources.files.readings import Cells, time_reading

            text = f"regexp_replace(CAST({sql} AS VARCHAR), '^(\\d+)\\.0$', '\\1')"
            kind, sql = time_reading(Cells(column.name, text, Counter(map(code, values))), written)
            column = Column(column.name, kind)

    def sample() -> object:
        values = table.some_values(found, 1, None if sql == table.reference(found) else sql)
        return next(iter(values), None)

    return read_time_column(column, sql, table.database.dialect, table.zone, sample, form)
