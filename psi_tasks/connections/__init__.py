"""Turns an endpoint in the config, a URL or an Airflow Connection, into the URL to connect to."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import URL, Engine, create_engine, make_url
from sqlalchemy.exc import ArgumentError, NoSuchModuleError
from sqlalchemy.pool import NullPool

from psi_tasks.config import Channel, Endpoint
from psi_tasks.config.settings import expand
from psi_tasks.connections.hooks import lookup, sql_hook
from psi_tasks.core.errors import ConfigError, PsiError, cause
from psi_tasks.core.redaction import MASK, SECRET_KEY, remember, remember_url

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
_EXTRAS |= {n: n for n in ("mysql", "trino", "snowflake", "bigquery", "databricks", "redshift")}
_LIBPQ = ("postgresql+psycopg", "postgresql+psycopg2", "redshift", "redshift+psycopg2")
# A server that stops answering is given up on in about half a minute.
_POSTGRES_TIMEOUTS = {
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "4",
    "tcp_user_timeout": "30000",
}
# Drivers share no class or code for it.
_BAD_CREDENTIAL = re.compile(
    r"authentication failed|no password supplied|access denied for user|login failed for user"
    r"|incorrect username or password|invalid (username/password|credential|access token)"
    r"|token is invalid|token (has )?expired|invalid_grant|invalid_client|password are not defined"
    r"|error validating the login|(error|code|status|http):? 401\b|^401 ",
    re.IGNORECASE,
)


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
    connection = lookup(str(channel.connection))
    url = _whole_url(connection) or _from_fields(connection).render_as_string(hide_password=False)
    remember(url)
    remember_url(url)
    return url


def shown(url: URL) -> str:
    """The URL without its credentials and options."""
    if url.password and "@" in str(url.query):
        # The password may run on to that '@', and then the host and database are part of it.
        return f"{url.get_backend_name()}://{MASK}"
    return URL.create(
        url.get_backend_name(), None, None, url.host, url.port, url.database
    ).__str__()


def engine_for(url: URL, **options: Any) -> Engine:
    if url.drivername == "postgresql+psycopg":
        # Behind PgBouncer, the next transaction is on a server that has not seen the statement.
        options["connect_args"] = {"prepare_threshold": None, **options.get("connect_args", {})}
    with setting_up(url.drivername):
        return create_engine(url, **{"poolclass": NullPool, "hide_parameters": True, **options})


@contextmanager
def setting_up(driver: str) -> Iterator[None]:
    """Around the making of an engine, which reads key files and options but asks no server."""
    try:
        yield
    except (ImportError, NoSuchModuleError) as error:
        extra = _EXTRAS.get(driver.partition("+")[0])
        wanted = f"psi-tasks with its `{extra}` extra" if extra else "it and its dialect"
        raise ConfigError(
            f"The driver for {driver} is not installed ({cause(error)}). Install {wanted}."
        ) from None
    except PsiError:
        raise
    except Exception as error:
        raise ConfigError(
            f"Cannot set up the connection to {driver}: {cause(error)}. "
            "Check its credential and options."
        ) from None


def refuses_credential(error: BaseException) -> bool:
    """Whether a service said that it does not accept the credential, so that no retry will help."""
    return bool(_BAD_CREDENTIAL.search(cause(error)))


def is_own_url(connection: "Connection") -> bool:
    """Whether its URL says everything, so that no provider need make its engine."""
    return connection.conn_type in (*_FILE_DATABASES, *_DRIVERS) or bool(_whole_url(connection))


def _database_of(endpoint: Endpoint) -> URL:
    connection = lookup(str(endpoint.connection))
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
    if not (hook := sql_hook(connection)):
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
