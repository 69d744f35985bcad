"""A database server, through SQLAlchemy."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any

from sqlalchemy import Connection, CursorResult, Engine, event
from sqlalchemy.exc import ProgrammingError

from psi_tasks.config import Source
from psi_tasks.connections import refuses_credential, shown
from psi_tasks.connections.sign_in import SignIn
from psi_tasks.core.errors import ConfigError, PsiError, cause, source_cause
from psi_tasks.core.patience import within
from psi_tasks.sources.columns import Column, ColumnKind, Columns, kind_of
from psi_tasks.sources.dialects import SERVERS, Dialect
from psi_tasks.sources.waiting import Waiter

# What a driver raises for a key file that it cannot read, or an argument that it does not take.
_MISUSE = (FileNotFoundError, PermissionError, TypeError, ValueError, ProgrammingError)
# The server gets this long to report its own timeout, which also stops the statement there.
_GRACE_SECONDS = 2


class Server:
    def __init__(self, login: SignIn, source: Source) -> None:
        self.dialect = SERVERS.get(login.backend, Dialect())
        self.label = f"{source.table or 'the query'} in {shown(login.url)}"
        self._login = login
        self._timeout = source.timeout
        self.waiter = Waiter(source.timeout, grace=_GRACE_SECONDS)
        self._engines: list[Engine] = []
        engine = self.engine()
        what = f"Cannot connect to {shown(login.url)}"
        with _explained(what, "Check that it is up, and source.url", misuse=_MISUSE):
            patience = min(self.dialect.connect_seconds, self.waiter.seconds + _GRACE_SECONDS)
            self._connection = within(patience, engine.connect)
        self.dialect = self._dialect_of(engine)
        self.relation = self.dialect.relation(source)

    def describe(self) -> Columns:
        def from_driver() -> list[tuple[Any, ...]]:
            sql = f"SELECT * FROM {self.relation} src WHERE 1 = 0 LIMIT 0"
            with closing(self._execute(sql)) as result:
                # BigQuery's driver describes an array by the type of its elements.
                fields = getattr(getattr(result.cursor, "_query_rows", None), "schema", ())
                arrays = {field.name for field in fields if field.mode == "REPEATED"}
                found = result.cursor.description
                return [(name, "array" if name in arrays else code) for name, code, *_ in found]

        with self._describing():
            if self.dialect.describe:
                described = self._rows(self.dialect.describe.format(self.relation))
            else:
                described = self.waiter.wait(from_driver)
        return Columns(Column(name, self._kind(code)) for name, code, *_ in described)

    def fetch(self, sql: str) -> Sequence[Sequence[Any]]:
        with self._reading():
            return self._rows(sql)

    def engine(self) -> Engine:
        # One lasting connection, as Great Expectations fetches rows after it has released it.
        engine = self._login.engine(self.dialect.connect_args)
        event.listen(engine, "begin", self._set_up)
        self._engines.append(engine)
        return engine

    def close(self) -> None:
        for release in [self._connection.close, *(engine.dispose for engine in self._engines)]:
            self.waiter.close(release)

    def _dialect_of(self, connected: Engine) -> Dialect:
        is_mariadb = getattr(connected.dialect, "is_mariadb", False)  # It answers to mysql:// too.
        return SERVERS["mariadb"] if is_mariadb else self.dialect

    def _describing(self) -> AbstractContextManager[None]:
        return _explained(f"Cannot read {self.label}", "Check its name and your grants")

    def _reading(self) -> AbstractContextManager[None]:
        remedy = "Check `source` and the server; run again"
        return _explained(f"Cannot read {self.label}", remedy, source_cause)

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

    def _execute(self, sql: str, **options: Any) -> CursorResult[Any]:
        if self.dialect.halves_percents:
            sql = sql.replace("%", "%%")
        # With no parameters, the driver leaves ':' and '%' in the text alone.
        options["no_parameters"] = True
        return self._connection.exec_driver_sql(sql, execution_options=options)

    def _kind(self, type_code: int | str) -> ColumnKind:
        if isinstance(type_code, int):
            return kind_of(self.dialect.type_names.get(type_code, "text"))
        name = re.sub(r"^((Nullable|LowCardinality)\()+", "", type_code)
        return kind_of(self.dialect.type_names.get(re.split(r"[()]", name)[0], name))


@contextmanager
def _explained(
    what: str,
    remedy: str,
    say: Callable[[Exception], str] = cause,
    misuse: tuple[type[Exception], ...] = (),
) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Some drivers raise their transport's errors, not the DB-API's.
        said = _unwrapped(error)
        # Some services look at the credential only when the first statement comes.
        if refuses_credential(said) or isinstance(error, misuse):
            remedy = "Check the credential and options in `url`, `connect_args` or the Connection"
            raise ConfigError(f"{what}: {say(said)}. {remedy}.") from None
        raise PsiError(f"{what}: {say(said)}. {remedy}.") from None


def _unwrapped(error: Exception) -> Exception:
    """Spark's driver gives a whole Thrift response, which starts with a stack trace.

    Firebird's gives its reasons on further lines, each after a dash.
    """
    response = next(iter((getattr(error, "orig", None) or error).args), None)
    if isinstance(response, str) and re.match(r".*\n-\w", response):
        return Exception(response.replace("\n-", ": "))
    message = getattr(getattr(response, "status", None), "errorMessage", None)
    return Exception(re.sub(r"\b(org|java)\.[\w.]+: ", "", message)) if message else error
