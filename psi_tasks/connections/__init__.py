"""Turns an endpoint in the config, a URL or an Airflow Connection, into the URL to connect to."""

import os
import re
import sys
from contextlib import redirect_stdout, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import URL, Engine, create_engine, make_url
from sqlalchemy.exc import ArgumentError, NoSuchModuleError
from sqlalchemy.pool import NullPool

from psi_tasks.config import Channel, Endpoint
from psi_tasks.config.settings import expand
from psi_tasks.core.errors import ConfigError, PsiError, cause
from psi_tasks.core.redaction import SECRET_KEY, remember, remember_url

if TYPE_CHECKING:
    from airflow.sdk import Connection

_FILE_DATABASES = ("sqlite", "duckdb")
# A plain URL gets the driver that this package's extra installs.
_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
    "clickhouse": "clickhousedb",
}
_EXTRAS = {
    "postgresql": "postgres",
    "mariadb": "mysql",
    "hive": "spark",
    "clickhousedb": "clickhouse",
}
_LIBPQ = ("postgresql+psycopg", "postgresql+psycopg2", "redshift", "redshift+psycopg2")
# A server that stops answering is given up on in about half a minute.
_POSTGRES_TIMEOUTS = {
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "4",
    "tcp_user_timeout": "30000",
}


def database_url(endpoint: Endpoint, folder: Path) -> URL:
    """A relative path to a database file resolves against `folder`."""
    try:
        url = _parsed(expand(endpoint.url)) if endpoint.url else _database_of(endpoint)
    except PsiError:
        raise
    except (ArgumentError, ValueError):
        raise ConfigError(
            "A database URL cannot be read. Write it as postgresql://user:password@host/database "
            "or sqlite:///file.db, with special characters in the password percent-encoded."
        ) from None
    url = url.set(drivername=_DRIVERS.get(url.drivername, url.drivername))
    if url.drivername in _LIBPQ:
        url = url.set(query={**_POSTGRES_TIMEOUTS, **url.query})
    if url.get_backend_name() in _FILE_DATABASES:
        if url.database in (None, "", ":memory:"):
            raise ConfigError(f"{url} names no file. Write it as {url.drivername}:///file.db.")
        url = url.set(database=str((folder / Path(str(url.database)).expanduser()).resolve()))
    return url


def _parsed(text: str) -> URL:
    """A password ends at its first '@', so its tail would be shown as a host or a database."""
    remember_url(text)
    login = re.match(r"[\w+]+://([^:/]*(?::[^@]*)?)@(.*)", text, re.DOTALL)
    if login and not text.startswith(_FILE_DATABASES):
        place, _, options = login[2].partition("?")
        # An option may end in a mail address, but not in a host with its port or database.
        in_options = re.search(r"(^|&)[^=&]*@|@[^&]*[:/?]" if "/" in place else "@", options)
        ran_on = "@" in place or (in_options and ":" in login[1])
        if ran_on or re.search(rf"(?i)[?&]{SECRET_KEY}=", login[1]):
            raise ConfigError(
                "A database URL holds '@' in its password or after its host. Write it as %40."
            )
    return make_url(text)


def channel_url(channel: Channel) -> str:
    if channel.url:
        return expand(channel.url)
    connection = _lookup(channel)
    url = _whole_url(connection) or _from_fields(connection).render_as_string(hide_password=False)
    remember(url)
    remember_url(url)
    return url


def shown(url: URL) -> str:
    """The URL without its credentials and options."""
    return URL.create(
        url.get_backend_name(), None, None, url.host, url.port, url.database
    ).__str__()


def engine_for(url: URL, **options: Any) -> Engine:
    if url.drivername == "postgresql+psycopg":
        # Behind PgBouncer, the next transaction is on a server that has not seen the statement.
        options["connect_args"] = {"prepare_threshold": None, **options.get("connect_args", {})}
    try:
        return create_engine(url, **{"poolclass": NullPool, "hide_parameters": True, **options})
    except (ImportError, NoSuchModuleError) as error:
        backend = url.get_backend_name()
        extra = _EXTRAS.get(backend, backend)
        raise ConfigError(
            f"The driver for {url.drivername} is not installed ({cause(error)}). "
            f"Install psi-tasks with its `{extra}` extra."
        ) from None


def _database_of(endpoint: Endpoint) -> URL:
    connection = _lookup(endpoint)
    if connection.conn_type in _FILE_DATABASES:
        path = "/".join(filter(None, [connection.host, connection.schema]))
        return URL.create(connection.conn_type, database=path.split(":///")[-1])
    whole = _whole_url(connection)
    url = _from_provider(connection) or (_parsed(whole) if whole else _from_fields(connection))
    if connection.conn_type == "postgres":
        # The provider's URL drops these, and with them the demand for TLS.
        extra = connection.extra_dejson
        wanted = (key for key in extra if key.startswith("ssl") or key == "options")
        url = url.update_query_dict({key: str(extra[key]) for key in wanted})
    remember_url(url.render_as_string(hide_password=False))
    return url


def _from_provider(connection: "Connection") -> URL | None:
    """The URL as the Connection's provider builds it, if one is installed and does SQL."""
    from airflow.sdk.exceptions import AirflowException

    try:
        hook = connection.get_hook()  # type: ignore[no-untyped-call]
    except (AirflowException, AttributeError):  # Types such as `generic` raise the latter.
        return None
    if not hasattr(hook, "get_sqlalchemy_engine"):
        return None
    with suppress(NotImplementedError):
        return make_url(hook.sqlalchemy_url)
    return make_url(hook.get_uri())


def _whole_url(connection: "Connection") -> str | None:
    """The password is the best place for one: Airflow encrypts it, and masks it in logs."""
    fields = [connection.host] if connection.host else [connection.password]
    return next((field for field in fields if field and "://" in field), None)


def _from_fields(connection: "Connection") -> URL:
    return URL.create(
        connection.conn_type or "",
        connection.login or None,
        connection.password or None,
        connection.host or None,
        connection.port,
        connection.schema or None,
        {key: str(value) for key, value in connection.extra_dejson.items()},
    )


def _lookup(endpoint: Endpoint) -> "Connection":
    name = str(endpoint.connection)
    try:
        connections = _airflow_connections()
    except ImportError:
        raise ConfigError(
            f"`connection: {name}` names an Airflow Connection, but Airflow is not installed here. "
            "Run this where Airflow is, or give `url` instead."
        ) from None
    from airflow.sdk.exceptions import AirflowNotFoundException

    try:
        connection: Connection = connections.get(name)
    except AirflowNotFoundException:
        raise ConfigError(
            f"Airflow has no Connection {name!r}, or its database cannot be reached. "
            "Add it with `airflow connections add`, or check AIRFLOW_HOME."
        ) from None
    except Exception as error:
        raise PsiError(f"Cannot read the Airflow Connection {name!r}: {cause(error)}.") from None
    remember(connection.password or "")
    return connection


@cache
def _airflow_connections() -> "type[Connection]":
    if "airflow" not in sys.modules:
        # This is the command line. Like Airflow's own, it may read the metadata database.
        os.environ.setdefault("_AIRFLOW_PROCESS_CONTEXT", "server")
        os.environ.setdefault("AIRFLOW__LOGGING__LOGGING_LEVEL", "CRITICAL")
    # Airflow's log goes to whatever stdout is on import, and stdout is for data.
    with redirect_stdout(sys.stderr):
        from airflow.sdk import Connection
    return Connection
