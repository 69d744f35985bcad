"""What a report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from psi_tasks.config import Monitor
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Evaluation, Revision
from psi_tasks.store.incidents import Event, Record


@dataclass(frozen=True)
class Dossier:
    """One monitor over the report's periods: all but the findings, which come as Readings."""

    name: str
    monitor: Monitor
    written_at: datetime
    #: Every revision of those periods, oldest period first.
    revisions: Sequence[Revision]
    #: Periods with no result: before the monitor's newest one, and after it.
    gaps: Sequence[Period]
    overdue: Sequence[Period]
    #: The monitor's newest period, if the report stops short of it.
    newer: Period | None
    #: Those that were open at some time in the report's periods.
    incidents: Sequence[Record]
    events: Sequence[Event]
    undelivered: int

    @property
    def current(self) -> list[Revision]:
        """The revisions in force, without any from before the period's length was changed."""
        length = self.monitor.period
        return [r for r in self.revisions if r.is_current and r.run.period.length == length]

    @property
    def periods(self) -> list[Period]:
        """Those with a result, and the gaps."""
        return sorted([*(r.run.period for r in self.current), *self.gaps])

    @property
    def open_incidents(self) -> list[Record]:
        return [incident for incident in self.incidents if incident.state == "open"]

    def periods_under(self, baseline: Baseline) -> list[Period]:
        return [r.run.period for r in self.current if r.run.baseline == baseline.version]


class Reading(NamedTuple):
    revision: Revision
    evaluation: Evaluation
    #: For each finding, the PSI against the period before.
    steps: Sequence[float | None]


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


def spans(periods: Sequence[Period]) -> list[str]:
    """Ascending periods, with each unbroken stretch as 'first to last'."""
    have = set(periods)
    firsts = (p for p in periods if p.shift(-1) not in have)
    lasts = (p for p in periods if p.shift(1) not in have)
    return [str(a) if a == b else f"{a} to {b}" for a, b in zip(firsts, lasts, strict=True)]


def ending(incident: Record) -> str:
    """How an incident ended, in words."""
    return {
        "open": f"Still open; last seen in {incident.last_period}",
        "resolved": f"Resolved: back within limits in {incident.closed_period}",
        "superseded": f"Superseded in {incident.closed_period}: the baseline or what is watched "
        "changed. It was not seen to recover",
    }[incident.state]
