"""Creates baselines, and shows how much a verdict owes to the number of bins."""

from collections.abc import Mapping, Sequence

from psi_tasks import __version__
from psi_tasks.baselines import file as baseline_file
from psi_tasks.config import Feature
from psi_tasks.core.baseline import IMPORTED_BINS, Baseline, Provenance
from psi_tasks.core.bins import Bins, NumericBins
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.findings import Finding
from psi_tasks.core.periods import Period, bounds_of
from psi_tasks.core.profile import WHOLE, Profile
from psi_tasks.core.redaction import redact
from psi_tasks.method.advice import SENSITIVITY_BINS, Sensitivity
from psi_tasks.method.judge import Standard, judge
from psi_tasks.method.usual import PATTERN_PERIODS
from psi_tasks.pipeline.job import Job
from psi_tasks.sources.census import take_census
from psi_tasks.sources.fitting import fit_bins
from psi_tasks.sources.rows import Rows


def create(
    job: Job,
    version: str,
    periods: Sequence[Period],
    author: str,
    reason: str,
    given: Mapping[str, Bins] | None = None,
    points: Mapping[str, tuple[float | None, ...]] | None = None,
    imported_from: str = "",
) -> Baseline:
    """Fit bins on the periods' rows, count them, and write the file. `given` bins are kept."""
    monitor = job.monitor
    baseline_file.refuse_existing(job.project, job.name, version)
    job.refuse_unfinished(periods[-1])
    given = given or {}
    with job.table() as table:
        table.refuse_stray_times(bounds_of(periods))
        for name in (*monitor.feature_names, *monitor.segments):
            table.columns.find_countable(name)
        census = take_census(table, periods[0].start, periods[-1].end, job.today())
        period_rows = [sum(census.days(period)) for period in periods]
        if not any(period_rows):
            raise ConfigError(
                f"{table.database.label} has no rows from {periods[0]} to {periods[-1]}. "
                f"{table.where_rows_are()} Check --from, --to, source.time_column and source.where."
            )
        rows = table.rows([periods[0].start, periods[-1].end])
        job.progress(f"Fitting bins on {sum(period_rows):,} rows")
        fitted = _fit(
            rows, {n: monitor.feature(n) for n in monitor.feature_names if n not in given}
        )
        bins = {name: given.get(name) or fitted[name] for name in monitor.feature_names}
        job.progress("Counting the reference rows")
        profile = _count(rows, bins, monitor.segments)
    Standard.of(monitor, bins, profile)  # Raises if `points` do not fit the bins.
    described = monitor.source.described
    described += IMPORTED_BINS + imported_from if imported_from else ""
    created = Baseline(
        job.name,
        version,
        provenance(job, author, reason, described, periods),
        bins,
        profile,
        monitor.segments,
        {str(period): count for period, count in zip(periods, period_rows, strict=True)},
        points or {},
        {str(p): census.days(p) for p in periods[-PATTERN_PERIODS:] if len(p.days) > 1},
        census.undated,
    )
    baseline_file.save(job.project, created)
    return created


def provenance(
    job: Job, author: str, reason: str, source: str, periods: Sequence[Period] = ()
) -> Provenance:
    created_at = job.clock.now().isoformat(timespec="seconds")
    window = (str(periods[0]), str(periods[-1])) if periods else (None, None)
    return Provenance(created_at, author, reason, __version__, redact(source), *window)


def sensitivity(job: Job, version: str, period: Period) -> list[Sensitivity]:
    """Refit the numeric features on the baseline's window at each bin count, and judge a period."""
    monitor, frozen = job.monitor, job.baseline(version)
    first, last = frozen.provenance.first_period, frozen.provenance.last_period
    if not (first and last):
        raise ConfigError(f"Baseline {version} was imported, so there are no rows to refit on.")
    window = monitor.parse_range(first, last)
    names = [n for n in monitor.feature_names if isinstance(frozen.bins.get(n), NumericBins)]
    rules = {name: monitor.rules(name) for name in names}
    findings: dict[str, dict[int, Finding]] = {name: {} for name in names}
    with job.table() as table:
        reference = table.rows([window[0].start, window[-1].end])
        for count in SENSITIVITY_BINS if names else ():
            job.progress(f"Judging {period} with {count} bins")
            changed = {"bins": count, "edges": None, "type": "numeric"}
            bins = _fit(
                reference, {n: monitor.feature(n).model_copy(update=changed) for n in names}
            )
            standard = Standard(bins, _count(reference, bins), rules, monitor.significance)
            for finding in judge(standard, _count(table.rows(bounds_of([period])), bins)):
                findings[finding.feature][count] = finding
    return [Sensitivity(name, by_count) for name, by_count in findings.items()]


def _fit(rows: Rows, features: Mapping[str, Feature]) -> dict[str, Bins]:
    bins, errors = fit_bins(rows, features)
    _refuse(errors)
    return bins


def _count(rows: Rows, bins: Mapping[str, Bins], segments: Sequence[str] = ()) -> Profile:
    profile = rows.count(bins, segments).profile()
    _refuse({**profile.errors, **profile.segment_errors})
    if not profile.rows[WHOLE]:
        raise ConfigError("The period has no rows. Choose another.")
    return profile


def _refuse(errors: Mapping[str, str]) -> None:
    if errors:
        raise ConfigError("\n".join(list(errors.values())[:5]))
