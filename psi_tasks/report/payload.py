"""The data that a monitor's page draws from, packed small. `assets/data.js` unpacks it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from psi_tasks.alerts.observing import observe
from psi_tasks.core.checks import EXPECTATION
from psi_tasks.core.edges import short_labels
from psi_tasks.core.findings import STATUSES, Finding
from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Evaluation, Revision
from psi_tasks.method.results import Reading
from psi_tasks.report import record
from psi_tasks.report.dossier import Dossier
from psi_tasks.report.survey import Survey
from psi_tasks.report.wording import MARKS, check_label, is_mix, why
from psi_tasks.store.incidents import Record
from psi_tasks.store.reporting import Glance

MOST_INCIDENTS = 1_000

#: Each revision that is not in force, with its findings.
Replaced = Iterable[tuple[Revision, Sequence[Glance]]]
_Series = dict[tuple[str, str], list[Any]]


def payload(
    dossier: Dossier, survey: Survey, readings: Iterable[Reading], replaced: Replaced
) -> dict[str, Any]:
    periods = dossier.periods
    column = {period: i for i, period in enumerate(periods)}
    runs = [_period(period, status) for period, status in sorted(dossier.statuses.items())]
    series: _Series = defaultdict(lambda: [None] * len(periods))
    # A feature's baseline side is the same from period to period, so it is written once.
    references: dict[tuple[Any, ...], int] = {}
    mixes = set()
    for revision, evaluation, results in readings:
        at = column[revision.run.period]
        runs[at] |= _run(evaluation)
        for result in results:
            finding, step = result.finding, result.psi_vs_previous
            reference = references.setdefault(_reference(finding), len(references))
            series[finding.segment, finding.feature][at] = _cell(finding, step, reference)
            if is_mix(revision.run, finding.feature):
                mixes.add(finding.feature)
    return {
        "score": dossier.monitor.score,
        "mixes": sorted(mixes),
        "marks": MARKS,
        "statuses": STATUSES,
        "periods": runs,
        "references": list(map(_with_short_labels, references)),
        "series": [[*pair, cells] for pair, cells in series.items()],
        "replaced": _replaced(replaced, series, column),
        "segments": _segments(survey, periods),
        "incidents": _incidents(dossier),
        "record": [
            {"heading": entry.heading, "period": entry.period, "text": entry.text}
            for entry in record.entries(dossier)
        ],
    }


def _period(period: Period, status: str) -> dict[str, Any]:
    """A grid's heading has two rows: the year (for days, the month), and the rest."""
    group, _, part = str(period).rpartition("-")
    return {"label": str(period), "group": group, "part": part.lstrip("W"), "status": status}


def _run(evaluation: Evaluation) -> dict[str, Any]:
    run = evaluation.run
    wrong = observe(evaluation.findings, evaluation.expectations).wrong
    return {
        "rows": run.rows,
        "usual": run.usual_rows,
        "baseline": run.baseline,
        "expectations": [outcome._asdict() for outcome in evaluation.expectations],
        "failed": [
            [segment, feature, check_label(check), condition.severity, condition.summary]
            for (segment, feature, check), condition in wrong.items()
            if check != "psi" and not check.startswith(EXPECTATION)
        ],
    }


def _reference(finding: Finding) -> tuple[Any, ...]:
    bins = tuple((b.label, b.kind, _short(b.expected_count), b.points) for b in finding.bins)
    return finding.baseline_rows, finding.warn_at, finding.alert_at, bins


def _with_short_labels(reference: tuple[Any, ...]) -> list[Any]:
    *facts, bins = reference
    labels = short_labels([(label, kind) for label, kind, _, _ in bins])
    return [*facts, [[short, *rest] for short, (_, _, *rest) in zip(labels, bins, strict=True)]]


def _cell(finding: Finding, step: float | None, reference: int) -> list[Any]:
    return [
        finding.status,
        _short(finding.psi),
        reference,
        finding.rows,
        _short(step),
        _short(finding.score_shift),
        _short(finding.critical_value),
        why(finding),
        [b.actual_count for b in finding.bins],
        [round(b.contribution * 1e6) for b in finding.bins],
    ]


def _short(value: float | None) -> float | None:
    return None if value is None else round(value, 6)


def _replaced(replaced: Replaced, series: _Series, column: Mapping[Period, int]) -> list[Any]:
    """The results that are not in force, where they read otherwise than the one that is."""

    def figures(status: str, psi: float | None) -> str:
        return MARKS[status][1].lower() + ("" if psi is None else f", PSI {psi:.3f}")

    found = []
    for revision, glances in replaced:
        at = column[revision.run.period]
        for g in (g for g in glances if (g.segment, g.feature) in series):
            now, was = series[g.segment, g.feature][at], figures(g.status, _short(g.psi))
            if not now or figures(*now[:2]) != was:
                found.append([g.segment, g.feature, at, f"Revision {revision.number} was {was}."])
    return found


def _segments(survey: Survey, periods: Sequence[Period]) -> list[dict[str, Any]]:
    """`brief` has the statuses of the features whose series were left out."""
    brief = defaultdict(list)
    for (segment, feature), statuses in survey.statuses.items():
        if (segment, feature) not in survey.kept:
            brief[segment].append([feature, statuses])
    return [
        {"name": name, "cells": [found.get(p) for p in periods], "brief": brief[name]}
        for name, found in sorted(survey.segments.items())
    ]


def _incidents(dossier: Dossier) -> list[dict[str, Any]]:
    """Open ones first, the most severe leading; then the closed, newest first."""
    still_open = {incident.id for incident in dossier.open_incidents}
    notes = record.ack_notes(dossier.events)

    def order(incident: Record) -> tuple[bool, bool, bool, int]:
        is_open = incident.id in still_open
        urgent = is_open and dossier.last_seen(incident).condition.severity == "alert"
        return is_open, not incident.key.segment, urgent, incident.id

    def packed(incident: Record) -> dict[str, Any]:
        period, condition = dossier.last_seen(incident)
        state = f"{incident.state.capitalize()} {incident.closed_period or ''}".strip()
        is_open = incident.id in still_open
        handling = [
            record.acknowledged(incident, notes.get(incident.id)),
            *map(record.silenced, dossier.silences_of(incident)),
        ]
        return incident.key._asdict() | {
            "check": check_label(incident.key.check),
            "severity": condition.severity,
            "summary": f"{period}: {condition.summary}",
            "opened": incident.opened_period,
            "open": is_open,
            "state": f"Open; later {state.lower()}" if is_open and incident.closed_at else state,
            "ending": record.ending(incident),
            "handling": list(filter(None, handling)),
        }

    return list(map(packed, sorted(dossier.incidents, key=order, reverse=True)[:MOST_INCIDENTS]))
