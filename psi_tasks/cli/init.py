"""`psi init`."""

import re
from typing import Annotated, Any

import typer

from psi_tasks.cli.file_options import (
    DateFormat,
    Decimal,
    Delimiter,
    Encoding,
    HeaderRow,
    Missing,
    Sheet,
    for_files,
)
from psi_tasks.cli.options import Config, MonitorName, project_at
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.redaction import SECRET_KEY, VARIABLE

app = typer.Typer()


@app.command()
def init(
    monitor: MonitorName,
    time_column: Annotated[
        list[str],
        typer.Option(help="The column that dates each row. Repeat it for year, month and day."),
    ],
    url: Annotated[str | None, typer.Option(help="The warehouse's SQLAlchemy URL.")] = None,
    table: Annotated[str | None, typer.Option(help="With --url: the table or view.")] = None,
    connect_arg: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE", help="With --url: for its driver, as 'private_key_file=${KEY}'."
        ),
    ] = None,
    path: Annotated[
        str | None, typer.Option(help="A file, folder or glob, in place of --url.")
    ] = None,
    score: Annotated[str | None, typer.Option(help="The column of the model's output.")] = None,
    period: Annotated[
        str, typer.Option(help="daily, weekly, monthly, quarterly or yearly.")
    ] = "monthly",
    timezone: Annotated[str, typer.Option(help="The zone of the periods.")] = "UTC",
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    date_format: DateFormat = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    missing: Missing = None,
    config: Config = None,
) -> None:
    """Write a commented monitor file from a table's columns."""
    from psi_tasks.cli.output import note
    from psi_tasks.pipeline.init import init
    from psi_tasks.sources.features import omissions

    source: dict[str, Any] = {"url": url, "table": table, "path": path, "time_column": time_column}
    source["connect_args"] = dict(map(_connect_arg, connect_arg or ()))
    given = {"score": score, "period": period, "timezone": timezone}
    source = {key: value for key, value in source.items() if value}
    (options,) = for_files(
        1,
        encoding=encoding,
        delimiter=delimiter,
        decimal=decimal,
        date_format=date_format,
        sheet=sheet,
        header_row=header_row,
        missing=missing,
    )
    source |= options.model_dump(exclude_unset=True)
    written = init(project_at(config), monitor, given | {"source": source})
    print(f"Wrote {written.path} with {len(written.choice.features)} features.")
    for line in omissions(written.choice.left_out):
        note(line)
    if written.unset_variable:
        note(f"The URL holds a secret, so it was not written. Export {written.unset_variable}.")
    note(f"Next: psi baseline create {monitor} --version v1 --from PERIOD --to PERIOD")


def _connect_arg(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not (key and value):
        raise ConfigError("Write --connect-arg as KEY=VALUE.")
    if re.fullmatch(SECRET_KEY, key, re.IGNORECASE) and not VARIABLE.fullmatch(value):
        raise ConfigError(
            f"--connect-arg {key} would be written into the monitor's file. Export it, and give "
            f"'{key}=${{NAME}}' in single quotes."
        )
    return key, value
