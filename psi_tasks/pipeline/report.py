"""Gathers what a report shows, from the store alone, and writes the file whole or not at all."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from psi_tasks.config import Project
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.runs import Revision
from psi_tasks.method.results import Reading
from psi_tasks.pipeline import alerting, results
from psi_tasks.pipeline.job import Clock, Job
from psi_tasks.pipeline.status import status
from psi_tasks.report import pages
from psi_tasks.report.dossier import Dossier, Survey
from psi_tasks.report.output import replacing
from psi_tasks.report.survey import survey
from psi_tasks.report.verdict import Point, Verdict, verdict
from psi_tasks.store import Store, baselines, findings, incidents, reporting, runs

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
    with replacing(path) as draft:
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
            job = Job(project, name, clock, on_record=True)
            summaries.append(_summary(job, _dossier(job, None, None)))
        except ConfigError as error:
            point = Point("blind", "Its settings cannot be read", str(error))
            summaries.append(pages.Summary(name, Verdict.of([point])))
    with replacing(path) as draft:
        draft.write_text(pages.overview_page(summaries, clock.now()), "utf-8")
    return summaries


def _dossier(job: Job, first: str | None, last: str | None) -> Dossier:
    if first and last:
        job.monitor.parse_range(first, last)
    ends = (job.monitor.parse_period(text) if text else None for text in (first, last))
    health = status(job)
    with job.store.read() as connection:
        revisions = runs.revisions(connection, job.name, earlier=True)
        history = incidents.history(connection, job.name)
        events = incidents.events_of(connection, job.name)
    whole = Dossier(job.name, job.monitor, job.clock.now(), revisions, health, history, events)
    return whole.narrowed(*ends)


def _summary(job: Job, dossier: Dossier) -> pages.Summary:
    latest = None
    if dossier.current:
        with job.store.read() as connection:
            latest = findings.load(connection, dossier.current[-1], with_bins=False)
    wrong = alerting.observed(job, latest).wrong if latest else {}
    return pages.Summary(job.name, verdict(dossier, latest, wrong), dossier, latest)


def _page(job: Job, dossier: Dossier, summary: pages.Summary) -> str:
    found = _survey(job, dossier.current)
    readings = _readings(job, dossier.current, found.kept)
    return pages.monitor_page(summary, found, _baselines(job, dossier), readings)


def _baselines(job: Job, dossier: Dossier) -> list[Baseline]:
    """As the store pinned them, whatever has become of their files."""
    used = {r.run.baseline for r in dossier.revisions}
    with job.store.read() as connection:
        return [b for b in baselines.used(connection, job.name) if b.version in used]


def _survey(job: Job, revisions: Sequence[Revision]) -> Survey:
    def glances(revision: Revision) -> list[reporting.Glance]:
        with job.store.read() as connection:
            return reporting.glances(connection, revision)

    return survey((revision.run.period, glances(revision)) for revision in revisions)


def _readings(
    job: Job, revisions: Sequence[Revision], kept: frozenset[tuple[str, str]] | None = None
) -> Iterator[Reading]:
    """The whole population's findings, with the segments' that are kept. None keeps all."""
    for done, reading in enumerate(results.read(job, revisions, kept)):
        if done % 12 == 0:
            job.progress(f"Reading {reading.revision.run.period} ({done + 1} of {len(revisions)})")
        yield reading
