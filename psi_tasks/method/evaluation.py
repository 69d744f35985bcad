"""From a period's counts to the Evaluation that is stored."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from psi_tasks import __version__
from psi_tasks.core.digests import result_digest
from psi_tasks.core.errors import PsiError
from psi_tasks.core.findings import ExpectationResult, worst
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import WHOLE, Profile
from psi_tasks.core.runs import Evaluation, Run
from psi_tasks.method.checks import expectations_check, volume_check
from psi_tasks.method.judge import judge
from psi_tasks.method.plan import Plan


class Scan(NamedTuple):
    """How the counts were got."""

    sql: str
    at: datetime
    seconds: float


def evaluation_of(
    name: str,
    plan: Plan,
    period: Period,
    profile: Profile,
    expectations: Sequence[ExpectationResult],
    usual: float | None,
    scan: Scan,
) -> Evaluation:
    if not profile.histograms[WHOLE]:
        raise PsiError(f"No feature could be counted. {next(iter(profile.errors.values()))}")
    rows, monitor = profile.rows[WHOLE], plan.monitor
    volume = volume_check(rows, usual, monitor.volume, monitor.significance)
    shared = [check for check in (volume, expectations_check(expectations)) if check]
    findings = judge(plan.standard(profile.segment_errors), profile, shared)
    run = Run(
        monitor=name,
        period=period,
        baseline=plan.baseline.version,
        baseline_digest=plan.baseline.digest,
        scope_digest=plan.scope_digest,
        rules=plan.rules,
        rules_digest=plan.rules_digest,
        result_digest=result_digest(plan.baseline.digest, profile, findings, expectations),
        rows=rows,
        usual_rows=usual,
        status=worst(f.status for f in findings if f.segment == WHOLE),
        sql=scan.sql,
        product_version=__version__,
        scanned_at=scan.at,
        scan_seconds=scan.seconds,
    )
    return Evaluation(run, findings, expectations)
