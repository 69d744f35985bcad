"""Data files, read and filtered by DuckDB."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from psi_tasks.config.source import FileOptions
from psi_tasks.core.errors import PsiError, cause
from psi_tasks.sources.duck import connect
from psi_tasks.sources.files.fetching import fetch
from psi_tasks.sources.files.parquet import ParquetFiles
from psi_tasks.sources.files.paths import BUCKET, partitions
from psi_tasks.sources.needs import Needs
from psi_tasks.sources.table import Table, TimeNames, names_of
from psi_tasks.sources.waiting import Waiter


@contextmanager
def open_files(
    pattern: str,
    folder: Path,
    options: FileOptions,
    zone: ZoneInfo,
    time_column: TimeNames = None,
    where: str | None = None,
    empty_rows: str | None = None,
    timeout: timedelta | None = None,
    needs: Needs | None = None,
) -> Iterator[Table]:
    """A relative pattern resolves against `folder`. Given `needs`, text is parsed just once."""
    label = pattern if pattern.startswith(BUCKET) else str(folder / Path(pattern).expanduser())
    with ExitStack() as stack:
        try:
            # A mounted disk may never answer.
            found = Waiter(timeout).wait(lambda: fetch(pattern, folder, options, label, stack))
        except OSError as error:
            raise PsiError(f"Cannot read {label}: {cause(error)}.") from None
        if found.parquet:
            database = stack.enter_context(closing(ParquetFiles(connect(zone), "", label, timeout)))
            if found.file_system:
                database.read_through(found.file_system)
            database.load(found.parquet, options, zone, names_of(time_column))
            yield Table(database, where, time_column, zone, options.date_format)
            return
        from psi_tasks.sources.files.text import TextFiles
        from psi_tasks.sources.files.text_table import TextTable

        files = stack.enter_context(closing(TextFiles(connect(zone), "files", label, timeout)))
        columns = files.load(found.texts, options, names_of(time_column))
        files.define_view()
        table = TextTable(files, where, time_column, zone, options.date_format)
        if needs:  # Without a time column, it takes every column to tell an empty row.
            table.parse_once(needs if time_column else Needs())
        # With one, an empty row is in no period, and a row of totals has no date.
        files.define_view("" if time_column else files.only_records(columns, empty_rows))
        yield table


def naming_folders(pattern: str) -> set[str]:
    """The columns made of folders that the pattern names, such as split=train: one value each."""
    return {name for name, value in partitions(Path(pattern, "file")).items() if "*" not in value}
