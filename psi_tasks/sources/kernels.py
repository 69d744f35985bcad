"""The NumPy loops that answer the bins' questions for one array."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from psi_tasks.core.bins import CategoryBins, Cut, NumericBins
from psi_tasks.sources.arrays import Coded, Floats, Indices
from psi_tasks.sources.rows import Counts

# A block stays in the processor's cache while every cut is compared with it.
_BLOCK = 32_768
# Past this many cuts, a binary search beats comparing with each.
_MANY_CUTS = 100


class Groups(NamedTuple):
    """Each row's group, numbered from 0. `ids` is None when all rows are in one."""

    ids: Indices | None
    size: int


def count_numbers(values: Floats, bins: NumericBins, groupings: Sequence[Groups]) -> list[Counts]:
    """For each grouping, a row of answers per group."""
    cuts = [_inclusive(cut) for cut in bins.questions]
    if len(cuts) <= _MANY_CUTS and all(groups.ids is None for groups in groupings):
        answers = np.zeros((1, len(cuts)), np.int64)
        for _, met in _compared(values, cuts):
            answers[0] += list(map(np.count_nonzero, met))
        return [answers] * len(groupings)
    slots = _first_cut_met(values, cuts)
    return [_by_group(slots, len(cuts) + 1, g)[:, :-1].cumsum(axis=1) for g in groupings]


def count_categories(coded: Coded, bins: CategoryBins, groupings: Sequence[Groups]) -> list[Counts]:
    other, missing, slots = len(bins.names), len(bins.names) + 1, _category_slots(coded, bins)
    answers = [_by_group(slots, missing + 1, groups)[:, :missing] for groups in groupings]
    for counts in answers:
        counts[:, other] = counts.sum(axis=1)
    return answers


def sum_by_number(values: Floats, bins: NumericBins, scores: Floats) -> Floats:
    """The answers as rows, and then as sums of their scores."""
    cuts = [_inclusive(cut) for cut in bins.questions]
    return _summed(_first_cut_met(values, cuts), len(cuts), scores).cumsum(axis=1)


def sum_by_category(coded: Coded, bins: CategoryBins, scores: Floats) -> Floats:
    answers = _summed(_category_slots(coded, bins), len(bins.questions), scores)
    answers[:, -1] = answers.sum(axis=1)
    return answers


def _summed(slots: Indices, width: int, scores: Floats) -> Floats:
    return np.array([np.bincount(slots, weights, width)[:width] for weights in (None, scores)])


def _category_slots(coded: Coded, bins: CategoryBins) -> Indices:
    """Each row's place among the names, then other, then missing."""
    other = len(bins.names)
    position: dict[str | None, int] = {c: i for i, c in enumerate(bins.names)} | {None: other + 1}
    return np.array([position.get(name, other) for name in coded.names]).take(coded.indices)


def extremes_by_group(
    values: Floats, special: Collection[float], groups: Groups
) -> list[tuple[float, float]]:
    """Of the finite, ordinary values. A group that has none gets infinity, then -infinity."""
    ordinary = np.isfinite(values) & ~np.isin(values, list(special))
    lows, highs = np.full(groups.size, np.inf), np.full(groups.size, -np.inf)
    if groups.ids is None:
        kept = values if ordinary.all() else values[ordinary]
        lows[:], highs[:] = kept.min(initial=np.inf), kept.max(initial=-np.inf)
    else:
        np.minimum.at(lows, groups.ids[ordinary], values[ordinary])
        np.maximum.at(highs, groups.ids[ordinary], values[ordinary])
    return list(zip(lows.tolist(), highs.tolist(), strict=True))


def _inclusive(cut: Cut) -> float:
    return cut.value if cut.inclusive else math.nextafter(cut.value, -math.inf)


def _compared(values: Floats, cuts: Sequence[float]) -> Iterator[tuple[slice, NDArray[np.bool_]]]:
    """Each block of rows, and for each cut which of them are at or below it."""
    column = np.array(cuts)[:, None]
    met = np.empty((len(cuts), min(len(values), _BLOCK)), np.bool_)
    for start in range(0, len(values), _BLOCK):
        rows = slice(start, min(start + _BLOCK, len(values)))
        yield rows, np.less_equal(values[rows], column, out=met[:, : rows.stop - start])


def _first_cut_met(values: Floats, cuts: Sequence[float]) -> Indices:
    """The position of the first cut at or above each value. NaN is past the last."""
    if len(cuts) > _MANY_CUTS:
        return np.searchsorted(cuts, values)
    slots = np.full(len(values), len(cuts), np.uint8)
    for rows, met in _compared(values, cuts):
        slots[rows] -= met.view(np.uint8).sum(axis=0, dtype=np.uint8)
    return slots.astype(np.intp)


def _by_group(slots: Indices, width: int, groups: Groups) -> Counts:
    cells = slots if groups.ids is None else groups.ids * width + slots
    return np.bincount(cells, minlength=groups.size * width).reshape(groups.size, width)
