"""Expectations give the same true verdicts on every engine."""

import math
from datetime import UTC, date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from psi_tasks import expectations
from psi_tasks.config import Monitor
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.periods import Period
from tests.sources.warehouses.oracle import opened

ZONE = ZoneInfo("Asia/Shanghai")
MOMENTS = [
    datetime(2023, 12, 31, 23, 59, 59),
    datetime(2024, 1, 1),
    datetime(2024, 1, 31, 9, 30),
    datetime(2024, 1, 31, 23, 59, 59),
    datetime(2024, 2, 1),
]
TIMES = {
    "a_date": ("date", datetime.date),
    "naive": ("timestamp", lambda m: m),
    "zoned": ("zoned", lambda m: m.replace(tzinfo=ZONE).astimezone(UTC)),
    "iso": ("text", datetime.isoformat),
}
JANUARY = {"min_value": date(2024, 1, 1), "max_value": "2024-01-31"}


def rule(kind, column, **arguments):
    return {"type": f"expect_column_{kind}", "column": column, **arguments}


@pytest.fixture(scope="session")
def ruled(engine):
    columns = {name: (kind, [*map(f, MOMENTS), None]) for name, (kind, f) in TIMES.items()}
    nan = None if "dialect" in engine.lacks else math.nan  # No test for it is portable.
    return engine.load(columns | {"x": ("double", engine.storable([1, 2, 3, 6, nan, None]))})


def verdicts(source, rules, check=True):
    monitor = Monitor(source=source, score="x", expectations=rules)
    with opened(source, ZONE.key) as table:
        if check:
            expectations.check(monitor, Path(), table)
        found = expectations.run(monitor, Path(), table, Period.parse("2024-01", "monthly"), 6)
    return [result.passed or result.detail.removesuffix(" rows are unexpected") for result in found]


def test_dates_are_compared_as_dates_and_a_day_means_all_of_it(engine, ruled):
    columns = [name for name, (kind, _) in TIMES.items() if kind not in engine.lacks]
    rules = [rule("values_to_be_between", name, **JANUARY) for name in columns]
    rules += [rule("values_to_be_between", n, max_value="2024-01-31T09:30:00") for n in columns[1:]]
    assert verdicts(ruled, rules, check=False) == ["2 of 6"] * len(rules)


def test_other_rules_on_dates_and_nan_as_missing(ruled):
    cases = [
        (
            rule("values_to_be_between", "a_date", min_value="2023-12-31", max_value="9999-12-31"),
            True,
        ),
        (rule("values_to_be_between", "a_date", **JANUARY, strict_max=True), "4 of 6"),
        (rule("max_to_be_between", "a_date", min_value="2024-02-01", max_value="2024-02-01"), True),
        (rule("min_to_be_between", "a_date", **JANUARY), "not met"),
        (rule("values_to_not_be_in_set", "a_date", value_set=["2024-01-31"]), "2 of 6"),
        (rule("values_to_be_between", "x", min_value=1, max_value=6), True),
        (rule("values_to_not_be_null", "x"), "2 of 6"),
        (rule("mean_to_be_between", "x", min_value=3, max_value=3), True),
    ]
    assert verdicts(ruled, [rule for rule, _ in cases]) == [verdict for _, verdict in cases]


@pytest.mark.parametrize(
    ("wrong", "says"),
    [
        (rule("values_to_be_increasing", "x"), "no SQL for it"),
        (rule("values_to_be_between", "iso", min_value=1), "cannot be run"),
        (rule("values_to_be_between", "a_date", min_value=1), "no date"),
        (
            {
                "type": "unexpected_rows_expectation",
                "unexpected_rows_query": "SELECT * FROM {batch} WHERE no_such_function(1) = 1",
            },
            "cannot be run",
        ),
    ],
)
def test_a_rule_that_the_engine_cannot_run_is_refused_by_name(engine, ruled, wrong, says):
    if wrong.get("column") == "iso" and "types" in engine.lacks:
        says = "no date"
    with pytest.raises(ConfigError, match=f"{wrong['type']}.*{says}"):
        verdicts(ruled, [rule("values_to_not_be_null", "x"), wrong])


def test_a_regular_expression_gets_its_verdict_or_is_refused(engine):
    source = engine.load({"x": ("text", ["ab", "ab", "ab", "ab", "ba", "ba"])})
    try:
        found = verdicts(source, [rule("values_to_match_regex", "x", regex="^a")])
    except ConfigError as error:
        assert "cannot be run" in str(error)
        assert engine.name not in ("sqlite", "duckdb", "parquet", "csv", "postgresql")
    else:
        assert found == ["2 of 6"]
