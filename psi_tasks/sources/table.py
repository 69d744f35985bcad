"""Table: a monitor's rows in any SQL database, and the inner statement that both counters read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from functools import cached_property, partial
from typing import Any
from zoneinfo import ZoneInfo

from psi_tasks.config.source import COUNTED_TIMES
from psi_tasks.core.errors import ConfigError, cell
from psi_tasks.core.periods import Period
from psi_tasks.sources.columns import NUMBER_KINDS, Column
from psi_tasks.sources.database import PERIOD, Database, Select, Streaming, Term
from psi_tasks.sources.probes import Window, in_any_form, windows
from psi_tasks.sources.rows import FIRST_ROWS, Batch, Rows, Wanted
from psi_tasks.sources.time_column import DAWN, TimeColumn
from psi_tasks.sources.time_forms import read_time_column
from psi_tasks.sources.time_parts import read_time_parts
from psi_tasks.sources.warehouse import WarehouseRows

#: One column, or the year, the month and perhaps the day.
TimeNames = str | tuple[str, ...] | None
_Found = Sequence[Sequence[Any]]


def names_of(time_column: TimeNames) -> tuple[str, ...]:
    return (time_column,) if isinstance(time_column, str) else time_column or ()


class Table:
    def __init__(
        self,
        database: Database,
        where: str | None,
        time_column: TimeNames,
        zone: ZoneInfo,
        date_format: str | None = None,
    ) -> None:
        self.database = database
        self.columns = database.describe()
        #: The counting statements sent so far, for the audit trail.
        self.statements: list[str] = []
        #: When set, statements that would scan are recorded and not sent, and yield no rows.
        self.dry_run = False
        self._where = [f"(\n{where}\n)"] if where else []
        self._time_names = names_of(time_column)
        self._date_format = date_format
        #: The first periods that were asked about, where a look for a few rows starts.
        self._near: Sequence[date] = ()
        self.zone = zone

    def rows(self, bounds: Sequence[date] = ()) -> Rows:
        """The rows of consecutive periods, given their n + 1 bounds. With none, all rows."""
        self._near = self._near or bounds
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

        def outgrows(rows: int) -> bool:
            counted = f"SELECT COUNT(*) FROM ({select([])}) r"
            return getattr(database, "columnar", False) and database.fetch(counted)[0][0] > rows

        return StreamedRows(self.columns, self._head, read, outgrows)

    def covering(self, bounds: Sequence[date] = ()) -> "Table":
        """Itself, unless it reads a copy that lacks some of these periods' rows, or of all."""
        return self

    def row_counts(self, bounds: Sequence[date]) -> list[int]:
        """Rows in each period."""
        sql = f"SELECT r.{PERIOD}, COUNT(*) FROM ({self.select([], bounds)}) r GROUP BY r.{PERIOD}"
        found = {int(period): int(rows) for period, rows in self.scan(sql)}
        return [found.get(i, 0) for i in range(len(bounds) - 1)]

    def select(self, wanted: Sequence[Wanted], bounds: Sequence[date] = ()) -> Select:
        terms = [self._term(w.column, w.as_number) for w in wanted]
        if not bounds:
            return Select("0", terms, self.from_where())
        time = self.time_near(bounds)
        return Select(time.index(bounds), terms, self.from_where(time.within(bounds)))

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
            columns = [self.columns.find(name) for name in self._time_names or [str(None)]]
        except ConfigError as error:
            raise ConfigError(f"source.time_column: {error}") from None
        dialect, column = self.database.dialect, columns[0]
        if len(columns) > 1:
            return read_time_parts(columns, self.reference, dialect)
        sql, sample = self.reference(column), partial(self._sample, column)
        return read_time_column(column, sql, dialect, self.zone, sample, self._date_format)

    def time_near(self, bounds: Sequence[date]) -> TimeColumn:
        """`time`. If a value must tell its form, one is first looked for in these periods."""
        self._near = self._near or bounds
        return self.time

    @cached_property
    def partitioned(self) -> bool:
        """Whether it is taken to be partitioned by time. Then every statement has a time bound."""
        dialect, relation = self.database.dialect, self.database.relation
        if isinstance(dialect.partitioned, bool):
            return dialect.partitioned
        asked = dialect.partitioned.format(dialect.string(relation))
        return not relation.startswith("(") and bool(self.database.fetch(asked))

    @property
    def undated_skipped(self) -> str | None:
        """Why the undated rows are not counted, if they are not."""
        if len(self._time_names) > 1 and self.partitioned:
            return (
                "The `undated` check is skipped: a row that lacks its month or day could be in "
                "any year's partition, so all of them would be read."
            )
        return None

    def dates_found(self) -> tuple[date, date] | None:
        """The first and the last local day that has rows, placeholders aside.

        It may read all of the time column, so it is for explaining a window that has no rows.
        """
        time = self.time
        stretches = windows() if self.partitioned else [(DAWN, date(2100, 1, 1))]

        def extreme(pick: str, tried: Iterable[Window]) -> date | None:
            for window in tried:
                rest = self.covering().from_where(time.around(*window))
                ((value,),) = self.database.fetch(f"SELECT {pick}({time.epoch or time.sql}) {rest}")
                if value is not None and time.epoch:
                    return datetime.fromtimestamp(int(value), self.zone).date()
                if value is not None:
                    return time.day_of(value)
            return None

        last = extreme("MAX", stretches)
        first = last and extreme("MIN", reversed(stretches))
        return (first, last) if first and last else None

    def where_rows_are(self) -> str:
        """A sentence for a window that has no rows."""
        found = self.dates_found()
        return "Its rows run from {} to {}.".format(*found) if found else "No row has a date."

    def refuse_stray_times(self, bounds: Sequence[date] = ()) -> None:
        """Rows whose time has another form than the rest would silently be in no period.

        Given bounds, it looks only where those periods' rows could be, so that an index serves.
        """
        time = self.time_near(bounds)
        columns = [self.columns.find(name) for name in time.strays]
        if not columns:
            return
        tests = [f"({time.strays[c.name]}) AND {self.has_value(c)}" for c in columns]
        rest = self.from_where(*time.suspects(bounds), f"({' OR '.join(tests)})")
        # With LIMIT 1, or MIN alone, a planner bets on an early find and reads the whole column.
        least = (
            f"MIN(CASE WHEN {test} THEN {self._plain(column)} END)"
            for column, test in zip(columns, tests, strict=True)
        )
        for rows, *strays in self.scan(f"SELECT COUNT(*), {', '.join(least)} {rest}"):
            for position, stray in enumerate(strays if rows else ()):
                if stray is not None:
                    raise self._stray_error(columns[position], position, stray)

    def _stray_error(self, column: Column, position: int, stray: object) -> ConfigError:
        remedy = "Correct those rows, or convert the column in a `query`."
        if len(self._time_names) > 1:
            part = ("year", "month", "day")[position]
            problem = f"holds {cell(stray)}, which is no {part}. A list is [year, month, day]"
        elif self._date_format in COUNTED_TIMES:
            problem = f"holds {cell(stray)}, which is not {self._date_format}"
            remedy = "Correct those rows, or source.date_format."
        else:
            problem = f"mixes forms: {cell(self._sample(column))} and {cell(stray)}"
        return ConfigError(f"The time column {column.name!r} {problem}. {remedy}")

    def try_filter(self) -> None:
        """Raises if `where` is wrong. No row is read."""
        self.database.fetch(self.database.dialect.first.format(1, self.from_where("1 = 0"), 0))

    def try_times(self) -> None:
        """Raises if a file's dates cannot all be read."""
        self.database.fetch(f"SELECT max({self.time.sql}) {self.from_where()}")
        if len(self._time_names) > 1 or self._date_format in COUNTED_TIMES:
            self.refuse_stray_times()

    def says_ready(self, query: str, period: Period) -> bool:
        """Whether `airflow.ready` yields true, or a number other than 0."""
        for name, value in {"period": period, "start": period.start, "end": period.end}.items():
            query = query.replace(f"{{{name}}}", str(value))
        rows = self.database.fetch(query)
        answer = rows[0][0] if rows else None
        return bool(answer) and str(answer).lower() not in ("0", "f", "false")

    def some_values(self, column: Column, most: int, read_as: str | None = None) -> list[Any]:
        """The first that are not empty. `read_as` is SQL to fetch in the column's place."""
        rows = self._first(read_as or self._plain(column), most, [self.has_value(column)])
        return [value for (value,) in rows]

    def _head(self, columns: Sequence[Column]) -> Iterable[Iterable[object]]:
        return zip(*self._first(", ".join(map(self._plain, columns)), FIRST_ROWS), strict=True)

    def _first(
        self,
        listed: str,
        most: int,
        conditions: Sequence[str] = (),
        bounded: Callable[[Window], list[str]] | None = None,
    ) -> _Found:
        """A partitioned table is read without a bound only if no such row has a date."""

        def look(*bound: str) -> _Found:
            rest = self.from_where(*bound, *conditions)
            return self.database.fetch(self.database.dialect.first.format(listed, rest, most))

        for window in windows(self._near) if self._time_names and self.partitioned else ():
            for bound in bounded(window) if bounded else [self.time.around(*window)]:
                if rows := look(bound):
                    return rows
        return look()

    def has_value(self, column: Column) -> str:
        dialect, sql = self.database.dialect, self.reference(column)
        may_be_text = column.kind == "text" or dialect.dynamic
        return dialect.filled.format(sql) if may_be_text else f"{sql} IS NOT NULL"

    def _plain(self, column: Column) -> str:
        # Spark's server puts quotes around text that has a collation.
        sql = self.reference(column)
        return self.database.dialect.text.format(sql) if column.kind == "text" else sql

    def _sample(self, column: Column) -> Any:
        bounded = partial(in_any_form, column, self.reference(column))
        found = self._first(self._plain(column), 1, [self.has_value(column)], bounded)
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
