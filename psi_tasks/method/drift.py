"""The statistics: PSI with smoothing, its critical value, and significance."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import compress
from math import log
from typing import Any

from psi_tasks.config import Smoothing
from psi_tasks.config.strict import build
from psi_tasks.core.bins import Histogram
from psi_tasks.core.errors import ConfigError


def psi_from_counts(
    expected: Iterable[float],
    actual: Iterable[float],
    *,
    smoothing: str = "epsilon",
    epsilon: float | None = None,
    strength: float | None = None,
) -> float:
    """The PSI of two rows of bin counts, or of shares. Each row is divided by its own sum.

    Two mappings or Series are matched by label, as `value_counts` orders each by its own counts.
    """
    e, a = ([float(x) for x in row] for row in _aligned(expected, actual))
    if len(e) != len(a):
        raise ConfigError(f"expected has {len(e)} bins but actual has {len(a)}.")
    for name, row in (("expected", e), ("actual", a)):
        if not all(0 <= x < math.inf for x in row):
            raise ConfigError(f"{name} holds a count that is negative, infinite or NaN.")
        if not any(row):
            raise ConfigError(f"{name} has no rows, so there is no PSI.")
    given = {"method": smoothing, "epsilon": epsilon, "strength": strength}
    how = build(Smoothing, {k: v for k, v in given.items() if v is not None}, "smoothing")
    return math.fsum(contributions(e, a, math.fsum(e), math.fsum(a), how))


def _aligned(*rows: Any) -> list[Iterable[float]]:
    labelled = [dict(row.items()) for row in rows if hasattr(row, "items")]
    if len(labelled) < 2 or any(len(d) < len(row) for d, row in zip(labelled, rows, strict=True)):
        return [row.values() if isinstance(row, Mapping) else row for row in rows]
    if not labelled[0].keys() & labelled[1].keys():
        raise ConfigError("expected and actual share no label. Pass lists to match by position.")
    return [[row.get(label, 0) for label in labelled[0] | labelled[1]] for row in labelled]


def critical_value(n: float, m: float, bins: int, alpha: float = 0.05) -> float:
    """The PSI that chance exceeds with probability alpha (Yurdakul and Naranjo, 2020)."""
    if not (n > 0 and m > 0 and bins >= 2 and 0 < alpha < 1):
        raise ConfigError("critical_value needs n > 0, m > 0, bins >= 2 and 0 < alpha < 1.")
    return (1 / n + 1 / m) * _chi_square_quantile(bins - 1, alpha)


@cache
def _chi_square_quantile(freedom: int, alpha: float) -> float:
    low, high = 0.0, 2.0 * freedom - 4 * math.log(alpha)
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if _chi_square_tail(freedom, middle) > alpha else (low, middle)
    return middle


def _chi_square_tail(freedom: int, statistic: float) -> float:
    """For whole degrees of freedom it is a finite sum. SciPy takes longer to import than a run."""
    if (half := statistic / 2) <= 0:
        return 1.0
    # The terms are a Poisson distribution's. They are summed outwards from the largest.
    first, last = freedom % 2 / 2, freedom / 2 - 1
    total = math.erfc(math.sqrt(half)) if first else 0.0
    if last < first:
        return total
    peak = min(last, first + max(0, math.floor(half - first)))
    largest = math.exp(peak * math.log(half) - half - math.lgamma(peak + 1))
    term, k, total = largest, peak, total + largest
    while k > first:
        term, k = term * k / half, k - 1
        total += term
    term, k = largest, peak
    while k < last:
        term, k = term * half / (k + 1), k + 1
        total += term
    return min(total, 1.0)


def taking_part(ordinary: int, expected: Histogram, actual: Histogram) -> list[bool]:
    """The ranges and categories do, which come first, and any other bin that holds rows."""
    others = zip(expected.counts[ordinary:], actual.counts[ordinary:], strict=True)
    return [True] * ordinary + [bool(e or a) for e, a in others]


def psi_of(ordinary: int, expected: Histogram, actual: Histogram, smoothing: Smoothing) -> float:
    part = taking_part(ordinary, expected, actual)
    e, a = list(compress(expected.counts, part)), list(compress(actual.counts, part))
    return math.fsum(contributions(e, a, expected.rows, actual.rows, smoothing))


def contributions(
    expected: Sequence[float], actual: Sequence[float], n: float, m: float, smoothing: Smoothing
) -> list[float]:
    """Each bin's term of the PSI, given the counts and the row totals n and m."""
    pairs = zip(expected, actual, strict=True)
    if smoothing.method == "laplace":
        k = len(expected)
        shares = [((e + 1) / (n + k), (a + 1) / (m + k)) for e, a in pairs]
    elif smoothing.method == "bayesian":
        # The posterior mean, written as a step towards the pooled share so that it is exact
        # when the two shares are equal.
        s = smoothing.strength
        shares = [
            (_towards(e / n, pooled, s / (n + s)), _towards(a / m, pooled, s / (m + s)))
            for e, a in pairs
            for pooled in [(e + a) / (n + m)]
        ]
    else:
        epsilon = smoothing.epsilon
        shares = [(e / n or epsilon, a / m or epsilon) for e, a in pairs]
    return [(a - e) * log(a / e) if a != e else 0.0 for e, a in shares]


def _towards(share: float, target: float, weight: float) -> float:
    return share + (target - share) * weight


def g_test(expected: Sequence[float], actual: Sequence[float]) -> float:
    """The p-value that two rows of counts share one distribution.

    G, with Williams' correction, overstates a bin that comes up short in a small sample, and
    Pearson's statistic one that comes up over. The smaller of the two is taken.
    """
    n, m = sum(expected), sum(actual)
    if not (n and m):
        return 1.0
    total = n + m
    # A bin with this many rows in all expects one row in the smaller sample.
    thin = total / min(n, m)
    cells = _pool_thin_bins(expected, actual, thin)
    if len(cells) < 2:
        return 1.0
    g = pearson = columns = 0.0
    # The floor keeps one stray row from inflating the factor until it hides a real change.
    floor = thin / 2
    for e, a in cells:
        both = e + a
        mean_e, mean_a = n * both / total, m * both / total
        if e:
            g += 2 * e * log(e / mean_e)
        if a:
            g += 2 * a * log(a / mean_a)
        pearson += (e - mean_e) ** 2 / mean_e
        pearson += (a - mean_a) ** 2 / mean_a
        columns += total / (both if both > floor else floor)
    freedom = len(cells) - 1
    williams = 1 + (total / n + total / m - 1) * max(columns - 1, 0) / (6 * total * freedom)
    return _chi_square_tail(freedom, min(g / williams, pearson))


def _pool_thin_bins(
    expected: Sequence[float], actual: Sequence[float], thin: float
) -> list[tuple[float, float]]:
    """Thin bins join only each other, in order, so that a new value is never lost in a big bin."""
    cells = []
    pool_e = pool_a = 0.0
    for e, a in zip(expected, actual, strict=True):
        if e + a >= thin:
            cells.append((e, a))
            continue
        pool_e, pool_a = pool_e + e, pool_a + a
        if pool_e + pool_a >= thin:
            cells.append((pool_e, pool_a))
            pool_e = pool_a = 0.0
    if pool_e + pool_a:
        cells.append((pool_e, pool_a))
    return cells


def rate_test(events: float, rows: float, rate: float) -> float:
    """The two-sided p-value of `events` in `rows` at a known rate, by the G-test."""
    cells = ((events, rows * rate), (rows - events, rows * (1 - rate)))
    g = 2 * sum(count * math.log(count / mean) for count, mean in cells if count)
    return _chi_square_tail(1, g)


def benjamini_hochberg(p_values: Sequence[float]) -> list[float]:
    """Adjusted p-values: those at or under q are the discoveries at false discovery rate q."""
    adjusted = [1.0] * len(p_values)
    least = 1.0
    ascending = sorted(range(len(p_values)), key=p_values.__getitem__)
    for rank in range(len(ascending), 0, -1):
        position = ascending[rank - 1]
        least = adjusted[position] = min(least, p_values[position] * len(p_values) / rank)
    return adjusted
