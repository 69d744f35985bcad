"""Data checks: changes that the PSI alone can miss, found from the same counts."""

import heapq
import math
import sys
import unicodedata
from collections.abc import Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import NamedTuple

from psi_tasks.config import Checks
from psi_tasks.core.bins import Bins, CategoryBins, Histogram, NumericBins, code
from psi_tasks.core.edges import short_edges, short_labels
from psi_tasks.method.drift import g_test

#: Past this share of the baseline, the (other) bin can hide a change.
LARGE_OTHER = 0.25

#: A rise in missing scores of this much is an outage.
SCORE_GONE = 0.1
_NEARLY_ALL = 0.9

# Shares are ratios of counts, so a change of exactly the limit may round to just under it.
_ROUNDING = 1e-12


class Change(NamedTuple):
    """One check's measurement. An immaterial change has no detail, and a p-value of 1."""

    name: str
    detail: str | None = None
    p_value: float = 1.0
    grave: bool = False
    #: In share of rows.
    size: float = 0.0


#: Events, and the rows that they are among.
_Rate = tuple[float, float]


def _share(rate: _Rate) -> float:
    return rate[0] / rate[1] if rate[1] else 0.0


def feature_changes(
    bins: Bins,
    baseline: Histogram,
    expected: Histogram,
    actual: Histogram,
    checks: Checks,
    unbinned: Mapping[str, int],
    reach: Sequence[float] = (),
    is_score: bool = False,
) -> list[Change]:
    """`unbinned` and `reach` are as in a Profile, where they are known.

    An outage is measured against the baseline, as a moving reference would soon take it for usual.
    """
    changes = []
    if checks.missing_rate:
        before, after = (baseline.counts[-1], baseline.rows), (actual.counts[-1], actual.rows)
        change = _change("missing_rate", "missing", before, after, checks.missing_rate, falls=True)
        if is_score and _share(after) - _share(before) >= SCORE_GONE - _ROUNDING:
            change = change._replace(grave=True)
        changes.append(change)
    if is_score and (collapse := _collapse(bins, baseline, actual)):
        changes.append(collapse)
    if isinstance(bins, NumericBins):
        if checks.out_of_range and bins.limits:
            changes.append(_out_of_range(bins, expected, actual, checks.out_of_range, reach))
    elif checks.unseen_categories:
        changes.append(_unseen(bins, expected, actual, checks.unseen_categories, unbinned))
    return changes


def _collapse(bins: Bins, expected: Histogram, actual: Histogram) -> Change | None:
    """Nearly all values are in one bin that held under half, as when a model returns a default."""
    fullest = max(range(len(bins.bins) - 1), key=actual.counts.__getitem__)
    before, after = ((h.counts[fullest], sum(h.counts[:-1])) for h in (expected, actual))
    if _share(after) < _NEARLY_ALL or _share(before) >= 0.5:
        return None
    return _change("collapsed", f"in {short_labels(bins.bins)[fullest]}", before, after, 0)


def _out_of_range(
    bins: NumericBins, expected: Histogram, actual: Histogram, least: float, reach: Sequence[float]
) -> Change:
    before = _beyond(bins, expected, expected.below + expected.above)
    after = _beyond(bins, actual, actual.below + actual.above)
    change = _change("out_of_range", "out of range", before, after, least)
    if not (change.detail and bins.limits):
        return change
    texts, said = short_edges(bins.limits), []
    for end, (side, how_far) in enumerate([("below", "down to"), ("above", "up to")]):
        was, now = (_share(_beyond(bins, h, getattr(h, side))) for h in (expected, actual))
        if now - was >= change.size / 4:
            far = f", {how_far} {code(reach[end])}" if reach else ""
            said.append(f"{now:.1%} {side} {texts[bins.limits[end]]}{far}")
    return change._replace(detail=f"{change.detail}: {' and '.join(said)}")


def _beyond(bins: NumericBins, histogram: Histogram, rows: int) -> _Rate:
    return (rows, sum(histogram.counts[: bins.ordinary]))


def is_out_of_range(
    bins: NumericBins, expected: Histogram, actual: Histogram, checks: Checks
) -> bool:
    """Whether `out_of_range` is material, and so needs to know how far the values reach."""
    least = checks.out_of_range
    return bool(least and _out_of_range(bins, expected, actual, least, ()).detail)


def rounded_outwards(least: float, most: float) -> tuple[float, float]:
    """To three digits, so that no row's own value is kept."""
    low, high = Context(3, ROUND_FLOOR), Context(3, ROUND_CEILING)
    top = min(float(high.create_decimal(repr(most))), sys.float_info.max)
    return max(float(low.create_decimal(repr(least))), -sys.float_info.max), top


def other_is_large(actual: Histogram, checks: Checks) -> bool:
    """Whether `unseen_categories` could fail, and so needs the values behind (other)."""
    least = checks.unseen_categories
    return least is not None and _share(_other(actual)) >= least - _ROUNDING


def other_share(histogram: Histogram) -> float:
    return _share(_other(histogram))


def commonest(unbinned: Mapping[str, int]) -> list[tuple[str, int]]:
    """The few that a finding names. No other is kept."""
    return heapq.nsmallest(3, unbinned.items(), key=lambda item: (-item[1], item[0]))


def _other(histogram: Histogram) -> _Rate:
    return (histogram.counts[-2], sum(histogram.counts[:-1]))


def _unseen(
    bins: CategoryBins,
    expected: Histogram,
    actual: Histogram,
    least: float,
    unbinned: Mapping[str, int],
) -> Change:
    before, after = _other(expected), _other(actual)
    named = commonest(unbinned)
    what = "in categories that have no bin"
    change = _change("unseen_categories", what, before, after, least + _luck_of_the_kept(expected))
    if named and _share(before) > LARGE_OTHER and not change.detail:
        # A large (other) can hide one new value, which had no more rows than the smallest bin.
        most_before = (min(expected.counts[:-1]), before[1])
        top = (named[0][1], after[1])
        change = _change(change.name, "in one category that has no bin", most_before, top, least)
    if not (change.detail and named):
        return change
    names = ", ".join(f"{value[:40]!r} ({rows:,})" for value, rows in named)
    known = {_loosely(code): code for code in bins.codes}
    if twin := next((value for value, _ in named if _loosely(value) in known), None):
        names += f"; {twin[:40]!r} is {known[_loosely(twin)][:40]!r} but for its spelling"
    return change._replace(detail=f"{change.detail}; commonest: {names}")


def _loosely(category: str) -> str:
    return unicodedata.normalize("NFKC", category).casefold().strip(" .")


def _luck_of_the_kept(expected: Histogram) -> float:
    """The share by which (other) may grow with no drift at all.

    When not every category could keep a bin, those near the cut-off kept theirs partly by luck,
    which later periods do not repeat.
    """
    *kept, other, _ = expected.counts
    if not (kept and other):
        return 0.0
    near = min(kept) + 4 * math.sqrt(min(kept))
    return sum(1.5 * math.sqrt(count) for count in kept if count <= near) / (sum(kept) + other)


def segment_change(
    rows: tuple[int, int], all_rows: tuple[int, int], least: float | None
) -> Change | None:
    """A segment that only one side has. Each pair is the baseline's, then the period's."""
    if not least:
        return None
    before, after = zip(rows, all_rows, strict=True)
    name = "absent_segment" if rows[0] else "unseen_segment"
    return _change(name, "of all rows are in this segment", before, after, least, falls=True)


def _change(
    name: str, what: str, before: _Rate, after: _Rate, least: float, falls: bool = False
) -> Change:
    rise = _share(after) - _share(before)
    if (size := abs(rise) if falls else rise) < least - _ROUNDING:
        return Change(name, None, 1.0, False, size)
    p_value = g_test(*([events, max(rows - events, 0)] for events, rows in (before, after)))
    detail = f"{_share(after):.1%} {what}, against {_share(before):.1%}"
    return Change(name, detail, p_value, size=size)
