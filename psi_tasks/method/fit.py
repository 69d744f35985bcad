"""Chooses bins from a few order statistics or from category counts. Integer ranks keep it exact."""

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache

from psi_tasks.config import Feature
from psi_tasks.core.bins import CategoryBins, Histogram, NumericBins
from psi_tasks.core.profile import OrderStatistics
from psi_tasks.core.rounding import blur

DEFAULT_BINS = 10
ROWS_PER_BIN = 50


def bin_count(feature: Feature, size: int) -> int:
    return feature.bins or max(2, min(DEFAULT_BINS, size // ROWS_PER_BIN))


def ranks_needed(feature: Feature, size: int) -> list[int]:
    """The ranks whose values `numeric_bins` reads, in a sample of this size."""
    if not size:
        return []
    return sorted({*_limit_ranks(feature.truncate, size), *_quantile_ranks(feature, size)})


def numeric_bins(feature: Feature, sample: OrderStatistics) -> NumericBins:
    special = tuple((code,) for code in dict.fromkeys(feature.special))
    if not sample.size:
        return NumericBins(feature.edges or (), feature.closed, special=special)
    low, high = (sample.at[rank].value for rank in _limit_ranks(feature.truncate, sample.size))
    edges: set[float] = set()
    heavy: set[float] = set()
    count = bin_count(feature, sample.size)
    if feature.edges:
        edges = set(feature.edges)
    elif low == high and (feature.method == "uniform" or sample.size == 1):
        heavy = {low}
    elif feature.method == "uniform":
        edges = {_between(low, high, k, count) for k in range(1, count)}
    else:
        found = [sample.at[rank] for rank in _quantile_ranks(feature, sample.size)]
        heavy = {value for value, ties in found if ties * count >= sample.size and ties > 1}
        edges = {value for value, _ in found[:-1]} - heavy
    limits = (low, high) if feature.truncate else None
    bins = NumericBins(tuple(sorted(edges)), feature.closed, tuple(sorted(heavy)), special, limits)
    # Rows that share a value on a cut would all change bins if it were stored as a float32.
    shared = {value for value, ties in sample.at.values() if ties > 1}
    on_cuts = shared & {*edges, *heavy, *(limits or ())} | {*feature.special}
    return bins.tolerating(on_cuts - {*(feature.edges or ())})


def surroundings(bins: NumericBins) -> NumericBins:
    """Four bins for each `near` value: the rest below it, just under it, itself, just over it."""
    return NumericBins(tuple(end for value in bins.near for end in blur(value)), heavy=bins.near)


def kept_apart(bins: NumericBins, around: Histogram) -> NumericBins:
    """Numbers that the reference rows tell apart stay apart. `around` counts `surroundings`."""
    beside = zip(bins.near, around.counts[1::4], around.counts[3::4], strict=False)
    return bins.tolerating(value for value, under, over in beside if not under + over)


def category_bins(feature: Feature, counts: Mapping[str, int]) -> CategoryBins:
    commonest = sorted(counts, key=lambda category: (-counts[category], category))
    return CategoryBins(tuple((c,) for c in sorted(commonest[: feature.max_categories])))


def blind_share(feature: Feature, counts: Mapping[str, int]) -> float:
    """The share of these rows that `category_bins` would leave in (other)."""
    left = sorted(counts.values(), reverse=True)[feature.max_categories :]
    return sum(left) / sum(counts.values()) if left else 0.0


def _quantile_ranks(feature: Feature, size: int) -> list[int]:
    """⌈k × size / bins⌉ for k = 1..bins. Any value with a bin's worth of rows covers one."""
    if feature.edges or feature.method != "quantile":
        return []
    count = bin_count(feature, size)
    return [-(-k * size // count) for k in range(1, count + 1)]


@lru_cache
def _limit_ranks(truncate: tuple[float, float] | None, size: int) -> tuple[int, int]:
    low, high = (Fraction(str(q)) for q in truncate or (0, 1))

    def trimmed(share: Fraction) -> int:
        # At least one value goes, or one outlier would set the limit of a small sample.
        return max(1, math.floor(share * size)) if share and size > 3 else 0

    first = 1 + trimmed(low)
    return first, max(first, size - trimmed(1 - high))


def _between(low: float, high: float, k: int, count: int) -> float:
    """Exact arithmetic on the decimals, so that 0 to 1 in tenths gives 0.3 and not 0.300...04."""
    start, end = Fraction(repr(low)), Fraction(repr(high))
    return float(start + (end - start) * k / count)
