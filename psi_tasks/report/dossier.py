"""What a report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import NamedTuple, Self

from psi_tasks.alerts.health import Health
from psi_tasks.alerts.incidents import RUN_FAILED
from psi_tasks.config import Monitor
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Revision
from psi_tasks.store.incidents import Event, Record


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
    #: The monitor's newest period, if the report stops short of it.
    newer: Period | None = None

    def narrowed(self, first: Period | None, last: Period | None) -> Self:
        """The whole history, cut down to the periods from `first` to `last`."""
        start, end = first.start if first else date.min, last.end if last else date.max
        health = self.health
        newer = (
            health.last_period if health.last_period and health.last_period.start >= end else None
        )

        def within(period: Period) -> bool:
            return period.start < end and period.end > start

        def overlaps(incident: Record) -> bool:
            closed = incident.closed_period
            # A run that fails now bears on a report that is meant to reach the present.
            if incident.key == RUN_FAILED and not closed and not newer:
                return True
            closed_before = closed and Period.named(closed).end <= start
            return Period.named(incident.opened_period).start < end and not closed_before

        # Periods that were asked for, from before the first result, are missing too.
        begun = min([r.run.period for r in self.current] or health.overdue, default=None)
        before = first.through(begun.shift(-1)) if first and begun else []
        incidents = list(filter(overlaps, self.incidents))
        shown = {None, *(incident.id for incident in incidents)}
        return replace(
            self,
            revisions=[r for r in self.revisions if within(r.run.period)],
            health=replace(
                Health(self.name, {}) if newer else health,
                gaps=list(filter(within, [*before, *health.gaps])),
                overdue=list(filter(within, health.overdue)),
                withdrawn=list(filter(within, health.withdrawn)),
            ),
            newer=newer,
            incidents=incidents,
            events=[event for event in self.events if event.incident_id in shown],
        )

    @property
    def current(self) -> list[Revision]:
        """The revisions in force, without any from before the period's length was changed."""
        length = self.monitor.period
        return [r for r in self.revisions if r.is_current and r.run.period.length == length]

    @property
    def periods(self) -> list[Period]:
        """Those with a result, and the gaps."""
        return sorted([*(r.run.period for r in self.current), *self.health.gaps])

    @property
    def open_incidents(self) -> list[Record]:
        return [incident for incident in self.incidents if incident.state == "open"]

    def periods_under(self, baseline: Baseline) -> list[Period]:
        return [r.run.period for r in self.current if r.run.baseline == baseline.version]


class SegmentSummary(NamedTuple):
    """One segment in one period, over all of its features."""

    status: str
    top_psi: float | None
    rows: int
    #: How many features need attention for a reason of their own.
    flagged: int


@dataclass(frozen=True)
class Survey:
    """Every segment in brief, and which of their features a page has room to show in full."""

    segments: Mapping[str, Mapping[Period, SegmentSummary]]
    #: The features of each segment, counted.
    sizes: Mapping[str, int]
    #: Segment and feature pairs.
    kept: frozenset[tuple[str, str]]


def ending(incident: Record) -> str:
    """How an incident ended, in words."""
    return {
        "open": f"Still open; last seen in {incident.last_period}",
        "resolved": f"Resolved: back within limits in {incident.closed_period}",
        "superseded": f"Superseded in {incident.closed_period}: the baseline or what is watched "
        "changed. It was not seen to recover",
    }[incident.state]
