"""Where rows are read and counted: servers, embedded databases, files and frames."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from zoneinfo import ZoneInfo

from psi_tasks.config import Source
from psi_tasks.core.errors import ConfigError
from psi_tasks.sources.database import Database
from psi_tasks.sources.dialects import SERVERS
from psi_tasks.sources.needs import Needs
from psi_tasks.sources.table import Table


@contextmanager
def open_table(
    source: Source, zone: ZoneInfo, folder: Path, needs: Needs | None = None
) -> Iterator[Table]:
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
            needs=needs,
        ) as table:
            yield table
    else:
        with closing(_connect(source, zone, folder)) as database:
            yield Table(database, source.where, source.time_column, zone, source.date_format)


def _connect(source: Source, zone: ZoneInfo, folder: Path) -> Database:
    from psi_tasks.connections.sign_in import sign_in

    login = sign_in(source, folder)
    url = login.url
    if source.connect_args and login.backend in ("sqlite", "duckdb"):
        raise ConfigError("source.connect_args is for a server, and not for a database file.")
    if login.backend == "sqlite":
        from psi_tasks.sources.sqlite import SQLite

        return SQLite(Path(str(url.database)), source)
    if login.backend == "duckdb":
        from psi_tasks.sources.duck import open_duckdb

        return open_duckdb(Path(str(url.database)), source, zone)
    if login.backend in SERVERS:
        from psi_tasks.sources.server import Server

        return Server(login, source)
    from psi_tasks.sources.other_servers import OtherServer

    return OtherServer(login, source)
