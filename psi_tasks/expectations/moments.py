"""Rules that compare a column with dates.

Drivers drop a bound date's offset, and SQLite compares it as text. So the source ranks each row
among the rule's dates, as it does among periods, and the rule is put to those whole numbers.
"""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from psi_tasks.config import Expectation, Source
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.periods import midnight
from psi_tasks.sources.columns import TIME_KINDS
from psi_tasks.sources.other_times import other_time_column
from psi_tasks.sources.table import Table

_BETWEEN = "expect_column_values_to_be_between"
_ON_BOUNDS = (_BETWEEN, "expect_column_min_to_be_between", "expect_column_max_to_be_between")
_ON_SETS = (
    "expect_column_values_to_be_in_set",
    "expect_column_values_to_not_be_in_set",
    "expect_column_distinct_values_to_be_in_set",
    "expect_column_distinct_values_to_contain_set",
    "expect_column_distinct_values_to_equal_set",
)
#: A day or a second: its first moment, and the first after it.
_Span = tuple[datetime, datetime]


def on_ranks(
    rule: Expectation, table: Table, source: Source, alias: str
) -> tuple[Expectation, str] | None:
    """The rule on a column named `alias`, and that column's SQL. None if it is not about dates."""
    given = _compared(rule)
    if not given or "column" not in rule.columns:
        return None
    column = table.columns.find(rule.columns["column"])
    spans = {key: span for key, value in given.items() if (span := _span(value, table.zone))}
    if column.kind not in TIME_KINDS and (not spans or rule.type in _ON_SETS):
        return None
    if len(spans) < len(given):
        raise ConfigError(
            f"{column.name!r} is compared with what is no date. Write each value as 2024-01-31 or "
            "2024-01-31 09:30:00."
        )
    time = other_time_column(table, column.name, source)
    cuts = sorted({moment for span in spans.values() for moment in span})
    steps = [f"WHEN {time.before(cut)} THEN {i}" for i, cut in enumerate(cuts)]
    if time.stray:
        steps.insert(0, f"WHEN {time.stray} THEN -1")
    sql = f"CASE {' '.join(steps)} WHEN {time.sql} IS NOT NULL THEN {len(cuts)} END"
    ranks = {key: range(cuts.index(a) + 1, cuts.index(b) + 1) for key, (a, b) in spans.items()}
    ranked = rule.model_copy(update=_arguments(rule, ranks) | {"column": alias})
    return ranked, f"CASE WHEN {table.has_value(column)} THEN {sql} END"


def _compared(rule: Expectation) -> dict[Any, object]:
    arguments = rule.arguments
    if rule.type in _ON_SETS and isinstance(values := arguments.get("value_set"), list):
        return dict(enumerate(values))
    keys = ("min_value", "max_value") if rule.type in _ON_BOUNDS else ()
    return {key: arguments[key] for key in keys if arguments.get(key) is not None}


def _arguments(rule: Expectation, ranks: Mapping[Any, range]) -> dict[str, Any]:
    if rule.type in _ON_SETS:
        return {"value_set": [rank for span in ranks.values() for rank in span]}
    # A time in another form than the rest has the rank -1, and so is between no bounds.
    found: dict[str, Any] = {"min_value": -0.5} if rule.type == _BETWEEN else {}
    if low := ranks.get("min_value"):
        found["min_value"] = low[-1] if rule.arguments.get("strict_min") else low[0]
    if high := ranks.get("max_value"):
        found["max_value"] = high[0] if rule.arguments.get("strict_max") else high[-1]
    return found


def _span(value: object, zone: ZoneInfo) -> _Span | None:
    if not isinstance(value, str | date) or str(value)[4:5] != "-":
        return None
    with suppress(ValueError):
        moment = datetime.fromisoformat(str(value)).replace(microsecond=0)
        # 9999-12-31 has no next day.
        moment = moment.replace(year=9998, day=1) if moment.year == 9999 else moment
        if len(str(value)) == len("2024-01-31"):
            return midnight(moment.date(), zone), midnight(moment.date() + timedelta(1), zone)
        local = moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
        return local, local + timedelta(seconds=1)
    return None
