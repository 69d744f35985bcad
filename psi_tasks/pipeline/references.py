"""Finds the counts of moving references: in the store first, and else in the source."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from psi_tasks.core.errors import ConfigError
from psi_tasks.core.periods import Period, bounds_of
from psi_tasks.core.profile import WHOLE, Profile, Referred
from psi_tasks.core.references import Reference
from psi_tasks.method import moving
from psi_tasks.method.plan import Plan
from psi_tasks.method.timeline import Timeline
from psi_tasks.pipeline.census import census_for
from psi_tasks.pipeline.job import Job
from psi_tasks.pipeline.profiles import stored_profile
from psi_tasks.sources.table import Table
from psi_tasks.store import baselines, runs

#: A period's counts, or why they cannot serve, or None if the source must be asked.
Known = Callable[[Period], Profile | str | None]


@dataclass
class References:
    job: Job
    plan: Plan
    table: Table
    timeline: Timeline
    #: Those that will be asked of, in order. What they all lack is counted in one pass.
    periods: Sequence[Period]
    known: Known
    _counted: dict[Period, Callable[[], Profile] | str] = field(default_factory=dict)
    _last: dict[Period, Profile | str] = field(default_factory=dict)

    def of(self, period: Period) -> dict[str, Referred]:
        found: dict[Period, Profile | str] = {}
        referred = {}
        for reference, names in self.plan.references.items():
            wanted = self._wanted(reference, period)
            found |= {p: self._last.get(p) or self._counts(p, reference, period) for p in wanted}
            referred[reference.name] = moving.summed({p: found[p] for p in wanted}, names)
        self._last = found
        return referred

    def _wanted(self, reference: Reference, period: Period) -> list[Period]:
        return moving.periods_of(reference, period, self.timeline.usual.is_closed)

    def _counts(self, period: Period, reference: Reference, asking: Period) -> Profile | str:
        known, needed = self.known(period), (self.plan.moving_features, self.plan.segments)
        if isinstance(known, str) or (known and moving.suffices(known, *needed)):
            return known
        if period not in self._counted:
            later = (p for p in self.periods if p >= asking)
            wanted = {w for p in later for w in self._wanted(reference, p) if w >= period}
            self._count(period.through(max(wanted - {*self.periods}, default=period)))
        counted = self._counted[period]
        if isinstance(counted, str):
            return known or counted
        return moving.filled_in(known, counted()) if known else counted()

    def _count(self, span: Sequence[Period]) -> None:
        plan, own = self.plan, Timeline(self.plan, self.timeline.history)
        try:
            self.table.refuse_stray_times(bounds_of(span))
            census = census_for(self.job, self.table, own, span, with_undated=False)
            bins = {name: plan.bins[name] for name in plan.moving_features}
            tally = self.table.rows(bounds_of(span)).count(bins, plan.segments)
        except ConfigError as error:
            self._counted |= dict.fromkeys(span, f"could not be counted ({error})")
            return
        for index, period in enumerate(span):

            def counts(index: int = index) -> Profile:
                return plan.complete(tally.profile(index))

            self._counted[period] = own.fault(period, census.days(period), self.timeline) or counts


def in_store(job: Job, plan: Plan, just_stored: Collection[Period]) -> Known:
    """A stored period that was incomplete may have been loaded since, unless it was just stored."""
    if not plan.references:
        return lambda period: None
    with job.store.read() as connection:
        statuses = runs.statuses(connection, job.name, plan.monitor.period)
        versions = {b.digest: b for b in baselines.used(connection, job.name)}

    def known(period: Period) -> Profile | str | None:
        with job.store.read() as connection:
            revision = runs.current(connection, job.name, period)
            if not revision:
                return "was withdrawn" if period in statuses else None
            run = revision.run
            if run.evidence.incomplete or not run.rows:
                fault = "was incomplete" if run.rows else "has no rows"
                return fault if period in just_stored else None
            baseline = versions.get(run.baseline_digest, plan.baseline)
            profile = stored_profile(connection, revision, baseline)
        if run.evidence.selection not in ("", plan.selection_digest):
            return None
        alike = {n for n in profile.histograms[WHOLE] if baseline.bins[n] == plan.bins.get(n)}
        return moving.confined(profile, alike)

    return known


def as_before(
    job: Job, plan: Plan, period: Period, found: dict[str, Referred]
) -> dict[str, Referred]:
    """Where a reference has lost periods to a purge, the one that was stored stays."""
    if not any(referred.lacks for referred in found.values()):
        return found
    with job.store.read() as connection:
        revision = runs.current(connection, job.name, period)
        if not (revision and revision.run.scope_digest == plan.scope_digest):
            return found
        before = stored_profile(connection, revision, plan.baseline).references
        statuses = runs.statuses(connection, job.name, period.length)
    return found | {
        name: before[name]
        for name in found.keys() & before.keys()
        if moving.was_purged(before[name], found[name], statuses)
    }
