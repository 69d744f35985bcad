"""The data that a monitor's page draws from, packed small. `assets/data.js` unpacks it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from psi_tasks.alerts.observing import observe
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.bins import Kind
from psi_tasks.core.checks import EXPECTATION
from psi_tasks.core.edges import short_labels
from psi_tasks.core.findings import STATUSES
from psi_tasks.core.periods import Period
from psi_tasks.core.references import IN_WORDS
from psi_tasks.core.runs import Evaluation, Revision
from psi_tasks.method.results import Reading, Result
from psi_tasks.report import cohorts, record
from psi_tasks.report.dossier import Dossier
from psi_tasks.report.survey import Survey
from psi_tasks.report.wording import (
    MARKS,
    check_label,
    is_learned,
    is_mix,
    reference_of,
    score_decimals,
    why,
)
from psi_tasks.store.incidents import Record
from psi_tasks.store.reporting import Glance

MOST_INCIDENTS = 1_000

#: Each revision that is not in force, with its findings.
Replaced = Iterable[tuple[Revision, Sequence[Glance]]]
_Series = dict[tuple[str, str], list[Any]]


class _Shared(dict[object, int]):
    """Values that many cells have, each written once. Looking one up gives its position."""

    def __missing__(self, value: object) -> int:
        return self.setdefault(value, len(self))


def payload(
    dossier: Dossier, survey: Survey, readings: Iterable[Reading], replaced: Replaced
) -> dict[str, Any]:
    periods = dossier.periods
    column = {period: i for i, period in enumerate(periods)}
    runs = [_period(period, status) for period, status in sorted(dossier.statuses.items())]
    series: _Series = defaultdict(lambda: [None] * len(periods))
    shared = _Shared()
    mixes = set()
    for revision, evaluation, results in readings:
        at, baseline = column[revision.run.period], dossier.baselines[revision.run.baseline]
        runs[at] |= _run(evaluation) | {"decimals": score_decimals(baseline)}
        for result in results:
            finding = result.finding
            series[finding.segment, finding.feature][at] = _cell(result, baseline, shared)
            if is_mix(revision.run, finding.feature):
                mixes.add(finding.feature)
    return {
        "score": dossier.monitor.score,
        "mixes": sorted(mixes),
        "marks": MARKS,
        "statuses": STATUSES,
        "periods": runs,
        "shared": list(shared),
        "series": [[*pair, cells] for pair, cells in series.items()],
        "replaced": _replaced(replaced, series, column),
        "segments": _segments(survey, periods),
        **cohorts.packed(dossier),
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


def _cell(result: Result, baseline: Baseline, shared: _Shared) -> list[Any]:
    f = result.finding
    labels = _labels(tuple((b.label, b.kind) for b in f.bins))
    moving = None if f.reference == "baseline" else IN_WORDS[f.reference]
    limits = (f.warn_at, f.alert_at, is_learned(baseline, f))
    return [
        *(f.status, _short(f.psi), f.rows),
        shared[labels, tuple(b.points for b in f.bins), *limits],
        shared[f.baseline_rows, tuple(_short(b.expected_count) for b in f.bins)],
        shared[moving, reference_of(f)],
        shared[why(f)],
        *map(_short, (result.psi_vs_previous, f.score_shift, f.critical_value)),
        [b.actual_count for b in f.bins],
        [round(b.contribution * 1e6) for b in f.bins],
        _short(f.psi_vs_baseline) if moving else None,
        f.associated_shift and float(f"{f.associated_shift:.6g}"),
    ]


@lru_cache(4096)
def _labels(bins: tuple[tuple[str, Kind], ...]) -> tuple[str, ...]:
    return tuple(short_labels(bins))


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
            "ofCohorts": incident.key.is_of_cohorts,
            "severity": condition.severity,
            "summary": f"{period}: {condition.summary}",
            "opened": incident.opened_period,
            "open": is_open,
            "state": f"Open; later {state.lower()}" if is_open and incident.closed_at else state,
            "ending": record.ending(incident),
            "handling": list(filter(None, handling)),
        }

    return list(map(packed, sorted(dossier.incidents, key=order, reverse=True)[:MOST_INCIDENTS]))
