"""Which columns are features, and of what type, where the user has not said."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from psi_tasks.sources.columns import TIME_KINDS, Column
from psi_tasks.sources.date_text import spells_dates
from psi_tasks.sources.rows import Rows

_INDEX = "__index_level_0__"
_IDENTIFIER = re.compile(r"(?i:(^|[_ ])(id|uuid|guid)$|^(__)?index(_level|$)|^unnamed)|[a-z]I[dD]$")


def is_numeric(rows: Rows, name: str, stated: str | None) -> bool:
    """`stated` is the feature's `type`, or what its other settings imply."""
    return stated == "numeric" if stated else rows.columns.find(name).numeric


def left_out(rows: Rows, for_monitor: bool, skip: Collection[str] = ()) -> dict[str, str]:
    """The columns that are no features, each with the reason.

    Dates and a saved index differ between any two samples. A monitor also does without
    identifiers, which would alert in every period. The columns in `skip` are not looked at.
    """
    columns = [column for column in rows.columns.all if column.name not in skip]
    texts = rows.first_values([column for column in columns if column.kind == "text"])
    reasons = {}
    for column in columns:
        values = texts.get(column.name, Counter())
        reason = _incidental(column, values) or (for_monitor and _unwatchable(column, values))
        if reason:
            reasons[column.name] = reason
    return reasons


def likely_score(columns: Collection[Column]) -> str | None:
    names = ("score", "model_score", "prediction")
    return next((c.name for c in columns if c.numeric and c.name.strip().lower() in names), None)


def _incidental(column: Column, values: Counter[str]) -> str | None:
    if column.kind in TIME_KINDS or spells_dates(values):
        return "a date"
    return "named like an identifier" if column.name == _INDEX else None


def _unwatchable(column: Column, values: Mapping[str, int]) -> str | None:
    if column.kind == "other":
        return "neither numbers nor text"
    if _IDENTIFIER.search(column.name):
        return "named like an identifier"
    if len(values) > max(100, sum(values.values()) / 2):
        return "most values differ, as in an identifier or free text"
    return None
