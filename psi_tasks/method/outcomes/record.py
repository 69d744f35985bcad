"""Cohorts over a monitor's life: which are due, which may replace a stored one, and vintages."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import accumulate

from psi_tasks.config.outcome import Outcome
from psi_tasks.core.outcome_results import CohortRun, OutcomeResult, OutcomeStatus, VintagePoint
from psi_tasks.core.outcomes import OutcomeReference, Vintage
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import WHOLE

#: A run counts this many matured cohorts again, for labels that came late.
RECOUNTED = 12
#: Under this share of what was there, rows or labels have been purged, and not corrected.
_MOST = 0.9


def due(
    outcome: Outcome,
    period: Period,
    today: date,
    periods: Mapping[Period, object],
    cohorts: Mapping[Period, OutcomeStatus],
) -> list[Period]:
    """The cohorts that a run of this period counts.

    `periods` are those with a PSI result, which is None if it was withdrawn.
    """
    newest = outcome.wait.newest_matured(period, today)
    recent = {p for p in (*periods, *cohorts) if newest.shift(-RECOUNTED) < p <= period}
    unjudged = {
        p
        for p in (*periods, *cohorts)
        if cohorts.get(p) in (None, "pending", "error") and not outcome.wait.is_pending(p, today)
    }
    return sorted(p for p in {period, newest, *recent, *unjudged} if periods.get(p, "not stored"))


def doubting(results: Sequence[OutcomeResult], scored_rows: int) -> list[OutcomeResult]:
    """`scored_rows` are those that its PSI was counted on. What is left of them may mislead."""
    if (rows := results[0].rows) >= _MOST * scored_rows:
        return list(results)
    said = f"the source now has {rows:,} of the {scored_rows:,} rows that were scored"
    return [
        replace(
            r,
            status="inconclusive" if r.status == "ok" else r.status,
            note="; ".join(filter(None, [said, r.note])),
        )
        for r in results
    ]


def loss(
    outcome: Outcome, stored: CohortRun, recount: CohortRun, scored_rows: int, is_newest: bool
) -> str:
    """What a recount lacks of the stored cohort, in words. Empty if it may replace it.

    For the newest matured cohort, that it cannot be counted is the news.
    """
    old, new = stored.whole, recount.whole
    if recount.is_pending or old.status in ("pending", "no_data", "error"):
        return ""
    if new.status == "error":
        return "" if is_newest else "its outcomes can no longer be counted"
    if new.rows < _MOST * min(old.rows, scored_rows or old.rows):
        return f"the source now has {new.rows:,} rows, against the stored {old.rows:,}"
    if stored.selection != recount.selection:
        return ""
    share = min(new.rows / old.rows, 1)
    if new.labelled_rows < _MOST * old.labelled_rows * share:
        return f"it now has {new.labelled_rows:,} labels, against {old.labelled_rows:,}"
    if outcome.unmatched == "good" and new.bads < old.bads * share / 2:
        return f"it now has {new.bads:,} bads, against {old.bads:,}"
    return ""


def curve(vintage: Vintage, reference: OutcomeReference, pending: bool) -> list[VintagePoint]:
    """A young cohort's goods may have no label yet, so it takes the baseline's labelled share."""
    whole = reference.counts[WHOLE]
    rows = max(
        vintage.labelled, round(vintage.rows * whole.labelled / whole.rows) if pending else 0
    )
    so_far = accumulate(vintage.bads) if rows else ()
    return [VintagePoint(on_book, bads, rows, bads / rows) for on_book, bads in enumerate(so_far)]
