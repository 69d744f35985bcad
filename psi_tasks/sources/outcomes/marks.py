"""A row's mark: one small number for its label and for when a bad became known."""

import math
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np

from psi_tasks.core.errors import ConfigError
from psi_tasks.sources.arrays import Indices, as_codes, as_numbers
from psi_tasks.sources.columns import NUMBER_KINDS
from psi_tasks.sources.database import Term
from psi_tasks.sources.dialects import Dialect
from psi_tasks.sources.rows import Rows, Wanted
from psi_tasks.sources.table import Table
from psi_tasks.sources.time_column import TimeColumn

# 0 is no mark, since ClickHouse fills an unmatched row with zeros. A bad's mark is BAD plus the
# number of deadlines that had passed when it became known.
UNLABELLED, GOOD, WRONG_LABEL, UNDATED, STRAY_TIME, BAD = range(1, 7)

_SPELLINGS = {
    BAD: ("1", "1.0", "true", "True", "TRUE"),
    GOOD: ("0", "0.0", "false", "False", "FALSE"),
    UNLABELLED: ("",),
}
_MARKS = {text: mark for mark, texts in _SPELLINGS.items() for text in texts}


def locate_label(rows: Rows, name: str) -> Wanted:
    try:
        column = rows.columns.find_countable(name)
    except ConfigError as error:
        raise ConfigError(f"outcome.column: {error}") from None
    return Wanted(column, column.kind in (*NUMBER_KINDS, "boolean"))


def literal(dialect: Dialect, number: float) -> str:
    if math.isfinite(number):
        return dialect.edge.format(float(number))
    return dialect.infinity if number > 0 else f"-{dialect.infinity}"


def mark_sql(dialect: Dialect, label: Term, bad: str) -> str:
    """`bad` is the mark of a bad row."""
    sql, marks = label.sql, {BAD: bad, GOOD: GOOD, UNLABELLED: UNLABELLED}
    if label.is_number:
        tests = [f"WHEN {sql} = 1 THEN {bad}", f"WHEN {sql} = 0 THEN {GOOD}"]
        present = f"{sql} <= {dialect.infinity}"
    else:
        tests = [
            f"WHEN {sql} IN ({', '.join(dialect.string(t + dialect.text_end) for t in texts)}) "
            f"THEN {marks[mark]}"
            for mark, texts in _SPELLINGS.items()
        ]
        present = f"{sql} IS NOT NULL"
    return f"CASE {' '.join(tests)} WHEN {present} THEN {WRONG_LABEL} ELSE {UNLABELLED} END"


def marks_of(labels: Any, as_number: bool) -> Indices:
    """As `mark_sql`, for an Arrow or NumPy array. Every bad is BAD."""
    if not as_number:
        indices, names = as_codes(labels)
        return np.array([_MARKS.get(name or "", WRONG_LABEL) for name in names]).take(indices)
    values, words = as_numbers(labels)
    marks = np.full(len(values), WRONG_LABEL, np.int8)
    for met, mark in ((values == 1, BAD), (values == 0, GOOD), (np.isnan(values), UNLABELLED)):
        marks += met.view(np.int8) * np.int8(mark - WRONG_LABEL)
    if words is not None:  # Such as `true` among a file's numbers.
        marks[words] = marks_of(labels, as_number=False)[words]
    return marks.astype(np.intp)


def bad_sql(table: Table, known: TimeColumn, deadlines: Sequence[date]) -> str:
    """The mark that a row has if it is bad."""
    if not known.fits(deadlines):
        raise ConfigError(
            f"outcome.known_at: {known.name!r} holds {known.grain}s, so periods and `horizon` "
            f"must be whole {known.grain}s too."
        )
    column = table.columns.find(known.name)
    sql = table.reference(column)
    may_be_text = column.kind == "text" or table.database.dialect.dynamic
    cases = f"WHEN {known.sql} IS NULL THEN {UNDATED}"
    cases += f" WHEN {sql} = '' THEN {UNDATED}" if may_be_text else ""
    cases += f" WHEN {known.stray} THEN {STRAY_TIME}" if known.stray else ""
    # `index` reads only the inner bounds.
    return f"CASE {cases} ELSE {BAD} + {known.index([date.min, *deadlines, date.max])} END"
