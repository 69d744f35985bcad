"""Judges a sample in memory or in a file, by the same code as a monitor's periods."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from psi_tasks.api.comparison import Comparison
from psi_tasks.config import Method
from psi_tasks.config.strict import build
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.findings import Finding
from psi_tasks.method.judge import judge, looked_into
from psi_tasks.method.standard import Standard
from psi_tasks.sources.rows import Rows, SecondLook


class Actual(NamedTuple):
    rows: Rows
    by: str | None = None
    #: The values of `by`, one for each of the rows' periods.
    groups: Sequence[Any] = (None,)

    @classmethod
    def of(cls, rows: Rows, data: Any, by: object) -> "Actual":
        from psi_tasks.sources.frames import grouped

        if by is None:
            return cls(rows)
        by_group, values = grouped(rows, data, str(by))
        return cls(by_group, str(by), values or (None,))


def method_from(settings: Mapping[str, Any], can_learn: bool) -> Method:
    method = build(Method, settings, "compare")
    for rules in map(method.rules, ["", *method.features]):
        if rules.reference.moves:
            raise ConfigError("`reference` is for a monitor, which has periods to refer to.")
        if rules.thresholds.learned and not can_learn:
            raise ConfigError(
                "Thresholds are learned from a baseline's periods, and there are none. Give "
                "numbers, or use `load_baseline` on a baseline that has learned them."
            )
    return method


def judged(
    standard: Standard, actual: Actual, errors: Mapping[str, str], unfit: Mapping[str, str]
) -> Comparison:
    """All groups are counted in one pass. `errors` are of the expected side."""
    tally, look = actual.rows.count(standard.bins), SecondLook(actual.rows)
    findings: list[Finding] = []
    groups = []
    for index, value in enumerate(actual.groups):
        profile = tally.profile(index)
        profile = replace(profile, errors={**profile.errors, **errors})
        found = judge(standard, looked_into(standard, profile, look, index))
        findings += found
        groups += [value] * len(found)
    if all(finding.status == "error" for finding in findings):
        raise ConfigError(str(findings[0].note))
    return Comparison(findings, standard.bins, unfit, actual.by, groups)
