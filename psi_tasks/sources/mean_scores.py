"""The mean score in each bin of each input, which ranks inputs by how far they move the score."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np

from psi_tasks.core.bins import Bins, CategoryBins
from psi_tasks.core.profile import rounded_mean
from psi_tasks.sources.arrays import Floats, as_codes, as_numbers
from psi_tasks.sources.database import alias
from psi_tasks.sources.kernels import sum_by_category, sum_by_number
from psi_tasks.sources.rows import Batch, Rows, Tally, Wanted
from psi_tasks.sources.stream import StreamedRows, each
from psi_tasks.sources.table import Table
from psi_tasks.sources.warehouse import WarehouseRows

# Each takes two aggregates. Every engine accepts a statement of this many.
_QUESTIONS_PER_STATEMENT = 250


class MeanScores:
    """Streamed rows are summed while they are counted. A server is asked at the end."""

    def __init__(
        self, table: Table, score: str, inputs: Mapping[str, Bins], special: Sequence[float]
    ) -> None:
        self._table, self._special, rows = table, special, table.rows()
        self._tally, self._score = Tally(inputs, (), rows.locate), rows.locate(score, True)
        #: Two vectors of answers, laid out as the tally's: scored rows, and their scores' sum.
        self._found: Any = np.zeros((2, self._tally.width))

    def watching(self, rows: Rows) -> Rows:
        """The same rows. Count them once, with the score and every input."""
        if not isinstance(rows, StreamedRows):
            return rows

        def read(wanted: Sequence[Wanted]) -> Iterator[Batch]:
            for batch in rows.read(wanted):
                self._add(dict(zip(wanted, batch.arrays, strict=True)))
                yield batch

        return replace(rows, read=read)

    def result(self, bounds: Sequence[date] = ()) -> dict[str, tuple[float | None, ...]]:
        """None for a bin with no scored row. An input that cannot be read is left out."""
        tally, means = self._tally, {}
        if isinstance(rows := self._table.rows(bounds), WarehouseRows):
            self._found = _asked(rows, self._score, tally, self._special)
        for name, where in tally.slices.items():
            # Bins are differences of answers, which holds for sums as it does for counts.
            sizes, totals = (
                tally.bins[name].histogram(answers[0], answers[where]).counts
                for answers in self._found.tolist()
            )
            means[name] = tuple(
                rounded_mean(total / size) if size else None
                for size, total in zip(sizes, totals, strict=True)
            )
        return means

    def _add(self, arrays: Mapping[Wanted, Any]) -> None:
        scores = as_numbers(arrays[self._score]).values
        scored = np.isfinite(scores) & ~np.isin(scores, self._special)
        chosen = slice(None) if scored.all() else scored
        scores = scores[chosen]
        self._found[:, 0] += len(scores), scores.sum()

        def add(name: str) -> None:
            bins, array = self._tally.bins[name], arrays[self._tally.features[name]]
            if isinstance(bins, CategoryBins):
                coded = as_codes(array)
                sums = sum_by_category(coded._replace(indices=coded.indices[chosen]), bins, scores)
            else:
                sums = sum_by_number(as_numbers(array).values[chosen], bins, scores)
            self._found[:, self._tally.slices[name]] += sums

        each(add, len(scores), self._tally.slices)


def _asked(rows: WarehouseRows, score: Wanted, tally: Tally, special: Sequence[float]) -> Floats:
    dialect, value = rows.dialect, f"r.{alias(0)}"
    questions = [(w, q) for name, w in tally.features.items() for q in tally.bins[name].questions]
    found = np.zeros((tally.width, 2))
    for start in range(0, len(questions), _QUESTIONS_PER_STATEMENT):
        asked = questions[start : start + _QUESTIONS_PER_STATEMENT]
        wanted = list(dict.fromkeys([score, *(w for w, _ in asked)]))
        inner = rows.select(wanted)
        listed = ["COUNT(*)", f"SUM({value})"]
        for place, question in ((wanted.index(w), question) for w, question in asked):
            condition = rows.condition(f"r.{alias(place)}", inner.terms[place], question)
            total = f"SUM(CASE WHEN {condition} THEN {value} END)"
            listed += [dialect.count_if.format(condition), total]
        for row in rows.fetch(
            f"SELECT {', '.join(listed)}\n"
            f"FROM {dialect.subquery(inner)} r WHERE {rows.ordinary(value, special)}"
        ):
            answers = np.array([float(answer or 0) for answer in row]).reshape(-1, 2)
            found[0], found[start + 1 : start + len(answers)] = answers[0], answers[1:]
    return found.T
