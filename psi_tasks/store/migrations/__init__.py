"""Alembic migrations. A released one is never edited: add another, and raise `schema.HEAD`.

One may only add tables and nullable columns, so that `versions` can read a store without it.
"""

import io
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, Dialect
from sqlalchemy.engine.result import IteratorResult, SimpleResultMetaData

from psi_tasks.store.namespaces import quoted

# Alembic keeps its context in module globals.
_one_at_a_time = threading.Lock()


def upgrade(connection: Connection) -> None:
    """Bring the schema to the newest version, inside the caller's transaction."""
    _run(Config(attributes={"connection": connection}), as_sql=False)


def ddl(schema: str | None) -> str:
    """The script that makes a new PostgreSQL store, as the migrations would."""
    script = io.StringIO()
    _run(Config(output_buffer=script), as_sql=True)
    name = schema and quoted(schema)
    opening = f"CREATE SCHEMA IF NOT EXISTS {name};\nSET LOCAL search_path TO {name};\n\n"
    return f"BEGIN;\n\n{opening if name else ''}{script.getvalue()}COMMIT;\n"


@dataclass
class EmptyStore:
    """Stands in for the connection while a script is written: a migration finds no rows."""

    dialect: Dialect
    write: Callable[[Any], object]

    def execute(self, statement: Any, parameters: object = None) -> IteratorResult[Any]:
        if not str(statement).lstrip().upper().startswith("SELECT"):
            self.write(statement)
        return IteratorResult(SimpleResultMetaData([]), iter(()))


def _run(config: Config, as_sql: bool) -> None:
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with _one_at_a_time:
        command.upgrade(config, "head", sql=as_sql)
