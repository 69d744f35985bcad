"""Checks one feature's listed bins, and turns them into Bins, counts and points."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from psi_tasks.baselines.importing.old_bins import OldBin, OldFeature
from psi_tasks.baselines.importing.ranges import Labelled, edges_of
from psi_tasks.core.bins import Bins, CategoryBins, Histogram, NumericBins, Side
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.limits import MAX_BINS, MAX_CATEGORIES

#: Printed shares are rounded, so they may miss 1 by this much.
_SHARE_SLACK = 0.025


@dataclass(frozen=True)
class Imported:
    bins: Bins
    #: The listed bins that make up each of those bins.
    parts: Sequence[Sequence[OldBin]]

    @property
    def points(self) -> tuple[float | None, ...] | None:
        points = tuple(part[0].points if part else None for part in self.parts)
        return points if any(p is not None for p in points) else None


def assemble(old: OldFeature, closed: Side | None, special: tuple[float, ...]) -> Imported:
    """`special` are the monitor's codes, for a bin of special codes that does not name them."""
    listed = [b for b in (_named(b, special) for b in old.bins) if b]
    for what, bins in (
        ("missing values", [b for b in listed if b.missing]),
        ("all other categories", [b for b in listed if b.other]),
    ):
        if len(bins) > 1:
            raise ConfigError(f"{bins[0].label!r} and {bins[1].label!r} both hold {what}. Keep one")
    values = Counter(value for b in listed for value in (*b.codes, *b.categories))
    if repeated := [value for value, times in values.items() if times > 1]:
        raise ConfigError(f"{repeated[0]!r} is in two bins. Keep it in one")
    if len(listed) > MAX_BINS or len(values) > MAX_CATEGORIES:
        raise ConfigError(f"it has over {MAX_BINS:,} bins or {MAX_CATEGORIES:,} categories")
    return _numeric(old, listed, closed) if any(b.range for b in listed) else _categorical(listed)


def folded(imported: Imported) -> Imported:
    """With missing values and special codes in the first bin."""
    bins, (first, *rest) = imported.bins, imported.parts
    if isinstance(bins, NumericBins):
        if any(bisect_right(bins.edges, c) for c in bins.codes):
            raise ConfigError("--fold-missing needs every special code to lie in the first range")
        kept, moved = rest[: len(bins.edges)], rest[len(bins.edges) :]
        bins = replace(bins, special=(), missing_in=0, limits=None)
    else:
        kept, moved = rest[:-1], rest[-1:]
        bins = replace(bins, missing_in=0)
    return Imported(bins, [[*first, *(b for part in moved for b in part)], *kept, []])


def histogram(imported: Imported, total: float | None) -> Histogram | None:
    """None if there are neither counts nor shares. Shares are used as they stand."""
    listed = [b for part in imported.parts for b in part]
    by_count = any(b.count is not None for b in listed)
    amounts = {id(b): b.count if by_count else b.share for b in listed}
    if all(amount is None for amount in amounts.values()):
        return None
    for b in listed:
        if (amount := amounts[id(b)]) is None or amount < 0:
            what = "count" if by_count else "share"
            raise ConfigError(f"the bin {b.label!r} needs a {what} of 0 or more")
    sums = [math.fsum(amounts[id(b)] or 0 for b in part) for part in imported.parts]
    whole = math.fsum(sums)
    if by_count and all(n.is_integer() for n in sums):
        if not whole:
            raise ConfigError("every count is 0. Give the reference sample's counts")
        if total not in (None, whole):
            raise ConfigError(
                f"the counts add up to {whole:,.0f}, not {total:,.0f}. Check the bins"
            )
        return Histogram(int(whole), tuple(map(int, sums)))
    scale = next((s for s in (1, 100) if abs(whole / s - 1) <= _SHARE_SLACK), None)
    if not scale:
        problem = "the counts are not whole, and" if by_count else "the shares"
        raise ConfigError(f"{problem} add up to {whole:g}, not to 1 or 100%. Check the bins")
    if not total or total < 1:
        raise ConfigError("it has shares, so significance needs the sample's size. Pass --rows")
    return Histogram(round(total), tuple(share / scale * round(total) for share in sums))


def _named(old: OldBin, special: tuple[float, ...]) -> OldBin | None:
    """None for a bin that can hold nothing."""
    if old.range and old.range.low == old.range.high:
        if False in (old.range.has_low, old.range.has_high) or math.isinf(old.range.low):
            raise ConfigError(f"the bin {old.label!r} is empty. Write its edges with more digits")
        return replace(old, range=None, codes=(old.range.low,))
    if old.unnamed_codes:
        old = replace(old, codes=special)
    if old.range or old.codes or old.categories or old.other or old.missing:
        return old
    if old.count or old.share:
        raise ConfigError(
            f"the bin {old.label!r} has rows but does not name its codes. List them under the "
            "feature's `special` in the monitor, or write the bin as special -999 or ['A', 'B']"
        )
    return None


def _numeric(old: OldFeature, listed: Sequence[OldBin], given: Side | None) -> Imported:
    spans = sorted(((b.range, b) for b in listed if b.range), key=lambda pair: pair[0][:2])
    special = [b for b in listed if b.codes]
    codes = {c for b in special for c in b.codes}
    edges, closed = edges_of([Labelled(span, b.label) for span, b in spans], codes, given)
    ordinary = [*(b for _, b in spans), *special]
    missing_in, missing = _missing(listed, ordinary)
    if old.missing_as is not None and not any(b.missing for b in listed):
        missing_in = bisect_right(edges, old.missing_as)
    # The outer bins become open-ended, so their ends are kept for the `out_of_range` check.
    ends = old.limits or (spans[0][0].low, spans[-1][0].high)
    limits = ends if all(map(math.isfinite, ends)) else None
    bins = NumericBins(edges, closed, (), tuple(b.codes for b in special), limits, missing_in)
    return Imported(bins, [*([b] for b in ordinary), missing])


def _categorical(listed: Sequence[OldBin]) -> Imported:
    named = [b for b in listed if b.categories]
    if not named:
        raise ConfigError("it has no range and no category. List its bins")
    missing_in, missing = _missing(listed, named)
    bins = CategoryBins(tuple(b.categories for b in named), missing_in)
    return Imported(bins, [*([b] for b in named), [b for b in listed if b.other], missing])


def _missing(
    listed: Sequence[OldBin], ordinary: Sequence[OldBin]
) -> tuple[int | None, list[OldBin]]:
    """The position of the bin that missing values share, or else the bin they have alone."""
    shared = next((i for i, b in enumerate(ordinary) if b.missing), None)
    return shared, [b for b in listed if b.missing and shared is None]
