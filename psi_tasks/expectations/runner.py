"""Runs rules through Great Expectations, in the source. Its raw values go no further than here."""

import logging
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from great_expectations.expectations import registry
from great_expectations.expectations.expectation import ColumnMapExpectation
from great_expectations.validator.validator import Validator

from psi_tasks.config import Expectation, Source
from psi_tasks.core.errors import ConfigError, cause, reason, suggest
from psi_tasks.core.findings import ExpectationResult
from psi_tasks.core.periods import Period, bounds_of
from psi_tasks.expectations.batch import RuleRows, context
from psi_tasks.expectations.moments import on_ranks
from psi_tasks.expectations.statements import watched
from psi_tasks.sources.columns import Columns, kind_of
from psi_tasks.sources.table import Table

# Its log lines quote statements and rows.
logging.getLogger("great_expectations").setLevel(logging.CRITICAL + 1)

_ON_TYPES = ("expect_column_values_to_be_of_type", "expect_column_values_to_be_in_type_list")
_ALL_NULL = "expect_column_values_to_be_null"
# With fewer rows, a sparse column may be empty by chance.
_ROWS_TO_DOUBT_AN_EMPTY_COLUMN = 100
# The observed values of these are aggregates. Those of min, max and sets are rows' values.
_SAFE_TO_QUOTE = ("count", "stdev", "proportion", "unexpected_rows")
# These are aggregates too, but of one row they are its value.
_SAFE_OF_MANY, _MANY_ROWS = ("mean", "sum"), 10
# What the library raises for a rule that it has no SQL for, on this engine or on any.
_UNSUPPORTED = re.compile(r"^(\S+\.)?(NotImplementedError|MetricProviderError)\b", re.MULTILINE)
_BAD_ARGUMENTS = re.compile(
    r"^(\S+\.)?InvalidColumnTypeError\b|min_value (and|cannot)", re.MULTILINE
)
_DRIVER_ERROR = re.compile(r"\(([\w.]+)\)")


@dataclass
class _Prepared:
    runnable: dict[str, Any] = field(default_factory=dict)
    #: The SQL of the columns that rules on dates are put to.
    ranks: dict[str, str] = field(default_factory=dict)
    #: Why a rule does not fit the source's columns.
    misfits: dict[str, str] = field(default_factory=dict)


def _prepare(rules: Mapping[str, Expectation], table: Table, source: Source) -> _Prepared:
    found = _Prepared()
    for name, rule in rules.items():
        configure(name, rule)
        alias = f"PSI_RANK_{len(found.ranks)}"
        try:
            exact = with_exact_columns(rule, table.columns)
            if ranked := on_ranks(exact, table, source, alias):
                exact, found.ranks[alias] = ranked
        except ConfigError as error:
            found.misfits[name] = reason(error)
            continue
        if rule.type not in _ON_TYPES:
            found.runnable[name] = configure(name, exact)
    return found


def check(rules: Mapping[str, Expectation], table: Table, source: Source) -> None:
    """Puts each rule to no rows, which shows whether the engine can run it."""
    prepared = _prepare(rules, table, source)
    for name, problem in prepared.misfits.items():
        raise ConfigError(f"expectations: {name}: {problem}")
    no_rows = RuleRows(table, ["1 = 0"], prepared.ranks)
    context()

    def validate(engine: sa.Engine) -> dict[str, Any]:
        with no_rows.validator(engine) as validator:
            together = _validate(validator, prepared.runnable, "BOOLEAN_ONLY")
        return _apart(together, prepared.runnable, no_rows, engine, "BOOLEAN_ONLY")

    with warnings.catch_warnings(action="ignore"):
        results = watched(table.database, validate)
    for name, result in results.items():
        message, trace = _raised(result)
        _refuse_unsupported(name, trace, table)
        # Other errors come of there being no rows, as from the median of nothing.
        if _DRIVER_ERROR.match(message) or _BAD_ARGUMENTS.search(trace):
            said = cause(Exception(message))
            raise ConfigError(
                f"expectations: {name} cannot be run on {table.database.label}: {said}. "
                "Correct the rule, or remove it."
            )


def run(
    rules: Mapping[str, Expectation], table: Table, source: Source, period: Period, rows: int
) -> list[ExpectationResult]:
    bounds = bounds_of([period])
    within = table.time_near(bounds).within(bounds)
    prepared = _prepare(rules, table, source)
    runnable, failures = prepared.runnable, prepared.misfits
    for name, rule in rules.items():
        if rule.type in _ON_TYPES and name not in failures:
            configured = configure(name, rule)
            if problem := _wrong_type(configured, table.columns):
                failures[name] = problem
    # A rule on values skips NULLs, so it would pass on a column that has nothing else.
    on_values = {
        name: rule.column
        for name, rule in runnable.items()
        if isinstance(rule, ColumnMapExpectation)
        and "null" not in rule.expectation_type
        and rows >= _ROWS_TO_DOUBT_AN_EMPTY_COLUMN
    }
    probes = {
        f"null {column}": configure(column, Expectation(type=_ALL_NULL, column=column))
        for column in on_values.values()
    }
    in_period = RuleRows(table, [within], prepared.ranks)
    context()

    def validate(engine: sa.Engine) -> tuple[dict[str, Any], dict[str, Any]]:
        with in_period.validator(engine) as validator:
            # Verdicts alone take a few statements in all. Details take one for each rule.
            verdicts = _validate(validator, runnable | probes, "BOOLEAN_ONLY")
            failed = {name: rule for name, rule in runnable.items() if not verdicts[name].success}
            details = _validate(validator, failed, "BASIC")
        return verdicts, _apart(details, failed, in_period, engine, "BASIC")

    with warnings.catch_warnings(action="ignore"):
        verdicts, details = watched(table.database, validate)
    for name, result in details.items():
        _refuse_unsupported(name, _raised(result)[1], table)
        if not result.success:
            failures[name] = _why(result, table, rows)
    for name, column in on_values.items():
        if verdicts[f"null {column}"].success:
            failures.setdefault(name, "every value is missing")
    return [
        ExpectationResult(
            name, rule.severity == "critical", name not in failures, failures.get(name, "")
        )
        for name, rule in rules.items()
    ]


def _wrong_type(rule: Any, columns: Columns) -> str | None:
    """Types are compared by kind, so that one suite serves on every engine."""
    column = columns.find(rule.column)
    names = getattr(rule, "type_list", None) or [getattr(rule, "type_", "")]
    kinds = {"text" if name in ("str", "object") else kind_of(name) for name in names}
    return None if column.kind in kinds else f"the column is {column.kind}"


def with_exact_columns(rule: Expectation, columns: Columns) -> Expectation:
    """Column names are matched as loosely here as they are for features."""
    exact = {key: columns.find(name).name for key, name in rule.columns.items()}
    return rule.model_copy(update=exact)


def configure(name: str, rule: Expectation) -> Any:
    known = registry.list_registered_expectation_implementations()
    if rule.type not in known:
        raise ConfigError(f"expectations: unknown type {rule.type!r}. {suggest(rule.type, known)}")
    kind: Any = registry.get_expectation_impl(rule.type)
    for key in rule.arguments:
        if key not in kind.__fields__:
            hint = suggest(key, kind.__fields__)
            raise ConfigError(f"expectations: {name}: unknown key {key!r}. {hint}")
    try:
        return kind(**rule.arguments)
    except Exception as error:
        raise ConfigError(f"expectations: {name}: {' '.join(str(error).split())}") from None


def _refuse_unsupported(name: str, trace: str, table: Table) -> None:
    if _UNSUPPORTED.search(trace):
        raise ConfigError(
            f"expectations: {name} cannot be run on {table.database.label}: Great Expectations has "
            "no SQL for it there. Remove it, or write it as an `unexpected_rows_expectation`."
        )


def _apart(
    results: dict[str, Any], rules: Mapping[str, Any], rows: RuleRows, engine: sa.Engine, form: str
) -> dict[str, Any]:
    """Rules share statements, so one's error is the others' too, until each is run alone."""
    raised = [name for name, result in results.items() if any(_raised(result))]
    for name in raised if len(raised) > 1 else ():
        with rows.validator(engine) as validator:
            results |= _validate(validator, {name: rules[name]}, form)
    return results


def _validate(validator: Validator, rules: Mapping[str, Any], form: str) -> dict[str, Any]:
    if not rules:
        return {}
    result_format = {"result_format": form, "partial_unexpected_count": 0}
    # Results come back in another order, so each carries its rule's name.
    configurations = [
        rule.copy(update={"meta": {"name": name}, "result_format": result_format}).configuration
        for name, rule in rules.items()
    ]
    runtime = {"result_format": result_format, "catch_exceptions": True}
    results: list[Any] = validator.graph_validate(configurations, runtime)
    return {result.expectation_config.meta["name"]: result for result in results}


def _why(result: Any, table: Table, rows: int) -> str:
    facts, kind = result.result, result.expectation_config.type
    if not facts and (message := _raised(result)[0]):
        table.try_filter()  # A lost connection is a failed run, not bad data.
        # A driver may have quoted a row.
        driver_error = _DRIVER_ERROR.match(message)
        return (
            f"could not be run: {driver_error[1] if driver_error else reason(Exception(message))}"
        )
    if facts.get("unexpected_count") is not None:
        return f"{int(facts['unexpected_count']):,} of {rows:,} rows are unexpected"
    observed = facts.get("observed_value")
    safe = _SAFE_TO_QUOTE + (_SAFE_OF_MANY if rows >= _MANY_ROWS else ())
    if isinstance(observed, int | float) and any(word in kind for word in safe):
        return f"observed {observed:,.6g}"
    return "not met"


def _raised(result: Any) -> tuple[str, str]:
    """The error's message and its traceback, or neither."""
    info = result.exception_info or {}
    for item in (info, *info.values()):
        if hasattr(item, "get") and item.get("raised_exception"):
            return str(item["exception_message"]) or "an error", str(item["exception_traceback"])
    return "", ""
