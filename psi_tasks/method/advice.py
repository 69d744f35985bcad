"""What a validator would say about fitted bins."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from psi_tasks.core.bins import Bins, CategoryBins, Histogram
from psi_tasks.core.findings import Finding
from psi_tasks.method.checks import LARGE_OTHER
from psi_tasks.method.fit import ROWS_PER_BIN

SENSITIVITY_BINS = (5, 10, 15, 20)
_LEAST_SHARE = 0.05
_MOST_BINS = 20


class Sensitivity(NamedTuple):
    """One feature's finding for one period, at each bin count."""

    feature: str
    findings: Mapping[int, Finding]

    @property
    def verdict_varies(self) -> bool:
        return len({(f.band, f.status) for f in self.findings.values()}) > 1


def advise(bins: Bins, histogram: Histogram) -> Iterator[str]:
    pairs = list(zip(bins.bins, histogram.counts, strict=True))
    filled = [count for b, count in pairs if count and b.kind in ("range", "category")]
    rows = sum(filled)
    if not filled:
        yield "it has no ordinary values, so only the share of missing ones is watched"
        return
    if len(filled) > max(2, rows // ROWS_PER_BIN):
        yield (
            f"{len(filled)} bins are too many for {rows:,.0f} rows: at {ROWS_PER_BIN} rows a bin, "
            f"use {max(2, rows // ROWS_PER_BIN):.0f} or a longer window"
        )
    if isinstance(bins, CategoryBins):
        if (other := histogram.counts[-2] / histogram.rows) > LARGE_OTHER:
            yield f"{other:.0%} of rows are in (other); raise `max_categories`, or set `type`"
        if thin := sum(count < ROWS_PER_BIN for count in filled):
            yield f"{thin} of {len(filled)} categories are thin (under {ROWS_PER_BIN} rows)"
        return
    if len(filled) > _MOST_BINS:
        yield f"{len(filled)} bins inflate the PSI; the usual thresholds assume 10 to 20"
    # Twenty equal bins may each fall a row short of 5%.
    if thin := sum(c < ROWS_PER_BIN or c + 1 < _LEAST_SHARE * rows for c in filled):
        yield f"{thin} of {len(filled)} bins are thin (under {ROWS_PER_BIN} rows or 5%)"
