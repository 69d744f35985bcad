"""A database server, through SQLAlchemy."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from copy import deepcopy
from typing import Any

from sqlalchemy import URL, Connection, CursorResult, Engine, StaticPool, event

from psi_tasks.config import Source
from psi_tasks.connections import engine_for, shown
from psi_tasks.core.errors import ConfigError, PsiError, cause, source_cause
from psi_tasks.core.patience import within
from psi_tasks.sources.columns import Column, ColumnKind, Columns, kind_of
from psi_tasks.sources.dialects import SERVERS
from psi_tasks.sources.waiting import Waiter

_CONNECT_SECONDS = 120
# The server gets this long to report its own timeout, which also stops the statement there.
_GRACE_SECONDS = 2


class Server:
    def __init__(self, url: URL, source: Source) -> None:
        backend = url.get_backend_name()
        if backend not in SERVERS:
            raise ConfigError(
                f"{backend} is not a supported warehouse. "
                f"Use one of: sqlite, duckdb, {', '.join(SERVERS)}; or export to Parquet."
            )
        self.dialect = SERVERS[backend]
        self.relation = self.dialect.relation(source)
        self.label = f"{source.table or 'the query'} in {shown(url)}"
        self._url = url
        self._timeout = source.timeout
        self.waiter = Waiter(source.timeout, grace=_GRACE_SECONDS)
        self._engines: list[Engine] = []
        engine = self.engine()
        with _explained(f"Cannot connect to {shown(url)}", "Check that it is up, and source.url"):
            patience = min(_CONNECT_SECONDS, self.waiter.seconds + _GRACE_SECONDS)
            self._connection = within(patience, engine.connect)
        if getattr(engine.dialect, "is_mariadb", False):  # It answers to mysql:// too.
            self.dialect = SERVERS["mariadb"]

    def describe(self) -> Columns:
        def from_driver() -> list[tuple[Any, ...]]:
            sql = f"SELECT * FROM {self.relation} src WHERE 1 = 0 LIMIT 0"
            with closing(self._execute(sql)) as result:
                return list(map(tuple, result.cursor.description))

        with _explained(f"Cannot read {self.label}", "Check its name and your grants"):
            if self.dialect.describe:
                described = self._rows(self.dialect.describe.format(self.relation))
            else:
                described = self.waiter.wait(from_driver)
        return Columns(Column(name, self._kind(code)) for name, code, *_ in described)

    def fetch(self, sql: str) -> Sequence[Sequence[Any]]:
        remedy = "Check `source` and the server; run again"
        with _explained(f"Cannot read {self.label}", remedy, source_cause):
            return self._rows(sql)

    def engine(self) -> Engine:
        # One lasting connection, as Great Expectations fetches rows after it has released it.
        arguments = deepcopy(self.dialect.connect_args)  # Drivers add to what they are given.
        engine = engine_for(self._url, poolclass=StaticPool, connect_args=arguments)
        event.listen(engine, "begin", self._set_up)
        self._engines.append(engine)
        return engine

    def close(self) -> None:
        for release in [self._connection.close, *(engine.dispose for engine in self._engines)]:
            self.waiter.close(release)

    def _set_up(self, connection: Connection) -> None:
        required, optional = self.dialect.session(self._timeout)
        with closing(connection.connection.cursor()) as cursor:
            for statement in required:
                cursor.execute(statement)
            for statement in optional:
                with suppress(Exception):
                    cursor.execute(statement)
                    cursor.fetchall()

    def _rows(self, sql: str) -> Sequence[Sequence[Any]]:
        return self.waiter.wait(lambda: self._execute(sql).all())

    def _execute(self, sql: str) -> CursorResult[Any]:
        if self.dialect.halves_percents:
            sql = sql.replace("%", "%%")
        # With no parameters, the driver leaves ':' and '%' in the text alone.
        return self._connection.exec_driver_sql(sql, execution_options={"no_parameters": True})

    def _kind(self, type_code: int | str) -> ColumnKind:
        if isinstance(type_code, int):
            return kind_of(self.dialect.type_names.get(type_code, "text"))
        name = re.sub(r"^((Nullable|LowCardinality)\()+", "", type_code)
        return kind_of(self.dialect.type_names.get(re.split(r"[()]", name)[0], name))


@contextmanager
def _explained(what: str, remedy: str, say: Callable[[Exception], str] = cause) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Some drivers raise their transport's errors, not the DB-API's.
        raise PsiError(f"{what}: {say(_unwrapped(error))}. {remedy}.") from None


def _unwrapped(error: Exception) -> Exception:
    """Spark's driver gives a whole Thrift response, which starts with a stack trace."""
    response = next(iter((getattr(error, "orig", None) or error).args), None)
    message = getattr(getattr(response, "status", None), "errorMessage", None)
    return Exception(re.sub(r"\b(org|java)\.[\w.]+: ", "", message)) if message else error
