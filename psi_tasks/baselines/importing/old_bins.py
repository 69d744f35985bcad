"""Bins as another tool or a spreadsheet lists them, before they are checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Range(NamedTuple):
    low: float
    high: float
    #: Whether each end is in the range. None where the file does not say.
    has_low: bool | None = None
    has_high: bool | None = None


@dataclass(frozen=True)
class OldBin:
    """It holds a range, special codes, categories or all others, and perhaps missing values too."""

    label: str
    range: Range | None = None
    codes: tuple[float, ...] = ()
    categories: tuple[str, ...] = ()
    other: bool = False
    missing: bool = False
    #: Special codes that the file does not name.
    unnamed_codes: bool = False
    count: float | None = None
    share: float | None = None
    points: float | None = None


@dataclass(frozen=True)
class OldFeature:
    name: str
    file: str
    bins: Sequence[OldBin]
    total: float | None = None
    #: The least and the greatest value seen.
    limits: tuple[float, float] | None = None
    #: From an optbinning table: the unit to which its labels round the edges.
    rounded_to: float | None = None
    #: From toad, which bins a missing number as -1 unless it has a bin for them.
    missing_as: float | None = None
