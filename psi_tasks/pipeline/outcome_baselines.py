"""A baseline's own outcomes: freezing them, and finding the version that has them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from psi_tasks.config.outcome import Outcome
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import column_of
from psi_tasks.method.outcomes.reference import freeze, serving
from psi_tasks.pipeline.job import Job
from psi_tasks.sources import open_table
from psi_tasks.sources.outcomes import Labelled, count_cohorts, count_reference, open_labels
from psi_tasks.sources.samples import Opened
from psi_tasks.sources.table import names_of


def serving_baseline(job: Job, outcome: Outcome, version: str) -> Baseline | None:
    listed = [use.version for use in job.monitor.baselines]
    versions = [job.baseline(name) for name in listed[listed.index(version) :]]
    return serving(outcome, str(job.monitor.score), versions)


def frozen(job: Job, outcome: Outcome, opened: Opened, baseline: Baseline) -> Baseline:
    """Outcomes that it has under the same definition stay, and gain any new segments."""
    score, old = str(job.monitor.score), baseline.outcomes
    old = old if old and (old.definition, old.score) == (outcome.definition, score) else None
    had = set(map(column_of, old.counts)) if old else set()
    columns = [column for column in job.monitor.segments if column not in had]
    if old and not columns:
        return baseline
    job.progress("Counting the reference outcomes")
    with _labelled(job, outcome, opened) as (labelled, periods):
        if old:
            cohorts = count_cohorts(labelled, score, old.scale, periods, columns)
            new = replace(old, counts={**freeze(old.scale, cohorts, {}).counts, **old.counts})
        else:
            new = count_reference(
                labelled, score, baseline.bins[score], periods, columns, job.today()
            )
    return replace(baseline, outcomes=replace(new, definition=outcome.definition, score=score))


@contextmanager
def _labelled(
    job: Job, outcome: Outcome, opened: Opened
) -> Iterator[tuple[Labelled, Sequence[Period]]]:
    """A development sample's own labels are taken as they are, unless it says when they came."""
    monitor, folder, source = job.monitor, job.project.folder, opened.source
    if not opened.periods and opened.has(outcome.column):
        known_at = outcome.known_at if opened.has(str(outcome.known_at)) else None
        outcome = outcome.model_copy(
            update={"join": None, "known_at": known_at, "unmatched": "unlabelled"}
        )
    if opened.periods or not outcome.known_at:
        with open_labels(opened.table, outcome, source, folder) as labelled:
            yield labelled, opened.periods
        return
    time = monitor.source.time_column
    if not opened.has(*names_of(time)):
        raise ConfigError(
            f"The sample has no {' or '.join(names_of(time))}, so `known_at` cannot hold its bads "
            f"to the horizon. Add it, or give the sample its own {outcome.column!r} at the "
            f"horizon, without {outcome.known_at!r}."
        )
    dated = source.model_copy(
        update={"time_column": time, "date_format": monitor.source.date_format}
    )
    with open_table(dated, monitor.zone, folder) as table:
        if not (days := table.dates_found()):
            raise ConfigError("No row of the sample has a date, which `known_at` needs.")
        first, last = (Period.containing(day, monitor.period) for day in days)
        with open_labels(table, outcome, dated, folder) as labelled:
            yield labelled, first.through(last)
