"""Needs: what a command will read of a source, so that text files can be parsed once."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple


class Needs(NamedTuple):
    #: Names, SQL or settings. Every column that is named in them is needed. None means all.
    mentions: Sequence[str] | None = None
    #: The first day, and the day after the last. Empty means all rows.
    days: Sequence[date] = ()
    #: Later rows are undated.
    today: date = date.min

    @classmethod
    def of(cls, settings: Any, days: Sequence[date], today: date) -> "Needs":
        """`settings` are nested lists and mappings of text."""
        return cls(list(_texts(settings)), days, today)

    def covers(self, bounds: Sequence[date]) -> bool:
        if not (self.days and bounds):
            return not self.days
        return self.days[0] <= bounds[0] and bounds[-1] <= self.days[-1]


def named_in(texts: Iterable[str] | None, columns: Iterable[str]) -> set[str]:
    """It errs on the side of too many. SQL may name any column by a star or a pattern."""
    said = "*" if texts is None else " ".join(texts).casefold()
    is_open, letters = "*" in said or "columns" in said, _letters(said)
    return {name for name in columns if is_open or _letters(name) in letters}


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        yield from (text for item in value for text in _texts(item))
    elif value is not None:
        yield str(value)
