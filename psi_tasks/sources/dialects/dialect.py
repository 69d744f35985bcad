"""Dialect: the templates that differ between engines, with standard SQL as the default."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from psi_tasks.config import Source

# One part of schema.name: in double quotes, in backticks, or bare.
_NAME_PART = re.compile(r'"((?:[^"]|"")+)"(?=\.|$)|`([^`]+)`(?=\.|$)|([^.]+)')


def quoted(text: str, quote: str = "'") -> str:
    return quote + text.replace(quote, quote * 2) + quote


def escaped(text: str, quote: str = "'") -> str:
    """For engines where a backslash escapes."""
    special = {"\\": "\\\\", quote: "\\" + quote, "\n": "\\n", "\r": "\\r"}
    return quote + text.translate(str.maketrans(special)) + quote


def plain_or_hex(template: str) -> Callable[[str], str]:
    """For engines where a server setting decides what a backslash or ${x} in a string means."""

    def string(text: str) -> str:
        plain = re.fullmatch(r"[\w .,:/+-]*", text)
        return quoted(text) if plain else template.format(text.encode().hex())

    return string


@dataclass(frozen=True)
class Dialect:
    """In each template, {0} is a column or a value."""

    identifier: Callable[[str], str] = lambda name: quoted(name, '"')
    #: A bare table name such as `scores` means SCORES.
    folds_to_upper: bool = False
    string: Callable[[str], str] = quoted

    #: A number widened to float64, with NaN failing every `<=`.
    number: str = "CAST({0} AS DOUBLE)"
    #: In its place for decimals, where the direct cast does not give the nearest float64.
    decimal: str | None = None
    #: A year, month or day, from a number or its text.
    whole: str = "CAST({0} AS INTEGER)"
    #: A float64 literal, from the number itself.
    edge: str = "CAST('{0}' AS DOUBLE)"
    infinity: str = "CAST('Infinity' AS DOUBLE)"
    #: A decimal column as it is, and a whole number of {1} digits to compare it with.
    decimal_code: str = "{0}"
    decimal_literal: str = "CAST('{0}' AS DECIMAL({1}, 0))"
    #: Text that compares exactly, whatever the column's collation.
    text: str = "CAST({0} AS VARCHAR)"
    #: Put after all text, where an engine would ignore trailing spaces.
    text_end: str = ""
    #: Met by text that is not empty.
    filled: str = "{0} <> ''"
    boolean_number: str = "CASE WHEN {0} = TRUE THEN 1 WHEN {0} = FALSE THEN 0 END"
    boolean_text: str = "CASE WHEN {0} = TRUE THEN 'true' WHEN {0} = FALSE THEN 'false' END"
    count_if: str = "COUNT(CASE WHEN {0} THEN 1 END)"
    #: Ends a subquery, so that its casts are not repeated in every expression that reads them.
    fence: str = ""
    #: The first {2} rows of the columns {0}, where {1} is FROM and WHERE.
    first: str = "SELECT {0} {1} LIMIT {2}"

    date: str = "DATE '{0}'"
    timestamp: str = "TIMESTAMP '{0}'"
    #: An instant, from its time in UTC.
    instant: str = "TIMESTAMP WITH TIME ZONE '{0}+00:00'"
    #: ISO text with an offset, as something that compares with `instant`. None if none is known.
    parse_instant: str | None = "CAST({0} AS TIMESTAMP WITH TIME ZONE)"
    #: An instant's seconds since 1970. None if the engine's date functions are not known.
    epoch: str | None = "EXTRACT(EPOCH FROM {0})"
    #: Any column may hold any type, so a time column's form is told from its values.
    dynamic: bool = False
    #: Whether tables are taken to be partitioned by time, so that even a look at one row needs a
    #: bound. Or a statement that yields a row if the table named {0} is.
    partitioned: bool | str = False

    #: Lists a relation's columns and types, where the driver's own account of them falls short.
    describe: str | None = None
    #: What the driver's type codes mean, where `kind_of` could not tell or would be misled.
    type_names: Mapping[int | str, str] = field(default_factory=dict)
    #: Sent at the start of each transaction; {0} is the statement timeout in seconds.
    setup: tuple[str, ...] = ()
    #: The same, but a restricted account may be refused these.
    optional_setup: tuple[str, ...] = ()
    connect_args: Mapping[str, object] = field(default_factory=dict)
    connect_seconds: int = 120
    #: The driver turns %% into % even when there are no parameters.
    halves_percents: bool = False

    def relation(self, source: Source) -> str:
        if source.query:
            return f"(\n{source.query.strip().rstrip(';')}\n)"
        parts: list[str] = []
        for in_quotes, in_backticks, bare in _NAME_PART.findall(str(source.table)):
            if self.folds_to_upper and re.fullmatch(r"[A-Za-z_][\w$]*", bare, re.ASCII):
                bare = bare.upper()
            parts += in_backticks.split(".") if in_backticks else [bare or _unquoted(in_quotes)]
        return ".".join(map(self.identifier, parts))

    def session(self, timeout: timedelta) -> tuple[list[str], list[str]]:
        """The required and the optional setup statements."""
        seconds = whole_seconds(timeout)
        return [s.format(seconds) for s in self.setup], [
            s.format(seconds) for s in self.optional_setup
        ]

    def subquery(self, select: object) -> str:
        return f"({select}{self.fence})"


def whole_seconds(timeout: timedelta) -> int:
    """Never 0, which servers read as no limit."""
    return max(1, round(timeout.total_seconds()))


def _unquoted(name: str) -> str:
    return name.replace('""', '"')
