from alembic import context

from psi_tasks.store.migrations import EmptyStore
from psi_tasks.store.schema import VERSION_TABLE

if context.is_offline_mode():
    # With named parameters, no % in a view's text is doubled.
    options = {"paramstyle": "named"}
    context.configure(
        dialect_name="postgresql",
        dialect_opts=options,
        literal_binds=True,
        transactional_ddl=False,
        version_table=VERSION_TABLE,
    )
    script = context.get_context().impl
    script.connection = EmptyStore(script.dialect, script.execute)  # type: ignore[assignment]
else:
    connection = context.config.attributes["connection"]
    context.configure(connection=connection, version_table=VERSION_TABLE)
context.run_migrations()
