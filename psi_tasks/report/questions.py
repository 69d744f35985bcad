"""A committee's five questions, answered for the report's last result."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from psi_tasks.alerts.health import LEVELS, level_of
from psi_tasks.alerts.incidents import Condition, Key
from psi_tasks.core.checks import kind_of
from psi_tasks.core.findings import Finding, worst, worst_first
from psi_tasks.core.profile import WHOLE
from psi_tasks.core.runs import Evaluation
from psi_tasks.core.words import clipped, counted, few
from psi_tasks.report import record
from psi_tasks.report.dossier import Dossier
from psi_tasks.report.wording import address, is_mix, moves, signed, why

#: How many things an answer lists, and the length of each, so that all five fit on one page.
_MOST, _LONGEST = 3, 170
#: Under this, a score that moved is no likelier to have risen than to have fallen.
_SLIGHT_LEAN = 0.02


class Item(NamedTuple):
    name: str
    text: str
    link: str = ""
    #: The part of the page that the link shows.
    section: str = "detail"


class Answer(NamedTuple):
    #: A key of MARKS, or None where there is nothing to judge.
    status: str | None
    text: str
    items: Sequence[Item] = ()


def answers(
    dossier: Dossier, latest: Evaluation | None, wrong: Mapping[Key, Condition]
) -> dict[str, Answer]:
    """By question. `latest` has the whole population's bins, and `wrong` is what it shows."""
    if latest and latest.run.rows:
        score, inputs = _score(dossier, latest), _inputs(dossier, latest)
        segments = _segments(dossier, latest, wrong)
    else:
        lack = f"{latest.run.period} has no rows" if latest else "there is no result"
        score = inputs = segments = Answer("blind", f"Not known: {lack}.")
    return {
        "Does the model still work?": _works(dossier),
        "Has the score moved, and which way?": score,
        "Which inputs moved it?": inputs,
        "In which segments, and how large are they?": segments,
        "What did we say and do?": _record(dossier),
    }


def _works(dossier: Dossier) -> Answer:
    return Answer(None, "Not measured: this monitor has no outcomes, and PSI cannot tell.")


def _score(dossier: Dossier, latest: Evaluation) -> Answer:
    name, period = dossier.monitor.score, str(latest.run.period)
    score = next((f for f in latest.findings if (f.segment, f.feature) == (WHOLE, name)), None)
    if not score:
        return Answer(None, f"No score was watched in {period}.")
    if score.psi is None:
        return Answer("blind", f"Not known: {score.note}")
    if score.drifted:
        said = f"Yes, {_direction(score)}a {score.band} shift"
    else:
        said = "No" if score.band == "stable" and not score.note else "Cannot tell"
    limits = f"warning at {score.warn_at:g}, alert at {score.alert_at:g}"
    facts = f"PSI {score.psi:.3f} ({limits}). {why(score)}"
    link = address(feature=score.feature, period=period)
    return Answer(score.status, f"{said}.", [Item(score.feature, facts, link)])


def _direction(score: Finding) -> str:
    """By the chance that a row now outranks one of the reference. Categories have no order."""
    ranges = [b for b in score.bins if b.kind == "range"]
    before, after = sum(b.expected_count for b in ranges), sum(b.actual_count for b in ranges)
    if not (before and after):
        return ""
    up_to = accumulate(b.expected_count for b in ranges)
    beaten = (
        b.actual_count * (n - b.expected_count / 2) for b, n in zip(ranges, up_to, strict=True)
    )
    lean = sum(beaten) / before / after - 0.5
    if abs(lean) < _SLIGHT_LEAN:
        return "in shape more than in level: "
    return "up: " if lean > 0 else "down: "


def _inputs(dossier: Dossier, latest: Evaluation) -> Answer:
    inputs = [
        f
        for f in latest.findings
        if not (f.segment or f.feature == dossier.monitor.score or is_mix(latest.run, f.feature))
    ]
    if not inputs:
        return Answer(None, "This monitor watches no inputs.")
    moved = worst_first(f for f in inputs if f.drifted)
    text = f"{len(moved) or 'None'} of {counted(len(inputs), 'input')} shifted."
    if unsure := [f for f in inputs if not f.drifted and (f.band != "stable" or f.note)]:
        text += f" Cannot tell for {few([f.feature for f in unsure])}."
    if failed := [f.feature for f in inputs if f.is_news and f.psi is not None and not f.drifted]:
        text += f" A data check failed for {few(failed)}."
    if len(moved) > 1:
        text += " The worst come first; a shift alone does not show what moved the score."
    items = [
        Item(f.feature, _of_input(f), address(feature=f.feature, period=str(latest.run.period)))
        for f in moved[:_MOST]
    ]
    return Answer(worst(f.status for f in inputs), text, items)


def _of_input(finding: Finding) -> str:
    shift = finding.score_shift
    points = "" if shift is None else f", {signed(shift)} score points"
    return clipped(f"PSI {finding.psi:.3f}{points}. {moves(finding, 1)}", _LONGEST)


def _segments(dossier: Dossier, latest: Evaluation, wrong: Mapping[Key, Condition]) -> Answer:
    rows = {f.segment: f.rows for f in latest.findings if f.segment}
    if not rows:
        return Answer(None, "This monitor has no segments.")
    score, period = dossier.monitor.score, str(latest.run.period)
    found: dict[str, dict[Key, Condition]] = defaultdict(dict)
    by_psi = sorted(wrong, key=lambda key: -(wrong[key].psi or 0))
    for key in sorted(by_psi, key=lambda key: (key.feature, key.check) != (score, "psi")):
        if key.segment:
            found[key.segment][key] = wrong[key]
    ranked = sorted(found, key=lambda name: (LEVELS.index(level_of(found[name])), -rows[name]))
    items = []
    for name in ranked[:_MOST]:
        what = dict.fromkeys(_in_segment(*pair) for pair in found[name].items())
        text = f"{rows[name] / latest.run.rows:.1%} of rows: {few(list(what))}."
        link = address(feature=next(iter(found[name])).feature, period=period, segment=name)
        items.append(Item(name, clipped(text, _LONGEST), link))
    verb = "needs" if len(found) <= 1 else "need"
    text = f"{len(found) or 'None'} of {counted(len(rows), 'segment')} {verb} a look."
    unsure = {f.segment for f in latest.findings if f.segment and f.band != "stable"} - {*found}
    if unsure:
        text += f" Too few rows to tell in {len(unsure):,}."
    columns = dossier.monitor.segments
    mixes = [f for f in latest.findings if not f.segment and f.feature in columns and f.drifted]
    if mixes:
        text += f" The mix has shifted: {few([f'{f.feature} (PSI {f.psi:.3f})' for f in mixes])}."
    mixed = {f.feature for f in mixes}
    level = level_of({k: c for k, c in wrong.items() if k.segment or k.feature in mixed})
    return Answer("inconclusive" if unsure and level == "ok" else level, text, items)


def _in_segment(key: Key, condition: Condition) -> str:
    if condition.psi is not None:
        return f"{key.feature} (PSI {condition.psi:.3f})"
    return " in ".join(filter(None, (kind_of(key.check).label, key.feature)))


def _record(dossier: Dossier) -> Answer:
    still_open = dossier.open_incidents
    text = f"{counted(len(still_open), 'incident')} open" if still_open else "No incident is open"
    if still_open:
        taken = sum(bool(incident.acked_by) for incident in still_open)
        quiet = sum(bool(dossier.silences_of(incident)) for incident in still_open)
        text += f": {taken or 'none'} acknowledged, {quiet or 'none'} silenced"
    entries = record.entries(dossier)
    if restated := {entry.period for entry in entries if not entry.actor}:
        text += f". {counted(len(restated), 'period')} restated"
    if withdrawn := dossier.health.withdrawn:
        text += f". Withdrawn: {few(list(map(str, withdrawn)))}"
    said = [entry for entry in entries if entry.actor]
    items = [
        Item(e.heading + (f", for {e.period}" if e.period else ""), clipped(e.text, _LONGEST))
        for e in said[:_MOST]
    ]
    if len(said) > _MOST:
        text += f". The last {_MOST} of {len(said):,} notes and acts"
    return Answer(None, f"{text}." if said else f"{text}. Nobody has left a note.", items)
