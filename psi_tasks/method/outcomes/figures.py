"""The statistics of goods and bads by bin. Bins run safest first."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from psi_tasks.config import Smoothing
from psi_tasks.method.drift import contributions


class Separation(NamedTuple):
    """How well a score tells bads from goods."""

    goods: float
    bads: float
    auc: float
    ks: float
    #: DeLong's s and t: the variances of the bads' and of the goods' placements.
    among_bads: float
    among_goods: float

    @property
    def gini(self) -> float:
        return 2 * self.auc - 1

    @property
    def auc_se(self) -> float | None:
        if min(self.goods, self.bads) < 2:
            return None
        return math.sqrt(self.among_bads / self.bads + self.among_goods / self.goods)


def separation(goods: Sequence[float], bads: Sequence[float]) -> Separation | None:
    """None unless there are both goods and bads."""
    all_goods, all_bads = sum(goods), sum(bads)
    if not (all_goods and all_bads):
        return None
    goods_up_to, bads_up_to = list(accumulate(goods)), list(accumulate(bads))
    safer = [(up_to - g / 2) / all_goods for g, up_to in zip(goods, goods_up_to, strict=True)]
    riskier = [1 - (up_to - b / 2) / all_bads for b, up_to in zip(bads, bads_up_to, strict=True)]
    auc = math.fsum(b * v for b, v in zip(bads, safer, strict=True)) / all_bads
    gaps = (abs(g / all_goods - b / all_bads) for g, b in zip(goods_up_to, bads_up_to, strict=True))

    def spread(counts: Sequence[float], placements: Sequence[float]) -> float:
        squares = math.fsum(n * (p - auc) ** 2 for n, p in zip(counts, placements, strict=True))
        return squares / max(sum(counts) - 1, 1)

    among = spread(bads, safer), spread(goods, riskier)
    return Separation(all_goods, all_bads, auc, max(gaps), *among)


def fall_test(now: Separation, before: Separation) -> float:
    """The one-sided p-value that AUC has not fallen.

    Each side takes the larger spread, since a few bads that happen to agree understate theirs.
    """
    variance = max(now.among_bads, before.among_bads) * (1 / now.bads + 1 / before.bads)
    variance += max(now.among_goods, before.among_goods) * (1 / now.goods + 1 / before.goods)
    if not variance:
        return float(now.auc >= before.auc)
    return math.erfc((before.auc - now.auc) / math.sqrt(2 * variance)) / 2


def information_value(goods: Sequence[float], bads: Sequence[float]) -> float | None:
    """It is the PSI between goods and bads, and an empty share is smoothed in the same way."""
    if not (sum(goods) and sum(bads)):
        return None
    return math.fsum(contributions(goods, bads, sum(goods), sum(bads), Smoothing()))


def jeffreys(bads: float, rows: float, rate: float) -> float:
    """The p-value that the true bad rate is no higher than `rate`."""
    return _beta_cdf(bads + 0.5, rows - bads + 0.5, rate)


def binomial(bads: float, rows: float, rate: float) -> float:
    """The chance of this many bads or more."""
    return _beta_cdf(bads, rows - bads + 1, rate) if bads else 1.0


def _beta_cdf(a: float, b: float, x: float) -> float:
    from scipy.special import betainc  # Slow to import, and commands that only read need none.

    return float(betainc(a, b, min(x, 1)))


def hosmer_lemeshow(
    bads: Sequence[float], rows: Sequence[float], rates: Sequence[float]
) -> float | None:
    """The p-value, with a degree of freedom for each bin that holds rows."""
    from scipy.special import chdtrc

    terms = [
        (b - n * p) ** 2 / (n * p * (1 - p)) if 0 < p < 1 else 0 if b == n * p else math.inf
        for b, n, p in zip(bads, rows, rates, strict=True)
        if n
    ]
    return float(chdtrc(len(terms), sum(terms))) if terms else None


def odds_ratio(rate: float, against: float) -> float:
    """Rounded, so that a sum's last digits never carry it across a threshold."""
    above, below = rate * (1 - against), against * (1 - rate)
    return round(above / below, 9) if below else math.inf if above else 1.0


def associated_shift(
    expected_shares: Sequence[float],
    actual_shares: Sequence[float],
    mean_scores: Sequence[float | None],
) -> float | None:
    """How far an input's drift would move the mean score, given the baseline's mean in each bin.

    A bin that had no scored row in the baseline takes the overall mean, and so moves nothing.
    """
    known = [
        (expected, actual, mean)
        for expected, actual, mean in zip(expected_shares, actual_shares, mean_scores, strict=True)
        if mean is not None
    ]
    if not (weight := sum(expected for expected, _, _ in known)):
        return None
    overall = math.fsum(expected * mean for expected, _, mean in known) / weight
    return math.fsum((actual - expected) * (mean - overall) for expected, actual, mean in known)
