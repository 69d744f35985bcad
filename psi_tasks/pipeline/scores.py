"""What the score says before any label arrives. A score that is not a number says nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from psi_tasks.config import Monitor
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.bins import Bins, NumericBins
from psi_tasks.core.errors import PsiError
from psi_tasks.core.profile import WHOLE, Scores
from psi_tasks.method.plan import Plan
from psi_tasks.pipeline.job import Job
from psi_tasks.sources.samples import Opened
from psi_tasks.sources.table import Table


def frozen(job: Job, opened: Opened, baseline: Baseline) -> Baseline:
    """With the sample's own summary."""
    for found in _summaries(job.monitor, baseline.bins, opened.table, opened.bounds):
        return replace(baseline, scores=found.get(WHOLE), cutoff=job.monitor.cutoff)
    return baseline


def of_periods(
    job: Job, plan: Plan, table: Table, bounds: Sequence[date]
) -> dict[int, dict[str, Scores]]:
    """By the period's position. A failure here must not cost the period its PSI."""
    try:
        return dict(enumerate(_summaries(plan.monitor, plan.bins, table, bounds, plan.segments)))
    except PsiError as error:
        job.note(f"The mean score is unknown. {error}")
        return {}


def _summaries(
    monitor: Monitor,
    bins: Mapping[str, Bins],
    table: Table,
    bounds: Sequence[date],
    segments: Sequence[str] = (),
) -> list[dict[str, Scores]]:
    own, is_wanted = bins.get(str(monitor.score)), monitor.outcome or monitor.cutoff is not None
    if not (is_wanted and isinstance(own, NumericBins)):
        return []
    from psi_tasks.sources.outcomes import summarise_scores

    found = summarise_scores(table, str(monitor.score), bounds, segments, own.codes, monitor.cutoff)
    return [{key: summary.scores for key, summary in period.items()} for period in found]
