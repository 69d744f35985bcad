"""Shows how much a verdict owes to the number of bins."""

from dataclasses import replace

from psi_tasks.config.sample import Sample
from psi_tasks.core.bins import NumericBins
from psi_tasks.core.findings import Finding
from psi_tasks.core.periods import Period, bounds_of
from psi_tasks.core.references import BASELINE
from psi_tasks.method.advice import SENSITIVITY_BINS, Sensitivity
from psi_tasks.method.judge import judge
from psi_tasks.method.plan import Plan
from psi_tasks.method.standard import Standard
from psi_tasks.pipeline.freezing import fit, whole
from psi_tasks.pipeline.job import Job
from psi_tasks.sources.samples import open_sample


def sensitivity(
    job: Job, version: str, period: Period, sample: Sample | None = None
) -> list[Sensitivity]:
    """Refit the numeric features on the baseline's rows at each bin count, and judge a period."""
    monitor, frozen = job.monitor, job.baseline(version)
    sample, plan = sample or Sample.of(frozen, monitor), Plan(monitor, frozen)
    names = [name for name, bins in plan.bins.items() if isinstance(bins, NumericBins)]
    rules = {name: replace(plan.standard().rules[name], reference=BASELINE) for name in names}
    findings: dict[str, dict[int, Finding]] = {name: {} for name in names}
    with (
        open_sample(sample, monitor, job.project.folder, job.today()) as opened,
        job.reading(period),
        job.table(period) as table,
    ):
        for count in SENSITIVITY_BINS if names else ():
            job.progress(f"Judging {period} with {count} bins")
            changed = {"bins": count, "edges": None, "type": "numeric"}
            bins = fit(
                opened.rows, {n: monitor.feature(n).model_copy(update=changed) for n in names}
            )
            expected = whole(opened.rows.count(bins).profile(), opened.described)
            actual = whole(table.rows(bounds_of([period])).count(bins).profile(), str(period))
            for finding in judge(Standard(bins, expected, rules, monitor.significance), actual):
                findings[finding.feature][count] = finding
    return [Sensitivity(name, by_count) for name, by_count in findings.items()]
