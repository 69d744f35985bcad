"""Other periods' counts in a plan's bins: from the store if it has them, else from the source."""

from dataclasses import dataclass, field

from sqlalchemy import Connection

from psi_tasks.core.baseline import Baseline
from psi_tasks.core.periods import Period, bounds_of
from psi_tasks.core.profile import WHOLE, Profile
from psi_tasks.core.runs import History, Revision
from psi_tasks.method import recovering
from psi_tasks.method.plan import Plan
from psi_tasks.pipeline.job import Job
from psi_tasks.sources.table import Table
from psi_tasks.store import findings, runs


def stored_profile(connection: Connection, revision: Revision, baseline: Baseline) -> Profile:
    return runs.profile(connection, revision.id) or recovering.profile_of(
        findings.load(connection, revision).findings, baseline
    )


@dataclass
class Profiles:
    job: Job
    plan: Plan
    history: History
    table: Table
    _latest: dict[Period, Profile] = field(default_factory=dict)

    def keep(self, period: Period, profile: Profile) -> None:
        """One that was just counted, which the next period may ask for."""
        if profile.rows[WHOLE]:
            self._latest = {period: profile}

    def of(self, period: Period, beside: Profile) -> Profile:
        """The source is asked for one feature first, and for all only if that equals `beside`."""
        if known := self._latest.get(period) or self._stored(period):
            return known
        rows, now = self.table.rows(bounds_of([period])), beside.histograms[WHOLE]
        first = {name: self.plan.bins[name] for name in list(now)[:1]}
        found = rows.count(first).profile()
        is_alike = all(now[name] == its for name, its in found.histograms[WHOLE].items())
        return rows.count(self.plan.bins).profile() if is_alike else found

    def _stored(self, period: Period) -> Profile | None:
        entry, baseline = self.history.entries.get(period), self.plan.baseline
        if not (entry and entry.rows and entry.baseline_digest == baseline.digest):
            return None
        with self.job.store.read() as connection:
            revision = runs.current(connection, self.job.name, period)
            return stored_profile(connection, revision, baseline) if revision else None
