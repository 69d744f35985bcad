"""One feature in one segment: all of its finding that does not depend on the others."""

import math
from collections.abc import Sequence
from itertools import compress, repeat
from operator import add
from typing import NamedTuple

from psi_tasks.core.bins import Histogram
from psi_tasks.core.findings import Band, BinResult, Finding, Status, bin_results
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
    frozen = standard.baseline.histograms.get(key, {}).get(name)
    counted = actual.histograms.get(key, {}).get(name)
    if name in actual.errors or not (frozen and counted and counted.rows):
        return _without_psi(
            standard, actual, unmeasured(standard, name, key, actual.rows.get(key, 0))
        )
    bins, rules = standard.bins[name], standard.rules[name]
    kind, expected, said = chosen_reference(rules.reference, actual, key, name, frozen)
    finding = _measure(standard, key, name, expected, counted)
    if rules.reference.moves:
        against_baseline = drift.psi_of(bins.ordinary, frozen, counted, rules.smoothing)
        finding = finding._replace(
            reference=kind, reference_note=said, psi_vs_baseline=against_baseline
        )
    if name in standard.blind:
        unseen = other_share(standard.baseline.histograms[WHOLE][name])
        note = (
            f"{unseen:.0%} of the baseline's values are in (other), where no change shows. If they "
            "are numbers held as text, convert them. Else raise `max_categories`, set "
            "`type: categorical`, or leave the feature out."
        )
        finding = finding._replace(status="inconclusive", note=note)
    if (is_score := name == standard.score) and key in actual.scores:
        finding = finding._replace(**actual.scores[key]._asdict())
    unbinned = actual.unbinned.get(name, {}) if key == WHOLE else {}
    reach = actual.reach.get(name, ()) if key == WHOLE else ()
    changes = feature_changes(
        bins, frozen, expected, counted, rules.checks, unbinned, reach, is_score
    )
    return Draft(finding, changes)


def _without_psi(standard: Standard, actual: Profile, blank: Finding) -> Draft:
    if blank.feature in actual.errors:
        return Draft(blank._replace(note=actual.errors[blank.feature]))
    if not actual.rows[WHOLE]:
        return Draft(blank._replace(status="no_data", note="The period has no rows."))
    totals = standard.baseline.rows[WHOLE], actual.rows[WHOLE]
    rows = blank.baseline_rows, blank.rows
    least = None if all(rows) else standard.rules[blank.feature].checks.unseen_categories
    change = segment_change(rows, totals, least)
    side = "baseline" if blank.rows else "period"
    status: Status = "inconclusive" if blank.rows else "no_data"
    finding = blank._replace(status=status, note=f"The {side} has no rows in this segment.")
    return Draft(finding, [change] if change else [])


def _measure(
    standard: Standard, key: str, name: str, expected: Histogram, actual: Histogram
) -> Finding:
    bins, points, rules = standard.bins[name], standard.points.get(name), standard.rules[name]
    n, m, at = expected.rows, actual.rows, rules.thresholds
    part = drift.taking_part(bins.ordinary, expected, actual)
    e, a = list(compress(expected.counts, part)), list(compress(actual.counts, part))
    terms = drift.contributions(e, a, n, m, rules.smoothing)
    labels, kinds = zip(*compress(bins.bins, part), strict=True)
    its_points = compress(points, part) if points else repeat(None)
    shares = [x / n for x in e], [y / m for y in a]
    results = bin_results(zip(labels, kinds, e, a, *shares, terms, its_points, strict=False))
    psi, moves = math.fsum(terms), None
    if key == WHOLE and (means := standard.mean_scores.get(name)):
        moves = associated_shift(*shares, list(compress(means, part)))
    band: Band = "stable" if psi < at.warn else "major" if psi >= at.alert else "moderate"
    status: Status = "ok" if band == "stable" else "inconclusive"
    occupied = sum(map(bool, map(add, e, a)))
    return Finding(
        *(key, name, status, m, n, at.warn, at.alert, psi, band),
        p_value=drift.g_test(e, a),
        critical_value=drift.critical_value(n, m, max(occupied, 2)),
        bins=results,
        score_shift=_score_shift(results) if points else None,
        psi_vs_baseline=psi,
        associated_shift=moves,
    )


def _score_shift(bins: Sequence[BinResult]) -> float | None:
    """Σ (actual share − expected share) × points. Unknown if a bin with rows has no points."""
    if any(b.points is None and (b.expected_count or b.actual_count) for b in bins):
        return None
    return math.fsum((b.actual_share - b.expected_share) * (b.points or 0) for b in bins)
