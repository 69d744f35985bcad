"""Counts periods in the source and judges them. Nothing is stored here."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from psi_tasks import __version__, expectations
from psi_tasks.core.errors import PsiError
from psi_tasks.core.findings import Check, Finding, Outcome, worst
from psi_tasks.core.fingerprint import fingerprint
from psi_tasks.core.periods import Period, bounds_of
from psi_tasks.core.profile import WHOLE, Profile
from psi_tasks.core.redaction import redact
from psi_tasks.core.runs import Evaluation, Run
from psi_tasks.method.checks import comparable_periods, usual_rows, volume_check
from psi_tasks.method.judge import Standard, judge, to_look_into
from psi_tasks.method.plan import Plan
from psi_tasks.pipeline.job import Job
from psi_tasks.sources.rows import Rows
from psi_tasks.sources.table import Table

#: A pass over the source covers at most this many periods, which bounds memory and lost work.
PERIODS_PER_PASS = 64


def plan_for(job: Job, version: str) -> Plan:
    rules = expectations.describe(job.monitor, job.project.folder)
    return Plan(job.monitor, job.baseline(version), rules)


def evaluate(job: Job, plan: Plan, periods: Sequence[Period]) -> Iterator[Evaluation]:
    """Ascending periods, in as few passes as may be. Each is yielded as soon as it is judged."""
    remaining = list(periods)
    while remaining:
        end = remaining[0].shift(PERIODS_PER_PASS)
        yield from _one_pass(job, plan, [period for period in remaining if period < end])
        remaining = [period for period in remaining if period >= end]


def _one_pass(job: Job, plan: Plan, periods: Sequence[Period]) -> Iterator[Evaluation]:
    span = periods[0].through(periods[-1])
    job.progress(f"Counting {span[0]}" + (f" to {span[-1]}" if len(span) > 1 else ""))
    scanned_at, started = job.clock.now(), time.perf_counter()
    with job.table() as table:
        table.refuse_stray_times(bounds_of(span))
        rows = table.rows(bounds_of(span))
        tally = rows.count(plan.bins, plan.segments)
        recent = earlier_rows(table, plan, span[0])
        recent |= {period: tally.rows(i) for i, period in enumerate(span)} | plan.reference_rows
        seconds, sql = time.perf_counter() - started, redact(";\n\n".join(table.statements))
        unbinned = _Unbinned(rows)
        for period in periods:
            index = span.index(period)
            profile = plan.complete(tally.profile(index))
            _refuse_if_nothing_counted(profile)
            total = profile.rows[WHOLE]
            outcomes = expectations.run(job.monitor, job.project.folder, table, period, total)
            usual = usual_rows(period, recent, plan.reference_rows)
            shared = _shared_checks(plan, total, usual, outcomes)
            standard = plan.standard(profile.segment_errors)
            findings = judge(standard, unbinned.added_to(profile, standard, index), shared)
            run = Run(
                monitor=job.name,
                period=period,
                baseline=plan.baseline.version,
                baseline_digest=plan.baseline.digest,
                scope_digest=plan.scope_digest,
                rules=plan.rules,
                rules_digest=plan.rules_digest,
                result_digest=_result_digest(plan, profile, findings, outcomes),
                rows=total,
                usual_rows=usual,
                status=worst(f.status for f in findings if f.segment == WHOLE),
                sql=sql,
                product_version=__version__,
                scanned_at=scanned_at,
                scan_seconds=seconds,
            )
            yield Evaluation(run, findings, outcomes)


def earlier_rows(table: Table, plan: Plan, first: Period) -> dict[Period, int]:
    """Usual volume comes from the source, so that it does not depend on the order of runs."""
    before = comparable_periods(first)[0].through(first.shift(-1))
    unknown = [period for period in before if period not in plan.reference_rows]
    if not (unknown and plan.monitor.volume):
        return {}
    span = unknown[0].through(unknown[-1])
    return dict(zip(span, table.row_counts(bounds_of(span)), strict=True))


def _refuse_if_nothing_counted(profile: Profile) -> None:
    if not profile.histograms[WHOLE]:
        raise PsiError(f"No feature could be counted. {next(iter(profile.errors.values()))}")


def _shared_checks(
    plan: Plan, rows: int, usual: float | None, outcomes: Sequence[Outcome]
) -> list[Check]:
    volume = volume_check(rows, usual, plan.monitor.volume, plan.monitor.significance)
    checks = [volume] if volume else []
    if failed := [outcome.name for outcome in outcomes if outcome.critical and not outcome.passed]:
        more = f" and {len(failed) - 3} more" if len(failed) > 3 else ""
        checks.append(Check("expectations", f"failed {', '.join(failed[:3])}{more}"))
    return checks


@dataclass
class _Unbinned:
    """Looks up the values behind large (other) bins. A feature is looked up once in a pass."""

    rows: Rows
    asked: set[str] = field(default_factory=set)
    found: dict[tuple[int, str], Counter[str]] = field(default_factory=dict)

    def added_to(self, profile: Profile, standard: Standard, period: int) -> Profile:
        wanted = to_look_into(standard, profile)
        self.found |= self.rows.frequencies({n: wanted[n] for n in wanted if n not in self.asked})
        self.asked.update(wanted)
        return replace(profile, unbinned={n: self.found.get((period, n), {}) for n in wanted})


def _result_digest(
    plan: Plan, profile: Profile, findings: Sequence[Finding], outcomes: Sequence[Outcome]
) -> str:
    return fingerprint(
        {
            "baseline": plan.baseline.digest,
            "counts": profile.histograms,
            "verdicts": sorted((f.segment, f.feature, f.status, f.failed_checks) for f in findings),
            "expectations": sorted(outcomes),
        }
    )
