"""How many bads a cohort should have, and whether it had too many or too few."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from psi_tasks.core.outcomes import OutcomeCounts, Scale
from psi_tasks.method.drift import g_test
from psi_tasks.method.outcomes.figures import Separation, jeffreys, separation

ROWS_PER_CELL = 50


class Cell(NamedTuple):
    """Neighbouring slots, with their labelled rows and bad rate in the baseline."""

    first: int
    rows: int
    rate: float


class Stretch(NamedTuple):
    """The labelled rows in some slots."""

    rows: int
    bads: int
    expected: float

    @property
    def rate(self) -> float:
        return self.bads / self.rows

    @property
    def expected_rate(self) -> float:
        return min(self.expected / self.rows, 1)


class Expectation:
    """What one segment's baseline counts lead us to expect."""

    def __init__(self, scale: Scale, baseline: OutcomeCounts) -> None:
        self.scale, self.baseline = scale, baseline
        self.separation = separation_of(scale, baseline)
        self._cells = _cells(scale, baseline)

    def stretch(self, counts: OutcomeCounts, slots: Sequence[int]) -> Stretch:
        rows = [counts.goods[slot] + counts.bads[slot] for slot in slots]
        if self.scale.probability and self.scale.slots - 1 not in slots:
            expected = sum(counts.sums[slot] for slot in slots)
        else:
            expected = sum(n * self._cells[slot].rate for n, slot in zip(rows, slots, strict=True))
        return Stretch(sum(rows), sum(counts.bads[slot] for slot in slots), expected)

    def rate_test(self, counts: OutcomeCounts, slots: Sequence[int]) -> float:
        """The two-sided p-value that these slots' bad rate is the expected one."""
        found = self.stretch(counts, slots)
        e = found.expected_rate
        if self.scale.probability:
            tail = jeffreys(found.bads, found.rows, e)
            return 2 * min(tail, 1 - tail)
        # The baseline's rates are a sample too. It is worth `size` rows at the cohort's own mix.
        in_cell: Counter[Cell] = Counter()
        for slot in slots:
            in_cell[self._cells[slot]] += counts.goods[slot] + counts.bads[slot]
        weights = {cell: (n / found.rows) ** 2 / cell.rows for cell, n in in_cell.items()}
        size = 1 / sum(weights.values())
        if variance := sum(h * cell.rate * (1 - cell.rate) for cell, h in weights.items()):
            size = min(size, e * (1 - e) / variance)
        return g_test([size * e, size * (1 - e)], [found.bads, found.rows - found.bads])

    def gini(self, counts: OutcomeCounts) -> float | None:
        """What Gini these rows would have at the baseline's bad rates."""
        slots = self.scale.safest_first
        cells = [(counts.goods[s] + counts.bads[s], self._cells[s].rate) for s in slots]
        found = separation([n * (1 - r) for n, r in cells], [n * r for n, r in cells])
        return found.gini if found else None


def separation_of(scale: Scale, counts: OutcomeCounts) -> Separation | None:
    slots = scale.safest_first
    return separation([counts.goods[s] for s in slots], [counts.bads[s] for s in slots])


def _cells(scale: Scale, baseline: OutcomeCounts) -> dict[int, Cell]:
    """Each slot's cell. They fill from the safest slot, and a short last one is merged."""
    rows = [g + b for g, b in zip(baseline.goods, baseline.bads, strict=True)]
    groups: list[list[int]] = []
    held = ROWS_PER_CELL
    for slot in scale.safest_first:
        if held >= ROWS_PER_CELL:
            groups.append([])
            held = 0
        groups[-1].append(slot)
        held += rows[slot]
    if held < ROWS_PER_CELL and len(groups) > 1:
        short = groups.pop()
        groups[-1] += short

    def cell(slots: Sequence[int]) -> Cell:
        size = sum(rows[slot] for slot in slots)
        return Cell(slots[0], size, sum(baseline.bads[slot] for slot in slots) / max(size, 1))

    cells = {slot: its for group in groups for its in [cell(group)] for slot in group}
    # Rows with no score go by their own rate, or by everyone's if the baseline had too few.
    last = scale.slots - 1
    return cells | {last: cell([last] if rows[last] >= ROWS_PER_CELL else range(scale.slots))}
