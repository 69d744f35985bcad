"""Text files and workbooks as one DuckDB view. Every cell is read as text, and none is skipped."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from psi_tasks.config.source import FileOptions
from psi_tasks.core.errors import ConfigError, PsiError, only_shown
from psi_tasks.sources.callers import ON_FILES
from psi_tasks.sources.columns import Column, Columns
from psi_tasks.sources.dialects import DUCKDB, quoted
from psi_tasks.sources.duck import Duck
from psi_tasks.sources.files import parsed
from psi_tasks.sources.files.numbers import are_units
from psi_tasks.sources.files.paths import lacks_time, literal, partitions
from psi_tasks.sources.files.readings import Cells, Reading, read_columns
from psi_tasks.sources.files.sheets import FEW_EMPTY_ROWS, Sheet, not_text, read_sheet
from psi_tasks.sources.files.sql import matches, trimmed

SAMPLE_ROWS = 2_000
#: Twice the longest line, and small enough to stay in the processor's cache.
_BUFFER_BYTES = 1 << 22
_TOTALS = r"(grand )?totals?:?|合计|总计"
#: The least change in missing values that a data check minds.
_MATERIAL_SHARE = 0.03


@dataclass
class TextFiles(Duck):
    sheets: list[Sheet] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    columns: list[Cells] = field(default_factory=list)
    #: The view that the rows' text is in.
    cells: str = "cells"
    _marks: Sequence[str] = ()
    scratch: TemporaryDirectory[str] = field(
        default_factory=partial(TemporaryDirectory, prefix="psi-")
    )

    def load(
        self,
        paths: Sequence[Path],
        options: FileOptions,
        time_columns: Sequence[str],
        sample_rows: int = SAMPLE_ROWS,
    ) -> list[Cells]:
        """Read the files' first rows, and decide what each column holds."""
        self._marks = options.missing
        for i, path in enumerate(paths):
            copy = Path(self.scratch.name, f"{i}.csv")
            read = partial(read_sheet, path, options, copy, sample_rows // len(paths) + 20)
            with self._explained():
                self.sheets.append(self.waiter.wait(read))
        columns, scan = _combined(self.sheets)
        self.fetch(f"CREATE VIEW cells AS {scan}")
        named = Columns(Column(cells.name, "text") for cells in columns)
        try:
            times = [named.find(name).name for name in time_columns]
        except ConfigError as error:
            raise ConfigError(f"source.time_column: {error}") from None
        for sheet, name in product(self.sheets, times):
            if not any(n.casefold() == name.casefold() for n, *_ in _columns_of(sheet)):
                raise lacks_time(sheet.path, name)
        time_name = times[0] if len(times) == 1 else None
        self.readings = read_columns(columns, self.sheets, options, time_name, self._search)
        self.columns = columns
        return columns

    @property
    def columnar(self) -> bool:
        return self.cells != "cells"

    def keep(self, times: Collection[str], needed: Collection[str], rows: str) -> None:
        """From now on, read a parsed copy. The arguments are those of `parsed.keep`."""
        readings = {c.sql: r for c, r in zip(self.columns, self.readings, strict=True)}
        path = Path(self.scratch.name, "parsed.parquet")
        self.readings = parsed.keep(self.fetch, path, readings, times, needed, rows)
        self.cells, self.relation = parsed.COPY, "kept"

    def define_view(self, where: str = "") -> None:
        terms = [
            f"{sql} AS {DUCKDB.identifier(name)}"
            for r in self.readings
            for name, sql in (
                (r.column.name, r.typed),
                (counted(r.column, True), r.number),
                (counted(r.column, False), r.category),
            )
        ]
        self.fetch(
            f"CREATE OR REPLACE VIEW {self.relation} AS "
            f"SELECT {', '.join(terms)} FROM {self.cells} {where}"
        )

    def describe(self) -> Columns:
        return Columns((reading.column for reading in self.readings), ON_FILES)

    def explain(self, error: Exception) -> PsiError:
        message = str(error)
        named = re.search(r"^ *file = (.*)$", message, re.MULTILINE)
        sheets = (s for s in self.sheets if named and str(s.readable) == named[1])
        path = next((sheet.path for sheet in sheets), self.label)
        if "Invalid unicode" in message:
            return not_text(path)
        if "state machine reached an invalid state" in message:
            return PsiError(f"{path} mixes kinds of line end, or has a stray quote. Save it again.")
        if not (found := re.search(r"Line: (\d+)\nOriginal Line: ?(.*)", message)):
            return super().explain(error)
        problem = "has a stray quote, or is too long"
        if widths := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message):
            more = "more" if int(widths[2]) > int(widths[1]) else "fewer"
            problem = f"has {more} cells than the header's {widths[1]}"
        start = only_shown(f" ({found[2][:20]!r}...)", "")
        return PsiError(
            f"{path}: row {int(found[1]) - 1} below the header{start} {problem}. "
            "Correct it, or export the file again."
        )

    def close(self) -> None:
        super().close()
        self.scratch.cleanup()

    def _search(self, conditions: Mapping[str, str]) -> dict[str, Iterable[str]]:
        if not conditions:
            return {}
        # Taken by hash, so that they are fair, and the same each time.
        picked = [
            f"min_by({sql}, CASE WHEN {condition} THEN hash({sql}) END, 50)"
            for sql, condition in conditions.items()
        ]
        (found,) = self.fetch(f"SELECT {', '.join(picked)} FROM cells")
        return {sql: values or () for sql, values in zip(conditions, found, strict=True)}

    def only_records(self, columns: Sequence[Cells], choice: str | None) -> str:
        """A WHERE clause that leaves out empty rows, if there are any and they are just spacing."""
        is_empty = f"coalesce({', '.join(trimmed(cells.sql) for cells in columns)}) IS NULL"
        is_total = matches(trimmed(columns[0].sql), _TOTALS)
        # The first column alone is quick to read, and mostly shows that no row is empty.
        ((rows, empty, totals),) = self.fetch(
            f"SELECT count(*), count(*) - count({trimmed(columns[0].sql)}), "
            f"count(*) FILTER ({is_total}) FROM {self.cells}"
        )
        if empty:
            ((empty,),) = self.fetch(f"SELECT count(*) FROM {self.cells} WHERE {is_empty}")
        if totals == 1:
            raise ConfigError(f"{self.label} has a row of totals, which is no record. Remove it.")
        self._refuse_units()
        choice = choice or ("missing" if len(columns) == 1 else None)
        if not empty or choice == "missing":
            return ""
        dated = any(reading.column.kind == "date" for reading in self.readings)
        if not (choice or dated) and empty > max(FEW_EMPTY_ROWS, _MATERIAL_SHARE * rows):
            raise ConfigError(
                f"{self.label} has {empty:,} empty rows in {rows:,}, which may be spacing, or "
                "records with every value missing. Pass --empty-rows skip or missing."
            )
        return f"WHERE NOT {is_empty}"

    def _refuse_units(self) -> None:
        numeric = {r.column.name.casefold() for r in self.readings if r.column.numeric}
        for sheet in self.sheets:
            first = zip(sheet.names, next(iter(sheet.sample), ()), strict=False)
            cells = [cell.strip() for name, cell in first if name.casefold() in numeric]
            if are_units([cell for cell in cells if cell not in self._marks]):
                raise ConfigError(
                    f"{sheet.path}: the row below the header has words where the others have "
                    "numbers, as a row of units does. Remove it, or pass them as --missing."
                )


def counted(column: Column, as_number: bool) -> str:
    """The name of the view's column that the counter reads."""
    return f"{column.name} (as {'number' if as_number else 'category'})"


def _combined(sheets: Sequence[Sheet]) -> tuple[list[Cells], str]:
    """The sheets' columns, matched by name, and a statement that yields all of their rows."""
    columns: dict[tuple[str, int], Cells] = {}
    alike: dict[tuple[str, int, str], list[str]] = {}
    for sheet in sheets:
        seen: Counter[str] = Counter()
        terms = []
        for name, sql, values in _columns_of(sheet):
            seen[name.casefold()] += 1
            key = name.casefold(), seen[name.casefold()]
            # SQL cannot tell names apart by their case, so those are repeats too.
            first = columns.get((name.casefold(), 1))
            fresh = Cells(first.name if first else name, f"c{len(columns)}", Counter())
            cells = columns.setdefault(key, fresh)
            cells.sample.update(filter(None, map(str.strip, values)))
            terms.append(f"{sql} AS {cells.sql}")
        layout = sheet.delimiter, len(sheet.names), ", ".join(terms)
        alike.setdefault(layout, []).append(quoted(literal(sheet.readable)))
    scans = []
    for (delimiter, width, listed), paths in alike.items():
        types = ", ".join(f"f{i}: 'VARCHAR'" for i in range(width))
        scans.append(
            f"SELECT {listed} FROM read_csv([{', '.join(paths)}], columns = {{{types}}}, "
            f"delim = {quoted(delimiter)}, quote = '\"', escape = '\"', header = true, "
            "auto_detect = false, strict_mode = true, hive_partitioning = false, "
            f"buffer_size = {_BUFFER_BYTES})"
        )
    return list(columns.values()), " UNION ALL BY NAME ".join(scans)


def _columns_of(sheet: Sheet) -> Iterable[tuple[str, str, Iterable[str]]]:
    """Each named column's SQL and first values. Folders such as month=2024-01 are columns too."""
    by_column = zip_longest(sheet.names, *sheet.sample, fillvalue="")
    for i, (name, *values) in enumerate(by_column):
        if name:
            yield name, f"f{i}", values
    own = {name.casefold() for name in sheet.names}
    for name, value in partitions(sheet.path).items():
        if name.casefold() not in own:
            yield name, quoted(value), [value]
