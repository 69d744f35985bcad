"""Counts periods in the source and judges them. Nothing is stored here."""

import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace

from psi_tasks import expectations
from psi_tasks.core.periods import Period, bounds_of
from psi_tasks.core.profile import WHOLE, Profile
from psi_tasks.core.redaction import redact
from psi_tasks.core.runs import Evaluation
from psi_tasks.method.completeness import repeats
from psi_tasks.method.evaluation import Counted, Scan, evaluation_of
from psi_tasks.method.judge import looked_into
from psi_tasks.method.plan import Plan
from psi_tasks.method.timeline import Timeline
from psi_tasks.pipeline import scores
from psi_tasks.pipeline.census import census_for
from psi_tasks.pipeline.job import Job
from psi_tasks.pipeline.profiles import Profiles
from psi_tasks.pipeline.references import References, as_before, in_store
from psi_tasks.sources.rows import SecondLook

#: A pass over the source covers at most this many periods, which bounds memory and lost work.
PERIODS_PER_PASS = 64


def plan_for(job: Job, version: str) -> Plan:
    rules = expectations.describe(job.monitor, job.project.folder)
    return Plan(job.monitor, job.baseline(version), rules)


def evaluate(
    job: Job, plan: Plan, periods: Sequence[Period], timeline: Timeline
) -> Iterator[Evaluation]:
    """Ascending periods, in as few passes as may be.

    Each is yielded as soon as it is judged, so that the caller can put it on the timeline.
    """
    for now in passes(periods):
        yield from _one_pass(job, plan, now, timeline, periods[-1])


def passes(periods: Sequence[Period]) -> Iterator[Sequence[Period]]:
    while periods:
        end = periods[0].shift(PERIODS_PER_PASS)
        now = periods[: bisect_left(periods, end)]
        yield now
        periods = periods[len(now) :]


def _one_pass(
    job: Job, plan: Plan, periods: Sequence[Period], timeline: Timeline, last: Period
) -> Iterator[Evaluation]:
    span = periods[0].through(periods[-1])
    job.progress(f"Counting {span[0]}" + (f" to {span[-1]}" if len(span) > 1 else ""))
    scanned_at, started = job.clock.now(), time.perf_counter()
    with job.table(min(timeline.census_start(span[0]), span[0].shift(-1))) as table:
        table.refuse_stray_times(bounds_of(span))
        rows = table.rows(bounds_of(span))
        tally = rows.count(plan.bins, plan.segments)
        census = census_for(job, table, timeline, span)
        summaries = scores.of_periods(job, plan, table, bounds_of(span))
        sql = redact(";\n\n".join(table.statements))
        scan = Scan(sql, scanned_at, time.perf_counter() - started)
        look, earlier = SecondLook(rows), Profiles(job, plan, timeline.history, table)
        known = in_store(job, plan, periods)
        references = References(job, plan, table, timeline, periods, known)
        for period in periods:
            index = span.index(period)
            profile = plan.complete(replace(tally.profile(index), scores=summaries.get(index, {})))
            profile = looked_into(plan.standard(), profile, look, index)
            total = profile.rows[WHOLE]
            results = expectations.run(job.monitor, job.project.folder, table, period, total)
            expected = timeline.expected(period, total)
            days = census.days(period)
            evidence = timeline.evidence(period, days, expected, census.undated, period == last)
            evidence = replace(evidence, repeats=_repeats(period, profile, timeline, earlier))
            earlier.keep(period, profile)
            referred = as_before(job, plan, period, references.of(period))
            profile = replace(profile, references=referred)
            counted = Counted(period, profile, results, expected.rows, evidence, scan)
            yield evaluation_of(job.name, plan, counted)


def _repeats(period: Period, profile: Profile, timeline: Timeline, earlier: Profiles) -> bool:
    """The previous period's counts are fetched only if it has just as many rows."""
    previous = timeline.previous(period)
    if not previous or timeline.seen[previous].rows != profile.rows[WHOLE]:
        return False
    return repeats(profile.histograms[WHOLE], earlier.of(previous, profile).histograms[WHOLE])
