"""Creates and extends baselines. The file is written last, so a failure leaves nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from psi_tasks import __version__
from psi_tasks.baselines import file as baseline_file
from psi_tasks.config.sample import Sample
from psi_tasks.core.baseline import IMPORTED_BINS, Baseline, Provenance
from psi_tasks.core.bins import Bins
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import WHOLE, Profile
from psi_tasks.core.redaction import redact
from psi_tasks.method import extending, learning
from psi_tasks.method.standard import Standard
from psi_tasks.pipeline import freezing
from psi_tasks.pipeline.job import Job
from psi_tasks.sources.samples import Opened, open_sample


class Written(NamedTuple):
    baseline: Baseline
    #: What its author should know.
    notes: Sequence[str] = ()


def create(
    job: Job,
    version: str,
    sample: Sample,
    author: str,
    reason: str,
    given: Mapping[str, Bins] | None = None,
    points: Mapping[str, tuple[float | None, ...]] | None = None,
    imported_from: str = "",
) -> Written:
    """Fit bins on the sample's rows, count them, and write the file. `given` bins are kept."""
    monitor = job.monitor
    baseline_file.refuse_existing(job.project, job.name, version)
    with open_sample(sample, monitor, job.project.folder, job.today()) as opened:
        described = opened.described + (IMPORTED_BINS + imported_from if imported_from else "")
        blank = _blank(job, version, provenance(job, author, reason, described, sample.periods))
        blank = replace(blank, bins=given or {}, points=points or {}, sample=sample.recorded)
        measured = freezing.measure(job, opened, blank, monitor.feature_names)
        Standard.of(monitor, measured.baseline.bins, measured.baseline.profile)  # Checks `points`.
        written = _finished(job, opened, measured)
    baseline_file.save(job.project, written.baseline)
    if monitor.source.where and not sample.periods:
        unfiltered = (
            "The monitor's `where` was not applied to the sample. To filter it, use --query."
        )
        return written._replace(notes=[*written.notes, unfiltered])
    return written


def extend(
    job: Job, old: Baseline, version: str, sample: Sample | None, author: str, reason: str
) -> Written:
    """The old bins and counts, plus what the monitor has gained. By default, on the same rows."""
    monitor = job.monitor
    baseline_file.refuse_existing(job.project, job.name, version)
    with open_sample(
        sample or Sample.of(old, monitor), monitor, job.project.folder, job.today()
    ) as opened:
        # Other rows need not hold the old columns, unless there are new segments to count them in.
        needs_all = bool({*monitor.segments} - {*old.segment_columns})
        names, columns = (
            [name for name in wanted if needs_all or name not in had or opened.has(name)]
            for wanted, had in [
                (monitor.feature_names, old.bins),
                (monitor.segments, old.segment_columns),
            ]
        )
        window = f", {opened.periods[0]} to {opened.periods[-1]}" if opened.periods else ""
        made = provenance(job, author, reason, opened.described + window)
        blank = replace(_blank(job, version, made), bins=old.bins, segment_columns=tuple(columns))
        fresh = freezing.measure(job, opened, blank, names)
        merged = fresh._replace(baseline=extending.extended(old, fresh.baseline))
        new, notes = _finished(job, opened, merged)
    added, rows = extending.additions(old, new), fresh.baseline.profile.rows[WHOLE]
    extends = f"{old.version}, with {added or 'nothing'} from {rows:,} rows of {made.source}"
    rest = {key: getattr(old.provenance, key) for key in ("source", "first_period", "last_period")}
    new = replace(new, provenance=replace(made, extends=extends, **rest))
    baseline_file.save(job.project, new)
    return Written(new, [f"It extends {extends}.", *notes])


def provenance(
    job: Job, author: str, reason: str, source: str, periods: Sequence[Period] = ()
) -> Provenance:
    created_at = job.clock.now().isoformat(timespec="seconds")
    window = (str(periods[0]), str(periods[-1])) if periods else (None, None)
    return Provenance(created_at, author, reason, __version__, redact(source), *window)


def _blank(job: Job, version: str, made: Provenance) -> Baseline:
    return Baseline(job.name, version, made, {}, Profile.total([]), job.monitor.segments)


def _finished(job: Job, opened: Opened, measured: freezing.Measured) -> Written:
    """With its learned limits and its outcomes. What it has of either already, it keeps."""
    lessons, baseline = freezing.learn(job, opened, measured), measured.baseline
    monitor = job.monitor
    rules = {name: monitor.rules(name) for name in [*monitor.feature_names, *monitor.segments]}
    baseline = replace(baseline, learned=learning.updated(baseline.learned, lessons))
    learning.refuse_unlearned(baseline.learned, rules)
    if monitor.outcome:
        from psi_tasks.pipeline import outcome_baselines

        baseline = outcome_baselines.frozen(job, monitor.outcome, opened, baseline)
    return Written(baseline, list(learning.advise(lessons, rules, baseline)))
