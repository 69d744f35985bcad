"""Turns listed ranges into edges, and refuses any that overlap or leave a gap."""

import math
from collections.abc import Collection, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from psi_tasks.baselines.importing.old_bins import Range
from psi_tasks.core.bins import Side
from psi_tasks.core.errors import ConfigError


class Labelled(NamedTuple):
    span: Range
    label: str


def edges_of(
    ranges: Sequence[Labelled], codes: Collection[float], given: Side | None
) -> tuple[tuple[float, ...], Side]:
    """`ranges` ascend. `given` is the closed side for where the labels do not tell."""
    for span, label in ranges:
        if span.low > span.high:
            raise ConfigError(f"the bin {label!r} runs downwards. Write its lower end first")
    ends = [end for span, _ in ranges for end in span[:2] if end and math.isfinite(end)]
    unit = min((_last_digit(end) for end in ends), default=Decimal(1))
    pairs = list(pairwise(ranges))
    sides = [_side(below, above, codes, unit) for below, above in pairs]
    told: set[Side] = {side for side in sides if side}
    closed = next(iter(told)) if len(told) == 1 else given
    undecided = [
        pair
        for pair, side in zip(pairs, sides, strict=True)
        if not side and not _meet_at_a_code(*pair, codes)
    ]
    if undecided and not closed:
        below, above = undecided[0]
        raise ConfigError(
            f"nothing says on which side the bins {below.label!r} and {above.label!r} are closed. "
            "Pass --closed left if a bin includes its lower end, or else --closed right"
        )
    closed = closed or "right"
    edges = []
    for (below, above), side in zip(pairs, sides, strict=True):
        edge = below.span.high if (side or closed) == "right" else above.span.low
        if side and side != closed:  # x < 600 is x <= the float before 600.
            edge = math.nextafter(edge, -math.inf if side == "left" else math.inf)
        edges.append(edge)
    return tuple(edges), closed


def _meet_at_a_code(below: Labelled, above: Labelled, codes: Collection[float]) -> bool:
    """A special code has a bin of its own, so it does not matter which range would hold it."""
    return below.span.high == above.span.low and above.span.low in codes


def _side(below: Labelled, above: Labelled, codes: Collection[float], unit: Decimal) -> Side | None:
    """The closed side that the two neighbours tell."""
    (_, high, _, has_high), (low, _, has_low, _) = below.span, above.span
    both = f"the bins {below.label!r} and {above.label!r}"
    if high > low or (high == low and has_high and has_low):
        raise ConfigError(f"{both} overlap. Correct one")
    if high == low and (has_high, has_low) != (False, False):
        if has_high or has_low is False:
            return "right"
        return "left" if has_low or has_high is False else None
    # 600-699 and 700-799 leave no gap for whole numbers, nor do 1-2 and 4-5 around a code 3.
    codes_between = sum(high < c < low for c in codes)
    ends = ((high, has_high), (low, has_low))
    ends_in_no_bin = sum(included is False and end not in codes for end, included in ends)
    steps = 1 + codes_between - ends_in_no_bin
    if Decimal(repr(low)) - Decimal(repr(high)) > steps * unit:
        raise ConfigError(f"{both} leave a gap. Add a bin, or make their ends meet")
    return None


def _last_digit(value: float) -> Decimal:
    exponent = Decimal(repr(value)).normalize().as_tuple().exponent
    return Decimal(10) ** min(int(exponent), 0)
