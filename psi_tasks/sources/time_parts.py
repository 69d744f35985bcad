"""A time held as a year, a month and perhaps a day, in columns or folders of their own."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from psi_tasks.core.errors import ConfigError
from psi_tasks.sources.columns import Column
from psi_tasks.sources.dialects import Dialect
from psi_tasks.sources.time_column import DAWN, TimeColumn, ceiling
from psi_tasks.sources.time_forms import DIGITS

_VALID = (range(1, 13), range(1, 32))


class _Part(NamedTuple):
    name: str
    sql: str
    is_text: bool

    def literal(self, number: int) -> str:
        return f"'{number}'" if self.is_text else str(number)

    def among(self, numbers: Iterable[int]) -> str:
        """As text, March is 3 or 03, and neither sorts as a number does."""
        spelled = (s for n in numbers for s in (self.literal(n), *[f"'{n:02}'"] * self.is_text))
        return f"{self.sql} IN ({', '.join(dict.fromkeys(spelled))})"


@dataclass(frozen=True)
class TimeParts(TimeColumn):
    """Its `sql` is a number such as 20240131. Filters name the bare parts instead."""

    parts: tuple[_Part, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(part.name for part in self.parts)

    @property
    def strays(self) -> Mapping[str, str]:
        year, *rest = self.parts
        found = {
            year.name: f"{year.sql} < {year.literal(1000)} OR {year.sql} > {year.literal(9999)}"
        }
        if year.is_text:
            found[year.name] += f" OR {year.sql} NOT LIKE '____'"
        valid = zip(rest, _VALID, strict=False)
        return found | {part.name: f"NOT ({part.among(numbers)})" for part, numbers in valid}

    def undated(self, today: date) -> str:
        year, future = self.parts[0], self._future(today)
        next_year = ceiling(future + timedelta(1), "year")
        return " OR ".join(
            [
                *(f"{part.sql} IS NULL" for part in self.parts),
                *(f"{part.sql} = ''" for part in self.parts if part.is_text),
                f"{year.sql} < {year.literal(DAWN.year)}",
                self._within(DAWN.replace(month=1), DAWN),
                self._within(future, next_year),
                f"{year.sql} >= {year.literal(next_year.year)}",
            ]
        )

    def suspects(self, bounds: Sequence[date]) -> list[str]:
        if not bounds:
            return []
        year, last = self.parts[0], bounds[-1] - timedelta(1)
        return [f"({year.among(range(bounds[0].year, last.year + 1))} OR {self.strays[year.name]})"]

    def _within(self, start: date, end: date) -> str:
        year, month, *day = self.parts
        whole: dict[int, list[int]] = defaultdict(list)
        choices = []
        while start < end:
            following = ceiling(start + timedelta(1), "month")
            if start.day == 1 and following <= end:
                whole[start.year].append(start.month)
            else:
                days = range(start.day, end.day if end < following else 32)
                choices.append([year.among([start.year]), month.among([start.month])])
                choices[-1].append(day[0].among(days))
            start = following
        years: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for number, months in whole.items():
            years[tuple(months)].append(number)
        any_day = [part.among(_VALID[1]) for part in day]
        choices += [[year.among(y), month.among(m), *any_day] for m, y in years.items()]
        return f"({' OR '.join(map(' AND '.join, choices))})"


def read_time_parts(
    columns: Sequence[Column], reference: Callable[[Column], str], dialect: Dialect
) -> TimeParts:
    for column in columns:
        if not column.numeric and column.kind != "text":
            raise ConfigError(
                f"source.time_column: {column.name!r} is {column.kind}, but a list names the "
                "year, the month and perhaps the day, as numbers or text."
            )
    parts = tuple(_Part(c.name, reference(c), c.kind == "text") for c in columns)
    scaled = (f"{dialect.whole.format(p.sql)} * {100**i}" for i, p in enumerate(reversed(parts)))
    number = f"({' + '.join(scaled)})"
    form, grain = DIGITS[2 + 2 * len(parts)]
    name = ", ".join(part.name for part in parts)
    return TimeParts(name, number, lambda d: d.strftime(form), grain=grain, day=number, parts=parts)
