"""Finding: the verdict on one feature, in one segment and period."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any, Literal, NamedTuple

from psi_tasks.core.bins import Kind
from psi_tasks.core.checks import CHECKS
from psi_tasks.core.edges import short_labels
from psi_tasks.core.references import ReferenceKind

Band = Literal["stable", "moderate", "major"]
Status = Literal["ok", "inconclusive", "warn", "no_data", "error", "alert"]

#: From least to most in need of attention.
STATUSES: tuple[Status, ...] = ("ok", "inconclusive", "warn", "no_data", "error", "alert")


class BinResult(NamedTuple):
    """Shares are as counted; `contribution` is after smoothing."""

    label: str
    kind: Kind
    expected_count: float
    actual_count: float
    expected_share: float
    actual_share: float
    contribution: float
    points: float | None = None


def bin_results(rows: Iterable[Iterable[Any]]) -> tuple[BinResult, ...]:
    """Each row has all of the fields, in order. A wide monitor makes millions."""
    return tuple(map(tuple.__new__, repeat(BinResult), rows))


class Check(NamedTuple):
    """A material change in the data. It has failed if it is also beyond sampling noise."""

    name: str
    detail: str
    failed: bool = True
    #: Bad enough to be an alert, whatever the check's ordinary severity.
    grave: bool = False


class ExpectationResult(NamedTuple):
    """What one expectation found in a period. It never holds a row's value."""

    name: str
    critical: bool
    passed: bool
    detail: str = ""


class Finding(NamedTuple):
    segment: str
    feature: str
    status: Status
    rows: int
    baseline_rows: int
    warn_at: float
    alert_at: float
    psi: float | None = None
    band: Band | None = None
    p_value: float | None = None
    adjusted_p_value: float | None = None
    #: The PSI is at or over `warn_at`, and beyond sampling noise.
    drifted: bool = False
    critical_value: float | None = None
    checks: tuple[Check, ...] = ()
    bins: tuple[BinResult, ...] = ()
    score_shift: float | None = None
    #: Why there is no PSI.
    note: str | None = None
    #: What the PSI, `baseline_rows` and the bins' expected counts are of.
    reference: ReferenceKind = "baseline"
    psi_vs_baseline: float | None = None
    #: A moving reference's periods, or why the baseline stood in for it.
    reference_note: str | None = None
    #: For an input: the move in the mean score that goes with its drift.
    associated_shift: float | None = None
    #: For the score, in a monitor with an `outcome` or a `cutoff`.
    mean_score: float | None = None
    share_at_cutoff: float | None = None

    @property
    def failed_checks(self) -> list[str]:
        return [check.name for check in self.checks if check.failed]

    @property
    def is_news(self) -> bool:
        return is_own_news(self.status, self.drifted, self.failed_checks)

    def as_dict(self, with_bins: bool = True) -> dict[str, Any]:
        bins = (dict(zip(BinResult._fields, b, strict=True)) for b in self.bins)
        return {
            "feature": self.feature,
            "rows": self.rows,
            "baseline_rows": self.baseline_rows,
            "psi": self.psi,
            "band": self.band,
            "status": self.status,
            "p_value": self.p_value,
            "adjusted_p_value": self.adjusted_p_value,
            "critical_value": self.critical_value,
            "warn_at": self.warn_at,
            "alert_at": self.alert_at,
            "checks": self.failed_checks,
            "score_shift": self.score_shift,
            "associated_shift": self.associated_shift,
            "mean_score": self.mean_score,
            "share_at_cutoff": self.share_at_cutoff,
            "reference": self.reference,
            "psi_vs_baseline": self.psi_vs_baseline,
            "explanation": self.explain(),
            **({"bins": list(bins)} if with_bins else {}),
        }

    def explain(self, movers: int = 3) -> str:
        """Why the status is not `ok`, and what a moving reference was, in a line."""
        if self.status == "ok" and not self.reference_note:
            return ""
        parts = [self.note.rstrip(".")] if self.note else []
        parts += [f"{check.name}: {check.detail}" for check in self.checks if check.failed]
        if self.band not in (None, "stable"):
            parts.append(self.describe_movers(movers) if self.drifted else "within sampling noise")
        return "; ".join(filter(None, [*parts, self.reference_note]))

    def describe_scores(self, cutoff: float | None) -> str:
        """For the score's finding, in a sentence. Empty if they were not summed."""
        if self.mean_score is None:
            return ""
        share = self.share_at_cutoff
        at_cutoff = "" if share is None else f", and {share:.1%} are at or above {cutoff:g}"
        return f"The mean score is {self.mean_score:.4g}{at_cutoff}."

    def movers(self, count: int = 3) -> list[BinResult]:
        """The bins that contribute most to the PSI."""
        ranked = sorted(self.bins, key=lambda b: -b.contribution)
        return [b for b in ranked[:count] if b.contribution > 0]

    def describe_movers(self, count: int = 3) -> str:
        labels = short_labels([(b.label, b.kind) for b in self.bins])
        return "; ".join(
            f"{labels[self.bins.index(b)]} {'up' if b.actual_share > b.expected_share else 'down'} "
            f"from {b.expected_share:.1%} to {b.actual_share:.1%}"
            for b in self.movers(count)
        )


def is_own_news(status: str, drifted: bool, failed_checks: Iterable[str]) -> bool:
    """It needs attention for a reason of its own, and not only for its period's."""
    own = any(name and CHECKS[name].scope != "period" for name in failed_checks)
    return drifted or status == "error" or own


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=STATUSES.index, default="no_data")


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (-STATUSES.index(f.status), -(f.psi or 0)))
