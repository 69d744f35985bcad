"""A monitor's own row-level rules. Great Expectations is imported only if it has any."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from psi_tasks.config import Expectation, Monitor
from psi_tasks.config.strict import build
from psi_tasks.core.errors import ConfigError, cause
from psi_tasks.core.findings import ExpectationResult
from psi_tasks.core.periods import Period
from psi_tasks.sources.table import Table


def describe(monitor: Monitor, folder: Path) -> dict[str, Any]:
    """The rules as plain data, to be stored and fingerprinted."""
    return {name: rule.model_dump(mode="json") for name, rule in _named(monitor, folder).items()}


def check(monitor: Monitor, folder: Path, table: Table) -> None:
    """Raise ConfigError for a rule with a wrong type, argument or column, or that cannot be run.

    No rows are scanned.
    """
    if rules := _named(monitor, folder):
        from psi_tasks.expectations import runner

        runner.check(rules, table, monitor.source)


def check_offline(monitor: Monitor, folder: Path) -> None:
    """Raise ConfigError for a rule with a wrong type or argument."""
    for name, rule in _named(monitor, folder).items():
        from psi_tasks.expectations import runner

        runner.configure(name, rule)


def run(
    monitor: Monitor, folder: Path, table: Table, period: Period, rows: int
) -> list[ExpectationResult]:
    """An empty period has no outcomes: most rules would pass on it, and it pages anyway."""
    if not (rows and (rules := _named(monitor, folder))):
        return []
    from psi_tasks.expectations import runner

    return runner.run(rules, table, monitor.source, period, rows)


def _named(monitor: Monitor, folder: Path) -> dict[str, Expectation]:
    """By a name that stays the same from run to run, as it identifies the rule's incident."""
    suite = _read_suite(folder / monitor.expectation_suite) if monitor.expectation_suite else []
    named = {}
    seen: Counter[str] = Counter()
    for rule in (*monitor.expectations, *suite):
        columns = rule.columns.values()
        name = f"{rule.type}({', '.join(columns)})" if columns else rule.type
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} #{seen[name]}"] = rule
    return named


def _read_suite(path: Path) -> list[Expectation]:
    try:
        rules = [
            # Before version 1.0, `type` was `expectation_type`.
            {"type": item.get("type") or item["expectation_type"], **item["kwargs"]}
            | ({"severity": item["severity"]} if item.get("severity") else {})
            for item in json.loads(path.read_bytes())["expectations"]
        ]
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ConfigError(
            f"expectation_suite: {path} cannot be read as a suite ({cause(error)}). "
            "Give a JSON file that Great Expectations saved."
        ) from None
    return [build(Expectation, rule, str(path)) for rule in rules]
