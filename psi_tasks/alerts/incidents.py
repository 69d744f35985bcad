"""Incident: something that stays wrong, and how a period moves it, with the reason named."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from psi_tasks.core.checks import EXPECTATION, Severity, kind_of
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import WHOLE, column_of, segment_key

Reason = Literal["opened", "worsened", "continued", "resolved", "superseded"]


class Key(NamedTuple):
    """An incident's identity within a monitor. It has no period and no severity."""

    segment: str
    #: Empty for a check of the period or the segment as a whole.
    feature: str
    check: str

    @property
    def is_of_cohorts(self) -> bool:
        return kind_of(self.check).scope == "cohort"


NO_DATA = Key(WHOLE, "", "no_data")
RUN_FAILED = Key(WHOLE, "", "run_failed")
NO_LABELS = Key(WHOLE, "", "no_labels")
OUTCOME_ERROR = Key(WHOLE, "", "outcome_error")


class Condition(NamedTuple):
    severity: Severity
    pages: bool
    summary: str
    #: For drift.
    psi: float | None = None
    #: Drift that has not yet lasted for `notify.after` periods. Nobody hears of it.
    held: bool = False


@dataclass(frozen=True)
class Incident:
    id: int
    key: Key
    condition: Condition
    #: The baseline version that it was last seen under.
    baseline: str
    opened_period: str
    last_period: str


@dataclass(frozen=True)
class Observation:
    """What one period shows."""

    wrong: Mapping[Key, Condition]
    #: These can be told neither wrong nor right, so their incidents stay as they are.
    unsure: Collection[Key] = ()
    #: Segment and feature pairs with no PSI, whose incidents also stay.
    unmeasured: Collection[tuple[str, str]] = ()
    #: The period's data cannot be trusted, so it resolves no feature's incident.
    distrusted: bool = False
    #: What is still watched. An incident about anything else is superseded.
    features: Collection[str] = ()
    segments: Collection[str] = ()
    expectations: Collection[str] = ()
    baseline: str = ""

    @cached_property
    def segment_columns(self) -> set[str]:
        return set(map(column_of, self.segments))


class Move(NamedTuple):
    reason: Reason
    key: Key
    #: None when the incident closes.
    condition: Condition | None


class Patience(NamedTuple):
    """How many periods in a row drift needs to be told, and to be resolved."""

    after: int = 1
    resolve_after: int = 1
    #: What the stored periods before showed, newest first, so that a rerun counts no period twice.
    earlier: Sequence[Observation] = ()

    def holds(self, key: Key, condition: Condition) -> bool:
        at_least = ("alert",) if condition.severity == "alert" else ("warn", "alert")
        before = (seen.wrong.get(key) for seen in self.earlier[: self.after - 1])
        lasted = 1 + sum(bool(c and c.severity in at_least) for c in before)
        return key.check == "psi" and lasted < self.after

    def resolves(self, key: Key) -> bool:
        before = self.earlier[: self.resolve_after - 1] if key.check == "psi" else ()
        return all(key not in seen.wrong and _is_cleared(key, seen) for seen in before)


def moves(
    open_incidents: Iterable[Incident],
    seen: Observation,
    period: Period,
    last_complete: Period,
    patience: Patience,
) -> list[Move]:
    """How the newest period moves the monitor's incidents."""
    result = []
    remaining = {key: c._replace(held=patience.holds(key, c)) for key, c in seen.wrong.items()}
    for incident in open_incidents:
        key = incident.key
        if key == RUN_FAILED and _failed_later(incident, period, last_complete):
            remaining.pop(key, None)  # An earlier period's run says nothing of the one that failed.
        elif seen.features and _is_retired(incident, seen):
            result.append(Move("superseded", key, None))
        elif condition := remaining.pop(key, None):
            worse = (incident.condition.severity, condition.severity) == ("warn", "alert")
            result.append(Move("worsened" if worse else "continued", key, condition))
        elif _is_cleared(key, seen) and patience.resolves(key):
            result.append(Move("resolved", key, None))
    return result + [Move("opened", key, condition) for key, condition in remaining.items()]


def superseding(incidents: Iterable[Incident]) -> list[Move]:
    return [Move("superseded", incident.key, None) for incident in incidents]


def _failed_later(incident: Incident, period: Period, last_complete: Period) -> bool:
    """A failure that a wrong clock put in the future is no later than any real period."""
    failed = Period.named(incident.last_period)
    return failed.length == period.length and period < failed <= last_complete


def _against_baseline(key: Key) -> bool:
    return key.check != "error" and bool(key.feature or key.segment)


def _is_retired(incident: Incident, seen: Observation) -> bool:
    key = incident.key
    if key.check.startswith(EXPECTATION):
        return key.check not in seen.expectations
    if _against_baseline(key) and incident.baseline != seen.baseline:
        return True
    if key.feature and key.feature not in seen.features:
        return True
    return column_of(key.segment) not in seen.segment_columns


def _is_cleared(key: Key, seen: Observation) -> bool:
    """Whether a period that does not show this condition is good evidence that it is gone."""
    if key == RUN_FAILED:
        return True
    if not seen.features or key in seen.unsure or (key.segment, key.feature) in seen.unmeasured:
        return False
    if key.feature and key.segment not in seen.segments:
        return False
    if Key(segment_key(column_of(key.segment), "*"), "", "error") in seen.wrong:
        return False
    return not (seen.distrusted and _against_baseline(key))
