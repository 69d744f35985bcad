"""Gathers what a report shows, from the store alone, and writes the file whole or not at all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from psi_tasks.alerts.incidents import Condition, Key
from psi_tasks.config import Project
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Evaluation, Revision
from psi_tasks.method.results import Reading
from psi_tasks.pipeline import alerting, outcomes, results
from psi_tasks.pipeline.job import Clock, Job
from psi_tasks.pipeline.status import status
from psi_tasks.report import pages
from psi_tasks.report.dossier import Dossier, Sighting, last_sightings
from psi_tasks.report.output import replacing
from psi_tasks.report.payload import payload
from psi_tasks.report.questions import answers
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
        raise ConfigError(
            f"Cannot tell what to write to {path}. End its name in .html or .xlsx, "
            "or in / for a folder of pages."
        )
    dossier = _dossier(job, first, last)
    summary = _summary(job, dossier)
    with replacing(path) as draft:
        if path.suffix.lower() in _PAGES:
            draft.write_text(_page(job, dossier, summary), "utf-8")
        else:
            from psi_tasks.report.workbook import write_workbook

            readings = _readings(job, dossier.revisions)
            write_workbook(draft, dossier, summary, readings)
    return summary.verdict


def write_overview(
    project: Project, names: Sequence[str], path: Path, clock: Clock
) -> list[pages.Summary]:
    """One page for these monitors. One with a broken file is a row that says so."""
    if path.suffix.lower() not in _PAGES:
        raise ConfigError(
            f"The overview is a page, and {path} does not end in .html. "
            "For a folder with every monitor's page, end it in /. "
            "For a workbook, name a monitor: psi report MONITOR --output FILE.xlsx"
        )
    summaries = [summary for _, summary in _summaries(project, names, clock)]
    _write(path, pages.overview_page(summaries, clock.now()))
    return summaries


def write_folder(
    project: Project, names: Sequence[str], folder: Path, clock: Clock
) -> list[pages.Summary]:
    """Each monitor's page, and last the overview, so that it links to none that is not there."""
    summaries = []
    _write(folder / pages.LIBRARY, pages.chart_library())
    for job, summary in _summaries(project, names, clock):
        summaries.append(summary)
        if summary.dossier:
            page = _page(job, summary.dossier, summary, in_folder=True)
            _write(folder / pages.file_name(job.name), page)
    _write(folder / pages.INDEX, pages.overview_page(summaries, clock.now(), in_folder=True))
    return summaries


def _write(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, "utf-8")


def _summaries(
    project: Project, names: Sequence[str], clock: Clock
) -> Iterator[tuple[Job, pages.Summary]]:
    Store.of(project)  # A fault in what all monitors share stops the report.
    for name in names:
        job = Job(project, name, clock, on_record=True)
        try:
            yield job, _summary(job, _dossier(job, None, None))
        except ConfigError as error:
            point = Point("blind", "Its settings cannot be read", str(error))
            yield job, pages.Summary(name, Verdict.of([point]))


def _dossier(job: Job, first: str | None, last: str | None) -> Dossier:
    if first and last:
        job.monitor.parse_range(first, last)
    ends = (job.monitor.parse_period(text) if text else None for text in (first, last))
    health, now = status(job), job.clock.now()
    with job.store.read() as connection:
        revisions = runs.revisions(connection, job.name, earlier=True)
        history = incidents.history(connection, job.name)
        events = incidents.events_of(connection, job.name)
        silences = list(incidents.active_silences(connection, job.name, now).values())
        used = {baseline.version: baseline for baseline in baselines.used(connection, job.name)}
    whole = Dossier(job.name, job.monitor, now, revisions, health, history, events, silences, used)
    cohorts, vintages = outcomes.stored(job, earlier=True), outcomes.vintages(job)
    dossier = replace(whole, cohorts=cohorts, vintages=vintages).narrowed(*ends)
    return replace(dossier, sightings=_sightings(job, dossier))


def _sightings(job: Job, dossier: Dossier) -> dict[int, Sighting]:
    """An incident's own row holds only its newest figures, which a past range must not show."""

    def periods() -> Iterator[tuple[Period, Mapping[Key, Condition]]]:
        for revision in reversed(dossier.current):
            with job.store.read() as connection:
                evaluation = findings.load(connection, revision, bins="none")
            yield revision.run.period, alerting.observed(job, evaluation).wrong

    cohorts = ((c.run.period, outcomes.wrong(c)) for c in reversed(dossier.matured))
    of_cohorts = [i for i in dossier.outlasting if i.key.is_of_cohorts]
    of_periods = [i for i in dossier.outlasting if not i.key.is_of_cohorts]
    return last_sightings(of_periods, periods()) | last_sightings(of_cohorts, cohorts)


def _summary(job: Job, dossier: Dossier) -> pages.Summary:
    latest = _latest(job, dossier.current[-1]) if dossier.current else None
    wrong = alerting.observed(job, latest).wrong if latest else {}
    said = verdict(dossier, latest, wrong)
    return pages.Summary(job.name, said, dossier, latest, answers(dossier, latest, wrong))


def _latest(job: Job, revision: Revision) -> Evaluation:
    """Every finding, with the bins of the whole population's alone."""
    with job.store.read() as connection:
        whole = findings.load(connection, revision, pairs=())
        every = findings.load(connection, revision, bins="none")
    return replace(whole, findings=[*whole.findings, *(f for f in every.findings if f.segment)])


def _page(job: Job, dossier: Dossier, summary: pages.Summary, in_folder: bool = False) -> str:
    current, shown = {r.run.period: r for r in dossier.current}, dossier.statuses
    glances = ((p, _glances(job, current[p]) if p in current else ()) for p in dossier.periods)
    found = survey(glances, job.monitor.score)
    earlier = (r for r in dossier.revisions if not r.is_current and r.run.period in shown)
    replaced = ((revision, _glances(job, revision)) for revision in earlier)
    data = payload(dossier, found, _readings(job, dossier.current, found.kept), replaced)
    return pages.monitor_page(summary, found, data, in_folder)


def _glances(job: Job, revision: Revision) -> list[reporting.Glance]:
    with job.store.read() as connection:
        return reporting.glances(connection, revision)


def _readings(
    job: Job, revisions: Sequence[Revision], kept: frozenset[tuple[str, str]] | None = None
) -> Iterator[Reading]:
    """The whole population's findings, with the segments' that are kept. None keeps all."""
    for done, reading in enumerate(results.read(job, revisions, kept)):
        if done % 12 == 0:
            job.progress(f"Reading {reading.revision.run.period} ({done + 1} of {len(revisions)})")
        yield reading
