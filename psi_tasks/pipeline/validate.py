"""Checks that a monitor could run: config, baselines, channels, connection and columns."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from psi_tasks import expectations
from psi_tasks.config.outcome import Outcome
from psi_tasks.core.bins import NumericBins
from psi_tasks.core.errors import ConfigError, PsiError
from psi_tasks.core.periods import Period, bounds_of
from psi_tasks.core.redaction import redact
from psi_tasks.method.plan import Plan
from psi_tasks.method.timeline import Timeline
from psi_tasks.pipeline.census import census_for
from psi_tasks.pipeline.evaluate import plan_for
from psi_tasks.pipeline.job import Job
from psi_tasks.pipeline.run import history_if_any
from psi_tasks.sources.table import Table
from psi_tasks.store import baselines


@dataclass
class Validation:
    problems: list[PsiError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def step(self) -> Iterator[None]:
        """A failed step is recorded, and the next one still runs."""
        try:
            yield
        except PsiError as error:
            self.problems.append(error)


def validate(job: Job, offline: bool = False) -> Validation:
    """No rows are scanned. `offline`, nothing is read but the config folder."""
    found = Validation()
    with found.step():
        monitor = job.monitor
    if found.problems:
        return found
    plans = []
    for version in dict.fromkeys(use.version for use in monitor.baselines):
        with found.step():
            plan = plan_for(job, version)
            plan.standard()
            plans.append(plan)
    latest = next((p for p in plans if p.baseline.version == monitor.baselines[-1].version), None)
    if latest:
        found.problems += [ConfigError(e) for errors in latest.unfrozen for e in errors.values()]
        found.notes += latest.ignored_settings()
    if latest and monitor.outcome:
        from psi_tasks.pipeline.outcome_baselines import serving_baseline

        with found.step():
            serving_baseline(job, monitor.outcome, latest.baseline.version)
    if not (monitor.notify.page or monitor.notify.digest):
        found.notes.append("`notify` names no channel, so nobody will hear of drift.")
    if offline:
        with found.step():
            expectations.check_offline(monitor, job.project.folder)
        return found
    for plan in plans:
        with found.step(), job.store.read() as connection:
            baselines.refuse_changed(connection, job.name, plan.baseline)
    with found.step(), job.table() as table:
        _check_source(job, table, latest, found)
        if monitor.outcome:
            _check_labels(job, table, monitor.outcome)
    _check_channels(job, found)
    return found


def statements(job: Job, period: Period) -> list[str]:
    """What a run would send to count the period. None of it is sent."""
    plan = plan_for(job, job.monitor.version_for(period))
    with job.table() as table:
        table.dry_run = True
        table.refuse_stray_times(bounds_of([period]))
        table.rows(bounds_of([period])).count(plan.bins, plan.segments)
        census_for(job, table, Timeline(plan, history_if_any(job, period)), [period])
        required, optional = table.database.dialect.session(job.monitor.source.timeout)
    return [redact(sql) for sql in (*required, *optional, *table.statements)]


def _check_source(job: Job, table: Table, plan: Plan | None, found: Validation) -> None:
    with found.step():
        table.time.within(bounds_of([job.last_complete()]))
    with found.step():
        table.try_filter()
        if job.monitor.completeness.undated and table.undated_skipped:
            found.notes.append(table.undated_skipped)
    with found.step():
        expectations.check(job.monitor, job.project.folder, table)
    rows, bins = table.rows(), plan.bins if plan else {}
    for name in dict.fromkeys([*job.monitor.feature_names, *job.monitor.segments]):
        with found.step():
            stated = job.monitor.feature(name).stated_type == "numeric"
            rows.locate(name, isinstance(bins[name], NumericBins) if name in bins else stated)


def _check_labels(job: Job, table: Table, outcome: Outcome) -> None:
    from psi_tasks.sources.outcomes import open_labels

    table.dry_run = True
    with open_labels(table, outcome, job.monitor.source, job.project.folder) as labelled:
        for key in outcome.join.key if outcome.join else ():
            for side in (table, labelled.labels):
                side.columns.find(key)


def _check_channels(job: Job, found: Validation) -> None:
    for name in dict.fromkeys([*job.monitor.notify.page, *job.monitor.notify.digest]):
        from psi_tasks.alerts import channels

        with found.step():
            channels.check(name, job.project.settings.channels[name])
