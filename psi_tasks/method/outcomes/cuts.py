"""Chooses the score's fine cuts from order statistics."""

import math
from collections.abc import Callable, Collection
from fractions import Fraction

from psi_tasks.core.profile import OrderStatistics

# A drifted cohort, or a rare bad, lives in a tail, where percentiles alone would be one bin.
_TAIL = [Fraction(1, 20) * Fraction(4, 5) ** j for j in range(1, 31)]
_QUANTILES = [*(Fraction(k, 100) for k in range(1, 101)), *_TAIL, *(1 - q for q in _TAIL)]


def fine_ranks(size: int) -> list[int]:
    """The ranks that `fine_cuts` reads, in a sample of this size. The last is the maximum's."""
    return sorted({math.ceil(q * size) for q in _QUANTILES}) if size else []


def fine_cuts(ranked: Callable[[Collection[float]], OrderStatistics]) -> tuple[float, ...]:
    """`ranked` gives the scores at `fine_ranks`, once the given values are set aside."""
    sample = ranked(())
    quantiles = {value for value, _ in sample.at.values()}
    values = set(quantiles)
    # A score of few values keeps a bin for each, even one too rare to hold a quantile.
    left = _unseen(sample)
    while 0 < left < sample.size / 2 and len(values) <= len(_QUANTILES):
        rest = ranked(values)
        values |= {value for value, _ in rest.at.values()}
        left = _unseen(rest)
    few = not left and len(values) <= len(_QUANTILES)
    return tuple(sorted(values if few else quantiles)[:-1])


def _unseen(sample: OrderStatistics) -> int:
    """Rows whose value is at none of the ranks."""
    return sample.size - sum(ties for _, ties in set(sample.at.values()))
