"""Counts rows by period, segment, slot of the score and mark: on a server, or over batches."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psi_tasks.core.bins import Cut, code_or_none
from psi_tasks.core.limits import MAX_SEGMENT_VALUES
from psi_tasks.core.profile import WHOLE, segment_key
from psi_tasks.sources.arrays import Coded, Floats, Indices, as_codes, as_numbers, to_numpy
from psi_tasks.sources.database import PERIOD, alias
from psi_tasks.sources.dialects import Dialect
from psi_tasks.sources.outcomes.labels import MARK
from psi_tasks.sources.outcomes.marks import BAD, GOOD, literal
from psi_tasks.sources.rows import Batch, Rows, Tally, Wanted
from psi_tasks.sources.table import Table

_MARKS = BAD + 1
_GRID = 1 << 16


class Slots:
    """Slots are as in a Scale. A bad counts only if it was known by its own period's deadline."""

    def __init__(
        self,
        rows: Rows,
        score: str,
        cuts: Sequence[Cut],
        special: Sequence[float],
        segments: Sequence[str],
        summed: bool,
    ) -> None:
        self.score = rows.locate(score, True)
        self.cuts, self.special, self.summed = cuts, special, summed
        located = Tally({}, segments, rows.locate)
        self.segments, self.segment_errors = located.segments, located.profile().segment_errors
        self.shape = (_MARKS, len(cuts) + 2)
        #: By period and segment key: the rows, and the sum of their scores, by mark and slot.
        self.found: dict[int, dict[str, tuple[NDArray[np.int64], Floats]]] = {}
        #: The periods in which the score holds text.
        self.unreadable: set[int] = set()
        self._values: dict[str, set[str | None]] = {column: set() for column in self.segments}

    @property
    def wanted(self) -> list[Wanted]:
        return [self.score, *self.segments.values()]

    def ask(
        self, table: Table, bounds: Sequence[Any], marked: Callable[[Sequence[Wanted]], str]
    ) -> None:
        """Count on a server. `marked` gives the inner statement for some columns, with MARK."""
        dialect, score, mark = table.database.dialect, f"r.{alias(0)}", f"r.{MARK}"
        scored = f"{score} <= {dialect.infinity}"
        scored += "".join(f" AND {score} <> {literal(dialect, code)}" for code in self.special)
        keys = {
            "psi_cohort": f"r.{PERIOD}",
            "psi_state": f"CASE WHEN {mark} > {BAD} + r.{PERIOD} THEN {GOOD} "
            f"WHEN {mark} > {BAD} THEN {BAD} ELSE {mark} END",
            "psi_slot": f"CASE WHEN {scored} THEN {_search(dialect, score, self.cuts)} "
            f"ELSE {len(self.cuts) + 1} END",
        }
        total = "SUM(c.psi_score)" if self.summed else "0"
        columns: list[str | None] = [*self.segments] or [None]
        for column in columns:
            wanted = [self.score]
            if column is not None:
                wanted.append(self.segments[column])
                keys["psi_segment"] = f"r.{alias(1)}"
                _refuse_many_values(table, column, str(table.select(wanted[1:], bounds)))
            listed = ", ".join(f"{sql} AS {name}" for name, sql in keys.items())
            grouped = ", ".join(f"c.{name}" for name in keys)
            for rows, added, period, state, slot, *value in table.scan(
                f"SELECT COUNT(*), {total}, {grouped}\n"
                f"FROM (SELECT {score} AS psi_score, {listed}\n"
                f"FROM {dialect.subquery(marked(wanted))} r) c\nGROUP BY {grouped}"
            ):
                name = code_or_none(value[0]) if value else None
                name = name and name.removesuffix(dialect.text_end)
                for counts, sums in self._groups(int(period), column, name):
                    counts[int(state), int(slot)] += int(rows)
                    sums[int(state), int(slot)] += float(added or 0)

    def add(self, batches: Iterable[Batch]) -> None:
        """Count batches of `wanted`, each with its marks as a last array."""
        find, size = SlotFinder(self.cuts), math.prod(self.shape)
        for batch in batches:
            score, *segments, marks = batch.arrays
            values, unreadable = as_numbers(score)
            periods = None if batch.period is None else to_numpy(batch.period, 0).astype(np.intp)
            if unreadable is not None:
                self.unreadable |= {0} if periods is None else set(periods[unreadable].tolist())
            if batch.size and marks.max() > BAD:
                late = marks > BAD + (0 if periods is None else periods)
                marks = np.where(late, GOOD, np.minimum(marks, BAD))
            cells = find(values)
            cells[np.isnan(values) | np.isin(values, self.special)] = len(self.cuts) + 1
            cells += marks * self.shape[1]
            by: list[tuple[str | None, Coded | None]]
            by = [*zip(self.segments, map(as_codes, segments), strict=True)] or [(None, None)]
            for column, coded in by:
                ids, keys = _grouped(periods, coded)
                Tally.refuse_many_values(str(column), len({value for _, value in keys}))
                at, shape = cells if ids is None else ids * size + cells, (len(keys), *self.shape)
                rows = np.bincount(at, minlength=len(keys) * size).reshape(shape)
                added = np.bincount(at, values, rows.size).reshape(shape) if self.summed else None
                for i, (period, value) in enumerate(keys):
                    for counts, sums in self._groups(period, column, value):
                        counts += rows[i]
                        sums += 0 if added is None else added[i]

    def _groups(
        self, period: int, column: str | None, value: str | None
    ) -> list[tuple[NDArray[np.int64], Floats]]:
        # The first segment column's values are all the rows, once each.
        keys = [WHOLE] if column == next(iter(self.segments), None) else []
        if column is not None:
            self._values[column].add(value)
            Tally.refuse_many_values(column, len(self._values[column]))
            keys.append(segment_key(column, value))
        groups = self.found.setdefault(period, {})
        for key in set(keys) - groups.keys():
            groups[key] = np.zeros(self.shape, np.int64), np.zeros(self.shape)
        return [groups[key] for key in keys]


class SlotFinder:
    """`np.searchsorted`, several times faster: a grid says which one cut a value must be tried on.

    Values and cuts get their grid cells from one function that never descends, so it is exact.
    """

    def __init__(self, cuts: Sequence[Cut]) -> None:
        ends = [c.value if c.inclusive else math.nextafter(c.value, -math.inf) for c in cuts]
        self._ends = np.array([*ends, math.inf])
        # The outermost cuts may lie far out, and would crowd the rest into a few cells.
        middle = ends[len(ends) // 16 : len(ends) - len(ends) // 16]
        inner = [end for end in middle if abs(end) < 1e290] or [0.0]
        span = inner[-1] - inner[0]
        self._low, self._steps = inner[0], _GRID / span if span > 1e-290 else 1.0
        per_cell = np.bincount(self._cells(self._ends[:-1]), minlength=_GRID + 3)
        self._first, self._crowded = np.cumsum(per_cell) - per_cell, per_cell > 1

    def __call__(self, values: Floats) -> Indices:
        """The slot of NaN is arbitrary."""
        cells = self._cells(values)
        slots: Indices = self._first.take(cells)
        slots += values > self._ends.take(slots)
        crowded = np.flatnonzero(self._crowded.take(cells))
        slots[crowded] = np.searchsorted(self._ends[:-1], values[crowded])
        return slots

    def _cells(self, values: Floats) -> Indices:
        with np.errstate(over="ignore"):
            places = (values - self._low) * self._steps + 1
        cells: Indices = np.fmin(np.fmax(places, 0, places), _GRID + 2, places).astype(np.intp)
        return cells


def _search(dialect: Dialect, value: str, cuts: Sequence[Cut], first: int = 0) -> str:
    """A binary search as nested CASEs: eight comparisons a row, where a flat one needs 160."""
    if not cuts:
        return str(first)
    middle = len(cuts) // 2
    below = _search(dialect, value, cuts[:middle], first)
    above = _search(dialect, value, cuts[middle + 1 :], first + middle + 1)
    return f"CASE WHEN {meets(dialect, value, cuts[middle])} THEN {below} ELSE {above} END"


def meets(dialect: Dialect, value: str, cut: Cut) -> str:
    return f"{value} {'<=' if cut.inclusive else '<'} {literal(dialect, cut.value)}"


def _refuse_many_values(table: Table, column: str, select: str) -> None:
    """Asked first, so that a column of identifiers never gets a group for each value and slot."""
    value, most = f"r.{alias(0)}", 2 * MAX_SEGMENT_VALUES
    found = table.scan(f"SELECT {value} FROM ({select}) r GROUP BY {value} LIMIT {most}")
    Tally.refuse_many_values(column, len({code_or_none(row[0]) for row in found}))


def _grouped(
    periods: Indices | None, coded: Coded | None
) -> tuple[Indices | None, list[tuple[int, str | None]]]:
    """Each row's group, unless there is just one, and each group's period and value."""
    names = coded.names if coded else [None]
    parts = [coded.indices.astype(np.intp)] if coded else []
    parts += [] if periods is None else [periods * len(names)]
    if not parts:
        return None, [(0, None)]
    pairs = np.add.reduce(parts)
    used = np.bincount(pairs) > 0
    keys = [divmod(pair, len(names)) for pair in np.flatnonzero(used).tolist()]
    return (np.cumsum(used) - 1).take(pairs), [(period, names[i]) for period, i in keys]
