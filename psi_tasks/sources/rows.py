"""Rows: the three things that can be asked of a source, and the Tally that counting gives."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from psi_tasks.core.bins import Bins, Histogram, NumericBins, code_or_none
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.limits import MAX_SEGMENT_VALUES
from psi_tasks.core.profile import WHOLE, OrderStatistics, Profile, segment_key
from psi_tasks.sources.columns import Column, Columns

FIRST_ROWS = 2_000

Counts = NDArray[np.int64]
#: The least and the greatest value, by period and feature.
Extremes = dict[tuple[int, str], tuple[float, float]]
#: Given a feature and its number of ordinary values, the ranks to look up.
RankChooser = Callable[[str, int], Sequence[int]]


class Wanted(NamedTuple):
    column: Column
    as_number: bool


class Batch(NamedTuple):
    """Some rows, as Arrow or NumPy arrays. `period` is None when there is only one."""

    size: int
    period: Any
    arrays: Sequence[Any]


class Tally:
    """Answers to the bins' questions, by period and segment.

    A group's answers are one vector: its rows, then each countable feature's answers in order.
    """

    def __init__(
        self,
        bins: Mapping[str, Bins],
        segments: Sequence[str],
        locate: Callable[[str, bool], Wanted],
    ) -> None:
        """`locate` finds a column, or raises ConfigError. One bad column stops no other."""
        self.bins = bins
        self.features, self._errors = _locate_all(
            {name: isinstance(b, NumericBins) for name, b in bins.items()}, locate
        )
        self.segments, self._segment_errors = _locate_all(dict.fromkeys(segments, False), locate)
        self.slices: dict[str, slice] = {}
        self.width = 1
        for name in self.features:
            self.slices[name] = slice(self.width, self.width + len(bins[name].questions))
            self.width = self.slices[name].stop
        self._groups: dict[int, dict[str, Counts]] = {}
        self._period_errors: dict[int, dict[str, str]] = {}
        self._values: dict[str, set[str | None]] = {column: set() for column in self.segments}

    def add(self, period: int, column: str | None, value: str | None, answers: Counts) -> None:
        """Add answers for one value of a segment column, or for all rows if there is no column."""
        keys = []
        if column is not None:
            self._values[column].add(value)
            self.refuse_many_values(column, len(self._values[column]))
            keys.append(segment_key(column, value))
        # The first segment column's values are all the rows, once each.
        if column == next(iter(self.segments), None):
            keys.append(WHOLE)
        groups = self._groups.setdefault(period, {})
        for key in keys:
            if key in groups:
                groups[key] += answers
            else:
                groups[key] = answers.copy()

    @staticmethod
    def refuse_many_values(column: str, count: int) -> None:
        if count > MAX_SEGMENT_VALUES:
            raise ConfigError(
                f"The segment column {column!r} has over {MAX_SEGMENT_VALUES:,} values. "
                "Segment by a coarser column."
            )

    def fail(self, period: int, feature: str, reason: str) -> None:
        self._period_errors.setdefault(period, {}).setdefault(feature, reason)

    def rows(self, period: int) -> int:
        return int(self._groups[period][WHOLE][0]) if period in self._groups else 0

    def profile(self, period: int = 0) -> Profile:
        errors = self._errors | self._period_errors.get(period, {})
        groups = self._groups.get(period) or {WHOLE: np.zeros(self.width, np.int64)}
        rows: dict[str, int] = {}
        histograms: dict[str, dict[str, Histogram]] = {}
        for key in sorted(groups):
            answers = groups[key].tolist()
            rows[key] = answers[0]
            histograms[key] = {
                name: self.bins[name].histogram(answers[0], answers[where])
                for name, where in self.slices.items()
                if name not in errors
            }
        return Profile(rows, histograms, errors, self._segment_errors)


def _locate_all(
    as_number: Mapping[str, bool], locate: Callable[[str, bool], Wanted]
) -> tuple[dict[str, Wanted], dict[str, str]]:
    found, errors = {}, {}
    for name, numeric in as_number.items():
        try:
            found[name] = locate(name, numeric)
        except ConfigError as error:
            errors[name] = str(error)
    return found, errors


class Rows(Protocol):
    """A source's rows in one or more consecutive periods, which are numbered from 0."""

    columns: Columns
    #: The first FIRST_ROWS values of each of these columns.
    head: Callable[[Sequence[Column]], Iterable[Iterable[object]]]

    def first_values(self, columns: Sequence[Column]) -> dict[str, Counter[str]]:
        """Enough of each column to tell what it holds, without the empty cells."""
        found = zip(columns, self.head(columns) if columns else (), strict=False)
        return {c.name: Counter(filter(None, map(_name, values))) for c, values in found}

    def locate(self, name: str, as_number: bool) -> Wanted:
        """The column, or a ConfigError that says why it cannot be read that way."""

    def count(self, bins: Mapping[str, Bins], segments: Sequence[str] = ()) -> Tally: ...

    def order_statistics(
        self, special: Mapping[str, Collection[float]], choose: RankChooser
    ) -> dict[str, OrderStatistics]:
        """For each numeric feature, given its special codes."""

    def extremes(self, special: Mapping[str, Collection[float]]) -> Extremes:
        """Of each numeric feature's finite values, given its special codes."""

    def frequencies(
        self, known: Mapping[str, Collection[str]]
    ) -> dict[tuple[int, str], Counter[str]]:
        """By period and feature, the counts of categories other than the known ones.

        Past MAX_DISTINCT_VALUES of them, the rarest may be left out.
        """


def _name(value: object) -> str | None:
    return value if isinstance(value, str) else code_or_none(value)


@dataclass
class SecondLook:
    """Looks up what counts do not tell, once a feature for all of the rows' periods."""

    rows: Rows
    _asked: set[str] = field(default_factory=set)
    _categories: dict[tuple[int, str], Counter[str]] = field(default_factory=dict)
    _extremes: Extremes = field(default_factory=dict)

    def categories(
        self, known: Mapping[str, Collection[str]], period: int
    ) -> dict[str, Counter[str]]:
        if new := self._unasked(known):
            self._categories |= self.rows.frequencies(new)
        return {name: self._categories.get((period, name), Counter()) for name in known}

    def extremes(
        self, special: Mapping[str, Collection[float]], period: int
    ) -> dict[str, tuple[float, float]]:
        if new := self._unasked(special):
            self._extremes |= self.rows.extremes(new)
        return {name: ends for name in special if (ends := self._extremes.get((period, name)))}

    def _unasked(self, wanted: Mapping[str, Any]) -> dict[str, Any]:
        new = {name: its for name, its in wanted.items() if name not in self._asked}
        self._asked.update(new)
        return new
