"""How large a PSI a real shift would give, which tells whether a threshold could see it."""

import math
from statistics import fmean

from psi_tasks.config import Smoothing
from psi_tasks.core.bins import Bins, Histogram, NumericBins
from psi_tasks.method.drift import contributions

#: What it gives for a normal feature in deciles. It stands in where there is no scale to move on.
_USUAL = 1.0
_POINTS_PER_RANGE = 20


def psi_of_one_deviation(bins: Bins, baseline: Histogram, smoothing: Smoothing) -> float:
    """If every value rose by a standard deviation. Rows are taken to be even within each range."""
    if not (isinstance(bins, NumericBins) and bins.limits):
        return _USUAL
    ranges, (least, most) = bins.ordinary, bins.limits
    values, weights = [], []
    for ends, rows in zip(bins.spans, baseline.counts[:ranges], strict=True):
        low, high = (min(max(end, least), most) for end in ends)
        steps = ((i + 0.5) / _POINTS_PER_RANGE for i in range(_POINTS_PER_RANGE))
        values += [low + (high - low) * step for step in steps]
        weights += [rows / _POINTS_PER_RANGE] * _POINTS_PER_RANGE
    if not any(weights):
        return _USUAL
    mean = fmean(values, weights)
    deviation = math.sqrt(fmean([(value - mean) * (value - mean) for value in values], weights))
    moved = [
        sum(w for value, w in zip(values, weights, strict=True) if low < value + deviation <= high)
        for low, high in bins.spans
    ]
    rows = baseline.rows
    return math.fsum(contributions(baseline.counts[:ranges], moved, rows, rows, smoothing))
