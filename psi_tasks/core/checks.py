"""Every check there is, and what its failure means. A new check is one row of `CHECKS`."""

from typing import Literal, NamedTuple

Severity = Literal["warn", "alert"]


class CheckKind(NamedTuple):
    name: str
    #: What its incident is about. A period's or a segment's check shows on all of its findings.
    scope: Literal["feature", "segment", "period"]
    #: Of an ordinary failure. A grave one, such as a major shift, is always an alert.
    severity: Severity
    #: Whether an alert pages. `score` means only the score's, or any feature's if there is none.
    pages: Literal["always", "score", "never"]
    label: str
    #: While it fails, drift could go unseen. This is how `psi status` then says so.
    blinds: str = ""
    #: An alert of it means that the period's data is no evidence that drift has ended.
    distrusts: bool = False


_KINDS = (
    CheckKind("psi", "feature", "warn", "score", "drift"),
    CheckKind("error", "feature", "warn", "score", "not counted", "a column cannot be counted"),
    CheckKind("missing_rate", "feature", "warn", "never", "missing values"),
    CheckKind("out_of_range", "feature", "warn", "never", "values out of range"),
    CheckKind("unseen_categories", "feature", "warn", "never", "new categories"),
    CheckKind("unseen_segment", "segment", "warn", "never", "new segment"),
    CheckKind("absent_segment", "segment", "warn", "never", "absent segment"),
    CheckKind("volume", "period", "alert", "always", "row count", distrusts=True),
    CheckKind("expectations", "period", "warn", "always", "expectations", distrusts=True),
    CheckKind("no_data", "period", "alert", "always", "no rows", "the last period has no rows"),
    CheckKind("run_failed", "period", "alert", "always", "failed run", "the last run failed"),
)
CHECKS = {kind.name: kind for kind in _KINDS}

#: Each expectation has an incident of its own, whose check is this and its name.
EXPECTATION = "expectation:"


def kind_of(check: str) -> CheckKind:
    return CHECKS["expectations" if check.startswith(EXPECTATION) else check]
