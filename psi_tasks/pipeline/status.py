"""Whether a monitor is doing its job, from the store alone. The source is not touched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from psi_tasks.alerts.incidents import NO_DATA, RUN_FAILED, Silence
from psi_tasks.core.findings import Status
from psi_tasks.core.periods import Period
from psi_tasks.pipeline.job import Job
from psi_tasks.store import incidents, outbox, runs
from psi_tasks.store.incidents import Event, Record


@dataclass(frozen=True)
class MonitorStatus:
    name: str
    #: The newest stored period and its status. Both are None before the first run.
    last_period: Period | None
    last_status: Status | None
    #: Periods with no result, between the first stored one and the last.
    gaps: tuple[Period, ...]
    #: Periods after the last stored one that ended over `airflow.settle` + `timeout` ago.
    overdue: tuple[Period, ...]
    open_incidents: tuple[Record, ...]
    undelivered: int

    @property
    def problems(self) -> list[str]:
        """Why drift could now go unseen or untold. Drift itself is a result, and not one."""
        keys = {incident.key for incident in self.open_incidents}
        found = {
            "the last run failed": RUN_FAILED in keys,
            "the last period has no rows": NO_DATA in keys,
            "a feature cannot be counted": any(k.check == "error" and k.feature for k in keys),
            f"overdue: {_few(self.overdue)}": self.overdue,
            f"gaps: {_few(self.gaps)}": self.gaps,
            f"{self.undelivered} undelivered": self.undelivered,
        }
        return [problem for problem, present in found.items() if present]

    @property
    def healthy(self) -> bool:
        return not self.problems


def status(job: Job) -> MonitorStatus:
    with job.store.read() as connection:
        every = runs.statuses(connection, job.name)
        open_now = incidents.open_incidents(connection, job.name)
        undelivered = len(outbox.pending(connection, job.name))
    monitor = job.monitor
    stored = {period: s for period, s in every.items() if period.length == monitor.period}
    grace = monitor.airflow.settle + monitor.airflow.timeout
    due = Period.last_complete(job.clock.now() - grace, monitor.period, monitor.zone)
    last = max(stored, default=None)
    return MonitorStatus(
        job.name,
        last,
        stored[last] if last else None,
        gaps=tuple(p for p in min(stored).through(last) if p not in stored) if last else (),
        overdue=tuple(last.shift(1).through(due)) if last else (due,),
        open_incidents=tuple(open_now.values()),
        undelivered=undelivered,
    )


def _few(periods: tuple[Period, ...]) -> str:
    if len(periods) <= 3:
        return ", ".join(map(str, periods))
    return f"{len(periods)} periods from {periods[0]} to {periods[-1]}"


@dataclass(frozen=True)
class Alerts:
    monitor: str
    at: datetime
    incidents: Sequence[Record]
    #: Those in force, by id.
    silences: Mapping[int, Silence]
    undelivered: Sequence[outbox.Pending]

    def silenced_until(self, incident: Record) -> datetime | None:
        ends = (s.until for s in self.silences.values() if s.covers(incident.key, self.at))
        return max(ends, default=None) if incident.state == "open" else None


def alerts(job: Job, closed_too: bool = False) -> Alerts:
    now = job.clock.now()
    with job.store.read() as connection:
        return Alerts(
            job.name,
            now,
            incidents.history(connection, job.name)
            if closed_too
            else list(incidents.open_incidents(connection, job.name).values()),
            incidents.active_silences(connection, job.name, now),
            outbox.pending(connection, job.name),
        )


def events(job: Job) -> list[Event]:
    with job.store.read() as connection:
        return incidents.events_of(connection, job.name)
