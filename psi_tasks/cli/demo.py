"""`psi demo`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to build it.")] = Path(
        "psi-demo"
    ),
) -> None:
    """Build a working example on synthetic data, run it, and show what it found."""
    from psi_tasks import demo
    from psi_tasks.cli.finding_tables import HISTORY_HEADERS, history_row, print_period
    from psi_tasks.cli.outcomes import print_cohorts
    from psi_tasks.cli.output import print_table, progress
    from psi_tasks.demo.warehouse import PLANTED
    from psi_tasks.pipeline import outcomes, report, results

    with progress() as step:
        job = demo.build(folder, progress=step)
        months = list(demo.replay(job))
        report.write_report(job, folder / "report.html")

    print("\nA credit scorecard on synthetic data. The baseline is 2024-01 to 2024-06. Planted:")
    print(*(f"  - {incident}" for incident in PLANTED), "", sep="\n")
    print_table("What was found", HISTORY_HEADERS, (history_row(month) for month, _ in months))
    for _, evaluation, found in results.stored(job, demo.MONTHS[-1:]):
        print_period(evaluation, found, everything=False)
    matured = [cohort for cohort in outcomes.stored(job) if not cohort.run.is_pending]
    print_cohorts(matured, title="Does the model still work?")

    sent = [message for _, messages in months for message in messages]
    rows = ([route, n.title, n.items[0].partition(": ")[0]] for route, n in sent)
    print_table("What would be sent (nothing was)", ["route", "title", "first item"], rows)
    page = next(n for route, n in sent if route == "page")
    print("The first page, in full")
    print(*(f"  {line}" for line in (page.title, *page.head, *page.items, *page.foot)), sep="\n")

    config = shlex.quote(str(folder / "config"))
    print(f"\nTry: psi results {demo.MONITOR} --period 2025-04 --feature income --config {config}")
    print(f"Report: {(folder / 'report.html').resolve()}")
