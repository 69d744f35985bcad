"""Whether a monitor is doing its job, from the store and its files. The source is not touched."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from psi_tasks.alerts.health import Health, missing_periods
from psi_tasks.alerts.silences import Silence
from psi_tasks.config import Project
from psi_tasks.core.errors import ConfigError
from psi_tasks.pipeline import alerting
from psi_tasks.pipeline.job import Job
from psi_tasks.store import Store, baselines, incidents, monitors, outbox, runs
from psi_tasks.store.incidents import Event, Record

INCIDENT_FIELDS = (
    *(
        "id",
        "monitor",
        "segment",
        "feature",
        "check",
        "severity",
        "pages",
        "summary",
        "psi",
        "held",
    ),
    *("baseline", "opened_period", "last_period", "state", "opened_at", "closed_period"),
    *("closed_at", "acked_by", "acked_at", "silenced_until"),
)


def monitor_names(project: Project) -> list[str]:
    """Those with a file, and those without one that still have something open."""
    with Store.of(project).read() as connection:
        unfinished = {
            n: monitors.remembered(connection, n) for n in monitors.unfinished(connection)
        }
    ours = (
        name
        for name, facts in unfinished.items()
        if not (facts.folder and project.shares_default_store_with(facts.folder, name))
    )
    return sorted({*project.monitor_names(), *ours})


def status(job: Job) -> Health:
    monitor, now = job.monitor, job.clock.now()
    with job.store.read() as connection:
        every = runs.statuses(connection, job.name, monitor.period)
        closed_weekdays = monitors.remembered(connection, job.name).closed_weekdays
        open_now = incidents.open_incidents(connection, job.name)
        waiting = outbox.pending(connection, job.name)
        news = [telling.news for telling in alerting.tellings(job, connection).values()]
    stored = {period: s for period, s in every.items() if period <= job.last_complete()}
    gaps, overdue = missing_periods(monitor, stored, closed_weekdays, now)
    last = max((period for period, s in stored.items() if s), default=None)
    return Health(
        job.name,
        {key: incident.condition for key, incident in open_now.items()},
        last,
        stored[last] if last else None,
        gaps,
        overdue=() if job.gone else overdue,
        undelivered=sum(not p.refused_at for p in waiting),
        unrunnable=None if job.gone else _unrunnable(job),
        untold=len(open_now.keys() & set().union(*news)),
        refusals=[str(p.last_error) for p in waiting if p.refused_at],
        withdrawn=sorted(period for period, s in every.items() if not s),
        abandoned=job.gone and bool(open_now or waiting),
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

    def records(self) -> Iterator[dict[str, Any]]:
        for incident in self.incidents:
            segment, feature, check = incident.key
            values = vars(incident) | incident.condition._asdict()
            values |= {"segment": segment or None, "feature": feature or None, "check": check}
            values |= {"monitor": self.monitor, "silenced_until": self.silenced_until(incident)}
            yield {name: values[name] for name in INCIDENT_FIELDS}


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


def has_news(job: Job) -> bool:
    with job.store.read() as connection:
        return any(telling.news for telling in alerting.tellings(job, connection).values())
