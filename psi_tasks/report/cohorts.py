"""A model's outcomes, cohort by cohort: in words, and packed for `assets/outcomes.js`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from psi_tasks.core.edges import short_labels
from psi_tasks.core.outcome_results import UNSCORED, OutcomeResult
from psi_tasks.core.words import counted
from psi_tasks.report.dossier import Dossier
from psi_tasks.report.wording import MARKS, check_label, sentence


def gini_interval(result: OutcomeResult) -> tuple[float, float] | tuple[None, None]:
    if result.gini is None or (margin := result.gini_margin) is None:
        return None, None
    return max(result.gini - margin, -1), min(result.gini + margin, 1)


def figures(result: OutcomeResult) -> str:
    """Gini and the bad rate, each beside what was expected."""
    parts = []
    if result.gini is not None:
        low, high = gini_interval(result)
        interval = "" if low is None else f" (95%: {low:.3f} to {high:.3f})"
        before = result.baseline_gini
        beside = "" if before is None else f", against {before:.3f} in the baseline"
        parts.append(f"Gini {result.gini:.3f}{interval}{beside}.")
    if result.expected_bads is not None and (rows := result.labelled_rows):
        went = f"{result.bads / rows:.1%} of {counted(rows, 'labelled row')} went bad"
        parts.append(f"{went}, against {result.expected_bads / rows:.1%} expected.")
    return " ".join(parts)


def reasons(result: OutcomeResult) -> str:
    """Why the status is not `ok`, and whether it is of more than this cohort."""
    parts = [result.note or ""]
    for check in result.material:
        noise = "" if check.failed else ", within sampling noise"
        parts.append(f"{check_label(check.name)}: {check.detail}{noise}")
    if result.pooled_periods > 1:
        parts.append(f"Judged on {result.pooled_periods} cohorts together")
    return " ".join(filter(None, map(sentence, parts)))


def packed(dossier: Dossier) -> dict[str, Any]:
    """Matured cohorts, oldest first, each with its results by segment; and every vintage."""
    replaced: dict[tuple[str, str], list[str]] = defaultdict(list)
    for cohort in (c for c in dossier.cohorts if c.revision and not c.is_current):
        for r in cohort.run.results:
            was = f"{MARKS[r.status][1].lower()}, with {counted(r.bads, 'bad')}"
            replaced[r.period, r.segment].append(f"Revision {cohort.revision} was {was}.")
    return {
        "cohorts": [
            {
                "label": str(cohort.run.period),
                "baseline": cohort.run.baseline,
                "results": [_result(r, replaced[r.period, r.segment]) for r in cohort.run.results],
            }
            for cohort in dossier.matured
        ],
        "vintages": [
            {"label": str(period), "rates": [round(point.bad_rate, 5) for point in curve]}
            for period, curve in dossier.vintages.items()
        ],
    }


def _result(result: OutcomeResult, replaced: Sequence[str]) -> dict[str, Any]:
    labels = short_labels(
        [(b.label, "missing" if b.label == UNSCORED else "range") for b in result.bands]
    )
    ginis = (result.gini, *gini_interval(result), result.baseline_gini, result.expected_gini)
    return {
        "segment": result.segment,
        "status": result.status,
        "rows": result.rows,
        "labelled": result.labelled_rows,
        "bads": result.bads,
        "expected": result.expected_bads and round(result.expected_bads, 2),
        "ginis": [gini and round(gini, 5) for gini in ginis],
        "figures": figures(result),
        "reasons": reasons(result),
        "replaced": " ".join(replaced),
        "bands": [
            [label, b.rows, b.bads, round(b.expected_bads, 2), b.p_value and round(b.p_value, 5)]
            for label, b in zip(labels, result.bands, strict=True)
        ],
    }
