"""Run: one evaluation of one period, with all that an auditor needs to repeat it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from psi_tasks.core.findings import ExpectationResult, Finding, Status
from psi_tasks.core.periods import Period

#: What storing a run did. A `stale` one lost to a newer scan.
Effect = Literal["new", "restated", "unchanged", "stale"]


@dataclass(frozen=True)
class Run:
    monitor: str
    period: Period
    baseline: str
    baseline_digest: str
    #: Of what is counted: the rows chosen, the features and the bins.
    scope_digest: str
    #: How it is judged, and the digest of that.
    rules: Mapping[str, Any]
    rules_digest: str
    #: Of the counts and the verdicts.
    result_digest: str
    rows: int
    usual_rows: float | None
    #: The worst of the whole population's findings.
    status: Status
    sql: str
    product_version: str
    scanned_at: datetime
    scan_seconds: float


@dataclass(frozen=True)
class Evaluation:
    run: Run
    findings: Sequence[Finding]
    expectations: Sequence[ExpectationResult] = ()


@dataclass(frozen=True)
class Revision:
    """A stored run."""

    id: int
    number: int
    is_current: bool
    run: Run
