"""Which columns are features, and of what type, where the user has not said."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from psi_tasks.config import Feature
from psi_tasks.core.errors import ConfigError
from psi_tasks.method.fit import blind_share
from psi_tasks.sources.columns import NUMBER_KINDS, TIME_KINDS, Column
from psi_tasks.sources.date_text import spells_dates
from psi_tasks.sources.number_text import are_measures
from psi_tasks.sources.personal import looks_personal
from psi_tasks.sources.rows import Rows

_INDEX = "__index_level_0__"
_IDENTIFIER = re.compile(r"(?i:(^|[_ ])(id|uuid|guid)$|^(__)?index(_level|$)|^unnamed)|[a-z]I[dD]$")
#: Such a name may be a count's too, so the values must all differ.
_SERIAL = re.compile(r"(^|[_ ])(no|nbr|num|number|key|ref)$", re.IGNORECASE)


def is_numeric(column: Column, stated: str | None, values: Mapping[str, int]) -> bool:
    """`stated` is the feature's `type`, or what its other settings imply. `values` are of text."""
    if stated:
        return stated == "numeric"
    return column.numeric or (column.kind == "text" and not column.coded and are_measures(values))


def seem_numeric(rows: Rows, names: Collection[str]) -> dict[str, bool]:
    """`is_numeric` by the first rows, for columns of no stated type. Fitting looks at all."""
    columns = {name: rows.columns.find(name) for name in names}
    texts = rows.first_values([column for column in columns.values() if column.kind == "text"])
    return {name: is_numeric(c, None, texts.get(c.name, {})) for name, c in columns.items()}


def left_out(rows: Rows, for_monitor: bool, skip: Collection[str] = ()) -> dict[str, str]:
    """The columns that are no features, each with the reason.

    Dates and a saved index differ between any two samples. A monitor also does without
    identifiers, which would alert in every period, and what looks personal, which its baseline
    would hold. The columns in `skip` are not looked at.
    """
    columns = [column for column in rows.columns.all if column.name not in skip]
    kinds = ("text", *NUMBER_KINDS) if for_monitor else ("text",)
    firsts = rows.first_values([column for column in columns if column.kind in kinds])
    reasons = {}
    for column in columns:
        values = firsts.get(column.name, Counter())
        reason = _incidental(column, values) or (for_monitor and _unwatchable(rows, column, values))
        if reason:
            reasons[column.name] = reason
    return reasons


def omissions(reasons: Mapping[str, str]) -> list[str]:
    """What `left_out` gives, as sentences."""
    return [f"Left out {name}: {reason}." for name, reason in reasons.items()]


def likely_score(columns: Collection[Column]) -> str | None:
    """Of the numeric features."""
    names = ("score", "model_score", "prediction")
    return next((c.name for c in columns if c.name.strip().lower() in names), None)


def _incidental(column: Column, values: Counter[str]) -> str | None:
    if column.kind in TIME_KINDS or (column.kind == "text" and spells_dates(values)):
        return "a date"
    return "named like an identifier" if column.name == _INDEX else None


def _unwatchable(rows: Rows, column: Column, values: Mapping[str, int]) -> str | None:
    if column.kind == "other":
        return "neither numbers nor text"
    if personal := looks_personal(column.name, values):
        return personal
    is_serial = _SERIAL.search(column.name) and len(values) > 100 and max(values.values()) == 1
    if _IDENTIFIER.search(column.name) or is_serial:
        return "named like an identifier"
    if is_numeric(column, None, values):
        try:
            rows.locate(column.name, True)
        except ConfigError:
            return "numbers held as text, which a `query` must cast"
    elif len(values) > max(100, sum(values.values()) / 2) or blind_share(Feature(), values) > 0.5:
        return "most values differ, as in an identifier, free text, or numbers with a unit"
    return None
