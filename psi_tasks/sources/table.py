"""Table: a monitor's rows in any SQL database, and the inner statement that both counters read."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import cached_property, partial
from typing import Any
from zoneinfo import ZoneInfo

from psi_tasks.core.errors import ConfigError, cell
from psi_tasks.core.periods import Period
from psi_tasks.sources.columns import NUMBER_KINDS, Column
from psi_tasks.sources.database import PERIOD, Database, Select, Streaming, Term
from psi_tasks.sources.rows import FIRST_ROWS, Batch, Rows, Wanted
from psi_tasks.sources.time_column import TimeColumn, read_time_column
from psi_tasks.sources.warehouse import WarehouseRows


class Table:
    def __init__(
        self, database: Database, where: str | None, time_column: str | None, zone: ZoneInfo
    ) -> None:
        self.database = database
        self.columns = database.describe()
        #: The counting statements sent so far, for the audit trail.
        self.statements: list[str] = []
        #: When set, statements that would scan are recorded and not sent, and yield no rows.
        self.dry_run = False
        self._where = [f"(\n{where}\n)"] if where else []
        self._time_column = time_column
        self.zone = zone

    def rows(self, bounds: Sequence[date] = ()) -> Rows:
        """The rows of consecutive periods, given their n + 1 bounds. With none, all rows."""
        select = partial(self.select, bounds=bounds)
        database = self.database
        if not isinstance(database, Streaming):
            periods = max(1, len(bounds) - 1)
            return WarehouseRows(
                self.columns, self._head, select, self.scan, database.dialect, periods
            )
        from psi_tasks.sources.stream import StreamedRows

        def read(wanted: Sequence[Wanted]) -> Iterator[Batch]:
            statement = select(wanted)
            self.statements.append(str(statement))
            for batch in () if self.dry_run else database.stream(statement):
                period = batch.column(0) if len(bounds) > 2 else None
                yield Batch(batch.num_rows, period, batch.columns[1:])

        return StreamedRows(self.columns, self._head, read)

    def row_counts(self, bounds: Sequence[date]) -> list[int]:
        """Rows in each period."""
        sql = f"SELECT r.{PERIOD}, COUNT(*) FROM ({self.select([], bounds)}) r GROUP BY r.{PERIOD}"
        found = {int(period): int(rows) for period, rows in self.scan(sql)}
        return [found.get(i, 0) for i in range(len(bounds) - 1)]

    def select(self, wanted: Sequence[Wanted], bounds: Sequence[date] = ()) -> Select:
        terms = [self._term(w.column, w.as_number) for w in wanted]
        if not bounds:
            return Select("0", terms, self.from_where())
        return Select(self.time.index(bounds), terms, self.from_where(self.time.within(bounds)))

    def from_where(self, *conditions: str) -> str:
        """FROM and WHERE, with the monitor's own filter. The relation's alias is `src`."""
        where = " AND ".join([*conditions, *self._where])
        return f"FROM {self.database.relation} src" + (f"\nWHERE {where}" if where else "")

    def reference(self, column: Column) -> str:
        # Qualified, because SQLite reads an unknown bare "name" as a string.
        return f"src.{self.database.dialect.identifier(column.name)}"

    @cached_property
    def time(self) -> TimeColumn:
        try:
            column = self.columns.find(str(self._time_column))
        except ConfigError as error:
            raise ConfigError(f"source.time_column: {error}") from None
        sql, sample = self.reference(column), partial(self._sample, column)
        return read_time_column(column, sql, self.database.dialect, self.zone, sample)

    def refuse_stray_times(self, bounds: Sequence[date] = ()) -> None:
        """Rows whose time has another form than the rest would silently be in no period.

        Given bounds, it looks only where those periods' rows could be, so that an index serves.
        """
        time = self.time
        if not time.stray:
            return
        column = self.columns.find(time.name)
        rest = self.from_where(*time.suspects(bounds), f"({time.stray})", self._has_value(column))
        # With LIMIT 1, or MIN alone, a planner bets on an early find and reads the whole column.
        for rows, stray in self.scan(f"SELECT COUNT(*), MIN({self._plain(column)}) {rest}"):
            if rows:
                usual = self._sample(column)
                raise ConfigError(
                    f"The time column {time.name!r} mixes forms: {cell(usual)} and "
                    f"{cell(stray)}. Correct those rows, or convert the column in a `query`."
                )

    def try_filter(self) -> None:
        """Raises if `where` is wrong. No row is read."""
        self.database.fetch(f"SELECT 1 {self.from_where('1 = 0')} LIMIT 0")

    def try_times(self) -> None:
        """Raises if a file's dates cannot all be read."""
        self.database.fetch(f"SELECT max({self.time.sql}) {self.from_where()}")

    def says_ready(self, query: str, period: Period) -> bool:
        """Whether `airflow.ready` yields true, or a number other than 0."""
        for name, value in {"period": period, "start": period.start, "end": period.end}.items():
            query = query.replace(f"{{{name}}}", str(value))
        rows = self.database.fetch(query)
        answer = rows[0][0] if rows else None
        return bool(answer) and str(answer).lower() not in ("0", "f", "false")

    def _head(self, columns: Sequence[Column]) -> Iterable[Iterable[object]]:
        listed = ", ".join(map(self._plain, columns))
        rows = self.database.fetch(f"SELECT {listed} {self.from_where()} LIMIT {FIRST_ROWS}")
        return zip(*rows, strict=True)

    def _has_value(self, column: Column) -> str:
        sql = self.reference(column)
        may_be_text = column.kind == "text" or self.database.dialect.dynamic
        return f"{sql} <> ''" if may_be_text else f"{sql} IS NOT NULL"

    def _plain(self, column: Column) -> str:
        # Spark's server puts quotes around text that has a collation.
        sql = self.reference(column)
        return self.database.dialect.text.format(sql) if column.kind == "text" else sql

    def _sample(self, column: Column) -> Any:
        rest = self.from_where(self._has_value(column))
        found = self.database.fetch(f"SELECT {self._plain(column)} {rest} LIMIT 1")
        return found[0][0] if found else None

    def scan(self, sql: str) -> Sequence[Sequence[Any]]:
        self.statements.append(sql)
        return [] if self.dry_run else self.database.fetch(sql)

    def _term(self, column: Column, as_number: bool) -> Term:
        dialect, sql = self.database.dialect, self.reference(column)
        if column.kind == "boolean":
            if as_number:
                return Term(dialect.number.format(dialect.boolean_number.format(sql)), True, sql)
            text = dialect.boolean_text.format(sql)
        elif column.kind == "float" or (as_number and column.kind in NUMBER_KINDS):
            template = (column.kind == "decimal" and dialect.decimal) or dialect.number
            return Term(template.format(sql), True, sql)
        # Whole-number codes are not widened, because float64 merges those above 2**53.
        elif column.kind == "decimal":
            return Term(dialect.decimal_code.format(sql), False, sql, is_decimal=True)
        else:
            text = dialect.text.format(sql)
        end = f" || {dialect.string(dialect.text_end)}" if dialect.text_end else ""
        return Term(text + end, False, sql)
