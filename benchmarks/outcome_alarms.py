"""How often a healthy cohort is flagged on its outcomes, and how often a decayed one is caught.

Scores are normal, with the bads' shifted up. Each trial draws a new baseline and new cohorts, as
counts on the cuts that such a score gets, and judges them with the product's own code.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from benchmarks.harness import print_table
from psi_tasks.core.bins import NumericBins
from psi_tasks.core.outcomes import Cohort, OutcomeCounts, Scale
from psi_tasks.method.outcomes.cuts import fine_ranks
from psi_tasks.method.outcomes.judge import ENOUGH_BADS, MOST_POOLED, judge_cohort
from psi_tasks.method.outcomes.reference import freeze

SIZES = (20, 50, 200, 1_000, 5_000)
BASELINE_BADS, BAD_RATE, GINI = 1_000, 0.03, 0.5


class Flagged(NamedTuple):
    """Shares of cohorts: by status, by "Gini down 10%", and by "any band's Jeffreys under 0.05"."""

    status: float
    gini_rule: float
    jeffreys_rule: float


def _shift(gini):
    return np.sqrt(2) * ndtri((1 + gini) / 2)


@cache
def scale():
    rows = round(BASELINE_BADS / BAD_RATE)

    def quantile(share):
        def excess(x):
            return (1 - BAD_RATE) * ndtr(x) + BAD_RATE * ndtr(x - _shift(GINI)) - share

        return brentq(excess, -10, 10)

    ranks = fine_ranks(rows)[:-1]
    edges = tuple(quantile(-(-k * rows // 10) / rows) for k in range(1, 10))
    return Scale(tuple(quantile(rank / rows) for rank in ranks), NumericBins(edges), True)


def draw(random, bads, segments, gini=GINI, odds=1.0, drift=0.0):
    """`bads` is how many a healthy cohort of this size expects. Segments have unequal sizes."""
    cuts = np.array([-np.inf, *(cut.value for cut in scale().cuts), np.inf])
    rate = BAD_RATE * odds / (1 - BAD_RATE + BAD_RATE * odds)
    shares = np.array([(1 - rate) * np.diff(ndtr(cuts)), rate * np.diff(ndtr(cuts - _shift(gini)))])
    if drift:  # The population moves, and each score keeps its risk.
        moved = (1 - rate) * np.diff(ndtr(cuts - drift))
        shares *= (moved + rate * np.diff(ndtr(cuts - drift - _shift(gini)))) / shares.sum(axis=0)
    sizes = 1 / np.arange(1, max(segments, 1) + 1)
    cells = sizes[:, None, None] * shares
    drawn = random.multinomial(round(bads / BAD_RATE), cells.ravel() / cells.sum())
    drawn = drawn.reshape(cells.shape)
    parts = {"": drawn.sum(axis=0)} | {f"s={i}": drawn[i] for i in range(segments)}
    none = (0,) * scale().slots
    return Cohort(
        {k: OutcomeCounts((*g.tolist(), 0), (*b.tolist(), 0), none) for k, (g, b) in parts.items()}
    )


def flagged(bads, count, segments=0, pooled=False, **decay):
    """With `pooled`, the cohorts before it are like it. A cohort is flagged if any segment is."""
    random = np.random.default_rng([bads, segments, pooled])
    before = (MOST_POOLED - 1) * (pooled and (segments or bads <= 2 * ENOUGH_BADS) > 0)
    flags = []
    for _ in range(count):
        reference = freeze(scale(), [draw(random, BASELINE_BADS, segments)], {})
        cohort, *earlier = (draw(random, bads, segments, **decay) for _ in range(1 + before))
        results = judge_cohort(reference, cohort, earlier)
        measured = [r for r in results if r.gini is not None and r.baseline_gini is not None]
        flags.append(
            (
                any(r.status in ("warn", "alert") for r in results),
                any(r.gini <= 0.9 * r.baseline_gini for r in measured),
                any(b.p_value < 0.05 for r in results for b in r.bands if b.rows),
            )
        )
    return Flagged(*np.mean(flags, axis=0))


def main(count=2000):
    def row(name, shares):
        return [name, *(f"{share:.1%}" for share in shares)]

    def by_status(name, times=count, **settings):
        return row(name, (flagged(bads, times, **settings).status for bads in SIZES))

    def rows():
        healthy = [flagged(bads, count) for bads in SIZES]
        yield row("No decay", (f.status for f in healthy))
        yield by_status("No decay, ten segments", count // 2, segments=10)
        yield by_status("No decay, ten segments, pooled", count // 2, segments=10, pooled=True)
        yield by_status("No decay, scores up 2σ", count // 4, drift=2.0)
        yield by_status("Gini falls to 0.30", count // 4, gini=0.3)
        yield by_status("Gini falls to 0.30, pooled", count // 4, gini=0.3, pooled=True)
        yield by_status("Odds × 1.5", count // 4, odds=1.5)
        yield row('No decay, "Gini down 10%"', (f.gini_rule for f in healthy))
        yield row('No decay, "any Jeffreys under 0.05"', (f.jeffreys_rule for f in healthy))

    print_table("Cohorts flagged", ["Bads expected", *(f"{bads:,}" for bads in SIZES)], rows())


if __name__ == "__main__":
    main()
