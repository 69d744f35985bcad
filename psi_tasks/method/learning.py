"""Learns limits from how far a baseline's own periods strayed."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from psi_tasks.config import Checks, Rules, Thresholds
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.learned import Learned
from psi_tasks.core.profile import WHOLE, Profile
from psi_tasks.core.words import few
from psi_tasks.method.blinding import psi_of_one_deviation
from psi_tasks.method.checks import SCORE_GONE
from psi_tasks.method.judge import whole_drafts
from psi_tasks.method.measuring import Draft
from psi_tasks.method.standard import Standard

FEWEST_PERIODS = 8
_PERCENTILE = 0.95
_WARN_FACTOR, _ALERT_FACTOR = 1.25, 2.0


class Lesson(NamedTuple):
    learned: Learned
    #: Its usual periods cross the fixed thresholds, and by more than chance.
    crosses: bool


def learn(standard: Standard, periods: Iterable[Profile]) -> dict[str, Lesson]:
    """By feature and segment column. One with too few periods is left out."""
    measuring = replace(
        standard, rules=_every_check(standard.rules), mixed=_every_check(standard.mixed)
    )
    drafts = defaultdict(list)
    for profile in periods:
        for found in (d for family in whole_drafts(measuring, profile) for d in family):
            if found.finding.psi is not None:
                drafts[found.finding.feature].append(
                    found._replace(finding=found.finding._replace(bins=()))
                )
    rules, level = {**standard.rules, **standard.mixed}, standard.significance / (len(drafts) or 1)
    return {
        name: _lesson(its, rules[name], level, name == standard.score)
        for name, its in drafts.items()
        if len(its) >= FEWEST_PERIODS
    }


def _every_check(rules: Mapping[str, Rules]) -> dict[str, Rules]:
    return {name: replace(its, checks=Checks()) for name, its in rules.items()}


def _lesson(drafts: Sequence[Draft], rules: Rules, level: float, is_score: bool) -> Lesson:
    """Periods for which the baseline stood in count only when too few had their own reference."""
    own = [d for d in drafts if d.finding.reference == rules.reference.kind]
    drafts = own if len(own) >= FEWEST_PERIODS else drafts
    rank = math.ceil(round(_PERCENTILE * len(drafts), 9)) - 1
    high = sorted((d.finding for d in drafts), key=lambda finding: finding.psi or 0)[rank]
    psi = high.psi or 0
    limits = {"warn": _WARN_FACTOR * psi, "alert": _ALERT_FACTOR * psi}
    for check in Checks.model_fields:
        sizes = (sum(c.size for c in d.changes if c.name == check) for d in drafts)
        limits[check] = min(_WARN_FACTOR * sorted(sizes)[rank], 1.0)
    if is_score:  # An outage in the window must not teach that the next is usual.
        limits["missing_rate"] = min(limits["missing_rate"], SCORE_GONE)
    defaults = Thresholds().model_dump() | Checks().model_dump()
    wider = {key: limit for key, limit in limits.items() if limit > defaults[key]}
    crosses = psi >= high.warn_at and (high.p_value or 0) <= level
    return Lesson(Learned(rules.reference, wider), crosses)


def updated(old: Mapping[str, Learned], lessons: Mapping[str, Lesson]) -> dict[str, Learned]:
    """What was learned stays, unless its feature now has another reference."""
    new = {name: lesson.learned for name, lesson in lessons.items()}
    return new | {n: its for n, its in old.items() if new.get(n, its).reference == its.reference}


def refuse_unlearned(learned: Mapping[str, Learned], rules: Mapping[str, Rules]) -> None:
    if lacking := [
        name
        for name, its in rules.items()
        if its.thresholds.learned
        and not (name in learned and learned[name].reference == its.reference)
    ]:
        raise ConfigError(
            f"thresholds: learned: there are too few periods to learn from, for {few(lacking)}. "
            f"It needs at least {FEWEST_PERIODS} periods that have rows, and a development sample "
            "has none. Give a longer window with --from and --to, or type the thresholds."
        )


def advise(
    lessons: Mapping[str, Lesson], rules: Mapping[str, Rules], baseline: Baseline
) -> Iterator[str]:
    """`rules` are the monitor's own, before anything learned."""
    asked = {name for name in lessons if rules[name].thresholds.learned}
    crossing = [name for name, lesson in lessons.items() if lesson.crosses and name not in asked]
    if crossing:
        yield (
            f"The baseline's own periods cross the fixed thresholds in {few(crossing, 8)}, so "
            "ordinary periods will be flagged. `thresholds: learned` uses the wider ones that "
            "are frozen in this file. For a seasonal feature, see also `reference: last_year`."
        )
    learning = lessons.keys() if crossing else asked
    blinded = [
        f"{name} (alert at {lessons[name].learned.limits['alert']:.3g})"
        for name in baseline.bins
        if name in learning and _blinds(lessons[name].learned, baseline, name, rules[name])
    ]
    if blinded:
        yield (
            f"Learned thresholds {'would blind' if crossing else 'blind'} {', '.join(blinded)}: "
            "a shift of one standard deviation would not even warn."
        )


def _blinds(learned: Learned, baseline: Baseline, name: str, rules: Rules) -> bool:
    counts = baseline.profile.histograms[WHOLE][name]
    return "alert" in learned.limits and (
        learned.limits["warn"] > psi_of_one_deviation(baseline.bins[name], counts, rules.smoothing)
    )
