"""What is wrong now, how incidents move, and what each channel has yet to hear.

Pure: the time is an argument, and every decision is returned with its named reason.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Literal, NamedTuple

from psi_tasks.core.findings import Finding, Outcome
from psi_tasks.core.profile import WHOLE, segment_key
from psi_tasks.method.checks import SHARED_CHECKS

Severity = Literal["warn", "alert"]
Route = Literal["page", "digest"]
Reason = Literal["opened", "worsened", "continued", "resolved", "superseded"]
News = Literal["new", "worse", "resolved", "superseded"]


class Key(NamedTuple):
    """An incident's identity within a monitor. It has no period and no severity."""

    segment: str
    #: Empty for a check of the period or the segment as a whole.
    feature: str
    check: str


NO_DATA = Key(WHOLE, "", "no_data")
RUN_FAILED = Key(WHOLE, "", "run_failed")
#: What an incident's check can be, besides `expectation:<name>`.
CHECKS = (
    *("psi", "error", "missing_rate", "out_of_range", "unseen_categories"),
    *("volume", "unseen_segment", "absent_segment", NO_DATA.check, RUN_FAILED.check),
)


class Condition(NamedTuple):
    severity: Severity
    pages: bool
    summary: str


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
        return set(map(_column, self.segments))


class Move(NamedTuple):
    reason: Reason
    key: Key
    #: None when the incident closes.
    condition: Condition | None


@dataclass(frozen=True)
class Silence:
    """It withholds news of matching incidents until it expires. None matches anything."""

    until: datetime
    feature: str | None = None
    segment: str | None = None
    check: str | None = None
    reason: str = ""
    actor: str = ""

    def covers(self, key: Key, now: datetime) -> bool:
        pairs = zip((self.segment, self.feature, self.check), key, strict=True)
        return now < self.until and all(want in (None, have) for want, have in pairs)


@dataclass(frozen=True)
class Telling:
    """One channel's news, and all that it will then have been told is open."""

    news: Mapping[Key, News] = field(default_factory=dict)
    told: Mapping[Key, Severity] = field(default_factory=dict)


def observe(
    findings: Sequence[Finding], outcomes: Sequence[Outcome], score: str | None, baseline: str
) -> Observation:
    wrong: dict[Key, Condition] = {}
    unsure: set[Key] = set()
    shown = {check.name for f in findings for check in f.checks if check.name in SHARED_CHECKS}
    empty = not any(f.rows for f in findings)
    if empty:
        wrong[NO_DATA] = Condition("alert", True, "The period has no rows.")
    broken = {f.feature for f in findings if f.segment == WHOLE and f.status == "error"}
    for f in findings:
        pages = score in (None, f.feature)
        if f.status == "error" and f.segment == WHOLE:
            wrong[Key(WHOLE, f.feature, "error")] = Condition("alert", pages, f.note or "")
        elif f.status == "error" and f.feature not in broken:
            wrong[Key(f.segment, "", "error")] = Condition("warn", False, f.note or "")
        if f.drifted:
            severity: Severity = "alert" if f.band == "major" else "warn"
            limit = f.alert_at if severity == "alert" else f.warn_at
            summary = f"PSI {f.psi:.3f}, at or over {limit:g}"
            wrong[Key(f.segment, f.feature, "psi")] = Condition(
                severity, pages and severity == "alert", summary
            )
        elif f.band != "stable":
            unsure.add(Key(f.segment, f.feature, "psi"))
        for check in f.checks:
            if check.name == "expectations":
                continue
            key = _check_key(f, check.name)
            if not check.failed:
                unsure.add(key)
            elif check.name == "volume":
                wrong[key] = Condition("alert", True, check.detail)
            else:
                wrong[key] = Condition("warn", False, check.detail)
    for outcome in outcomes:
        if not outcome.passed:
            wrong[_expectation_key(outcome.name)] = Condition(
                "alert" if outcome.critical else "warn", outcome.critical, outcome.detail
            )
    if empty:
        return Observation(wrong, distrusted=True, baseline=baseline)
    return Observation(
        wrong,
        unsure,
        unmeasured={(f.segment, f.feature) for f in findings if f.psi is None},
        distrusted=Key(WHOLE, "", "volume") in wrong or "expectations" in shown,
        features={f.feature for f in findings},
        segments={f.segment for f in findings},
        expectations={_expectation_key(outcome.name).check for outcome in outcomes},
        baseline=baseline,
    )


def observe_failure(reason: str) -> Observation:
    return Observation({RUN_FAILED: Condition("alert", True, reason)}, distrusted=True)


def _check_key(finding: Finding, check: str) -> Key:
    if check == "volume":
        return Key(WHOLE, "", check)
    return Key(finding.segment, "" if check in SHARED_CHECKS else finding.feature, check)


def _expectation_key(name: str) -> Key:
    return Key(WHOLE, "", f"expectation:{name}")


def moves(open_incidents: Iterable[Incident], seen: Observation) -> list[Move]:
    """How the newest period moves the monitor's incidents."""
    result = []
    remaining = dict(seen.wrong)
    for incident in open_incidents:
        key = incident.key
        if seen.features and _is_retired(incident, seen):
            result.append(Move("superseded", key, None))
        elif condition := remaining.pop(key, None):
            worse = (incident.condition.severity, condition.severity) == ("warn", "alert")
            result.append(Move("worsened" if worse else "continued", key, condition))
        elif _is_cleared(key, seen):
            result.append(Move("resolved", key, None))
    return result + [Move("opened", key, condition) for key, condition in remaining.items()]


def _against_baseline(key: Key) -> bool:
    return key.check != "error" and bool(key.feature or key.segment)


def _is_retired(incident: Incident, seen: Observation) -> bool:
    key = incident.key
    if key.check.startswith("expectation:"):
        return key.check not in seen.expectations
    if _against_baseline(key) and incident.baseline != seen.baseline:
        return True
    if key.feature and key.feature not in seen.features:
        return True
    return _column(key.segment) not in seen.segment_columns


def _column(segment: str) -> str:
    return segment.partition("=")[0]


def _is_cleared(key: Key, seen: Observation) -> bool:
    """Whether a period that does not show this condition is good evidence that it is gone."""
    if key == RUN_FAILED:
        return True
    if not seen.features or key in seen.unsure or (key.segment, key.feature) in seen.unmeasured:
        return False
    if key.feature and key.segment not in seen.segments:
        return False
    if Key(segment_key(_column(key.segment), "*"), "", "error") in seen.wrong:
        return False
    return not (seen.distrusted and _against_baseline(key))


def tell(
    route: Route,
    open_incidents: Mapping[Key, Incident],
    superseded: Collection[Key],
    told: Mapping[Key, Severity],
    silences: Collection[Silence],
    now: datetime,
) -> Telling:
    """The difference between what is true and what a channel was last told.

    An incident that eases from alert to warn is no news, and neither is its return to alert.
    A segment wakes nobody who has been woken for the same thing in the whole population.
    """
    news: dict[Key, News] = {
        key: "superseded" if key in superseded else "resolved"
        for key in told
        if key not in open_incidents
    }
    after = {key: severity for key, severity in told.items() if key in open_incidents}
    for key in sorted(open_incidents, key=lambda key: key.segment != WHOLE):
        severity, pages, _ = open_incidents[key].condition
        if key.segment != WHOLE and key._replace(segment=WHOLE) in after:
            pages = False
        if (route == "page" and not pages) or any(s.covers(key, now) for s in silences):
            continue
        if key not in told or (told[key], severity) == ("warn", "alert"):
            news[key] = "worse" if key in told else "new"
            after[key] = severity
    return Telling(news, after)
