"""Data files, read and filtered by DuckDB."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from zoneinfo import ZoneInfo

from psi_tasks.config.source import FileOptions
from psi_tasks.core.errors import ConfigError, PsiError, cause
from psi_tasks.sources.dialects import quoted
from psi_tasks.sources.duck import Duck, connect
from psi_tasks.sources.files.paths import find_files, is_parquet, lacks_time, literal, partitions
from psi_tasks.sources.table import Table


@contextmanager
def open_files(
    pattern: str,
    folder: Path,
    options: FileOptions,
    zone: ZoneInfo,
    time_column: str | None = None,
    where: str | None = None,
    empty_rows: str | None = None,
) -> Iterator[Table]:
    """A relative pattern resolves against `folder`."""
    label = str(folder / Path(pattern).expanduser())
    try:
        paths = find_files(pattern, folder)
        parquet = [path for path in paths if is_parquet(path)]
    except OSError as error:
        raise PsiError(f"Cannot read {label}: {cause(error)}.") from None
    if parquet == paths:
        relation = f"read_parquet({_listed(paths)}, union_by_name = true)"
        with closing(Duck(connect(zone), relation, label)) as database:
            if time_column and len(paths) > 1:
                _refuse_undated(database, paths, time_column)
            if time_column and options.date_format:
                _parse_times(database, time_column, options.date_format)
            yield Table(database, where, time_column, zone)
        return
    if parquet:
        other = next(path for path in paths if path not in parquet)
        raise ConfigError(
            f"{label} holds both Parquet and other files, such as {other.name}. "
            "Name one kind with a glob, such as **/*.parquet."
        )
    from psi_tasks.sources.files.text import TextFiles, TextTable

    with closing(TextFiles(connect(zone), "files", label)) as files:
        columns = files.load(paths, options, time_column)
        # With a time column, an empty row is in no period, and a row of totals has no date.
        files.define_view("" if time_column else files.only_records(columns, empty_rows))
        yield TextTable(files, where, time_column, zone)


def naming_folders(pattern: str) -> set[str]:
    """The columns made of folders that the pattern names, such as split=train: one value each."""
    return {name for name, value in partitions(Path(pattern, "file")).items() if "*" not in value}


def _listed(paths: Sequence[Path]) -> str:
    return f"[{', '.join(quoted(literal(path)) for path in paths)}]"


def _refuse_undated(database: Duck, paths: Sequence[Path], time_column: str) -> None:
    name = time_column.strip().lower()
    if any(name == folder.lower() for folder in partitions(paths[0])):
        return
    undated = database.fetch(
        f"SELECT file_name FROM parquet_schema({_listed(paths)}) GROUP BY 1 "
        f"HAVING NOT bool_or(lower(trim(name)) = {quoted(name)}) ORDER BY 1"
    )
    if 0 < len(undated) < len(paths):
        raise lacks_time(undated[0][0], time_column)


def _parse_times(database: Duck, time_column: str, date_format: str) -> None:
    from psi_tasks.sources.files.readings import Cells, time_reading

    column = database.describe().find(time_column)
    name = database.dialect.identifier(column.name)
    cells = Cells(column.name, f"CAST({name} AS VARCHAR)", Counter())
    _, parsed = time_reading(cells, date_format)
    database.relation = f"(SELECT * REPLACE ({parsed} AS {name}) FROM {database.relation})"
