"""A source's columns: what kind each is, and finding one by the name in the config."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Literal, NamedTuple

from psi_tasks.core.errors import ConfigError, suggest
from psi_tasks.sources.callers import ON_DATABASE, Caller

ColumnKind = Literal[
    "float", "decimal", "integer", "boolean", "text", "date", "timestamp", "zoned", "other"
]
TIME_KINDS = ("date", "timestamp", "zoned")
NUMBER_KINDS = ("float", "decimal", "integer")

# The first match wins. Engines' type names differ, but not in these words.
_KINDS: tuple[tuple[ColumnKind, str], ...] = (
    ("text", r"^enum"),
    ("other", r"array|\[|^list|^map|struct|^row|record|tuple|json|blob|binary|bytes?a?$|interval"),
    ("zoned", r"timestamp.*with time zone|timestamp_?l?tz"),
    ("timestamp", r"timestamp|datetime"),
    ("date", r"^date"),
    ("boolean", r"^bool"),
    ("decimal", r"decimal|numeric|number"),
    ("float", r"float|double|real"),
    ("integer", r"^(u|tiny|small|medium|big|huge)*int|^long$|serial"),
    ("text", r"char|text|string|clob|uuid"),
)


class Column(NamedTuple):
    name: str
    kind: ColumnKind
    #: Its own type says that it holds categories, as a pandas Categorical's does.
    coded: bool = False

    @property
    def numeric(self) -> bool:
        """By its type. `features.is_numeric` looks into text too."""
        return self.kind in NUMBER_KINDS


@cache
def kind_of(type_name: str) -> ColumnKind:
    name = type_name.lower()
    return next((kind for kind, pattern in _KINDS if re.search(pattern, name)), "other")


class Columns:
    def __init__(self, columns: Iterable[Column], caller: Caller = ON_DATABASE) -> None:
        self.all = list(columns)
        self.caller = caller
        self._by_loose_name: dict[str, list[Column]] = {}
        for column in self.all:
            self._by_loose_name.setdefault(_loose(column.name), []).append(column)

    def has(self, name: str) -> bool:
        return _loose(name) in self._by_loose_name

    def find(self, name: str) -> Column:
        """By its exact name, else ignoring case and stray spaces."""
        near = self._by_loose_name.get(_loose(name), [])
        matches = [column for column in near if column.name == name] or near
        if len(matches) > 1:
            raise ConfigError(f"More than one column is named {name!r}. Rename all but one.")
        if not matches:
            hint = suggest(name, (column.name for column in self.all))
            raise ConfigError(f"There is no column {name!r}. {hint}")
        return matches[0]

    def find_countable(self, name: str) -> Column:
        column = self.find(name)
        if column.kind == "other":
            raise ConfigError(
                f"Column {name!r} is neither numbers nor text. {self.caller.convert}."
            )
        return column


def _loose(name: str) -> str:
    return " ".join(name.split()).casefold()
