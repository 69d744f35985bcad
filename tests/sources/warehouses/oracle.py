"""What every engine must answer, worked out one value at a time in plain Python."""

import math
from collections import Counter
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from zoneinfo import ZoneInfo

from psi_tasks.config import Source
from psi_tasks.core.bins import Histogram, NumericBins
from psi_tasks.sources import open_table

JANUARY = [date(2024, 1, 1), date(2024, 2, 1)]


@contextmanager
def opened(source, zone="UTC"):
    with open_table(Source(**source), ZoneInfo(zone), Path()) as table:
        yield table


def _present(values):
    return [float(v) for v in values if v is not None and v == v]


def quantile_bins(values, count=10, special=()):
    """Right-closed, with limits at 1% and 99%."""
    ordered = sorted(v for v in _present(values) if math.isfinite(v) and v not in special)
    size, ties = len(ordered), Counter(ordered)
    heavy = {v for v, rows in ties.items() if rows > 1 and rows * count >= size}
    edges = {ordered[math.ceil(k * size / count) - 1] for k in range(1, count)} - heavy
    cut = max(1, size // 100)
    return NumericBins(
        edges=tuple(sorted(edges)),
        heavy=tuple(sorted(heavy)),
        special=tuple((float(code),) for code in special),
        limits=(ordered[cut], ordered[-1 - cut]),
    )


def numeric_histogram(values, bins):
    ranges = [0] * (len(bins.edges) + 2 * len(bins.heavy) + 1)
    codes = {code: 0 for (code,) in bins.special}
    low, high = bins.limits or (-math.inf, math.inf)
    below = above = 0
    present = _present(values)
    for v in present:
        if v in codes:
            codes[v] += 1
            continue
        passed = sum(v > e if bins.closed == "right" else v >= e for e in bins.edges)
        ranges[passed + sum((v >= h) + (v > h) for h in bins.heavy)] += 1
        below, above = below + (v < low), above + (v > high)
    counts = (*ranges, *codes.values(), len(values) - len(present))
    return Histogram(len(values), counts, below, above)


def category_histogram(names, bins):
    """`names` are the rows' categories as text, or None."""
    seen = Counter(names)
    missing = seen.pop(None, 0)
    kept = [seen.pop(name, 0) for (name,) in bins.groups]
    return Histogram(len(names), (*kept, seen.total(), missing))
