"""Fits and counts a sample's rows, and learns from its periods."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from psi_tasks.config import Feature
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.bins import Bins, NumericBins
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.periods import Period, bounds_of
from psi_tasks.core.profile import WHOLE, Profile
from psi_tasks.core.runs import History
from psi_tasks.core.words import few
from psi_tasks.method import learning
from psi_tasks.method.plan import Plan
from psi_tasks.method.timeline import Timeline
from psi_tasks.method.usual import PATTERN_PERIODS
from psi_tasks.pipeline import scores
from psi_tasks.pipeline.evaluate import PERIODS_PER_PASS
from psi_tasks.pipeline.job import Job
from psi_tasks.pipeline.references import References
from psi_tasks.sources.census import take_census
from psi_tasks.sources.fitting import fit_bins
from psi_tasks.sources.mean_scores import MeanScores
from psi_tasks.sources.rows import Rows, Tally
from psi_tasks.sources.samples import Opened


class Measured(NamedTuple):
    baseline: Baseline
    #: The whole population's counts in each period that has rows, if there are enough to learn.
    periods: Mapping[Period, Profile]


def measure(job: Job, opened: Opened, blank: Baseline, names: Collection[str]) -> Measured:
    """Fill in `blank`, whose bins are kept. The other named features are fitted."""
    _refuse_lacking(opened, [*names, *blank.segment_columns])
    if opened.periods:
        blank = _with_census(job, opened, blank)
    job.progress(f"Fitting bins on {opened.described}")
    fitted = fit(opened.rows, {n: job.monitor.feature(n) for n in names if n not in blank.bins})
    bins = {name: blank.bins.get(name) or fitted[name] for name in names}
    job.progress("Counting the reference rows")
    by_period: dict[Period, Profile] = {}
    means = _mean_scores(job, opened, bins)

    def count(bounds: Sequence[date]) -> Tally:
        rows = opened.table.rows(bounds)
        return (means.watching(rows) if means else rows).count(bins, blank.segment_columns)

    if len(opened.periods) < learning.FEWEST_PERIODS:
        profile = count(opened.bounds).profile()
    else:
        step = PERIODS_PER_PASS * (1 if blank.segment_columns else 8)
        profile = Profile.total(_by_period(count, opened.periods, step, by_period))
    baseline = replace(blank, bins=bins, profile=whole(profile, opened.described))
    baseline = replace(baseline, mean_scores=means.result(opened.bounds) if means else {})
    return Measured(scores.frozen(job, opened, baseline), by_period)


def learn(job: Job, opened: Opened, measured: Measured) -> dict[str, learning.Lesson]:
    if not (periods := measured.periods):
        return {}
    plan = Plan(job.monitor, measured.baseline, is_new=True)
    timeline = Timeline(plan, History())
    timeline.expected(max(periods).shift(1))
    whole_ones = {p: its for p, its in periods.items() if p not in timeline.usual.incomplete}

    def known(period: Period) -> Profile | str | None:
        return whole_ones.get(period, "was incomplete") if period in opened.periods else None

    references = References(job, plan, opened.table, timeline, list(periods), known)
    profiles = (replace(its, references=references.of(p)) for p, its in periods.items())
    return learning.learn(plan.standard(), profiles)


def fit(rows: Rows, features: Mapping[str, Feature]) -> dict[str, Bins]:
    bins, errors = fit_bins(rows, features)
    _refuse(errors)
    return bins


def whole(profile: Profile, described: str) -> Profile:
    """The profile, if it has rows and every column could be counted."""
    _refuse({**profile.errors, **profile.segment_errors})
    if not profile.rows[WHOLE]:
        raise ConfigError(f"There are no rows in {described}.")
    return profile


def _refuse_lacking(opened: Opened, names: Sequence[str]) -> None:
    errors = {}
    for name in names:
        try:
            opened.table.columns.find_countable(name)
        except ConfigError as error:
            errors[name] = f"In {opened.described}: {error}"
    if errors:
        remedy = f"Add {few([*errors], 20)} to those rows, or change the monitor's `features`."
        raise ConfigError("\n".join([*list(errors.values())[:5], remedy]))


def _with_census(job: Job, opened: Opened, blank: Baseline) -> Baseline:
    periods, table = opened.periods, opened.table
    job.refuse_unfinished(periods[-1])
    table.refuse_stray_times(bounds_of(periods))
    census = take_census(table, periods[0].start, periods[-1].end, job.today())
    period_rows = {str(period): sum(census.days(period)) for period in periods}
    if not any(period_rows.values()):
        raise ConfigError(
            f"{table.database.label} has no rows from {periods[0]} to {periods[-1]}. "
            f"{table.where_rows_are()} Check --from, --to, source.time_column and source.where."
        )
    day_rows = {str(p): census.days(p) for p in periods[-PATTERN_PERIODS:] if len(p.days) > 1}
    return replace(blank, period_rows=period_rows, day_rows=day_rows, undated=census.undated)


def _mean_scores(job: Job, opened: Opened, bins: Mapping[str, Bins]) -> MeanScores | None:
    score = str(job.monitor.score)
    own, inputs = bins.get(score), {name: its for name, its in bins.items() if name != score}
    if not (isinstance(own, NumericBins) and inputs):
        return None
    return MeanScores(opened.table, score, inputs, own.codes)


def _by_period(
    count: Callable[[Sequence[date]], Tally],
    window: Sequence[Period],
    step: int,
    kept: dict[Period, Profile],
) -> Iterator[Profile]:
    """Each period's counts, `step` periods a pass. What learning needs of them is put in `kept`."""
    for start in range(0, len(window), step):
        periods = window[start : start + step]
        tally = count(bounds_of(periods))
        for index, period in enumerate(periods):
            profile = tally.profile(index)
            if profile.rows[WHOLE]:
                histograms = {k: {} if k else its for k, its in profile.histograms.items()}
                kept[period] = Profile(profile.rows, histograms)
            yield profile


def _refuse(errors: Mapping[str, str]) -> None:
    if errors:
        raise ConfigError("\n".join(list(errors.values())[:5]))
