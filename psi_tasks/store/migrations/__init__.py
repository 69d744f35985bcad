"""Alembic migrations. A released one is never edited: add another, and raise `schema.HEAD`.

One may only add tables and nullable columns, so that `versions` can read a store without it.
"""

import threading
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection

# Alembic keeps its context in module globals.
_one_at_a_time = threading.Lock()


def upgrade(connection: Connection) -> None:
    """Bring the schema to the newest version, inside the caller's transaction."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with _one_at_a_time:
        command.upgrade(config, "head")
