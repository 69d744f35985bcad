"""Run: one evaluation of one period, with all that an auditor needs to repeat it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from psi_tasks.core.days import Days, Due
from psi_tasks.core.findings import ExpectationResult, Finding, Status
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import Profile

#: What became of a run. A `stale` one lost to a newer scan, and in `kept` the stored result stood
#: against an incomplete recount. A period that is `closed` or `skipped` had no rows, and none due.
Effect = Literal["new", "restated", "unchanged", "stale", "kept", "closed", "skipped"]

#: What is usual is learned from this many complete periods, and all that lie among them.
REMEMBERED = 400


@dataclass(frozen=True)
class Evidence:
    """What the checks of a period as a whole rest on. Runs of schema 0001 have none."""

    #: The digest of the monitor's choice of rows.
    selection: str = ""
    days: Days = ()
    due: Due = field(default_factory=Due)
    #: The source's rows with no usable time, and how many of them are older than this period.
    undated: int | None = None
    undated_before: int | None = None
    #: Every histogram equals the previous period's.
    repeats: bool = False
    #: No rows were due.
    closed: bool = False
    #: It has no rows, too few, or days without any.
    incomplete: bool = False


@dataclass(frozen=True)
class Run:
    monitor: str
    period: Period
    baseline: str
    baseline_digest: str
    #: Of what is counted: the rows chosen, the features and the bins.
    scope_digest: str
    #: How it is judged, and the digest of that.
    rules: Mapping[str, Any]
    rules_digest: str
    #: Of the counts and the verdicts.
    result_digest: str
    rows: int
    usual_rows: float | None
    #: The worst of the whole population's findings.
    status: Status
    sql: str
    product_version: str
    scanned_at: datetime
    scan_seconds: float
    evidence: Evidence = field(default_factory=Evidence)


@dataclass(frozen=True)
class Evaluation:
    run: Run
    findings: Sequence[Finding]
    expectations: Sequence[ExpectationResult] = ()
    #: The counts, to be stored. They are read back only on request.
    profile: Profile | None = None


@dataclass(frozen=True)
class Revision:
    """A stored run."""

    id: int
    number: int
    is_current: bool
    run: Run


class Entry(NamedTuple):
    """A period's current run, in brief."""

    id: int
    rows: int
    baseline_digest: str
    scope_digest: str
    scanned_at: datetime
    confirmed_at: datetime
    evidence: Evidence


class Holding(NamedTuple):
    """What a stored run counted, and whether there was anything that it could not."""

    features: frozenset[str] = frozenset()
    segments: frozenset[str] = frozenset()
    errors: bool = False


@dataclass(frozen=True)
class History:
    """What the store knows of a monitor's past."""

    entries: Mapping[Period, Entry] = field(default_factory=dict)
    #: The rows that someone accepted as usual, by the period from which they are.
    accepted: Mapping[Period, int] = field(default_factory=dict)
    #: Those learned never to have rows. Monday is 0.
    closed_weekdays: frozenset[int] = frozenset()
    #: In a long history, the complete period that the entries start with.
    since: Period | None = None
