"""Turns a period's Profile and the reference Profile into Findings."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from psi_tasks.config import Method, Rules
from psi_tasks.core.bins import Bins, CategoryBins, Histogram
from psi_tasks.core.errors import ConfigError, suggest
from psi_tasks.core.findings import Band, BinResult, Check, Finding, Status
from psi_tasks.core.profile import WHOLE, Profile, segment_key
from psi_tasks.method import drift
from psi_tasks.method.checks import (
    Change,
    commonest,
    feature_changes,
    other_is_large,
    other_share,
    segment_change,
)
from psi_tasks.method.mix import mixes

Points = Sequence[float | None]
#: Given features and their binned categories, the rows of each other category.
LookUp = Callable[[Mapping[str, tuple[str, ...]]], Mapping[str, Mapping[str, int]]]
_Draft = tuple[Finding, list[Change]]


@dataclass(frozen=True)
class Standard:
    """What a period is judged against. The keys of `rules` are the features, in order."""

    bins: Mapping[str, Bins]
    reference: Profile
    rules: Mapping[str, Rules]
    significance: float
    points: Mapping[str, Points] = field(default_factory=dict)
    #: Features whose bins see too few of their rows to vouch for them.
    blind: Collection[str] = ()
    score: str | None = None
    #: The segment columns that are no features, with the rules for their mix.
    mixed: Mapping[str, Rules] = field(default_factory=dict)

    @classmethod
    def of(cls, method: Method, bins: Mapping[str, Bins], reference: Profile) -> Self:
        """For bins that were just fitted. A feature that has none is judged as an error."""
        rules = {name: method.rules(name) for name in [*method.features, *bins]}
        points = {n: points_by_bin(n, bins[n], given) for n in bins if (given := rules[n].points)}
        blind = blind_features(method, bins, reference)
        return cls(bins, reference, rules, method.significance, points, blind)


def blind_features(method: Method, bins: Mapping[str, Bins], reference: Profile) -> set[str]:
    """Those with over half of their reference values in (other), unless their `type` was chosen."""
    return {
        name
        for name, histogram in reference.histograms[WHOLE].items()
        if isinstance(bins.get(name), CategoryBins)
        and other_share(histogram) > 0.5
        and not method.feature(name).type
    }


def looked_into(standard: Standard, counted: Profile, look_up: LookUp) -> Profile:
    """The profile, with the commonest values behind each (other) bin that is large."""
    wanted = {
        name: bins.codes
        for name, histogram in counted.histograms[WHOLE].items()
        if isinstance(bins := standard.bins[name], CategoryBins)
        and other_is_large(histogram, standard.rules[name].checks)
    }
    found = look_up(wanted)
    return replace(counted, unbinned={n: dict(commonest(found.get(n, {}))) for n in wanted})


def judge(standard: Standard, actual: Profile, shared: Sequence[Check] = ()) -> list[Finding]:
    """`shared` are checks of the period as a whole.

    The whole population's features, the segment columns' mixes and the segments are adjusted as
    separate families, so that adding a segment changes no feature's overall verdict.
    """
    whole = [_draft(standard, actual, WHOLE, name) for name in standard.rules]
    keys = sorted({*standard.reference.rows, *actual.rows} - {WHOLE})
    parts = [_draft(standard, actual, key, name) for key in keys for name in standard.rules]
    for column, error in actual.segment_errors.items():
        key = segment_key(column, "*")
        parts += [(replace(_blank(standard, f.feature, key), note=error), []) for f, _ in whole]
    level = standard.significance
    families = (whole, _mix_drafts(standard, actual), parts)
    return [finding for family in families for finding in _decide(family, level, shared)]


def _mix_drafts(standard: Standard, actual: Profile) -> list[_Draft]:
    rules = {c: its for c, its in standard.mixed.items() if c not in actual.segment_errors}
    bins, reference, counted = mixes(rules, standard.reference, actual)
    of_mixes = Standard(bins, reference, rules, standard.significance)
    return [_draft(of_mixes, counted, WHOLE, column) for column in rules]


def points_by_bin(name: str, bins: Bins, given: tuple[float, ...] | dict[str, float]) -> Points:
    """A feature's configured points, one for each bin. A bin without any has None."""
    labels = [b.label for b in bins.bins]
    if isinstance(given, dict):
        for label in given:
            if label not in labels:
                raise ConfigError(
                    f"features.{name}.points: no bin is labelled {label!r}. "
                    + suggest(label, labels)
                )
        return [given.get(label) for label in labels]
    needed = sum(b.kind in ("range", "category") for b in bins.bins)
    if not needed <= len(given) <= len(labels):
        raise ConfigError(
            f"features.{name}.points has {len(given)} values, but the bins are: "
            f"{'; '.join(labels)}. Give at least the first {needed}."
        )
    return [*given, *[None] * (len(labels) - len(given))]


def _blank(standard: Standard, name: str, key: str, rows: int = 0) -> Finding:
    at = standard.rules[name].thresholds
    return Finding(key, name, "error", rows, standard.reference.rows.get(key, 0), at.warn, at.alert)


def _draft(standard: Standard, actual: Profile, key: str, name: str) -> _Draft:
    """All of a finding that does not depend on its family."""
    blank = _blank(standard, name, key, actual.rows.get(key, 0))
    rules = standard.rules[name]
    if name in actual.errors:
        return replace(blank, note=actual.errors[name]), []
    if not actual.rows[WHOLE]:
        return replace(blank, status="no_data", note="The period has no rows."), []
    if not (blank.rows and blank.baseline_rows):
        totals = standard.reference.rows[WHOLE], actual.rows[WHOLE]
        least = rules.checks.unseen_categories
        change = segment_change((blank.baseline_rows, blank.rows), totals, least)
        side = "baseline" if blank.rows else "period"
        status: Status = "inconclusive" if blank.rows else "no_data"
        finding = replace(blank, status=status, note=f"The {side} has no rows in this segment.")
        return finding, [change] if change else []
    expected, counted = standard.reference.histograms[key][name], actual.histograms[key][name]
    bins = standard.bins[name]
    finding = _measure(blank, bins, expected, counted, rules, standard.points.get(name))
    unbinned = actual.unbinned.get(name, {}) if key == WHOLE else {}
    if name in standard.blind:
        unseen = other_share(standard.reference.histograms[WHOLE][name])
        note = (
            f"{unseen:.0%} of the baseline's values are in (other), where no change shows. If they "
            "are numbers held as text, convert them. Else raise `max_categories`, set "
            "`type: categorical`, or leave the feature out."
        )
        finding = replace(finding, status="inconclusive", note=note)
    is_score = name == standard.score
    return finding, list(feature_changes(bins, expected, counted, rules.checks, unbinned, is_score))


def _measure(
    blank: Finding,
    bins: Bins,
    expected: Histogram,
    actual: Histogram,
    rules: Rules,
    points: Points | None,
) -> Finding:
    part = drift.taking_part(bins.bins, expected, actual)
    e, a = [expected.counts[i] for i in part], [actual.counts[i] for i in part]
    n, m = expected.rows, actual.rows
    terms = drift.contributions(e, a, n, m, rules.smoothing)
    results = tuple(
        BinResult(*bins.bins[i], x, y, x / n, y / m, term, points[i] if points else None)
        for i, x, y, term in zip(part, e, a, terms, strict=True)
    )
    psi = math.fsum(terms)
    band: Band = "major" if psi >= blank.alert_at else "moderate"
    occupied = sum(1 for x, y in zip(e, a, strict=True) if x or y)
    return replace(
        blank,
        status="ok" if psi < blank.warn_at else "inconclusive",
        baseline_rows=n,
        psi=psi,
        band="stable" if psi < blank.warn_at else band,
        p_value=drift.g_test(e, a),
        critical_value=drift.critical_value(n, m, max(occupied, 2)),
        bins=results,
        score_shift=_score_shift(results) if points else None,
    )


def _score_shift(bins: Sequence[BinResult]) -> float | None:
    """Σ (actual share − expected share) × points. Unknown if a bin with rows has no points."""
    if any(b.points is None and (b.expected_count or b.actual_count) for b in bins):
        return None
    return math.fsum((b.actual_share - b.expected_share) * (b.points or 0) for b in bins)


def _decide(family: Sequence[_Draft], level: float, shared: Sequence[Check]) -> list[Finding]:
    tests = [finding.p_value for finding, _ in family if finding.p_value is not None]
    adjusted = iter(drift.benjamini_hochberg(tests))
    check_tests = [change.p_value for _, changes in family for change in changes]
    adjusted_checks = iter(drift.benjamini_hochberg(check_tests))
    findings = []
    for finding, changes in family:
        p_value = None if finding.p_value is None else next(adjusted)
        own = [
            Check(c.name, c.detail or "", next(adjusted_checks) <= level, c.grave) for c in changes
        ]
        checks = (*(check for check in own if check.detail), *shared)
        drifted = p_value is not None and p_value <= level and finding.band != "stable"
        status = finding.status
        if drifted:
            status = "alert" if finding.band == "major" else "warn"
        elif status in ("ok", "inconclusive") and any(check.failed for check in checks):
            status = "warn"
        findings.append(
            replace(
                finding, status=status, adjusted_p_value=p_value, drifted=drifted, checks=checks
            )
        )
    return findings
