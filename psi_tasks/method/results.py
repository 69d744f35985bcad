"""Result: a finding beside the period before it, as commands and reports show it."""

import math
from collections.abc import Sequence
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


class Result(NamedTuple):
    run: Run
    finding: Finding
    #: None for a run that was not stored.
    revision: int | None = None
    #: The previous period's PSI against its baseline.
    last_psi: float | None = None
    #: The PSI from the previous period to this one, if one baseline governed both.
    psi_vs_previous: float | None = None

    def as_dict(self, with_bins: bool = True) -> dict[str, Any]:
        """The documented fields of `--format json`."""
        return {
            "monitor": self.run.monitor,
            "period": str(self.run.period),
            "segment": self.finding.segment or None,
            "baseline": self.run.baseline,
            "revision": self.revision,
            "last_psi": self.last_psi,
            "psi_vs_previous": self.psi_vs_previous,
        } | self.finding.as_dict(with_bins)


class Reading(NamedTuple):
    """A stored revision, read back."""

    revision: Revision
    evaluation: Evaluation
    results: Sequence[Result]


def results_of(
    evaluation: Evaluation, revision: int | None = None, previous: Evaluation | None = None
) -> list[Result]:
    """A finding that was loaded without its bins takes its counts from the evaluation's profile."""
    run = evaluation.run
    if previous is None:
        return [Result(run, finding, revision) for finding in evaluation.findings]
    same_bins = previous.run.baseline_digest == run.baseline_digest
    before = {(f.segment, f.feature): f for f in previous.findings}
    whole = [f for f in evaluation.findings if not f.segment]
    rules = {f.feature: stored_rules.of_finding(run.rules, f.feature) for f in whole}
    smoothing = {name: stored_rules.smoothing(own) for name, own in rules.items()}
    ordinary = {f.feature: sum(b.kind in ("range", "category") for b in f.bins) for f in whole}
    profiles = [e.profile.histograms for e in (previous, evaluation) if e.profile]
    results = []
    for finding in evaluation.findings:
        key, name = finding.segment, finding.feature
        last, step = before.get((key, name)), None
        if same_bins and last and last.psi is not None and finding.psi is not None:
            if last.bins and finding.bins:
                step = psi_between(last, finding, smoothing[name])
            else:
                earlier, later = profiles[0][key][name], profiles[1][key][name]
                step = drift.psi_of(ordinary[name], earlier, later, smoothing[name])
        results.append(Result(run, finding, revision, last.psi if last else None, step))
    return results


def psi_between(earlier: Finding, later: Finding, smoothing: Smoothing) -> float:
    """The PSI from one period's counts to another's, when both used the same bins."""
    counts: dict[tuple[str, str], list[float]] = {}
    for side, finding in enumerate((earlier, later)):
        for b in finding.bins:
            if b.actual_count or b.kind in ("range", "category"):
                counts.setdefault((b.kind, b.label), [0, 0])[side] += b.actual_count
    before, after = zip(*counts.values(), strict=True)
    return math.fsum(drift.contributions(before, after, earlier.rows, later.rows, smoothing))
