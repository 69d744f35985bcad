"""OutcomeResult: the verdict on a model in one cohort and segment."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from psi_tasks.core.findings import Check, Status
from psi_tasks.core.fingerprint import fingerprint
from psi_tasks.core.outcomes import Cohort

OutcomeStatus = Status | Literal["pending"]

#: The band of rows whose score is missing or special. It decides nothing.
UNSCORED = "(no score)"


class OutcomeBand(NamedTuple):
    label: str
    #: The labelled ones.
    rows: int
    bads: int
    expected_bads: float
    #: Its bad rate over the cohort's.
    lift: float | None
    #: Jeffreys' test, then the binomial test. Each is small when there are too many bads.
    p_value: float | None
    binomial_p_value: float | None
    unlabelled_rows: int


@dataclass(frozen=True)
class OutcomeResult:
    """The figures are of this cohort alone. The status and checks may be of a pool."""

    period: str
    segment: str
    baseline: str
    status: OutcomeStatus
    rows: int = 0
    labelled_rows: int = 0
    bads: int = 0
    expected_bads: float | None = None
    auc: float | None = None
    auc_se: float | None = None
    gini: float | None = None
    ks: float | None = None
    iv: float | None = None
    hosmer_lemeshow: float | None = None
    baseline_gini: float | None = None
    expected_gini: float | None = None
    #: Those that are material. One has failed if it is significant too.
    material: tuple[Check, ...] = ()
    #: How many cohorts the status was judged on.
    pooled_periods: int = 0
    bands: tuple[OutcomeBand, ...] = ()
    #: What keeps it from being `ok`, other than a check.
    note: str | None = None

    @property
    def checks(self) -> list[str]:
        """The names of those that failed."""
        return [check.name for check in self.material if check.failed]

    @property
    def labelled_share(self) -> float | None:
        return self.labelled_rows / self.rows if self.rows else None

    def explain(self) -> str:
        """Why the status is not `ok`, in a line."""
        parts = [self.note.rstrip(".")] if self.note else []
        for check in self.material:
            noise = "" if check.failed else ", within sampling noise"
            parts.append(f"{check.name}: {check.detail}{noise}")
        return "; ".join(parts)

    def as_dict(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in _FIELDS}
        return plain | {"explanation": self.explain(), "bands": [b._asdict() for b in self.bands]}


_FIELDS = (
    *("period", "segment", "baseline", "status", "rows", "labelled_rows", "labelled_share"),
    *("bads", "expected_bads", "auc", "auc_se", "gini", "ks", "iv", "hosmer_lemeshow"),
    *("baseline_gini", "expected_gini", "checks", "pooled_periods"),
)


def outcome_digest(baseline_digest: str, cohort: Cohort, results: Iterable[OutcomeResult]) -> str:
    """Of the counts and the verdicts. It tells whether a recount is a new revision."""
    verdicts = sorted((r.segment, r.status, r.checks, r.pooled_periods) for r in results)
    return fingerprint({"baseline": baseline_digest, **cohort.digested, "verdicts": verdicts})
