"""What a task's log says of a stored period."""

from collections.abc import Iterator

from psi_tasks.core.findings import Finding, worst_first
from psi_tasks.core.runs import Evaluation

_MOST_FINDINGS = 30


def lines(evaluation: Evaluation) -> Iterator[str]:
    """The whole population's findings, worst first, then the segments' that need attention."""
    run = evaluation.run
    yield f"{run.monitor} {run.period} is {run.status}: {run.rows:,} rows, baseline {run.baseline}."
    ranked = worst_first(evaluation.findings)
    found = [f for f in ranked if not f.segment] + [f for f in ranked if f.segment and f.is_news]
    yield from map(_finding, found[:_MOST_FINDINGS])
    if len(found) > _MOST_FINDINGS:
        command = f"psi results {run.monitor} --period {run.period} --all"
        yield f"{len(found) - _MOST_FINDINGS:,} more: `{command}`."
    for result in evaluation.expectations:
        if not result.passed:
            yield f"Expectation {result.name} failed: {result.detail}"


def _finding(f: Finding) -> str:
    about = f"{f.feature} in {f.segment}" if f.segment else f.feature
    psi = "no PSI" if f.psi is None else f"PSI {f.psi:.3f}"
    return f"{about}: {f.status}, {psi}. {f.explain()}".strip()
