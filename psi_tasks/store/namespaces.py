"""The store in a named PostgreSQL schema."""

from sqlalchemy import Connection, text

from psi_tasks.core.errors import ConfigError

_MAY_USE = text("SELECT has_schema_privilege(oid, 'USAGE') FROM pg_namespace WHERE nspname = :name")
_AS_WRITTEN = {"no_parameters": True}


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def use_schema(connection: Connection, name: str) -> None:
    """Until the transaction ends."""
    statement = f"SET LOCAL search_path TO {quoted(name)}"
    connection.exec_driver_sql(statement, execution_options=_AS_WRITTEN)


def refuse_hidden_schema(connection: Connection, name: str) -> None:
    """PostgreSQL passes over such a schema in silence, so the store would look empty."""
    if connection.scalar(_MAY_USE, {"name": name}) is False:
        raise ConfigError(
            f"The store's account may not use the schema {name!r}. Grant it USAGE on the schema."
        )


def create_schema(connection: Connection, name: str) -> None:
    # IF NOT EXISTS needs the right to create schemas even where this one is there.
    if connection.scalar(_MAY_USE, {"name": name}) is None:
        connection.exec_driver_sql(f"CREATE SCHEMA {quoted(name)}", execution_options=_AS_WRITTEN)
