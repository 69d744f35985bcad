"""Finds an Airflow Connection, and its provider's hook."""

import os
import sys
from contextlib import redirect_stdout, suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from psi_tasks.core.errors import ConfigError, PsiError, cause
from psi_tasks.core.redaction import remember

if TYPE_CHECKING:
    from airflow.sdk import Connection

_BIGQUERY = "google.cloud.hooks.bigquery", "BigQueryHook"
#: Where a type's own hook does no SQL, or is not registered without its provider.
_SQL_HOOKS = {
    "gcpbigquery": _BIGQUERY,
    "google_cloud_platform": _BIGQUERY,
    "databricks": ("databricks.hooks.databricks_sql", "DatabricksSqlHook"),
}


def sql_hook(connection: "Connection") -> Any:
    """None unless a provider is installed for it that makes SQLAlchemy engines."""
    from airflow.sdk.exceptions import AirflowException

    named = _SQL_HOOKS.get(str(connection.conn_type))
    # Types such as `generic` raise AttributeError.
    with suppress(AirflowException, AttributeError, ImportError):
        if named:
            kind = getattr(import_module(f"airflow.providers.{named[0]}"), named[1])
            return kind(**{kind.conn_name_attr: connection.conn_id})
        hook = connection.get_hook()  # type: ignore[no-untyped-call]
        return hook if hasattr(hook, "get_sqlalchemy_engine") else None
    if named == _BIGQUERY:
        raise ConfigError(
            f"The Connection {connection.conn_id!r} needs Airflow's provider for Google. "
            "Install apache-airflow-providers-google."
        )
    return None


def lookup(name: str) -> "Connection":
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
