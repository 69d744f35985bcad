"""Which schema a store has, and reading an older one as it is."""

from sqlalchemy import Column, Connection, Table, event, inspect

from psi_tasks.store.schema import VERSION_TABLE, metadata


def version_of(connection: Connection) -> str:
    """Empty if the store has no tables yet."""
    if not inspect(connection).has_table(VERSION_TABLE):
        return ""
    return connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar() or ""


def read_as_newest(connection: Connection) -> None:
    """From now on, a table that the store lacks reads as empty, and a column as NULL.

    Migrations only add tables and nullable columns, so a reader sees what one would have left,
    and needs no right to write. Each statement gets a WITH clause that shadows those tables.
    """
    inspector = inspect(connection)
    present = set(inspector.get_table_names())
    shadows = {}
    for table in metadata.sorted_tables:
        found = inspector.get_columns(table.name) if table.name in present else []
        stored = {column["name"] for column in found}
        if lacking := [column for column in table.c if column.name not in stored]:
            shadows[table.name] = _shadow(connection, table, lacking)

    @event.listens_for(connection, "before_cursor_execute", retval=True)
    def _shadowed(
        _: object, cursor: object, statement: str, parameters: object, *rest: object
    ) -> tuple[str, object]:
        used = ", ".join(shadow for name, shadow in shadows.items() if name in statement)
        return f"WITH {used} {statement}" if used else statement, parameters


def _shadow(connection: Connection, table: Table, lacking: list[Column[object]]) -> str:
    dialect = connection.dialect
    nulls = ", ".join(f'CAST(NULL AS {c.type.compile(dialect)}) AS "{c.name}"' for c in lacking)
    # SQLite would take the bare name for the shadow itself.
    real = f"main.{table.name}" if dialect.name == "sqlite" else table.name
    rows = f"{nulls} WHERE 1 = 0" if len(lacking) == len(table.c) else f"*, {nulls} FROM {real}"
    return f"{table.name} AS (SELECT {rows})"
