"""Pieces of DuckDB SQL for reading text."""

from collections.abc import Sequence

from psi_tasks.sources.dialects import quoted
from psi_tasks.sources.duck import REFUSAL
from psi_tasks.sources.number_text import MISSING_WORDS


def matches(sql: str, pattern: str) -> str:
    return f"regexp_full_match({sql}, {quoted(pattern)}, 'i')"


def replaced(sql: str, pattern: str, replacement: str) -> str:
    return f"regexp_replace({sql}, {quoted(pattern)}, {quoted(replacement)}, 'g')"


def is_missing(sql: str, words: str = MISSING_WORDS) -> str:
    return f"({sql} IS NULL OR {matches(sql, words)})"


def trimmed(sql: str) -> str:
    """Without spaces at its ends, and NULL if nothing else is left."""
    return f"nullif(trim({sql}), '')"


def without(sql: str, marks: Sequence[str]) -> str:
    """NULL in place of the text that the user says means missing."""
    listed = ", ".join(map(quoted, marks))
    return f"(CASE WHEN trim({sql}) NOT IN ({listed}) THEN {sql} END)" if marks else sql


def refusal(column: str, sql: str, problem: str) -> str:
    """Stops the statement, so that a column matters only when it is used."""
    # The value has a line to itself, so that it can be kept from what is stored or sent.
    start = quoted(f"{REFUSAL}column {column!r} holds \n")
    value, end = replaced(f"left({sql}, 40)", "[[:cntrl:]]", " "), quoted(f"\n, {problem}")
    return f"error({start} || {value} || {end})"
