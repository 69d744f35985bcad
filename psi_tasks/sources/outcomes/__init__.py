"""Counts a score against its outcomes, where the rows live."""

from collections.abc import Sequence
from datetime import date

from psi_tasks.core.bins import Bins
from psi_tasks.core.outcomes import OutcomeReference
from psi_tasks.core.periods import Period
from psi_tasks.method.outcomes.reference import freeze, refuse_immature
from psi_tasks.sources.outcomes.cohorts import count_cohorts, count_vintages, fit_scale
from psi_tasks.sources.outcomes.labels import Labelled, open_labels
from psi_tasks.sources.outcomes.scores import summarise_scores

__all__ = [
    "Labelled",
    "count_cohorts",
    "count_reference",
    "count_vintages",
    "open_labels",
    "summarise_scores",
]


def count_reference(
    labelled: Labelled,
    score: str,
    bins: Bins | None,
    periods: Sequence[Period],
    segments: Sequence[str],
    today: date,
) -> OutcomeReference:
    """A baseline's outcomes, from these consecutive periods, or with none from all rows.

    `bins` are the score's PSI bins. It raises a ConfigError if the outcomes would mislead.
    """
    refuse_immature(labelled.outcome, periods, today)
    rows = labelled.table.rows([periods[0].start, periods[-1].end] if periods else ())
    scale = fit_scale(rows, score, bins, labelled.outcome)
    cohorts = count_cohorts(labelled, score, scale, periods, segments)
    return freeze(scale, cohorts, labelled.outcome.definition)
