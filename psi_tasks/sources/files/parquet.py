"""Parquet files as one DuckDB relation, with the types that their writers meant."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from psi_tasks.config.source import COUNTED_TIMES, FileOptions
from psi_tasks.sources.callers import ON_FILES
from psi_tasks.sources.columns import Columns, kind_of
from psi_tasks.sources.dialects import DUCKDB, quoted
from psi_tasks.sources.duck import Duck
from psi_tasks.sources.files.paths import lacks_time, literal, partitions
from psi_tasks.sources.files.sql import without
from psi_tasks.sources.rows import FIRST_ROWS


class ParquetFiles(Duck):
    #: It reads a column at no cost for the others.
    columnar = True

    def load(
        self,
        files: Mapping[str, object],
        options: FileOptions,
        zone: ZoneInfo,
        times: Sequence[str],
    ) -> None:
        """`files` are what DuckDB reads, each with the name that the user knows it by."""
        paths = list(files)
        self.relation = _scan(paths)
        for name in times if len(paths) > 1 else ():
            self._refuse_undated(files, name)
        if len(times) == 1 and zone.key != "UTC":
            self._zone_int96(paths, times[0])
        self._read_text(options.missing)
        if times and options.date_format:
            self._parse_times(times[0], options.date_format)

    def read_through(self, file_system: Any) -> None:
        """An fsspec file system. Each footer is then fetched once, and not for each statement."""
        self.connection.register_filesystem(file_system)
        self.fetch("SET GLOBAL parquet_metadata_cache = true")
        # A request for each column of a row group, and not for each page.
        self.fetch("SET GLOBAL disable_parquet_prefetching = false")

    def describe(self) -> Columns:
        return Columns(super().describe().all, ON_FILES)

    def _refuse_undated(self, files: Mapping[str, object], time_column: str) -> None:
        paths = list(files)
        if time_column.strip().lower() in map(str.lower, partitions(Path(paths[0]))):
            return
        undated = self.fetch(
            f"SELECT file_name FROM parquet_schema({_listed(paths)}) GROUP BY 1 "
            f"HAVING NOT bool_or({_is_named(time_column)}) ORDER BY 1"
        )
        if 0 < len(undated) < len(paths):
            raise lacks_time(files.get(undated[0][0], undated[0][0]), time_column)

    def _zone_int96(self, paths: Sequence[str], time_column: str) -> None:
        """Spark's INT96 timestamps are instants in UTC, but the file does not say so."""
        found = self.fetch(
            f"SELECT file_name FROM parquet_schema({_listed(paths)}) "
            f"WHERE type = 'INT96' AND {_is_named(time_column)}"
        )
        if not (old := {file for (file,) in found}):
            return
        name = DUCKDB.identifier(self.describe().find(time_column).name)
        scans = [f"SELECT * REPLACE (timezone('UTC', {name}) AS {name}) FROM {_scan(sorted(old))}"]
        if others := [path for path in paths if path not in old]:
            scans.append(f"SELECT * FROM {_scan(others)}")
        self.relation = f"({' UNION ALL BY NAME '.join(scans)})"

    def _read_text(self, marks: Sequence[str]) -> None:
        """Impala and Hive write text as bytes. Those that are not UTF-8 stay bytes."""
        described = self.fetch(f"DESCRIBE SELECT * FROM {self.relation}")
        types = {DUCKDB.identifier(name): type_name for name, type_name, *_ in described}
        texts = {name: name for name in types if marks and kind_of(types[name]) == "text"}
        if blobs := [name for name in types if types[name] == "BLOB"]:
            tests = ", ".join(f"count({name}) = count(try(decode({name})))" for name in blobs)
            first = f"SELECT {', '.join(blobs)} FROM {self.relation} LIMIT {FIRST_ROWS}"
            (readable,) = self.fetch(f"SELECT {tests} FROM ({first})")
            texts |= {
                n: f"decode({n})" for n, is_text in zip(blobs, readable, strict=True) if is_text
            }
        self._replace(
            {name: without(f"CAST({sql} AS VARCHAR)", marks) for name, sql in texts.items()}
        )

    def _parse_times(self, time_column: str, date_format: str) -> None:
        from psi_tasks.sources.files.readings import Cells, time_reading

        column = self.describe().find(time_column)
        if date_format in COUNTED_TIMES and column.kind != "text":
            return  # It stays bare, so that row groups are skipped.
        name = DUCKDB.identifier(column.name)
        cells = Cells(column.name, f"CAST({name} AS VARCHAR)", Counter())
        self._replace({name: time_reading(cells, date_format)[1]})

    def _replace(self, columns: Mapping[str, str]) -> None:
        if listed := ", ".join(f"{sql} AS {name}" for name, sql in columns.items()):
            self.relation = f"(SELECT * REPLACE ({listed}) FROM {self.relation})"


def _scan(paths: Sequence[str]) -> str:
    return f"read_parquet({_listed(paths)}, union_by_name = true)"


def _listed(paths: Sequence[str]) -> str:
    return f"[{', '.join(quoted(literal(path)) for path in paths)}]"


def _is_named(column: str) -> str:
    return f"lower(trim(name)) = {quoted(column.strip().lower())}"
