"""From a period's counts to the Evaluation that is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from psi_tasks import __version__
from psi_tasks.core.digests import result_digest
from psi_tasks.core.errors import PsiError
from psi_tasks.core.findings import ExpectationResult, worst
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import WHOLE, Profile
from psi_tasks.core.runs import Evaluation, Evidence, Run
from psi_tasks.method import completeness
from psi_tasks.method.judge import judge
from psi_tasks.method.plan import Plan


class Scan(NamedTuple):
    """How the counts were got."""

    sql: str
    at: datetime
    seconds: float


@dataclass(frozen=True)
class Counted:
    """All that is known of a period, before any rule is applied."""

    period: Period
    profile: Profile
    expectations: Sequence[ExpectationResult]
    usual_rows: float | None
    evidence: Evidence
    scan: Scan


def evaluation_of(name: str, plan: Plan, counted: Counted) -> Evaluation:
    monitor, profile, evidence = plan.monitor, counted.profile, counted.evidence
    if not profile.histograms[WHOLE]:
        raise PsiError(f"No feature could be counted. {next(iter(profile.errors.values()))}")
    rows = profile.rows[WHOLE]
    checks = [
        completeness.volume_check(monitor, rows, counted.usual_rows),
        completeness.coverage_check(monitor, counted.period, evidence),
        completeness.undated_check(monitor, rows, evidence),
        completeness.stale_check(monitor, evidence),
        completeness.expectations_check(counted.expectations),
    ]
    findings = judge(plan.standard(profile.segment_errors), profile, list(filter(None, checks)))
    incomplete = completeness.is_incomplete(rows, counted.usual_rows, checks)
    run = Run(
        monitor=name,
        period=counted.period,
        baseline=plan.baseline.version,
        baseline_digest=plan.baseline.digest,
        scope_digest=plan.scope_digest,
        rules=plan.rules,
        rules_digest=plan.rules_digest,
        result_digest=result_digest(plan.baseline.digest, profile, findings, counted.expectations),
        rows=rows,
        usual_rows=counted.usual_rows,
        status=worst(f.status for f in findings if f.segment == WHOLE),
        sql=counted.scan.sql,
        product_version=__version__,
        scanned_at=counted.scan.at,
        scan_seconds=counted.scan.seconds,
        evidence=replace(evidence, incomplete=incomplete),
    )
    return Evaluation(run, findings, counted.expectations, profile)
