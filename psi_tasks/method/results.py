"""Result: a finding beside the period before it, as commands and reports show it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from psi_tasks.config import Smoothing
from psi_tasks.core.findings import Finding
from psi_tasks.core.runs import Evaluation, Revision, Run
from psi_tasks.method import drift, stored_rules

#: The documented fields of a result, without its bins.
FIELDS = (
    *("monitor", "period", "segment", "feature", "psi", "band", "status", "reference"),
    *("psi_vs_baseline", "baseline", "revision", "rows", "baseline_rows", "last_psi"),
    *("psi_vs_previous", "p_value", "adjusted_p_value", "critical_value", "warn_at", "alert_at"),
    *("checks", "score_shift", "associated_shift", "mean_score", "share_at_cutoff", "explanation"),
)


@dataclass(frozen=True)
class Result:
    run: Run
    finding: Finding
    #: None for a run that was not stored.
    revision: int | None = None
    #: The previous period's PSI against its baseline.
    last_psi: float | None = None
    #: The PSI from the previous period to this one, if one baseline governed both.
    psi_vs_previous: float | None = None

    def as_dict(self) -> dict[str, Any]:
        """The documented fields of `--format json`."""
        return {
            "monitor": self.run.monitor,
            "period": str(self.run.period),
            "segment": self.finding.segment or None,
            "baseline": self.run.baseline,
            "revision": self.revision,
            "last_psi": self.last_psi,
            "psi_vs_previous": self.psi_vs_previous,
        } | self.finding.as_dict()


class Reading(NamedTuple):
    """A stored revision, read back."""

    revision: Revision
    evaluation: Evaluation
    results: Sequence[Result]


def results_of(
    evaluation: Evaluation, revision: int | None = None, previous: Evaluation | None = None
) -> list[Result]:
    run = evaluation.run
    if previous is None:
        return [Result(run, finding, revision) for finding in evaluation.findings]
    same_bins = previous.run.baseline_digest == run.baseline_digest
    before = {(f.segment, f.feature): f for f in previous.findings}
    names = {finding.feature for finding in evaluation.findings}
    smoothing = {n: stored_rules.smoothing(stored_rules.of_finding(run.rules, n)) for n in names}
    results = []
    for finding in evaluation.findings:
        last = before.get((finding.segment, finding.feature))
        step = (
            psi_between(last, finding, smoothing[finding.feature]) if last and same_bins else None
        )
        results.append(Result(run, finding, revision, last.psi if last else None, step))
    return results


def psi_between(earlier: Finding, later: Finding, smoothing: Smoothing) -> float | None:
    """The PSI from one period's counts to another's, when both used the same bins."""
    if earlier.psi is None or later.psi is None:
        return None
    counts: dict[tuple[str, str], list[float]] = {}
    for side, finding in enumerate((earlier, later)):
        for b in finding.bins:
            if b.actual_count or b.kind in ("range", "category"):
                counts.setdefault((b.kind, b.label), [0, 0])[side] += b.actual_count
    before, after = zip(*counts.values(), strict=True)
    return math.fsum(drift.contributions(before, after, earlier.rows, later.rows, smoothing))
