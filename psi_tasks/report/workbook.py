"""The validator's workbook: enough to recompute every PSI, and to see what was done about it."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from operator import attrgetter
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from psi_tasks import __version__
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.fingerprint import fingerprint
from psi_tasks.core.profile import WHOLE, Scores
from psi_tasks.core.runs import Revision
from psi_tasks.core.words import spans
from psi_tasks.method import stored_rules
from psi_tasks.method.results import Reading
from psi_tasks.report import record
from psi_tasks.report.dossier import Dossier
from psi_tasks.report.layout import BIN_COLUMNS, PERIOD_RULES, RECIPE, RULE_COLUMNS, SHEETS
from psi_tasks.report.outcome_sheets import outcome_sheets
from psi_tasks.report.pages import Summary
from psi_tasks.report.wording import is_learned
from psi_tasks.report.worksheet import Sheet

_Rows = Iterator[Sequence[object]]
_of_bin = attrgetter(*BIN_COLUMNS)


def write_workbook(
    path: Path,
    dossier: Dossier,
    summary: Summary,
    readings: Iterable[Reading],
) -> None:
    """Rows go to scratch files in `path`'s folder as they come, so memory stays constant."""
    book = Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    sheets = {name: Sheet(book, name, columns.split()) for name, (_, columns) in SHEETS.items()}
    baselines = list(dossier.baselines.values())
    sheets["About"].extend(_about(dossier, summary))
    sheets["Periods"].extend(map(_period, dossier.revisions))
    sheets["Baselines"].extend(_baseline(dossier, baseline) for baseline in baselines)
    sheets["Baseline bins"].extend(_baseline_bins(baselines))
    sheets["Settings"].extend(_settings(dossier))
    sheets["Restatements"].extend(_restatements(dossier))
    sheets["Incidents"].extend(_incidents(dossier))
    sheets["Events"].extend(
        (e.happened_at, e.incident_id, e.event, e.period, e.actor, e.note) for e in dossier.events
    )
    sheets["Notes"].extend(
        (e.period, e.actor, e.happened_at, e.note) for e in dossier.events if e.event == "noted"
    )
    for name, rows in outcome_sheets(dossier).items():
        sheets[name].extend(rows)
    sent = [*(r.run.sql for r in dossier.revisions), *(c.run.sql for c in dossier.cohorts)]
    sheets["SQL"].extend({fingerprint(sql): sql for sql in sent}.items())
    sheets["Gaps"].extend((p, "never evaluated") for p in dossier.health.gaps)
    sheets["Gaps"].extend((p, "overdue") for p in dossier.health.overdue)
    sheets["Gaps"].extend((p, "withdrawn") for p in dossier.health.withdrawn)
    sheets["Withdrawals"].extend(
        (
            e.period,
            e.event,
            *e.note.removeprefix("revision ").split(": ", 1),
            e.actor,
            e.happened_at,
        )
        for e in dossier.events
        if e.event in ("withdrawn", "reinstated") and e.note
    )
    for reading in readings:
        _write_reading(sheets, reading, dossier.baselines[reading.revision.run.baseline])
    for sheet in sheets.values():
        sheet.finish()
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # The OSError that it wraps.


def _write_reading(sheets: Mapping[str, Sheet], reading: Reading, baseline: Baseline) -> None:
    revision, evaluation, _ = reading
    key = str(revision.run.period), revision.number
    current = revision.is_current
    sheets["Results" if current else "Replaced results"].extend(_results(reading, baseline))
    sheets["Bins" if current else "Replaced bins"].extend(
        (*key, f.segment, f.feature, *_of_bin(b)) for f in evaluation.findings for b in f.bins
    )
    sheets["Expectations"].extend(
        (*key, current, e.name, e.critical, e.passed, e.detail) for e in evaluation.expectations
    )
    if current and not revision.run.rows:
        sheets["Gaps"].append((key[0], "no rows"))
    elif current:
        sheets["Gaps"].extend(
            (key[0], "not counted", f.segment, f.feature, f.note)
            for f in evaluation.findings
            if f.status == "error"
        )


def _about(dossier: Dossier, summary: Summary) -> _Rows:
    monitor, verdict = dossier.monitor, summary.verdict
    yield "Monitor", dossier.name
    yield "Owner", monitor.owner
    yield "Periods", ", ".join(spans(sorted({*dossier.periods, *dossier.health.overdue})))
    yield "Period length", f"{monitor.period}, in {monitor.timezone}"
    yield "Score", monitor.score
    yield "Written (UTC)", dossier.written_at
    yield "Written by", f"psi-tasks {__version__}"
    yield ()
    yield "Verdict", verdict.headline
    yield from ((None, point.detail) for point in verdict.points)
    if dossier.newer:
        yield None, f"This workbook stops short of the newest result, which is for {dossier.newer}."
    yield ()
    for question, answer in summary.answers.items():
        yield question, answer.text
        yield from ((None, f"{item.name}: {item.text}") for item in answer.items)
    yield ()
    yield from ((name, purpose) for name, (purpose, _) in SHEETS.items() if purpose)
    yield ()
    yield from RECIPE


def _period(revision: Revision) -> Sequence[object]:
    run = revision.run
    return (
        *(run.period, revision.number, revision.is_current, run.status, run.rows, run.usual_rows),
        *(run.baseline, run.scanned_at, run.product_version, run.baseline_digest),
        *(run.rules_digest, run.result_digest, fingerprint(run.sql)),
    )


def _results(reading: Reading, baseline: Baseline) -> _Rows:
    run, number = reading.revision.run, reading.revision.number
    for result in reading.results:
        f, step = result.finding, result.psi_vs_previous
        rules = stored_rules.of_finding(run.rules, f.feature)
        yield (
            *(run.period, number, f.segment, f.feature, run.baseline, f.status, f.psi, f.band),
            *(f.rows, f.baseline_rows, rules["smoothing"], rules["epsilon"], rules["strength"]),
            *(f.warn_at, f.alert_at, f.p_value, f.adjusted_p_value, f.critical_value, step),
            *(f.score_shift, ", ".join(f.failed_checks), f.explain()),
            *(f.reference, f.psi_vs_baseline, is_learned(baseline, f), f.associated_shift),
            *(f.mean_score, f.share_at_cutoff),
        )


def _baseline(dossier: Dossier, baseline: Baseline) -> Sequence[object]:
    made, scores = baseline.provenance, baseline.scores or Scores()
    return (
        *(baseline.version, ", ".join(spans(dossier.periods_under(baseline)))),
        *(made.first_period, made.last_period, baseline.profile.rows[WHOLE], made.created_at),
        *(made.author, made.reason, made.source, made.product_version, baseline.digest),
        *(made.extends, scores.mean_score, baseline.cutoff, scores.share_at_cutoff),
    )


def _baseline_bins(baselines: Sequence[Baseline]) -> _Rows:
    for baseline in baselines:
        for name, bins in baseline.bins.items():
            limits = getattr(bins, "limits", None) or (None, None)
            means = baseline.mean_scores.get(name) or repeat(None)
            yield from (
                (baseline.version, name, *b, *limits, mean)
                for b, mean in zip(baseline.reference_bins(name), means, strict=False)
            )


def _settings(dossier: Dossier) -> _Rows:
    """The rules as each run stored them, whatever the monitor's file says now."""
    by_digest: dict[str, list[Revision]] = {}
    for revision in dossier.revisions:
        by_digest.setdefault(revision.run.rules_digest, []).append(revision)
    for digest, revisions in by_digest.items():
        rules = revisions[0].run.rules
        used = ", ".join(spans(sorted({revision.run.period for revision in revisions})))
        shared = (rules["significance"], *(rules["volume"] or (None, None)))
        mix = {f"{column} (its mix)": own for column, own in (rules["mix"] or {}).items()}
        later = (
            *(rules[key] for key in PERIOD_RULES),
            rules["calendar"] and json.dumps(rules["calendar"]),
            rules["cutoff"],
        )
        for name, own in (rules["features"] | mix).items():
            points = own["points"] and json.dumps(own["points"])
            yield (
                digest,
                used,
                name,
                *(own[key] for key in RULE_COLUMNS),
                *shared,
                points,
                None,
                *later,
            )
        blanks = [None] * (len(RULE_COLUMNS) + len(shared) + 2)
        for name, rule in dict(rules["expectations"] or {}).items():
            yield digest, used, *blanks, f"{name}: {json.dumps(rule, ensure_ascii=False)}"


def _restatements(dossier: Dossier) -> _Rows:
    for restatement in record.restatements(dossier):
        earlier, later = restatement
        old, new = earlier.run, later.run
        yield (
            *(new.period, earlier.number, later.number, new.scanned_at, restatement.changed),
            *(old.rows, new.rows, old.status, new.status, old.baseline, new.baseline),
        )


def _incidents(dossier: Dossier) -> _Rows:
    notes = record.ack_notes(dossier.events)
    for i in dossier.incidents:
        period, condition = dossier.last_seen(i)
        yield (
            *(i.id, *i.key, condition.severity, i.state, record.ending(i), i.opened_period),
            *(i.last_period, i.closed_period, i.opened_at, i.closed_at, i.acked_by, i.acked_at),
            *(i.baseline, condition.summary, period, notes.get(i.id) if i.acked_by else None),
            "; ".join(map(record.silenced, dossier.silences_of(i))),
        )
