"""Which segments need a look, and how large they are."""

from collections import defaultdict
from collections.abc import Mapping

from psi_tasks.alerts.health import LEVELS, level_of
from psi_tasks.alerts.incidents import Condition, Key
from psi_tasks.core.checks import kind_of
from psi_tasks.core.runs import Evaluation
from psi_tasks.core.words import clipped, counted, few
from psi_tasks.report.dossier import Dossier
from psi_tasks.report.questions.answer import LONGEST, MOST, Answer, Item
from psi_tasks.report.wording import (
    address,
    psi_of,
)


def of_segments(dossier: Dossier, latest: Evaluation, wrong: Mapping[Key, Condition]) -> Answer:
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
    for name in ranked[:MOST]:
        what = dict.fromkeys(_in_segment(*pair) for pair in found[name].items())
        text = f"{rows[name] / latest.run.rows:.1%} of rows: {few(list(what))}."
        link = address(feature=next(iter(found[name])).feature, period=period, segment=name)
        items.append(Item(name, clipped(text, LONGEST), link))
    verb = "needs" if len(found) <= 1 else "need"
    text = f"{len(found) or 'None'} of {counted(len(rows), 'segment')} {verb} a look."
    unsure = {f.segment for f in latest.findings if f.segment and f.band != "stable"} - {*found}
    if unsure:
        text += f" Too few rows to tell in {len(unsure):,}."
    columns = dossier.monitor.segments
    mixes = [f for f in latest.findings if not f.segment and f.feature in columns and f.drifted]
    if mixes:
        text += f" The mix has shifted: {few([f'{f.feature} ({psi_of(f)})' for f in mixes])}."
    mixed = {f.feature for f in mixes}
    level = level_of({k: c for k, c in wrong.items() if k.segment or k.feature in mixed})
    return Answer("inconclusive" if unsure and level == "ok" else level, text, items)


def _in_segment(key: Key, condition: Condition) -> str:
    if condition.psi is not None:
        return f"{key.feature} (PSI {condition.psi:.3f})"
    return " in ".join(filter(None, (kind_of(key.check).label, key.feature)))
