"""Whether a monitor is doing its job, from the store and its files. The source is not touched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from psi_tasks.alerts.health import Health, missing_periods
from psi_tasks.alerts.silences import Silence
from psi_tasks.core.errors import ConfigError
from psi_tasks.pipeline.job import Job
from psi_tasks.store import baselines, incidents, outbox, runs
from psi_tasks.store.incidents import Event, Record


def status(job: Job) -> Health:
    monitor = job.monitor
    with job.store.read() as connection:
        every = runs.statuses(connection, job.name)
        open_now = incidents.open_incidents(connection, job.name)
        undelivered = len(outbox.pending(connection, job.name))
    stored = {period: s for period, s in every.items() if period.length == monitor.period}
    gaps, overdue = missing_periods(monitor, stored, job.clock.now())
    last = max(stored, default=None)
    return Health(
        job.name,
        {key: incident.condition for key, incident in open_now.items()},
        last,
        stored[last] if last else None,
        gaps,
        overdue,
        undelivered,
        _unrunnable(job),
    )


def _unrunnable(job: Job) -> str | None:
    """What is wrong with the baseline of the last complete period, or of the next."""
    due = job.last_complete()
    try:
        for version in dict.fromkeys(map(job.monitor.version_for, (due, due.shift(1)))):
            baseline = job.baseline(version)
            with job.store.read() as connection:
                baselines.refuse_changed(connection, job.name, baseline)
    except ConfigError as error:
        return str(error)
    return None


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
