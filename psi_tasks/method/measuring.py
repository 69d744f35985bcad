"""One feature in one segment: all of its finding that does not depend on the others."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from psi_tasks.config import Smoothing
from psi_tasks.core.bins import Bins, Histogram
from psi_tasks.core.findings import Band, BinResult, Finding, Status
from psi_tasks.core.profile import WHOLE, Profile
from psi_tasks.method import drift
from psi_tasks.method.checks import Change, feature_changes, other_share, segment_change
from psi_tasks.method.moving import chosen_reference
from psi_tasks.method.outcomes.figures import associated_shift
from psi_tasks.method.standard import Standard


class Draft(NamedTuple):
    finding: Finding
    changes: Sequence[Change] = ()


def unmeasured(standard: Standard, name: str, key: str, rows: int = 0) -> Finding:
    at = standard.rules[name].thresholds
    return Finding(key, name, "error", rows, standard.baseline.rows.get(key, 0), at.warn, at.alert)


def draft(standard: Standard, actual: Profile, key: str, name: str) -> Draft:
    blank = unmeasured(standard, name, key, actual.rows.get(key, 0))
    rules = standard.rules[name]
    if name in actual.errors:
        return Draft(replace(blank, note=actual.errors[name]))
    if not actual.rows[WHOLE]:
        return Draft(replace(blank, status="no_data", note="The period has no rows."))
    frozen = standard.baseline.histograms.get(key, {}).get(name)
    if not (blank.rows and blank.baseline_rows and frozen):
        return _one_sided(standard, actual, blank)
    bins, counted = standard.bins[name], actual.histograms[key][name]
    kind, expected, said = chosen_reference(rules.reference, actual, key, name, frozen)
    finding = _measure(standard, blank, expected, counted)
    if rules.reference.moves:
        against_baseline = math.fsum(_terms(bins, frozen, counted, rules.smoothing).values())
        finding = replace(
            finding, reference=kind, reference_note=said, psi_vs_baseline=against_baseline
        )
    if name in standard.blind:
        unseen = other_share(standard.baseline.histograms[WHOLE][name])
        note = (
            f"{unseen:.0%} of the baseline's values are in (other), where no change shows. If they "
            "are numbers held as text, convert them. Else raise `max_categories`, set "
            "`type: categorical`, or leave the feature out."
        )
        finding = replace(finding, status="inconclusive", note=note)
    if (is_score := name == standard.score) and key in actual.scores:
        finding = replace(finding, **actual.scores[key]._asdict())
    unbinned = actual.unbinned.get(name, {}) if key == WHOLE else {}
    reach = actual.reach.get(name, ()) if key == WHOLE else ()
    changes = feature_changes(
        bins, frozen, expected, counted, rules.checks, unbinned, reach, is_score
    )
    return Draft(finding, list(changes))


def _one_sided(standard: Standard, actual: Profile, blank: Finding) -> Draft:
    totals = standard.baseline.rows[WHOLE], actual.rows[WHOLE]
    rows = blank.baseline_rows, blank.rows
    least = None if all(rows) else standard.rules[blank.feature].checks.unseen_categories
    change = segment_change(rows, totals, least)
    side = "baseline" if blank.rows else "period"
    status: Status = "inconclusive" if blank.rows else "no_data"
    finding = replace(blank, status=status, note=f"The {side} has no rows in this segment.")
    return Draft(finding, [change] if change else [])


def _terms(
    bins: Bins, expected: Histogram, actual: Histogram, smoothing: Smoothing
) -> dict[int, float]:
    """The PSI's terms, by the position of each bin that takes part."""
    part = drift.taking_part(bins.bins, expected, actual)
    e, a = [expected.counts[i] for i in part], [actual.counts[i] for i in part]
    terms = drift.contributions(e, a, expected.rows, actual.rows, smoothing)
    return dict(zip(part, terms, strict=True))


def _measure(standard: Standard, blank: Finding, expected: Histogram, actual: Histogram) -> Finding:
    name, n, m = blank.feature, expected.rows, actual.rows
    bins, points = standard.bins[name], standard.points.get(name)
    terms = _terms(bins, expected, actual, standard.rules[name].smoothing)
    e, a = [expected.counts[i] for i in terms], [actual.counts[i] for i in terms]
    results = tuple(
        BinResult(*bins.bins[i], x, y, x / n, y / m, term, points[i] if points else None)
        for (i, term), x, y in zip(terms.items(), e, a, strict=True)
    )
    psi = math.fsum(terms.values())
    band: Band = "major" if psi >= blank.alert_at else "moderate"
    occupied = sum(1 for x, y in zip(e, a, strict=True) if x or y)
    means = standard.mean_scores.get(name) if blank.segment == WHOLE else None
    shares = ([count / side.rows for count in side.counts] for side in (expected, actual))
    return replace(
        blank,
        status="ok" if psi < blank.warn_at else "inconclusive",
        baseline_rows=n,
        psi=psi,
        psi_vs_baseline=psi,
        band="stable" if psi < blank.warn_at else band,
        p_value=drift.g_test(e, a),
        critical_value=drift.critical_value(n, m, max(occupied, 2)),
        bins=results,
        score_shift=_score_shift(results) if points else None,
        associated_shift=associated_shift(next(shares), next(shares), means) if means else None,
    )


def _score_shift(bins: Sequence[BinResult]) -> float | None:
    """Σ (actual share − expected share) × points. Unknown if a bin with rows has no points."""
    if any(b.points is None and (b.expected_count or b.actual_count) for b in bins):
        return None
    return math.fsum((b.actual_share - b.expected_share) * (b.points or 0) for b in bins)
