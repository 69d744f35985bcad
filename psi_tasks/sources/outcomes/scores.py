"""What the score says before any label arrives: its mean, overall and in each input's bins."""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np

from psi_tasks.core.bins import Bins, CategoryBins, Cut, code_or_none
from psi_tasks.core.outcomes import ScoreSummary
from psi_tasks.core.profile import WHOLE
from psi_tasks.sources.arrays import Floats, as_codes, as_numbers
from psi_tasks.sources.database import Term, alias
from psi_tasks.sources.dialects import Dialect
from psi_tasks.sources.outcomes.labels import MARK
from psi_tasks.sources.outcomes.marks import GOOD, literal
from psi_tasks.sources.outcomes.slots import SlotFinder, Slots, meets
from psi_tasks.sources.rows import Rows, Tally, Wanted
from psi_tasks.sources.stream import StreamedRows
from psi_tasks.sources.table import Table

_LARGEST = sys.float_info.max
_FINITE = (Cut(-_LARGEST, False), Cut(_LARGEST, True))
# Each takes two aggregates. Every engine accepts a statement of this many.
_QUESTIONS_PER_STATEMENT = 250
# Far fewer than a sum's own, so that every engine gives the same means.
_DIGITS = 9


def summarise_scores(
    table: Table,
    score: str,
    bounds: Sequence[date] = (),
    segments: Sequence[str] = (),
    special: Sequence[float] = (),
    cutoff: float | None = None,
) -> list[dict[str, ScoreSummary]]:
    """For each period, by segment key. It reads the score and the segment columns alone.

    A period in which the score holds text has no summaries.
    """
    cuts = sorted({*_FINITE, *([] if cutoff is None else [Cut(cutoff, False)])})
    rows = table.rows(bounds)
    slots = Slots(rows, score, cuts, special, segments, summed=True)

    def marked(wanted: Sequence[Wanted]) -> str:
        inner = table.select(wanted, bounds)
        return str(replace(inner, rest=f", {GOOD} AS {MARK} {inner.rest}"))

    if isinstance(rows, StreamedRows):
        batches = rows.read(slots.wanted)
        slots.add(b._replace(arrays=[*b.arrays, np.full(b.size, GOOD)]) for b in batches)
    else:
        slots.ask(table, bounds, marked)
    summaries = []
    for period in range(max(len(bounds) - 1, 1)):
        found = {WHOLE: ScoreSummary(0, 0.0, None if cutoff is None else 0)}
        for key, (counts, sums) in sorted(slots.found.get(period, {}).items()):
            finite, total = counts[GOOD, 1:-2].tolist(), float(sums[GOOD, 1:-2].sum())
            found[key] = ScoreSummary(sum(finite), total, None if cutoff is None else finite[-1])
        summaries.append({} if period in slots.unreadable else found)
    return summaries


def mean_scores(
    table: Table,
    score: str,
    bins: Mapping[str, Bins],
    bounds: Sequence[date] = (),
    special: Sequence[float] = (),
) -> dict[str, tuple[float | None, ...]]:
    """The mean score in each bin of each input, over all of these periods. None if it has none.

    An input that cannot be read is left out.
    """
    bounds = [bounds[0], bounds[-1]] if bounds else []
    rows = table.rows(bounds)
    tally, located = Tally(bins, (), rows.locate), rows.locate(score, True)
    if isinstance(rows, StreamedRows):
        counts, sums = _streamed(rows, located, tally, special)
    else:
        counts, sums = _asked(table, bounds, located, tally, special)
    means = {}
    for name, where in tally.slices.items():
        # Bins are differences of answers, which holds for sums as it does for counts.
        sizes, totals = (
            bins[name].histogram(answers[0], answers[where]).counts
            for answers in (counts.tolist(), sums.tolist())
        )
        means[name] = tuple(
            float(f"{total / size:.{_DIGITS}g}") if size else None
            for size, total in zip(sizes, totals, strict=True)
        )
    return means


def _streamed(rows: Rows, score: Wanted, tally: Tally, special: Sequence[float]) -> Floats:
    """Two vectors of answers, laid out as the tally's: scored rows, and their scores' sum."""
    assert isinstance(rows, StreamedRows)
    found = np.zeros((2, tally.width))
    finders = {
        name: SlotFinder(bins.questions[:-1])
        for name, bins in tally.bins.items()
        if not isinstance(bins, CategoryBins)
    }
    for batch in rows.read([score, *tally.features.values()]):
        scores = as_numbers(batch.arrays[0]).values
        scored = np.isfinite(scores) & ~np.isin(scores, special)
        weights = scored.astype(np.float64), np.where(scored, scores, 0)
        found[:, 0] += [w.sum() for w in weights]
        for (name, where), array in zip(tally.slices.items(), batch.arrays[1:], strict=True):
            bins, size = tally.bins[name], where.stop - where.start
            if isinstance(bins, CategoryBins):
                indices, names = as_codes(array)
                places: dict[str | None, int] = {c: i for i, c in enumerate(bins.names)}
                places[None] = size
                slots = np.array([places.get(n, size - 1) for n in names]).take(indices)
            else:
                values = as_numbers(array).values
                slots = np.where(np.isnan(values), size, finders[name](values))
            answers = np.array([np.bincount(slots, w, size + 1)[:size] for w in weights])
            if isinstance(bins, CategoryBins):
                answers[:, -1] = answers.sum(axis=1)
            found[:, where] += answers if isinstance(bins, CategoryBins) else answers.cumsum(axis=1)
    return found


def _asked(
    table: Table, bounds: Sequence[date], score: Wanted, tally: Tally, special: Sequence[float]
) -> Floats:
    dialect, value = table.database.dialect, f"r.{alias(0)}"
    scored = f"{value} >= {literal(dialect, -_LARGEST)} AND {meets(dialect, value, _FINITE[1])}"
    scored += "".join(f" AND {value} <> {literal(dialect, code)}" for code in special)
    questions = [(w, q) for name, w in tally.features.items() for q in tally.bins[name].questions]
    found = np.zeros((tally.width, 2))
    for start in range(0, len(questions), _QUESTIONS_PER_STATEMENT):
        asked = questions[start : start + _QUESTIONS_PER_STATEMENT]
        wanted = list(dict.fromkeys([score, *(w for w, _ in asked)]))
        inner = table.select(wanted, bounds)
        listed = ["COUNT(*)", f"SUM({value})"]
        for condition in _conditions(dialect, asked, dict(zip(wanted, inner.terms, strict=True))):
            total = f"SUM(CASE WHEN {condition} THEN {value} END)"
            listed += [dialect.count_if.format(condition), total]
        sql = f"SELECT {', '.join(listed)}\nFROM {dialect.subquery(inner)} r WHERE {scored}"
        for row in table.scan(sql):
            answers = np.array([float(answer or 0) for answer in row]).reshape(-1, 2)
            found[0], found[start + 1 : start + len(answers)] = answers[0], answers[1:]
    return found.T


def _conditions(
    dialect: Dialect, asked: Sequence[tuple[Wanted, Any]], terms: Mapping[Wanted, Term]
) -> Iterator[str]:
    for wanted, question in asked:
        term, value = terms[wanted], f"r.{alias(list(terms).index(wanted))}"
        if term.is_decimal:
            value = (dialect.decimal or dialect.number).format(value)
        if isinstance(question, Cut):
            yield meets(dialect, value, question)
        elif not (term.is_number or term.is_decimal):
            text = question is not None and dialect.string(question + dialect.text_end)
            yield f"{value} = {text}" if text else f"{value} IS NOT NULL"
        elif question is None:
            yield f"{value} <= {dialect.infinity}"
        else:
            number = _number(question)
            named = code_or_none(number) == question
            yield f"{value} = {literal(dialect, number)}" if named else "1 = 0"


def _number(category: str) -> float:
    try:
        return float(category)
    except ValueError:
        return math.nan
