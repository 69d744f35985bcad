"""Every check there is, and what its failure means. A new check is one row of `CHECKS`."""

from typing import Literal, NamedTuple

Severity = Literal["warn", "alert"]


class CheckKind(NamedTuple):
    name: str
    #: What its incident is about. A period's or a segment's check shows on all of its findings.
    #: A cohort's is moved by the newest matured cohort, and by nothing else.
    scope: Literal["feature", "segment", "period", "cohort"]
    #: Of an ordinary failure. A grave one, such as a major shift, is always an alert.
    severity: Severity
    #: Whether an alert pages. `score` means only the score's, or any feature's if there is none.
    pages: Literal["always", "score", "never"]
    label: str
    #: The pager's alert that it joins. Drift's is unnamed, and may stay acknowledged for months.
    pager: str = ""
    #: Its failure means that the period's data is no evidence that drift has ended.
    distrusts: bool = False
    #: While it fails, drift could go unseen. This is how `psi status` then says so.
    blinds: str = ""


_KINDS = (
    CheckKind("psi", "feature", "warn", "score", "drift"),
    CheckKind("missing_rate", "feature", "warn", "score", "missing values", "missing"),
    CheckKind("collapsed", "feature", "alert", "score", "nearly all rows in one bin", "collapsed"),
    CheckKind("out_of_range", "feature", "warn", "never", "values out of range"),
    CheckKind("unseen_categories", "feature", "warn", "never", "new categories"),
    CheckKind("unseen_segment", "segment", "warn", "never", "new segment"),
    CheckKind("absent_segment", "segment", "warn", "never", "absent segment"),
    CheckKind("undated", "period", "warn", "never", "rows with no usable time", "undated"),
    CheckKind("volume", "period", "alert", "always", "unusual row count", "data", True),
    CheckKind("coverage", "period", "warn", "always", "days with no rows", "coverage", True),
    CheckKind("stale", "period", "alert", "always", "a copy of the last period", "stale", True),
    CheckKind("expectations", "period", "warn", "always", "failed expectation", "data", True),
    CheckKind("error", "feature", "warn", "score", "cannot count", "data",
              blinds="a column cannot be counted"),
    CheckKind("no_data", "period", "alert", "always", "no rows", "data",
              blinds="the last period has no rows"),
    CheckKind("run_failed", "period", "alert", "always", "the run failed", "data",
              blinds="the last run failed"),
    CheckKind("discrimination", "cohort", "warn", "never", "a fall in Gini", "outcomes"),
    CheckKind("calibration", "cohort", "warn", "never", "a bad rate not as expected", "outcomes"),
    CheckKind("band_calibration", "cohort", "warn", "never", "a band not as expected", "outcomes"),
    CheckKind("rank_order", "cohort", "warn", "never", "bands out of order", "outcomes"),
    CheckKind("no_labels", "cohort", "warn", "never", "no outcomes", "outcomes",
              blinds="the newest matured cohort has no outcomes"),
    CheckKind("outcome_error", "cohort", "warn", "never", "cannot count outcomes", "outcomes",
              blinds="outcomes cannot be counted"),
)  # fmt: skip
CHECKS = {kind.name: kind for kind in _KINDS}

#: Each expectation has an incident of its own, whose check is this and its name.
EXPECTATION = "expectation:"


def kind_of(check: str) -> CheckKind:
    return CHECKS["expectations" if check.startswith(EXPECTATION) else check]
