"""`psi baseline import`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from psi_tasks.cli.baseline_making import Author, NewVersion, Reason, print_written
from psi_tasks.cli.file_options import Decimal, Delimiter, Encoding, HeaderRow, Sheet, for_files
from psi_tasks.cli.options import Config, MonitorName, actor, working_on

app = typer.Typer()


@app.command("import")
def import_bins(
    monitor: MonitorName,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="CSV, xlsx or JSON.")],
    version: NewVersion = "v1",
    feature: Annotated[str | None, typer.Option(help="For a file that names none.")] = None,
    closed: Annotated[
        Literal["left", "right"] | None, typer.Option(help="Where the labels do not tell.")
    ] = None,
    rows: Annotated[
        int | None, typer.Option("--rows", "--total", min=1, help="With shares: the sample's size.")
    ] = None,
    separator: Annotated[
        str | None, typer.Option(help="What stands between one bin's categories, or `none`.")
    ] = None,
    fold_missing: Annotated[
        bool,
        typer.Option(
            "--fold-missing",
            help="Count missing values and special codes in the first bin, as optbinning's "
            "ScorecardMonitoring does.",
        ),
    ] = False,
    first: Annotated[
        str | None, typer.Option("--from", metavar="PERIOD", help="Count the bins in the source.")
    ] = None,
    last: Annotated[
        str | None, typer.Option("--to", metavar="PERIOD", help="The last period, included.")
    ] = None,
    author: Author = None,
    reason: Reason = "",
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    config: Config = None,
) -> None:
    """Freeze bins that you already have, without the training data.

    A table has a row for each bin, with the columns `feature`, `bin` (or `lower` and `upper`),
    `count` (or `share`) and, if you like, `points`. A bin is written as (600, 700], missing,
    special -999, RENT or ['OWN', 'MORTGAGE']. toad's and optbinning's exports are read as they are.
    """
    from psi_tasks.baselines.importing.request import Request
    from psi_tasks.core.errors import ConfigError
    from psi_tasks.pipeline.baseline_import import import_baseline

    if bool(first) != bool(last):
        raise ConfigError("Give both --from and --to, or neither.")
    (options,) = for_files(
        1,
        encoding=encoding,
        delimiter=delimiter,
        decimal=decimal,
        sheet=sheet,
        header_row=header_row,
    )
    with working_on(monitor, config) as job:
        request = Request(
            files,
            options,
            version,
            actor(author),
            reason,
            periods=job.monitor.parse_range(first, last) if first and last else (),
            feature=feature,
            closed=closed,
            rows=rows,
            separator="" if separator == "none" else separator,
            fold_missing=fold_missing,
        )
        written = import_baseline(job, request)
    print_written(job, written)
