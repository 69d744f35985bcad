"""Frozen bins, the questions they put to a counter, and how answers become bin counts.

Answers add up across batches and segments, and every row lands in exactly one bin.
The last bin is always the missing bin.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from operator import sub
from typing import Literal, NamedTuple, Self

from psi_tasks.core.rounding import blur, blurrable, other_spellings

Kind = Literal["range", "special", "category", "other", "missing"]
Side = Literal["left", "right"]


class Bin(NamedTuple):
    label: str
    kind: Kind


class Cut(NamedTuple):
    """The question "how many values are < value?", or "≤ value?" when inclusive."""

    value: float
    inclusive: bool


class Histogram(NamedTuple):
    """One feature's counts. They are whole and sum to `rows`, unless imported as shares."""

    rows: int
    counts: tuple[float, ...]
    below: int = 0
    above: int = 0


MISSING = Bin("(missing)", "missing")
OTHER = Bin("(other)", "other")
EVERYTHING = Cut(math.inf, True)


@dataclass(frozen=True)
class NumericBins:
    edges: tuple[float, ...] = ()
    closed: Side = "right"
    #: Values so common that each has a range of its own, [v, v].
    heavy: tuple[float, ...] = ()
    #: One bin for each group of codes. These rows are in no range.
    special: tuple[tuple[float, ...], ...] = ()
    limits: tuple[float, float] | None = None
    #: Imported bins may count missing values in the bin at this position.
    missing_in: int | None = None
    #: Values among those above. A number that differs from one by rounding alone counts as it.
    near: tuple[float, ...] = ()

    def tolerating(self, values: Iterable[float]) -> Self:
        """With as many of these values `near` as can be. Whole numbers stay exact."""
        return replace(self, near=blurrable(values, (cut.value for cut in self._cuts)))

    def tolerating_lone_values(self, counts: Sequence[float]) -> Self:
        """For bins frozen without `near`: the heavy values with no baseline row beside them."""
        at = {cut.value: i for i, cut in enumerate(self._range_ends) if not cut.inclusive}
        return self.tolerating(v for v in self.heavy if not counts[at[v]] + counts[at[v] + 2])

    @property
    def codes(self) -> tuple[float, ...]:
        return tuple(code for group in self.special for code in group)

    @cached_property
    def _range_ends(self) -> list[Cut]:
        cuts = {Cut(edge, self.closed == "right") for edge in self.edges}
        cuts |= {Cut(value, side) for value in self.heavy for side in (False, True)}
        return [*sorted(cuts), EVERYTHING]

    @cached_property
    def ordinary(self) -> int:
        """How many of the bins are ranges. They come first."""
        return len(self._range_ends)

    @property
    def spans(self) -> list[tuple[float, float]]:
        """Each range's two ends."""
        return list(pairwise([-math.inf, *(cut.value for cut in self._range_ends)]))

    @cached_property
    def questions(self) -> tuple[Cut, ...]:
        """Ascending cuts. The last counts every value that is not missing."""
        ends = {value: blur(value) for value in self.near}
        return tuple(
            Cut(ends[cut.value][cut.inclusive], cut.inclusive) if cut.value in ends else cut
            for cut in self._cuts
        )

    @cached_property
    def _cuts(self) -> tuple[Cut, ...]:
        cuts = set(self._range_ends)
        cuts |= {Cut(c, side) for c in self.codes for side in (False, True)}
        if self.limits:
            cuts |= {Cut(self.limits[0], False), Cut(self.limits[1], True)}
        return tuple(sorted(cuts))

    @cached_property
    def bins(self) -> tuple[Bin, ...]:
        ends = pairwise([Cut(-math.inf, True), *self._range_ends])
        ranges = [Bin(_range_label(low, high), "range") for low, high in ends]
        codes = [Bin("special " + ", ".join(map(code, g)), "special") for g in self.special]
        return (*ranges, *codes, MISSING)

    @cached_property
    def _places(self) -> tuple[list[int], dict[float, int], list[int]]:
        """Among the answers: each range's end, each special code's "≤", and the limits."""
        at = {cut: i for i, cut in enumerate(self._cuts)}
        low, high = self.limits or (0, 0)
        limits = [at[Cut(low, False)], at[Cut(high, True)]] if self.limits else []
        return [at[c] for c in self._range_ends], {c: at[Cut(c, True)] for c in self.codes}, limits

    def histogram(self, rows: int, answers: Sequence[int]) -> Histogram:
        ends, codes, limits = self._places
        special = {c: answers[at] - answers[at - 1] for c, at in codes.items()}
        # From here on, the answers are of ordinary values alone.
        for c, at in codes.items():
            answers = [*answers[:at], *(answer - special[c] for answer in answers[at:])]
        running = [answers[at] for at in ends]
        counts = list(map(sub, running, [0, *running]))
        counts += [sum(special[c] for c in group) for group in self.special]
        beyond = (answers[limits[0]], running[-1] - answers[limits[1]]) if limits else (0, 0)
        return Histogram(rows, _with_missing(counts, rows, self.missing_in), *beyond)


@dataclass(frozen=True)
class CategoryBins:
    #: One bin for each group. Fitted groups hold one category; imported ones may hold several.
    groups: tuple[tuple[str, ...], ...] = ()
    missing_in: int | None = None

    @cached_property
    def codes(self) -> tuple[str, ...]:
        return tuple(category for group in self.groups for category in group)

    @cached_property
    def ordinary(self) -> int:
        """How many of the bins are categories. They come first."""
        return len(self.groups)

    @cached_property
    def _spelled(self) -> list[list[str]]:
        """Each group, with what its categories are called once the column's type has changed."""
        others = other_spellings(self.codes)
        return [[name for c in group for name in (c, *others.get(c, ()))] for group in self.groups]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Every name that has a bin: the codes, and their other spellings."""
        return tuple(name for group in self._spelled for name in group)

    @cached_property
    def questions(self) -> tuple[str | None, ...]:
        """ "How many equal this name?" for each, then None: "how many are not missing?"."""
        return (*self.names, None)

    @cached_property
    def bins(self) -> tuple[Bin, ...]:
        named = [Bin(", ".join(map(_category_label, g)), "category") for g in self.groups]
        return (*named, OTHER, MISSING)

    def histogram(self, rows: int, answers: Sequence[int]) -> Histogram:
        equal = dict(zip(self.questions, answers, strict=True))
        counts = [sum(equal[category] for category in group) for group in self._spelled]
        counts.append(equal[None] - sum(counts))
        return Histogram(rows, _with_missing(counts, rows, self.missing_in))


Bins = NumericBins | CategoryBins


def code(value: object) -> str:
    """A value's name as a category or segment: 1, 1.0 and Decimal("1.00") are all "1"."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, Decimal) and value.is_finite() and value == value.to_integral_value():
        return str(int(value))
    if isinstance(value, float | Decimal):
        number = float(value)
        return str(int(number)) if number.is_integer() and abs(number) < 1e19 else repr(number)
    return str(value)


def code_or_none(value: object) -> str | None:
    """As `code`, with NULL and NaN as None."""
    return None if value is None or value != value else code(value)


def _with_missing(counts: list[int], rows: int, missing_in: int | None) -> tuple[int, ...]:
    missing = rows - sum(counts)
    counts.append(0)
    counts[-1 if missing_in is None else missing_in] += missing
    return tuple(counts)


def _category_label(category: str) -> str:
    return f'"{category}"' if category in (MISSING.label, OTHER.label) else category


def _range_label(low: Cut, high: Cut) -> str:
    if low.value == high.value:
        return f"[{code(low.value)}, {code(low.value)}]"
    opening = "(" if low.inclusive else "["
    closing = "]" if high.inclusive and high != EVERYTHING else ")"
    return f"{opening}{code(low.value)}, {code(high.value)}{closing}"
