"""Fits the score's Scale, and counts cohorts and vintages on it."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date

import numpy as np

from psi_tasks.config import Feature
from psi_tasks.config.outcome import Outcome
from psi_tasks.core.bins import Bins, NumericBins
from psi_tasks.core.outcomes import PROBABILITIES, Cohort, OutcomeCounts, Scale, Vintage
from psi_tasks.core.periods import Period, bounds_of
from psi_tasks.core.profile import WHOLE, OrderStatistics
from psi_tasks.method import fit
from psi_tasks.method.outcomes.cuts import fine_cuts, fine_ranks
from psi_tasks.sources.arrays import to_numpy
from psi_tasks.sources.database import PERIOD, Streaming
from psi_tasks.sources.outcomes.labels import MARK, Labelled
from psi_tasks.sources.outcomes.marks import (
    BAD,
    GOOD,
    STRAY_TIME,
    UNDATED,
    UNLABELLED,
    WRONG_LABEL,
    locate_label,
    marks_of,
)
from psi_tasks.sources.outcomes.slots import Slots
from psi_tasks.sources.rows import Rows
from psi_tasks.sources.stream import StreamedRows

MOST_PERIODS_ON_BOOK = 400


def fit_scale(rows: Rows, score: str, bins: Bins | None, outcome: Outcome) -> Scale:
    """`bins` are the score's PSI bins. Without numeric ones, bands are fitted by default rules."""
    special = list(bins.codes) if isinstance(bins, NumericBins) else []
    default, samples = Feature(), []

    def ranked(aside: Collection[float]) -> OrderStatistics:
        (sample,) = rows.order_statistics(
            {score: [*special, *aside]},
            lambda _, size: sorted({*fine_ranks(size), *fit.ranks_needed(default, size)}),
        ).values()
        samples.append(sample)
        return sample._replace(at={rank: sample.at[rank] for rank in fine_ranks(sample.size)})

    fine = fine_cuts(ranked)
    if not isinstance(bins, NumericBins):
        bins = fit.numeric_bins(default, samples[0])
    bands = NumericBins(bins.edges, bins.closed, bins.heavy, tuple((code,) for code in special))
    return Scale(fine, bands, outcome.higher_score == "riskier", outcome.probability)


def count_cohorts(
    labelled: Labelled,
    score: str,
    scale: Scale,
    periods: Sequence[Period] = (),
    segments: Sequence[str] = (),
) -> list[Cohort]:
    """One for each of these consecutive periods. With none, one of all rows and all bads."""
    table, bounds = labelled.table, bounds_of(periods) if periods else []
    deadlines = [labelled.outcome.wait.matures_on(period) for period in periods]
    slots = Slots(table.rows(bounds), score, scale.cuts, scale.special, segments, scale.probability)
    if isinstance(table.database, Streaming):
        slots.add(labelled.batches(slots.wanted, bounds, deadlines))
    else:
        slots.ask(table, bounds, lambda wanted: labelled.statement(wanted, bounds, deadlines))
    return [_cohort(slots, i, scale, labelled.outcome) for i in range(max(len(periods), 1))]


def count_frame(rows: Rows, score: str, scale: Scale, outcome: Outcome) -> Cohort:
    """For data in memory, whose labels are beside the scores."""
    assert isinstance(rows, StreamedRows)
    label = locate_label(rows, outcome.column)
    slots = Slots(rows, score, scale.cuts, scale.special, (), scale.probability)
    slots.add(
        batch._replace(arrays=[batch.arrays[0], marks_of(batch.arrays[1], label.as_number)])
        for batch in rows.read([slots.score, label])
    )
    return _cohort(slots, 0, scale, outcome)


def _cohort(slots: Slots, period: int, scale: Scale, outcome: Outcome) -> Cohort:
    groups = slots.found.get(period, {})
    counts = {WHOLE: OutcomeCounts.empty(scale)}
    for key, (rows, sums) in sorted(groups.items()):
        others = rows.sum(axis=0) - rows[GOOD] - rows[BAD]
        added = [*(sums[GOOD] + sums[BAD])[:-1].tolist(), 0.0] if scale.probability else []
        goods, bads, unlabelled = (tuple(n.tolist()) for n in (rows[GOOD], rows[BAD], others))
        counts[key] = OutcomeCounts(goods, bads, unlabelled, tuple(added), int(rows[UNDATED].sum()))
    if not groups:
        return Cohort(counts, None, slots.segment_errors)
    rows, name = groups[WHOLE][0], slots.score.column.name
    error = _mistake(dict(enumerate(rows.sum(axis=1).tolist())), outcome)
    if period in slots.unreadable:
        error = f"The score {name!r} holds text, and outcomes need numbers. Correct or convert it."
    elif scale.probability:
        low, high = (scale.cuts.index(cut) + 1 for cut in PROBABILITIES)
        if outside := int(rows[:, :low].sum() + rows[:, high:-1].sum()):
            error = (
                f"The score {name!r} is outside 0 to 1 in {outside:,} of {rows.sum():,} rows, so "
                "it is no probability. Correct it, list such codes as `special`, or unset "
                "`probability`."
            )
    return Cohort(counts, error, slots.segment_errors)


def _mistake(rows_by_mark: dict[int, int], outcome: Outcome) -> str | None:
    total = sum(rows_by_mark.values())
    if rows := rows_by_mark.get(WRONG_LABEL):
        return (
            f"The outcome column {outcome.column!r} is not 0, 1, true, false or NULL in {rows:,} "
            f"of {total:,} rows. Correct those rows, or convert the column."
        )
    if rows := rows_by_mark.get(STRAY_TIME):
        return (
            f"The column {outcome.known_at!r} mixes forms of time, in {rows:,} of {total:,} rows. "
            "Correct those rows, or convert the column in a `query`."
        )
    return None


def count_vintages(
    labelled: Labelled, periods: Sequence[Period], today: date
) -> dict[Period, Vintage]:
    """For these consecutive periods, young or matured, up to the last complete period.

    Without `known_at` there are none. A cohort with no rows, or with a wrong label, is left out.
    """
    if not (labelled.known and periods):
        return {}
    newest = Period.containing(today, periods[0].length).shift(-1)
    on_book = periods[0].through(min(newest, periods[-1].shift(MOST_PERIODS_ON_BOOK)))
    table, bounds, ends = labelled.table, bounds_of(periods), [period.end for period in on_book]
    found: list[Counter[int]] = [Counter() for _ in periods]
    if isinstance(table.database, Streaming):
        width = BAD + len(ends) + 1
        for batch in labelled.batches([], bounds, ends):
            index = 0 if batch.period is None else to_numpy(batch.period, 0).astype(np.intp)
            counts = np.bincount(index * width + batch.arrays[0])
            for cell in np.flatnonzero(counts).tolist():
                found[cell // width][cell % width] += int(counts[cell])
    else:
        keys, inner = f"r.{PERIOD}, r.{MARK}", labelled.statement([], bounds, ends)
        for i, mark, rows in table.scan(
            f"SELECT {keys}, COUNT(*) FROM ({inner}) r GROUP BY {keys}"
        ):
            found[int(i)][int(mark)] += int(rows)
    vintages = {}
    for i, (period, rows) in enumerate(zip(periods, found, strict=True)):
        if rows and i < len(ends) and not _mistake(rows, labelled.outcome):
            # A bad that was known before its own period began is there from the start.
            first = sum(rows[BAD + step] for step in range(i + 1))
            bads = (first, *(rows[BAD + step] for step in range(i + 1, len(ends))))
            with_label = rows.total() - rows[UNLABELLED] - rows[UNDATED]
            vintages[period] = Vintage(rows.total(), with_label, bads[: MOST_PERIODS_ON_BOOK + 1])
    return vintages
