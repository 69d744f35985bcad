"""What the plugin's pages show, gathered from the store and from Airflow."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from urllib.parse import quote

from psi_tasks.airflow import DAG_PREFIX, scheduling
from psi_tasks.airflow.plugin import home
from psi_tasks.alerts.health import Health, Level, Problem, worst_level
from psi_tasks.alerts.incidents import RUN_FAILED
from psi_tasks.alerts.silences import Silence
from psi_tasks.config import Monitor
from psi_tasks.core.checks import kind_of
from psi_tasks.core.edges import short_labels
from psi_tasks.core.errors import PsiError
from psi_tasks.core.findings import BinResult, Finding, worst_first
from psi_tasks.core.runs import Evaluation
from psi_tasks.pipeline import oncall, status
from psi_tasks.pipeline.job import Job
from psi_tasks.report import wording
from psi_tasks.store.incidents import Event, Record


def address(monitor: str) -> str:
    return home() + quote(DAG_PREFIX + monitor)


@dataclass(frozen=True)
class Standing:
    """How a monitor is doing. One whose file is broken has only problems."""

    name: str
    problems: Sequence[str]
    failures: Sequence[scheduling.Failure]
    monitor: Monitor | None = None
    health: Health | None = None

    @classmethod
    def of(cls, job: Job) -> "Standing":
        failures = scheduling.failures(job.name)
        try:
            health = status.status(job)
        except PsiError as error:
            return cls(job.name, [str(error)], failures)
        problems = _not_said(health.problems, [f.cause for f in failures if f.is_current])
        if not job.gone:
            problems += scheduling.obstacles(job.name, job.monitor.airflow.pool)
        return cls(job.name, problems, failures, job.monitor, health)

    @property
    def level(self) -> Level:
        found: list[Level] = [self.health.level] if self.health else []
        return worst_level([*found, "blind"] if self.problems else found)

    @property
    def address(self) -> str:
        return address(self.name)

    def when(self, moment: datetime | None) -> str:
        zone = self.monitor.zone if self.monitor else UTC
        return f"{moment.astimezone(zone):%Y-%m-%d %H:%M %Z}" if moment else ""


def _not_said(problems: Sequence[Problem], said: Sequence[str]) -> list[str]:
    """One cause, such as a missing baseline, is often behind several problems and a failed task."""
    seen = {text.rstrip(".") for text in said}
    found = []
    for _, headline, detail in problems:
        if detail.rstrip(".") not in seen:
            seen.add(detail.rstrip("."))
            found.append(detail if detail.startswith(headline[:8]) else f"{headline}. {detail}")
    return found


@dataclass(frozen=True)
class Case:
    """An incident, with what people have done about it."""

    job: Job
    incident: Record
    #: Those in force that cover it, by id.
    silences: dict[int, Silence]
    #: Newest first.
    events: Sequence[Event]

    @property
    def title(self) -> str:
        key = self.incident.key
        label = kind_of(key.check).label
        about = " in ".join(filter(None, [key.feature or key.check.partition(":")[2], key.segment]))
        return label[0].upper() + label[1:] + (f": {about}" if about else "")

    @property
    def why_taken(self) -> str | None:
        return next((event.note for event in self.events if event.event == "acked"), None)

    @property
    def last_note(self) -> Event | None:
        return next((event for event in self.events if event.event == "noted"), None)

    @cached_property
    def evaluation(self) -> Evaluation | None:
        failed = self.incident.key == RUN_FAILED
        return None if failed else oncall.evidence(self.job, self.incident)

    @property
    def finding(self) -> Finding | None:
        found = self.evaluation.findings if self.evaluation else ()
        return next((f for f in found if (f.segment, f.feature) == self.incident.key[:2]), None)

    @property
    def bins(self) -> list[tuple[str, BinResult]]:
        """Those with any rows, by their labels as people read them."""
        bins = self.finding.bins if self.finding else ()
        labelled = zip(short_labels([(b.label, b.kind) for b in bins]), bins, strict=True)
        return [(label, b) for label, b in labelled if b.expected_count or b.actual_count]

    @property
    def beside(self) -> list[Finding]:
        """What else needs attention in the whole population, in the same period."""
        found, own = self.evaluation.findings if self.evaluation else (), self.finding
        return worst_first(f for f in found if f.is_news and not f.segment and f is not own)

    def in_report(self, feature: str, segment: str = "") -> str:
        view = wording.address(feature=feature, period=self.incident.last_period, segment=segment)
        return address(self.job.name) + view


@dataclass(frozen=True)
class Desk:
    """All of a monitor's incidents, silences and events."""

    job: Job
    alerts: status.Alerts
    #: Newest first.
    events: Sequence[Event]

    @classmethod
    def of(cls, job: Job) -> "Desk":
        return cls(job, status.alerts(job, closed_too=True), status.events(job)[::-1])

    @cached_property
    def open(self) -> list[Case]:
        """Most urgent first."""
        found = (incident for incident in self.alerts.incidents if incident.state == "open")
        return [self._case(incident) for incident in sorted(found, key=_urgency)]

    def case(self, number: str) -> Case | None:
        return next((self._case(i) for i in self.alerts.incidents if str(i.id) == number), None)

    @cached_property
    def _events_by_incident(self) -> dict[int | None, list[Event]]:
        found: dict[int | None, list[Event]] = {}
        for event in self.events:
            found.setdefault(event.incident_id, []).append(event)
        return found

    def _case(self, incident: Record) -> Case:
        in_force = self.alerts.silences.items() if incident.state == "open" else ()
        covering = {n: s for n, s in in_force if s.covers(incident.key, self.alerts.at)}
        return Case(self.job, incident, covering, self._events_by_incident.get(incident.id, ()))


def _urgency(incident: Record) -> tuple[bool, bool, bool, float]:
    its = incident.condition
    return (not its.pages, its.severity != "alert", bool(incident.key.segment), -(its.psi or 0))
