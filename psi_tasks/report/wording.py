"""How the reports name a status, and put a finding into words."""

from urllib.parse import quote, urlencode

from psi_tasks.core.checks import EXPECTATION, kind_of
from psi_tasks.core.edges import short_labels
from psi_tasks.core.findings import Finding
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
    return kind_of(check).label.capitalize()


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


def signed(value: float, form: str = ".1f") -> str:
    size = format(abs(value), form)
    return size if size == format(0, form) else f"{'−' if value < 0 else '+'}{size}"
