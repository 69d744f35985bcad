"""Gathers what a report shows, from the store alone, and writes the file whole or not at all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from psi_tasks.alerts.incidents import RUN_FAILED
from psi_tasks.config import Project
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.errors import ConfigError, PsiError
from psi_tasks.core.periods import EXAMPLES, Period
from psi_tasks.core.runs import Evaluation, Revision
from psi_tasks.pipeline.job import Clock, Job
from psi_tasks.pipeline.results import results_of
from psi_tasks.pipeline.status import status
from psi_tasks.report import pages
from psi_tasks.report.dossier import Dossier, Reading, Survey
from psi_tasks.report.survey import survey
from psi_tasks.report.verdict import Point, Verdict, verdict
from psi_tasks.store import Store, incidents, reporting, runs

_PAGES = (".html", ".htm")


def monitor_html(job: Job, first: str | None = None, last: str | None = None) -> str:
    """The monitor's page, for the periods from `first` to `last`, or for all of them."""
    dossier = _dossier(job, first, last)
    return _page(job, dossier, _summary(job, dossier))


def write_report(
    job: Job, path: Path, first: str | None = None, last: str | None = None
) -> Verdict:
    """A page or a workbook, as the file's name says."""
    if path.suffix.lower() not in (*_PAGES, ".xlsx"):
        raise ConfigError(f"Cannot tell what to write to {path}. End its name in .html or .xlsx.")
    dossier = _dossier(job, first, last)
    summary = _summary(job, dossier)
    with _replacing(path) as draft:
        if path.suffix.lower() in _PAGES:
            draft.write_text(_page(job, dossier, summary), "utf-8")
        else:
            from psi_tasks.report.workbook import write_workbook

            readings = _readings(job, dossier.revisions)
            write_workbook(draft, dossier, summary.verdict, _baselines(job, dossier), readings)
    return summary.verdict


def write_overview(
    project: Project, names: Sequence[str], path: Path, clock: Clock
) -> list[pages.Summary]:
    """One page for these monitors. One with a broken file is a row that says so."""
    if path.suffix.lower() not in _PAGES:
        raise ConfigError(
            f"The overview is a page, and {path} does not end in .html. "
            "For a workbook, name a monitor: psi report MONITOR --output FILE.xlsx"
        )
    Store.of(project)  # A fault in what all monitors share stops the report.
    summaries = []
    for name in names:
        try:
            job = Job(project, name, clock)
            summaries.append(_summary(job, _dossier(job, None, None)))
        except ConfigError as error:
            point = Point("blind", "Its settings cannot be read", str(error))
            summaries.append(pages.Summary(name, Verdict(point.level, point.headline, [point])))
    with _replacing(path) as draft:
        draft.write_text(pages.overview_page(summaries, clock.now()), "utf-8")
    return summaries


def _dossier(job: Job, first: str | None, last: str | None) -> Dossier:
    if first and last:
        job.monitor.parse_range(first, last)
    opening = job.monitor.parse_period(first) if first else None
    start = opening.start if opening else date.min
    end = job.monitor.parse_period(last).end if last else date.max

    def within(period: Period) -> bool:
        return period.start < end and period.end > start

    def overlaps(incident: incidents.Record) -> bool:
        closed = incident.closed_period
        # A run that fails now bears on a report that is meant to reach the present.
        if incident.key == RUN_FAILED and not closed and not newer:
            return True
        return _named(incident.opened_period).start < end and not (
            closed and _named(closed).end <= start
        )

    health = status(job)
    newest = health.last_period
    newer = newest if newest and newest.start >= end else None
    with job.store.read() as connection:
        revisions = runs.revisions(connection, job.name, earlier=True)
        history = list(filter(overlaps, incidents.history(connection, job.name)))
        events = incidents.events_of(connection, job.name)
    stored = {r.run.period for r in revisions if r.run.period.length == job.monitor.period}
    # Periods that were asked for, from before the first result, are missing too.
    begun = min(stored or health.overdue)
    before = opening.through(begun.shift(-1)) if opening else []
    shown = {None, *(incident.id for incident in history)}
    return Dossier(
        job.name,
        job.monitor,
        job.clock.now(),
        revisions=[r for r in revisions if within(r.run.period)],
        gaps=list(filter(within, [*before, *health.gaps])),
        overdue=list(filter(within, health.overdue)),
        newer=newer,
        incidents=history,
        events=[event for event in events if event.incident_id in shown],
        undelivered=0 if newer else health.undelivered,
    )


def _named(label: str) -> Period:
    """An incident may date from when the monitor's periods had another length."""
    for length in EXAMPLES:
        try:
            return Period.parse(label, length)
        except ConfigError:
            continue
    raise PsiError(f"The store holds an incident whose period, {label!r}, is not one.")


def _summary(job: Job, dossier: Dossier) -> pages.Summary:
    newest = dossier.current[-1:]
    latest = _load(job, newest[0], frozenset()) if newest else None
    return pages.Summary(job.name, verdict(dossier, latest, _survey(job, newest)), dossier, latest)


def _page(job: Job, dossier: Dossier, summary: pages.Summary) -> str:
    found = _survey(job, dossier.current)
    readings = _readings(job, dossier.current, found.kept)
    return pages.monitor_page(summary, found, _baselines(job, dossier), readings)


def _baselines(job: Job, dossier: Dossier) -> list[Baseline]:
    """As the store pinned them, whatever has become of their files."""
    used = {r.run.baseline for r in dossier.revisions}
    with job.store.read() as connection:
        return [b for b in runs.used_baselines(connection, job.name) if b.version in used]


def _survey(job: Job, revisions: Sequence[Revision]) -> Survey:
    def glances(revision: Revision) -> list[reporting.Glance]:
        with job.store.read() as connection:
            return reporting.glances(connection, revision)

    return survey((revision.run.period, glances(revision)) for revision in revisions)


def _load(job: Job, revision: Revision, kept: frozenset[tuple[str, str]] | None) -> Evaluation:
    """The whole population's findings, with the segments' that are kept. None keeps all."""
    with job.store.read() as connection:
        return runs.load(connection, revision, kept)


def _readings(
    job: Job, revisions: Sequence[Revision], kept: frozenset[tuple[str, str]] | None = None
) -> Iterator[Reading]:
    """One revision at a time, so that memory does not grow with the periods."""
    with job.store.read() as connection:
        current = {r.run.period: r for r in runs.revisions(connection, job.name)}
    previous: Evaluation | None = None
    for done, revision in enumerate(revisions):
        if done % 12 == 0:
            job.progress(f"Reading {revision.run.period} ({done + 1} of {len(revisions)})")
        before = current.get(revision.run.period.shift(-1))
        if not (before and previous and previous.run == before.run):
            previous = _load(job, before, kept) if before else None
        evaluation = _load(job, revision, kept)
        steps = [r.psi_vs_previous for r in results_of(evaluation, previous=previous)]
        yield Reading(revision, evaluation, steps)
        previous = evaluation


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A draft in a scratch folder beside the file, which takes its place once it is whole."""
    try:
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".psi-report-", dir=target.parent) as scratch:
            draft = Path(scratch) / "draft"
            yield draft
            draft.replace(target)
    except OSError as error:
        raise PsiError(
            f"Cannot write {path}: {error.strerror or error}. Give another --output."
        ) from None
