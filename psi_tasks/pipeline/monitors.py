"""Renames and retires monitors. Their history stays."""

from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from psi_tasks.config import moving
from psi_tasks.config.strict import check_name
from psi_tasks.core.errors import ConfigError
from psi_tasks.pipeline import alerting
from psi_tasks.pipeline.job import Job
from psi_tasks.store import incidents, monitors, runs
from psi_tasks.store.incidents import Event


def rename(job: Job, name: str, actor: str) -> None:
    """The files move last, inside the transaction, so that a failure can simply be repeated."""
    if check_name(name) == job.name:
        raise ConfigError(f"{name} is its name already.")
    moving.refuse_clash(job.project, job.name, name)
    new = replace(job, name=name)
    with job.store.write(job.name) as connection:
        if runs.last_stored(connection, name):
            raise ConfigError(
                f"{name} has results of its own, which cannot be merged. Give another name, "
                f"or close the old one with `psi monitor retire {job.name}`."
            )
        if incidents.open_incidents(connection, name):  # It ran before its baseline had moved.
            _close(new, connection)
        monitors.rename(connection, job.name, name)
        renamed = Event("renamed", job.clock.now(), actor=actor, note=f"from {job.name}")
        incidents.record(connection, name, renamed)
        moving.rename(job.project, job.name, name)


def retire(job: Job, actor: str, reason: str) -> tuple[int, Path | None]:
    """Returns how many incidents were closed, and where its file went. The news is queued."""
    moved = moving.retire(job.project, job.name)
    with job.store.write(job.name) as connection:
        closed = _close(job, connection)
        retired = Event("retired", job.clock.now(), actor=actor, note=reason or None)
        incidents.record(connection, job.name, retired)
    return closed, moved


def _close(job: Job, connection: Connection) -> int:
    still_open = incidents.open_incidents(connection, job.name).values()
    alerting.supersede(job, connection, still_open, job.last_complete())
    alerting.announce(job, connection)
    return len(still_open)
