"""Where rows are read and counted: servers, embedded databases, files and frames."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from zoneinfo import ZoneInfo

from psi_tasks.config import Source
from psi_tasks.sources.database import Database
from psi_tasks.sources.table import Table


@contextmanager
def open_table(source: Source, zone: ZoneInfo, folder: Path) -> Iterator[Table]:
    """Connect, read-only. Relative paths resolve against `folder`."""
    # Each reader and driver is imported only when it is used.
    if source.path:
        from psi_tasks.sources.files import open_files

        with open_files(
            source.path,
            folder,
            source,
            zone,
            source.time_column,
            source.where,
            timeout=source.timeout,
        ) as table:
            yield table
    else:
        with closing(_connect(source, zone, folder)) as database:
            yield Table(database, source.where, source.time_column, zone, source.date_format)


def _connect(source: Source, zone: ZoneInfo, folder: Path) -> Database:
    from psi_tasks.connections import database_url

    url = database_url(source, folder)
    if url.get_backend_name() == "sqlite":
        from psi_tasks.sources.sqlite import SQLite

        return SQLite(Path(str(url.database)), source)
    if url.get_backend_name() == "duckdb":
        from psi_tasks.sources.duck import open_duckdb

        return open_duckdb(Path(str(url.database)), source, zone)
    from psi_tasks.sources.server import Server

    return Server(url, source)
