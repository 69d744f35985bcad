"""Connections, transactions and locks. Every lock dies with the process that holds it."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, Engine, event, func, select
from sqlalchemy.exc import SQLAlchemyError

from psi_tasks.config import Project
from psi_tasks.config.settings import StoreEndpoint
from psi_tasks.connections import database_url, engine_for, refuses_credential, shown
from psi_tasks.core.errors import ConfigError, PsiError, cause
from psi_tasks.store.namespaces import create_schema, refuse_hidden_schema, use_schema
from psi_tasks.store.schema import HEAD
from psi_tasks.store.versions import read_as_newest, version_of

#: How long to wait for another writer.
LOCK_SECONDS = 30
_LOCK_SPACE = 0x505349  # "PSI", apart from other programs' advisory locks.
_LOCKED = re.compile("database is locked|lock timeout")
_SILENT = re.compile("no answer in|connection timeout expired")
_ISOLATION = "SET TRANSACTION ISOLATION LEVEL"


class SilentStoreError(PsiError):
    """The server is there, and does not answer."""


class Store:
    def __init__(self, url: URL, schema: str | None = None) -> None:
        """Connects, and changes nothing. The first write creates or upgrades the tables."""
        if url.get_backend_name() not in ("sqlite", "postgresql"):
            raise ConfigError(f"The store must be SQLite or PostgreSQL, not {shown(url)}.")
        self.url = url
        self._sqlite = url.get_backend_name() == "sqlite"
        if schema and self._sqlite:
            raise ConfigError("store.schema is for PostgreSQL. Remove it from settings.yaml.")
        self._schema = schema
        self._engine = _sqlite_engine(url) if self._sqlite else _postgres_engine(url)
        self._is_newest = False
        with self.read():
            pass

    @classmethod
    def of(cls, project: Project) -> Self:
        endpoint = project.settings.store or StoreEndpoint(url="sqlite:///../psi.db")
        return cls(database_url(endpoint, project.folder), endpoint.schema_name)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent snapshot, of a store of any earlier release too."""
        snapshot = "BEGIN" if self._sqlite else f"{_ISOLATION} REPEATABLE READ"
        # Opening a SQLite file would create it.
        unborn = self._sqlite and not Path(str(self.url.database)).exists()
        engine = engine_for(URL.create("sqlite")) if unborn else self._engine
        with self._begin("read", snapshot, engine) as connection:
            if not self._has_newest_schema(connection):
                read_as_newest(connection)
            yield connection

    @contextmanager
    def write(self, monitor: str) -> Iterator[Connection]:
        """One transaction, during which nobody else writes this monitor's rows."""
        self.upgrade()
        with self._locked(monitor) as connection:
            yield connection

    @contextmanager
    def _locked(self, monitor: str) -> Iterator[Connection]:
        # Under a stricter default, PostgreSQL would take its snapshot before the lock is won.
        opening = "BEGIN IMMEDIATE" if self._sqlite else f"{_ISOLATION} READ COMMITTED"
        with self._begin("write to", opening) as connection:
            if not self._sqlite:
                _advisory_lock(connection, f"write {monitor}")
            yield connection

    @contextmanager
    def exclusive(self, name: str) -> Iterator[None]:
        """A named lock that blocks no reader or writer."""
        if not self._sqlite:
            patience = "SET LOCAL idle_in_transaction_session_timeout = 0"
            with self._begin("lock", patience) as connection:
                _advisory_lock(connection, name)
                yield
            return
        from filelock import FileLock

        with self._explained("lock"):
            path = Path(f"{self.url.database}-locks") / f"{zlib.crc32(name.encode()):08x}"
            lock = FileLock(path, timeout=LOCK_SECONDS).acquire()
        with lock:
            yield

    @contextmanager
    def _begin(
        self, doing: str, opening: str, engine: Engine | None = None
    ) -> Iterator[Connection]:
        with self._explained(doing), (engine or self._engine).begin() as connection:
            connection.exec_driver_sql(opening)
            if not self._sqlite:
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'")
            if self._schema:  # For each transaction, as PgBouncer keeps nothing between them.
                use_schema(connection, self._schema)
            yield connection

    @contextmanager
    def _explained(self, doing: str) -> Iterator[None]:
        try:
            yield
        # COPY goes straight to the driver, whose errors SQLAlchemy does not wrap.
        except (SQLAlchemyError, OSError, self._engine.dialect.loaded_dbapi.Error) as error:
            if _SILENT.match(cause(error)):
                raise SilentStoreError(
                    f"Cannot {doing} the store {shown(self.url)}: {cause(error)}. "
                    "Check the server, then run again."
                ) from None
            if refuses_credential(error):
                raise ConfigError(
                    f"Cannot {doing} the store {shown(self.url)}: {cause(error)}. "
                    "Check the credential of `store` in settings.yaml."
                ) from None
            remedy = (
                f"Another process held it for over {LOCK_SECONDS} s. Run again when that ends."
                if isinstance(error, TimeoutError) or _LOCKED.search(cause(error))
                else "Check `store` in settings.yaml and its permissions, then run again."
            )
            raise PsiError(
                f"Cannot {doing} the store {shown(self.url)}: {cause(error)}. {remedy}"
            ) from None

    def _has_newest_schema(self, connection: Connection) -> bool:
        if not self._is_newest:
            if self._schema:
                refuse_hidden_schema(connection, self._schema)
            if (version := version_of(connection)) > HEAD:
                raise ConfigError(
                    f"The store {shown(self.url)} has schema {version}, from a newer release; "
                    f"this one reads up to {HEAD}. Upgrade psi-tasks."
                )
            self._is_newest = version == HEAD
        return self._is_newest

    def upgrade(self) -> None:
        """Create the tables, or bring them to this release's version."""
        if self._is_newest:
            return
        with self._locked("") as connection:
            if not self._has_newest_schema(connection):
                from psi_tasks.store.migrations import upgrade

                if self._schema:
                    create_schema(connection, self._schema)
                upgrade(connection)


def _sqlite_engine(url: URL) -> Engine:
    # The sqlite3 module's own transaction handling is turned off: `_begin` does it.
    return engine_for(url, connect_args={"timeout": LOCK_SECONDS, "isolation_level": None})


def _postgres_engine(url: URL) -> Engine:
    # Airflow's Connections may name psycopg2, which waits where it cannot be watched.
    if url.get_driver_name() == "psycopg2" and find_spec("psycopg"):
        url = url.set(drivername="postgresql+psycopg")
    engine = engine_for(url)
    if engine.driver == "psycopg":
        from psi_tasks.store.postgres import WatchedConnection

        @event.listens_for(engine, "do_connect")
        def _connect(dialect: object, record: object, arguments: Any, options: Any) -> object:
            return WatchedConnection.connect(*arguments, **options)

    return engine


def _advisory_lock(connection: Connection, name: str) -> None:
    key = _LOCK_SPACE << 32 | zlib.crc32(name.encode())
    connection.execute(select(func.pg_advisory_xact_lock(key)))
