"""The data that a monitor's page draws from, packed small. `assets/data.js` unpacks it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from psi_tasks.core.checks import CHECKS
from psi_tasks.core.edges import short_labels
from psi_tasks.core.findings import STATUSES, Finding
from psi_tasks.method.results import Reading
from psi_tasks.report.dossier import Dossier, Survey, ending
from psi_tasks.report.verdict import MARKS
from psi_tasks.store.incidents import Record

MOST_INCIDENTS = 1_000


def payload(dossier: Dossier, survey: Survey, readings: Iterable[Reading]) -> dict[str, Any]:
    periods = dossier.periods
    column = {period: i for i, period in enumerate(periods)}
    runs: list[dict[str, Any]] = [{"label": str(p), "status": "missing"} for p in periods]
    series: dict[tuple[str, str], list[Any]] = defaultdict(lambda: [None] * len(periods))
    # A feature's baseline side is the same from period to period, so it is written once.
    references: dict[tuple[Any, ...], int] = {}
    for revision, evaluation, results in readings:
        run, at = revision.run, column[revision.run.period]
        runs[at] |= {
            "status": run.status,
            "rows": run.rows,
            "usual": run.usual_rows,
            "baseline": run.baseline,
            "revision": revision.number,
            "expectations": [outcome._asdict() for outcome in evaluation.expectations],
        }
        for result in results:
            finding, step = result.finding, result.psi_vs_previous
            reference = references.setdefault(_reference(finding), len(references))
            series[finding.segment, finding.feature][at] = _cell(finding, step, reference)
    return {
        "score": dossier.monitor.score,
        "marks": MARKS,
        "statuses": STATUSES,
        "checks": {
            name: {"label": kind.label, "scope": kind.scope} for name, kind in CHECKS.items()
        },
        "periods": runs,
        "references": list(map(_with_short_labels, references)),
        "series": [[*pair, cells] for pair, cells in series.items()],
        "segments": [
            {"name": name, "size": survey.sizes[name], "cells": [found.get(p) for p in periods]}
            for name, found in sorted(survey.segments.items())
        ],
        "incidents": [_incident(i) for i in _most_pressing(dossier)[:MOST_INCIDENTS]],
    }


def _reference(finding: Finding) -> tuple[Any, ...]:
    bins = tuple((b.label, b.kind, _short(b.expected_count), b.points) for b in finding.bins)
    return finding.baseline_rows, finding.warn_at, finding.alert_at, bins


def _with_short_labels(reference: tuple[Any, ...]) -> list[Any]:
    *facts, bins = reference
    labels = short_labels([(label, kind) for label, kind, _, _ in bins])
    return [*facts, [[short, *rest] for short, (_, *rest) in zip(labels, bins, strict=True)]]


def _cell(finding: Finding, step: float | None, reference: int) -> list[Any]:
    return [
        finding.status,
        reference,
        finding.rows,
        _short(finding.psi),
        _short(step),
        _short(finding.score_shift),
        _short(finding.critical_value),
        int(finding.drifted),
        [b.actual_count for b in finding.bins],
        [round(b.contribution * 1e6) for b in finding.bins],
        [[check.name, check.detail] for check in finding.checks if check.failed],
        finding.note,
    ]


def _short(value: float | None) -> float | None:
    return None if value is None else round(value, 6)


def _most_pressing(dossier: Dossier) -> list[Record]:
    """Open ones first, the most severe leading; then the closed, newest first."""

    def order(incident: Record) -> tuple[bool, bool, bool, int]:
        is_open = incident.state == "open"
        urgent = is_open and incident.condition.severity == "alert"
        return is_open, not incident.key.segment, urgent, incident.id

    return sorted(dossier.incidents, key=order, reverse=True)


def _incident(incident: Record) -> dict[str, Any]:
    return incident.key._asdict() | {
        "severity": incident.condition.severity,
        "summary": incident.condition.summary,
        "state": incident.state,
        "opened": incident.opened_period,
        "last": incident.last_period,
        "closed": incident.closed_period,
        "ending": ending(incident),
        "acked": incident.acked_by,
    }
