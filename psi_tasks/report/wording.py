"""How the reports name a status, and put a finding into words."""

import math
from urllib.parse import quote, urlencode

from psi_tasks.core.baseline import Baseline
from psi_tasks.core.checks import EXPECTATION, kind_of
from psi_tasks.core.edges import short_labels
from psi_tasks.core.findings import Finding
from psi_tasks.core.references import IN_WORDS
from psi_tasks.core.runs import Run

#: Each status's symbol and name. The shapes differ, so that no reader depends on colour.
MARKS = {
    "alert": ("▲", "Alert"),
    "warn": ("◆", "Warning"),
    "inconclusive": ("○", "Inconclusive"),
    "ok": ("✓", "Stable"),
    "no_data": ("∅", "No data"),
    "error": ("✕", "Error"),
    "missing": ("?", "Not run"),
    "withdrawn": ("–", "Withdrawn"),
    "pending": ("…", "Pending"),
    "blind": ("?", "Not known"),
}


def address(**view: str) -> str:
    """A link to a feature, period and segment of the page. `assets/view.js` reads it."""
    return "#" + urlencode({key: value for key, value in view.items() if value}, quote_via=quote)


def is_mix(run: Run, feature: str) -> bool:
    """Whether a finding is of how the rows fall on a segment column that is no feature."""
    return feature not in run.rules["features"]


def check_label(check: str) -> str:
    if check.startswith(EXPECTATION):
        return f"Expectation: {check.removeprefix(EXPECTATION)}"
    return sentence(kind_of(check).label).rstrip(".")


def made_from(baseline: Baseline) -> str:
    made = baseline.provenance
    return f"{made.first_period} to {made.last_period}" if made.first_period else made.source


def psi_of(finding: Finding) -> str:
    """With the reference that decided, if it is not the baseline."""
    if finding.reference == "baseline":
        return f"PSI {finding.psi:.3f}"
    beside = f"{finding.psi_vs_baseline:.3f} against the baseline"
    return f"PSI {finding.psi:.3f} against {IN_WORDS[finding.reference]}, {beside}"


def reference_of(finding: Finding) -> str:
    """A moving reference's periods, or why the baseline stood in, as a sentence."""
    if not (note := finding.reference_note):
        return ""
    return sentence(note if finding.reference == "baseline" else f"measured {note}")


def is_learned(baseline: Baseline, finding: Finding) -> bool:
    """Whether a threshold that it was judged by is one that its baseline learned."""
    learned = baseline.learned.get(finding.feature)
    limits = learned.limits if learned else {}
    return finding.warn_at == limits.get("warn") or finding.alert_at == limits.get("alert")


def score_decimals(baseline: Baseline) -> int:
    """Enough for about three digits of the score's spread, be it in points or a probability."""
    means = [mean for its in baseline.mean_scores.values() for mean in its if mean is not None]
    spread = max(means, default=0) - min(means, default=0)
    return min(max(round(3 - math.log10(spread)), 0), 8) if spread else 3


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:].rstrip('.')}." if text else ""


def why(finding: Finding) -> str:
    """Why the status is not `ok`. A check of the whole period is only named."""
    parts = [finding.note] if finding.note else []
    if finding.drifted:
        parts.append(moves(finding))
    for check in (check for check in finding.checks if check.failed):
        kind = kind_of(check.name)
        if kind.scope == "period":
            parts.append(f"The period failed a check: {kind.label}.")
        else:
            parts.append(f"{check_label(check.name)}: {check.detail.rstrip('.')}.")
    if finding.band not in (None, "stable") and not finding.drifted:
        parts.append(f"With {finding.rows:,} rows, this PSI is within sampling noise.")
    return " ".join(parts)


def moves(finding: Finding, count: int = 2) -> str:
    """The bins that contribute most to the PSI, as a sentence."""
    labels = short_labels([(b.label, b.kind) for b in finding.bins])
    names = [
        f"“{label}”" if b.kind == "category" else label
        for b, label in zip(finding.bins, labels, strict=True)
    ]
    changes = (
        f"{names[finding.bins.index(b)]} "
        f"{'rose' if b.actual_share > b.expected_share else 'fell'} "
        f"from {b.expected_share:.1%} to {b.actual_share:.1%}"
        for b in finding.movers(count)
    )
    return f"The share in {'; '.join(changes)}."


def signed(value: float, decimals: int = 1) -> str:
    size = f"{abs(value):.{decimals}f}"
    return f"{'−' if value < 0 else '+'}{size}" if float(size) else size
