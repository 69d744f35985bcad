"""`psi outcomes`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from psi_tasks.cli.options import Config, Format, MonitorName, working_on

if TYPE_CHECKING:
    from psi_tasks.core.outcome_results import OutcomeResult, StoredCohort

app = typer.Typer()

_AGES = (1, 2, 3, 6, 9, 12, 18, 24, 36)


@app.command()
def outcomes(
    monitor: MonitorName,
    period: Annotated[str | None, typer.Option(help="One cohort, with segments and bands.")] = None,
    revisions: Annotated[
        bool, typer.Option("--revisions", help="Also the revisions that were replaced.")
    ] = False,
    vintages: Annotated[
        bool, typer.Option("--vintages", help="Each cohort's bad rate by periods on book.")
    ] = False,
    output: Format = "table",
    config: Config = None,
) -> None:
    """Print the stored outcome results: whether the model still works."""
    from psi_tasks.cli.output import note, print_records
    from psi_tasks.pipeline import outcomes

    with working_on(monitor, config, on_record=True) as job:
        chosen = job.stored_period(period) if period else None
    if vintages:
        records = [
            r for r in outcomes.vintage_records(job) if not chosen or r["period"] == str(chosen)
        ]
    else:
        found = outcomes.stored(job, [chosen] if chosen else None, revisions)
        records = [record for cohort in found for record in cohort.records()]
    if output != "table":
        print_records(records, output == "json")
    elif vintages:
        _print_vintages(records)
    else:
        print_cohorts(found, in_full=bool(chosen))
    if not records:
        outcome = job.monitor.outcome
        lacks = (
            "outcome" if not outcome else "known_at" if vintages and not outcome.known_at else ""
        )
        hint = f"The monitor has no `{lacks}`." if lacks else "Use `psi run` or `psi backfill`."
        note(f"No outcomes are stored for {period or monitor}. {hint}")


def print_cohorts(found: Sequence["StoredCohort"], in_full: bool = False, title: str = "") -> None:
    """The whole population, and any segment that fails another check. In full, everything."""
    from psi_tasks.cli.output import number, print_table

    restated = any(cohort.revision > 1 for cohort in found)
    print_table(
        title,
        [
            *(
                "cohort",
                ">revision",
                "segment",
                ">rows",
                ">labelled",
                ">bads",
                ">expected",
                ">Gini",
            ),
            *(">±", ">baseline", ">KS", "status", "why"),
        ],
        (
            [
                *(r.period, cohort.revision if restated else "", r.segment, f"{r.rows:,}"),
                *(number(r.labelled_share, ".0%"), f"{r.bads:,}", number(r.expected_bads, ",.0f")),
                *(number(r.gini), number(r.gini_margin), number(r.baseline_gini), number(r.ks)),
                r.status,
                f"matures on {cohort.run.matures_on}" if r.status == "pending" else r.explain(),
            ]
            for cohort in found
            for r in cohort.run.results
            if in_full or not r.segment or set(r.checks) - set(cohort.run.whole.checks)
        ),
    )
    for cohort in found if in_full else ():
        _print_bands(cohort.run.whole)


def _print_bands(result: "OutcomeResult") -> None:
    from psi_tasks.cli.output import number, print_table

    print_table(
        "Score bands, safest first" if result.bands else "",
        ["band", ">rows", ">bads", ">expected", ">lift", ">p-value"],
        (
            [
                *(b.label, f"{b.rows:,}", f"{b.bads:,}", f"{b.expected_bads:,.1f}"),
                *(number(b.lift, ".2f"), number(b.p_value, ".2g")),
            ]
            for b in result.bands
        ),
    )


def _print_vintages(records: Sequence[Mapping[str, Any]]) -> None:
    from psi_tasks.cli.output import print_table

    rates = {(r["period"], r["on_book"]): f"{r['bad_rate']:.1%}" for r in records}
    so_far = {period: rate for (period, _), rate in rates.items()}
    print_table(
        "The cumulative bad rate, by periods on book" if rates else "",
        ["cohort", *(f">{age}" for age in _AGES), ">so far"],
        ([p, *(rates.get((p, age)) for age in _AGES), last] for p, last in so_far.items()),
    )
