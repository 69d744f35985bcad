"""Counts periods in the source and judges them. Nothing is stored here."""

import time
from collections.abc import Iterator, Sequence
from functools import partial

from psi_tasks import expectations
from psi_tasks.core.periods import Period, bounds_of
from psi_tasks.core.profile import WHOLE
from psi_tasks.core.redaction import redact
from psi_tasks.core.runs import Evaluation
from psi_tasks.method.checks import comparable_periods, usual_rows
from psi_tasks.method.evaluation import Scan, evaluation_of
from psi_tasks.method.judge import looked_into
from psi_tasks.method.plan import Plan
from psi_tasks.pipeline.job import Job
from psi_tasks.sources.rows import Unbinned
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
        sql = redact(";\n\n".join(table.statements))
        scan = Scan(sql, scanned_at, time.perf_counter() - started)
        unbinned = Unbinned(rows)
        for period in periods:
            index = span.index(period)
            profile = plan.complete(tally.profile(index))
            profile = looked_into(plan.standard(), profile, partial(unbinned.of, period=index))
            total = profile.rows[WHOLE]
            results = expectations.run(job.monitor, job.project.folder, table, period, total)
            usual = usual_rows(period, recent, plan.reference_rows)
            yield evaluation_of(job.name, plan, period, profile, results, usual, scan)


def earlier_rows(table: Table, plan: Plan, first: Period) -> dict[Period, int]:
    """Usual volume comes from the source, so that it does not depend on the order of runs."""
    before = comparable_periods(first)[0].through(first.shift(-1))
    unknown = [period for period in before if period not in plan.reference_rows]
    if not (unknown and plan.monitor.volume):
        return {}
    span = unknown[0].through(unknown[-1])
    return dict(zip(span, table.row_counts(bounds_of(span)), strict=True))
