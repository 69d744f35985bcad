"""`psi compare`."""

from typing import Annotated, Literal

import typer

from psi_tasks.cli.file_options import (
    Decimal,
    Delimiter,
    Encoding,
    HeaderRow,
    Missing,
    Sheet,
    for_files,
)
from psi_tasks.cli.options import FailOn, Format, exit_on

app = typer.Typer()


@app.command()
def compare(
    expected: Annotated[str, typer.Argument(metavar="EXPECTED_FILE", help="The reference.")],
    actual: Annotated[str, typer.Argument(metavar="ACTUAL_FILE", help="The rows to judge.")],
    features: Annotated[
        str | None, typer.Option(metavar="A,B", help="Default: every column but the dates.")
    ] = None,
    categorical: Annotated[
        str | None, typer.Option(metavar="A,B", help="Columns whose numbers are codes.")
    ] = None,
    method: Annotated[Literal["quantile", "uniform"], typer.Option(help="Binning.")] = "quantile",
    bins: Annotated[int | None, typer.Option(help="Default: 10, or fewer for few rows.")] = None,
    closed: Annotated[Literal["left", "right"], typer.Option(help="Bins' closed side.")] = "right",
    smoothing: Annotated[
        Literal["epsilon", "laplace", "bayesian"], typer.Option(help="For empty bins.")
    ] = "epsilon",
    epsilon: Annotated[float, typer.Option(help="The share that replaces zero.")] = 1e-4,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    missing: Missing = None,
    empty_rows: Annotated[
        Literal["skip", "missing"] | None,
        typer.Option(help="Whether empty rows are spacing, or records with no values."),
    ] = None,
    fail_on: FailOn = None,
    output: Format = "table",
) -> None:
    """Compare two files. It needs no config, and stores nothing.

    Each is CSV, TSV, Parquet or a workbook, or a folder or a glob of them. An option about the
    files applies to both. Give it twice to set it for each.
    """
    from psi_tasks.alerts.observing import observe
    from psi_tasks.api.samples import compare_files
    from psi_tasks.cli.finding_tables import print_findings
    from psi_tasks.cli.output import note, print_records
    from psi_tasks.sources.features import omissions

    settings = {
        "binning": {"method": method, "bins": bins, "closed": closed},
        "smoothing": {"method": smoothing, "epsilon": epsilon},
    }
    options = for_files(
        2,
        encoding=encoding,
        delimiter=delimiter,
        decimal=decimal,
        sheet=sheet,
        header_row=header_row,
        missing=missing,
    )
    files = list(zip((expected, actual), options, strict=True))
    result = compare_files(files, _names(features), _names(categorical), settings, empty_rows)
    if output == "table":
        rows = max(finding.rows for finding in result.findings)
        reference_rows = result.findings[0].baseline_rows
        title = (
            f"{result.status}: {rows:,} rows of {actual} against {reference_rows:,} of {expected}"
        )
        print_findings(title, result.findings)
    else:
        print_records((finding.as_dict() for finding in result.findings), output == "json")
    for line in omissions(result.left_out):
        note(line)
    exit_on(fail_on, [observe(result.findings).wrong])


def _names(listed: str | None) -> list[str]:
    return [name.strip() for name in (listed or "").split(",") if name.strip()]
