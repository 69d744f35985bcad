"""`psi store`: for a database whose tables only an administrator may create."""

from typing import Annotated

import typer

from psi_tasks.cli.options import Config, project_at

app = typer.Typer(help="Create or upgrade the store's tables.", no_args_is_help=True)


@app.command()
def ddl(
    schema: Annotated[
        str | None, typer.Option(help="Default: `store.schema` in settings.yaml.")
    ] = None,
    config: Config = None,
) -> None:
    """Print the SQL that creates a PostgreSQL store. It connects to nothing."""
    from psi_tasks.store import migrations

    if not schema and (store := project_at(config).settings.store):
        schema = store.schema_name
    print(migrations.ddl(schema), end="")


@app.command()
def upgrade(config: Config = None) -> None:
    """Create or upgrade the tables now, as the first write otherwise would."""
    from psi_tasks.connections import shown
    from psi_tasks.store import Store

    store = Store.of(project_at(config))
    store.upgrade()
    print(f"The store {shown(store.url)} is up to date.")
