"""What a report is made from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import NamedTuple, Self

from psi_tasks.alerts.health import Health
from psi_tasks.alerts.incidents import RUN_FAILED, Condition, Key
from psi_tasks.alerts.silences import Silence
from psi_tasks.config import Monitor
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.outcome_results import StoredCohort, VintagePoint
from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Revision
from psi_tasks.store.incidents import Event, Record


class Sighting(NamedTuple):
    """An incident as one period showed it."""

    period: str
    condition: Condition


@dataclass(frozen=True)
class Dossier:
    """One monitor over the report's periods: all but the findings, which come as Readings."""

    name: str
    monitor: Monitor
    written_at: datetime
    #: Every revision of those periods, oldest period first.
    revisions: Sequence[Revision]
    #: With the gaps and overdue periods among the report's. What is wrong is as of today.
    health: Health
    #: Those that were open at some time in the report's periods.
    incidents: Sequence[Record]
    events: Sequence[Event]
    #: Those in force today.
    silences: Sequence[Silence]
    #: By version, as the store pinned them, whatever has become of their files.
    baselines: Mapping[str, Baseline]
    #: Every revision of the cohorts that are of those periods, or that matured in them.
    cohorts: Sequence[StoredCohort] = ()
    vintages: Mapping[Period, Sequence[VintagePoint]] = field(default_factory=dict)
    #: The monitor's newest period, if the report stops short of it.
    newer: Period | None = None
    #: By id, the report's last sight of each incident that went on after its periods.
    sightings: Mapping[int, Sighting] = field(default_factory=dict)

    def narrowed(self, first: Period | None, last: Period | None) -> Self:
        """The whole history, cut down to the periods from `first` to `last`."""
        start, end = first.start if first else date.min, last.end if last else date.max
        health = self.health
        newer = (
            health.last_period if health.last_period and health.last_period.start >= end else None
        )

        def within(period: Period) -> bool:
            return period.start < end and period.end > start

        cohorts = [c for c in self.cohorts if c.run.period.start < end and c.run.matures_on > start]
        judged = {cohort.run.period for cohort in cohorts}
        first_judged = min((period.start for period in judged), default=start)

        def overlaps(incident: Record) -> bool:
            closed = incident.closed_period
            # A run that fails now bears on a report that is meant to reach the present.
            if incident.key == RUN_FAILED and not closed and not newer:
                return True
            since = first_judged if incident.key.is_of_cohorts else start
            closed_before = closed and Period.named(closed).end <= since
            return Period.named(incident.opened_period).start < end and not closed_before

        def bears(event: Event) -> bool:
            if event.incident_id:
                return event.incident_id in shown
            return not event.period or within(Period.named(event.period))

        # Periods that were asked for, from before the first result, are missing too.
        begun = min([r.run.period for r in self.current] or health.overdue, default=None)
        before = first.through(begun.shift(-1)) if first and begun else []
        incidents = list(filter(overlaps, self.incidents))
        shown = {incident.id for incident in incidents}
        revisions = [r for r in self.revisions if within(r.run.period)]
        used = {r.run.baseline for r in revisions} | {c.run.baseline for c in cohorts}
        return replace(
            self,
            revisions=revisions,
            cohorts=cohorts,
            vintages={p: curve for p, curve in self.vintages.items() if p in judged},
            baselines={version: b for version, b in self.baselines.items() if version in used},
            health=replace(
                Health(self.name, {}) if newer else health,
                gaps=list(filter(within, [*before, *health.gaps])),
                overdue=list(filter(within, health.overdue)),
                withdrawn=list(filter(within, health.withdrawn)),
            ),
            newer=newer,
            incidents=incidents,
            events=list(filter(bears, self.events)),
        )

    @property
    def current(self) -> list[Revision]:
        """The revisions in force, without any from before the period's length was changed."""
        length = self.monitor.period
        return [r for r in self.revisions if r.is_current and r.run.period.length == length]

    @property
    def matured(self) -> list[StoredCohort]:
        """The cohorts in force that have a verdict, oldest first."""
        alike = (c for c in self.cohorts if c.run.period.length == self.monitor.period)
        return [cohort for cohort in alike if cohort.is_current and not cohort.run.is_pending]

    @property
    def periods(self) -> list[Period]:
        """Those with a result, those whose result was withdrawn, and the gaps."""
        return sorted(self.statuses)

    @property
    def statuses(self) -> dict[Period, str]:
        return (
            dict.fromkeys(self.health.gaps, "missing")
            | dict.fromkeys(self.health.withdrawn, "withdrawn")
            | {r.run.period: r.run.status for r in self.current}
        )

    @property
    def outlasting(self) -> list[Record]:
        """The incidents that were still seen after the report's last result."""
        if not (self.newer and (current := self.current)):
            return []
        end = current[-1].run.period.end
        return [i for i in self.incidents if Period.named(i.last_period).start >= end]

    @property
    def open_incidents(self) -> list[Record]:
        """Open when the report's periods end."""
        end = max(self.statuses).end if self.newer and self.statuses else date.max
        return [
            incident
            for incident in self.incidents
            if not incident.closed_period or Period.named(incident.closed_period).start >= end
        ]

    def last_seen(self, incident: Record) -> Sighting:
        return self.sightings.get(incident.id) or Sighting(incident.last_period, incident.condition)

    def silences_of(self, incident: Record) -> list[Silence]:
        covering = [s for s in self.silences if s.covers(incident.key, self.written_at)]
        return covering if incident.state == "open" else []

    def periods_under(self, baseline: Baseline) -> list[Period]:
        return [r.run.period for r in self.current if r.run.baseline == baseline.version]

    def cohorts_under(self, baseline: Baseline) -> list[Period]:
        return [c.run.period for c in self.matured if c.run.baseline == baseline.version]


def last_sightings(
    sought: Sequence[Record], shown: Iterator[tuple[Period, Mapping[Key, Condition]]]
) -> dict[int, Sighting]:
    """`shown` is what is wrong in each period, newest first. No more is read than is needed."""
    found: dict[int, Sighting] = {}
    while sought and (step := next(shown, None)):
        period, wrong = step
        found |= {i.id: Sighting(str(period), wrong[i.key]) for i in sought if i.key in wrong}
        older = (i for i in sought if Period.named(i.opened_period).start < period.start)
        sought = [incident for incident in older if incident.id not in found]
    return found
