"""OutcomeResult: the verdict on a model in one cohort and segment."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal, NamedTuple

from psi_tasks.core.findings import Check, Status
from psi_tasks.core.fingerprint import fingerprint
from psi_tasks.core.outcomes import Cohort
from psi_tasks.core.periods import Period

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

    @property
    def gini_margin(self) -> float | None:
        """Half the width of Gini's 95% interval."""
        return self.auc_se and 2 * 1.96 * self.auc_se

    def explain(self) -> str:
        """Why the status is not `ok`, in a line."""
        parts = [self.note.rstrip(".")] if self.note else []
        for check in self.material:
            noise = "" if check.failed else ", within sampling noise"
            parts.append(f"{check.name}: {check.detail}{noise}")
        if parts and self.pooled_periods > 1:
            parts.append(f"judged on the last {self.pooled_periods} cohorts together")
        return "; ".join(parts)

    def in_a_line(self) -> str:
        gini = self.gini is not None and self.baseline_gini is not None
        parts = [f"Gini {self.gini:.2f} (baseline {self.baseline_gini:.2f})"] if gini else []
        if self.expected_bads is not None:
            parts.append(f"{self.bads:,} bads (expected {self.expected_bads:,.0f})")
        said = "; ".join(filter(None, [", ".join(parts), self.explain()]))
        return f"Outcomes of {self.period}: {self.status}. {said}"

    def as_dict(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in _FIELDS}
        return plain | {"explanation": self.explain(), "bands": [b._asdict() for b in self.bands]}


_FIELDS = (
    *("period", "segment", "baseline", "status", "rows", "labelled_rows", "labelled_share"),
    *("bads", "expected_bads", "auc", "auc_se", "gini", "ks", "iv", "hosmer_lemeshow"),
    *("baseline_gini", "expected_gini", "checks", "pooled_periods"),
)


@dataclass(frozen=True)
class CohortRun:
    """One evaluation of one cohort."""

    monitor: str
    period: Period
    #: The version whose outcomes it was judged against.
    baseline: str
    baseline_digest: str
    #: The digest of the monitor's choice of rows and labels.
    selection: str
    result_digest: str
    matures_on: date
    sql: str
    product_version: str
    scanned_at: datetime
    counts: Cohort
    #: The whole population's is first.
    results: Sequence[OutcomeResult]

    @property
    def whole(self) -> OutcomeResult:
        return self.results[0]

    @property
    def is_pending(self) -> bool:
        return self.whole.status == "pending"


@dataclass(frozen=True)
class StoredCohort:
    id: int
    #: 0 while it is pending, and is replaced in place.
    revision: int
    is_current: bool
    run: CohortRun

    def records(self) -> list[dict[str, Any]]:
        """The documented fields of `--format json`."""
        labels = {"revision": self.revision, "matures_on": str(self.run.matures_on)}
        return [
            {"monitor": self.run.monitor} | r.as_dict() | {"segment": r.segment or None} | labels
            for r in self.run.results
        ]


class VintagePoint(NamedTuple):
    """A cohort's bads so far, at the end of one of its periods on book."""

    #: 0 is the cohort's own period.
    on_book: int
    bads: int
    #: The rows that have a label, or in a young cohort those that are expected to get one.
    rows: int
    bad_rate: float


#: A record's fields, without its bands.
RECORD_FIELDS = ("monitor", *_FIELDS, "explanation", "revision", "matures_on")


def outcome_digest(baseline_digest: str, cohort: Cohort, results: Iterable[OutcomeResult]) -> str:
    """Of the counts and the verdicts. It tells whether a recount is a new revision."""
    verdicts = sorted((r.segment, r.status, r.checks, r.pooled_periods) for r in results)
    return fingerprint({"baseline": baseline_digest, **cohort.digested, "verdicts": verdicts})
