"""Counts inside the warehouse: one aggregate statement for each batch of questions."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from psi_tasks.core.bins import EVERYTHING, Bins, Cut, NumericBins, code_or_none
from psi_tasks.core.errors import ConfigError, PsiError
from psi_tasks.core.limits import MAX_DISTINCT_VALUES, MAX_SEGMENT_VALUES
from psi_tasks.core.profile import WHOLE, OrderStatistics, Ranked
from psi_tasks.sources.columns import NUMBER_KINDS, Column, Columns
from psi_tasks.sources.database import PERIOD, Select, Term, alias
from psi_tasks.sources.dialects import Dialect
from psi_tasks.sources.rows import Counts, Extremes, RankChooser, Rows, Tally, Wanted

# What every supported engine accepts in one statement. ClickHouse stops at 256 KiB.
_AGGREGATES_PER_STATEMENT = 1000
_BYTES_PER_STATEMENT = 150_000
_EXTREMES_PER_STATEMENT = 100
# NULL and NaN, or 0 and -0, may come back as two groups with one name.
_TWIN_GROUPS = 2
_LARGEST = float(np.finfo(np.float64).max)
_FIRST = f"r.{alias(0)}"

_Group = tuple[int, str | None]


class _Batch(NamedTuple):
    wanted: list[Wanted]
    conditions: list[str]


@dataclass(frozen=True)
class WarehouseRows(Rows):
    columns: Columns
    head: Callable[[Sequence[Column]], Iterable[Iterable[object]]]
    select: Callable[[Sequence[Wanted]], Select]
    fetch: Callable[[str], Sequence[Sequence[Any]]]
    dialect: Dialect
    periods: int

    def locate(self, name: str, as_number: bool) -> Wanted:
        column = self.columns.find_countable(name)
        if as_number and column.kind not in (*NUMBER_KINDS, "boolean"):
            raise ConfigError(
                f"Column {name!r} is {column.kind}, but the feature is numeric, and a server "
                "counts numbers only in a column of numbers. Cast it in a `query`, or set "
                "`type: categorical` if they are codes."
            )
        return Wanted(column, as_number)

    def count(self, bins: Mapping[str, Bins], segments: Sequence[str] = ()) -> Tally:
        tally = Tally(bins, segments, self.locate)
        # Asked first, so that a column of identifiers never gets a thousand counters for each.
        for name, wanted in tally.segments.items():
            tally.refuse_many_values(name, self._distinct_values(wanted))
        batches = list(self._batches(tally))
        # One column at a time: grouping by all at once could give a group for every row.
        columns: list[str | None] = [*tally.segments] or [None]
        for column in columns:
            segment = None if column is None else tally.segments[column]
            first, *others = (self._count_batch(batch, segment) for batch in batches)
            if any(_sizes(other) != _sizes(first) for other in others):
                raise PsiError("The source's rows changed while they were counted. Run again.")
            for (period, value), answers in first.items():
                rest = (other[period, value][1:] for other in others)
                tally.add(period, column, value, np.concatenate([answers, *rest]))
        return tally

    def _distinct_values(self, segment: Wanted) -> int:
        found = self.fetch(
            f"SELECT {_FIRST} FROM ({self.select([segment])}) r GROUP BY {_FIRST} "
            f"LIMIT {MAX_SEGMENT_VALUES + _TWIN_GROUPS + 1}"
        )
        return len({self._code(value) for (value,) in found})

    def _batches(self, tally: Tally) -> Iterator[_Batch]:
        """The tally's questions in order. One feature's may be spread over several statements."""
        batch, size = _Batch([], []), 0
        terms = self.select(list(tally.features.values())).terms
        for (name, wanted), term in zip(tally.features.items(), terms, strict=True):
            for question in tally.bins[name].questions:
                if (
                    len(batch.conditions) == _AGGREGATES_PER_STATEMENT
                    or size > _BYTES_PER_STATEMENT
                ):
                    yield batch
                    batch, size = _Batch([], []), 0
                if batch.wanted[-1:] != [wanted]:
                    batch.wanted.append(wanted)
                    size += len(term.sql.encode())
                value = f"r.{alias(len(batch.wanted) - 1)}"
                batch.conditions.append(self.condition(value, term, question))
                size += len(batch.conditions[-1].encode())
        yield batch

    def _count_batch(self, batch: _Batch, segment: Wanted | None) -> dict[_Group, Counts]:
        inner = self.select([*batch.wanted, segment] if segment else batch.wanted)
        keys = [f"r.{PERIOD}"] if self.periods > 1 else []
        keys += [f"r.{alias(len(batch.wanted))}"] if segment else []
        listed = ",\n".join(
            [*keys, "COUNT(*)", *map(self.dialect.count_if.format, batch.conditions)]
        )
        grouped = f"\nGROUP BY {', '.join(keys)}" if keys else ""
        found: dict[_Group, Counts] = {}
        for row in self.fetch(f"SELECT {listed}\nFROM {self.dialect.subquery(inner)} r{grouped}"):
            period = int(row[0]) if self.periods > 1 else 0
            group = period, self._code(row[len(keys) - 1]) if segment else None
            found[group] = found.get(group, 0) + np.array(row[len(keys) :], np.int64)
        return found

    def condition(self, value: str, term: Term, question: Cut | str | None) -> str:
        if isinstance(question, Cut):
            return f"{value} {'<=' if question.inclusive else '<'} {self._number(question.value)}"
        if question is not None:
            return self._equals(value, term, question)
        return self.condition(value, term, EVERYTHING) if term.is_number else f"{value} IS NOT NULL"

    def _number(self, number: float) -> str:
        if math.isinf(number):
            return f"{'-' if number < 0 else ''}{self.dialect.infinity}"
        return self.dialect.edge.format(float(number))

    def _equals(self, value: str, term: Term, category: str) -> str:
        dialect = self.dialect
        if term.is_decimal:
            # From 16 digits on, float64 would merge neighbouring codes.
            if re.fullmatch(r"-?[1-9][0-9]{15,}", category):
                digits = len(category.lstrip("-"))
                return f"{value} = {dialect.decimal_literal.format(category, digits)}"
            value = (dialect.decimal or dialect.number).format(value)
        elif not term.is_number:
            return f"{value} = {dialect.string(category + dialect.text_end)}"
        try:
            number = float(category)
        except ValueError:
            number = math.nan
        return f"{value} = {self._number(number)}" if code_or_none(number) == category else "1 = 0"

    def _code(self, value: object) -> str | None:
        name = code_or_none(value)
        return name and name.removesuffix(self.dialect.text_end)

    def order_statistics(
        self, special: Mapping[str, Collection[float]], choose: RankChooser
    ) -> dict[str, OrderStatistics]:
        finite = {
            name: NumericBins(special=tuple((c,) for c in set(codes)), limits=(-_LARGEST, _LARGEST))
            for name, codes in special.items()
        }
        found = {}
        for name, h in self.count(finite).profile().histograms[WHOLE].items():
            size = int(h.counts[0]) - h.below - h.above
            ranks = choose(name, size)
            found[name] = OrderStatistics(
                size, self._at(name, special[name], ranks) if size else {}
            )
        return found

    def _at(self, name: str, special: Collection[float], ranks: Sequence[int]) -> dict[int, Ranked]:
        """Integer ranks over distinct values: engines' own percentiles differ."""
        ordinary = self.ordinary(_FIRST, special)
        # Flat, since a thousand ORs would nest too deeply for some parsers.
        next_rank = " ".join(f"WHEN w.upto - w.n < {rank} THEN {rank}" for rank in sorted(ranks))
        rows = self.fetch(
            "SELECT w.v, w.n, w.upto FROM ("
            "SELECT g.v, g.n, SUM(g.n) OVER (ORDER BY g.v ROWS UNBOUNDED PRECEDING) AS upto FROM ("
            # Adding zero turns -0 into 0.
            f"SELECT o.v, COUNT(*) AS n FROM (SELECT {_FIRST} + {self._number(0.0)} AS v "
            f"FROM {self.dialect.subquery(self.select([self.locate(name, True)]))} r "
            f"WHERE {ordinary}) o GROUP BY o.v) g) w WHERE w.upto >= CASE {next_rank} END"
        )
        at = {
            rank: Ranked(float(value) + 0.0, int(ties))
            for value, ties, upto in rows
            for rank in ranks
            if int(upto) - int(ties) < rank <= int(upto)
        }
        if len(at) < len(ranks):
            raise PsiError("The source's rows changed while bins were fitted. Run again.")
        return at

    def ordinary(self, value: str, special: Collection[float]) -> str:
        finite = f"{value} >= {self._number(-_LARGEST)} AND {value} <= {self._number(_LARGEST)}"
        return finite + "".join(f" AND {value} <> {self._number(code)}" for code in special)

    def extremes(self, special: Mapping[str, Collection[float]]) -> Extremes:
        found: Extremes = {}
        for start in range(0, len(special), _EXTREMES_PER_STATEMENT):
            names = list(special)[start : start + _EXTREMES_PER_STATEMENT]
            listed = ", ".join(
                f"{end}(CASE WHEN {self.ordinary(value, special[name])} THEN {value} END)"
                for i, name in enumerate(names)
                for value in [f"r.{alias(i)}"]
                for end in ("MIN", "MAX")
            )
            inner = self.dialect.subquery(self.select([self.locate(name, True) for name in names]))
            sql = f"SELECT r.{PERIOD}, {listed} FROM {inner} r GROUP BY r.{PERIOD}"
            for period, *ends in self.fetch(sql):
                for name, low, high in zip(names, ends[::2], ends[1::2], strict=True):
                    if low is not None:
                        found[int(period), name] = float(low), float(high)
        return found

    def frequencies(
        self, known: Mapping[str, Collection[str]]
    ) -> dict[tuple[int, str], Counter[str]]:
        found: dict[tuple[int, str], Counter[str]] = {}
        for name, codes in known.items():
            skipped = {None, *codes}
            most = MAX_DISTINCT_VALUES + 1 + (len(skipped) + _TWIN_GROUPS) * self.periods
            for period, value, rows in self.fetch(
                f"SELECT r.{PERIOD}, {_FIRST}, COUNT(*) AS n "
                f"FROM ({self.select([self.locate(name, False)])}) r "
                f"GROUP BY r.{PERIOD}, {_FIRST} ORDER BY n DESC LIMIT {most}"
            ):
                if (category := self._code(value)) not in skipped:
                    found.setdefault((int(period), name), Counter())[str(category)] += int(rows)
        return found


def _sizes(groups: Mapping[_Group, Counts]) -> dict[_Group, int]:
    return {group: int(answers[0]) for group, answers in groups.items()}
