"""Runs rules through Great Expectations, in the source. Its raw values go no further than here."""

import logging
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import great_expectations as gx
import sqlalchemy as sa
from great_expectations.core.batch import Batch
from great_expectations.execution_engine import SqlAlchemyExecutionEngine
from great_expectations.execution_engine.sqlalchemy_batch_data import SqlAlchemyBatchData
from great_expectations.expectations import registry
from great_expectations.expectations.expectation import ColumnMapExpectation
from great_expectations.validator.validator import Validator

from psi_tasks.config import Expectation
from psi_tasks.core.errors import ConfigError, reason, suggest
from psi_tasks.core.findings import ExpectationResult
from psi_tasks.core.periods import Period, bounds_of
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
_TYPES: Mapping[str, Any] = {
    "float": sa.Double,
    "decimal": sa.Numeric,
    "integer": sa.BigInteger,
    "boolean": sa.Boolean,
    "text": sa.Text,
}


def run(
    rules: Mapping[str, Expectation], table: Table, period: Period, rows: int
) -> list[ExpectationResult]:
    failures: dict[str, str] = {}
    runnable = {}
    for name, rule in rules.items():
        try:
            exact = with_exact_columns(rule, table.columns)
        except ConfigError as error:
            failures[name] = str(error)
            continue
        configured = configure(name, exact)
        if rule.type not in _ON_TYPES:
            runnable[name] = configured
        elif problem := _wrong_type(configured, table.columns):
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
    sql = table.from_where(table.time.within(bounds_of([period]))).removeprefix("FROM ")
    context = _context()

    def validate(engine: sa.Engine) -> tuple[dict[str, Any], dict[str, Any]]:
        with _validator(context, engine, sql, table.columns) as validator:
            # Verdicts alone take a few statements in all. Details take one for each rule.
            verdicts = _validate(validator, runnable | probes, "BOOLEAN_ONLY")
            failed = {name: rule for name, rule in runnable.items() if not verdicts[name].success}
            return verdicts, _validate(validator, failed, "BASIC")

    with warnings.catch_warnings(action="ignore"):
        verdicts, details = watched(table.database, validate)
    failures |= {name: _why(result, table, rows) for name, result in details.items()}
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


@cache
def _context() -> Any:
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    return context


@dataclass(frozen=True)
class _KnownColumns:
    """Stands in for SQLAlchemy's inspector, which cannot describe a query or a file."""

    dialect: Any
    columns: Columns

    def get_columns(self, **_: object) -> list[dict[str, Any]]:
        return [{"name": c.name, "type": _TYPES.get(c.kind, sa.Text)()} for c in self.columns.all]


@contextmanager
def _validator(context: Any, source: sa.Engine, sql: str, columns: Columns) -> Iterator[Validator]:
    """`sql` is what follows FROM."""
    # text() would take ":name" for a parameter.
    rows = sa.select(sa.text("src.*")).select_from(sa.text(sql.replace(":", r"\:")))
    engine: Any = SqlAlchemyExecutionEngine(engine=source)
    if engine.dialect_name == "duckdb":
        # The library knows no regular expressions for DuckDB, whose function is Dremio's.
        engine.dialect_module = SimpleNamespace(DremioDialect=None)
    engine.get_inspector = partial(_KnownColumns, engine.dialect, columns)
    data = SqlAlchemyBatchData(
        engine, selectable=rows, create_temp_table=False, source_table_name="period_rows"
    )
    try:
        yield Validator(engine, data_context=context, batches=[Batch(data=data)])
    finally:
        engine.close()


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
    if not facts and _raised(result):
        table.database.fetch("SELECT 1")  # A lost connection is a failed run, not bad data.
        return f"could not be run: {_raised(result)}"
    if facts.get("unexpected_count") is not None:
        return f"{int(facts['unexpected_count']):,} of {rows:,} rows are unexpected"
    observed = facts.get("observed_value")
    safe = _SAFE_TO_QUOTE + (_SAFE_OF_MANY if rows >= _MANY_ROWS else ())
    if isinstance(observed, int | float) and any(word in kind for word in safe):
        return f"observed {observed:,.6g}"
    return "not met"


def _raised(result: Any) -> str:
    """The kind of error. Its text is left out where a driver may have quoted a row."""
    info = result.exception_info or {}
    for item in (info, *info.values()):
        if hasattr(item, "get") and item.get("raised_exception"):
            text = str(item["exception_message"])
            driver_error = re.match(r"\(([\w.]+)\)", text)
            return driver_error[1] if driver_error else reason(Exception(text))
    return ""
