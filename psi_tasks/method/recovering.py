"""Rebuilds the Profile of a run of schema 0001, which stored only its findings."""

import re
from ast import literal_eval
from collections.abc import Sequence

from psi_tasks.core.baseline import Baseline
from psi_tasks.core.bins import Bins, Histogram
from psi_tasks.core.findings import Finding
from psi_tasks.core.profile import WHOLE, Profile, column_of

_NAMED = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*") \(([\d,]+)\)""")


def profile_of(findings: Sequence[Finding], baseline: Baseline) -> Profile:
    """Bin counts are exact. Rows beyond the limits, and behind (other), are as its checks said."""
    failed = [f for f in findings if f.status == "error"]
    errors = {f.feature: f.note or "" for f in failed if f.segment == WHOLE}
    segment_errors = {column_of(f.segment): f.note or "" for f in failed if f.feature not in errors}
    rows = {f.segment: f.rows for f in findings if f.rows or f.segment == WHOLE}
    histograms: dict[str, dict[str, Histogram]] = {key: {} for key in rows}
    for f in findings:
        if f.feature in baseline.bins and f.bins:
            expected = baseline.profile.histograms[f.segment][f.feature]
            histograms[f.segment][f.feature] = _histogram(f, baseline.bins[f.feature], expected)
    unbinned = {
        f.feature: {literal_eval(name): int(n.replace(",", "")) for name, n in _NAMED.findall(said)}
        for f in findings
        if f.segment == WHOLE and (said := _detail(f, "unseen_categories"))
    }
    return Profile(rows, histograms, errors, segment_errors, unbinned)


def _histogram(finding: Finding, bins: Bins, expected: Histogram) -> Histogram:
    # Bins that were empty on both sides were not stored. The rest are in order.
    stored = list(finding.bins)
    counts = [
        stored.pop(0).actual_count if stored and (stored[0].label, stored[0].kind) == b else 0
        for b in bins.bins
    ]
    ranges = sum(b.kind == "range" for b in bins.bins)
    if said := _detail(finding, "out_of_range"):
        outside = float(said.partition("%")[0]) / 100
    else:
        outside = (expected.below + expected.above) / (sum(expected.counts[:ranges]) or 1)
    return Histogram(finding.rows, tuple(counts), above=round(outside * sum(counts[:ranges])))


def _detail(finding: Finding, name: str) -> str | None:
    return next((check.detail for check in finding.checks if check.name == name), None)
