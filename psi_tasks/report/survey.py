"""Sums up every segment, and chooses the segment results that a page shows in full."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from psi_tasks.core.findings import STATUSES, is_own_news, worst
from psi_tasks.core.periods import Period
from psi_tasks.store.reporting import Glance

#: A page holds about this many segment results with their bins, or about 3 MB.
ROOM = 20_000

_Pair = tuple[str, str]


class SegmentSummary(NamedTuple):
    """One segment in one period, over all of its features."""

    status: str
    rows: int
    #: How many of those with a PSI need attention for a reason of their own, and the worst.
    flagged: int
    worst: str | None


@dataclass(frozen=True)
class Survey:
    """Every segment in brief, and which of their features a page has room to show in full."""

    segments: Mapping[str, Mapping[Period, SegmentSummary]]
    #: For each segment and feature, a character a period: its status's place in STATUSES, or "-".
    statuses: Mapping[_Pair, str]
    kept: frozenset[_Pair]


def survey(periods: Iterable[tuple[Period, Sequence[Glance]]], score: str | None) -> Survey:
    """The periods ascend, and are read once. One without a result has no glances."""
    segments: dict[str, dict[Period, SegmentSummary]] = defaultdict(dict)
    statuses: dict[_Pair, str] = defaultdict(str)
    # Worst first means: how bad it is now, how bad it has been, and its highest PSI.
    now: dict[_Pair, int] = {}
    ever: dict[_Pair, tuple[int, float]] = {}
    count = 0
    for at, (period, glances) in enumerate(periods):
        if glances:
            count, now = count + 1, {}
        by_segment = defaultdict(list)
        for glance in (g for g in glances if g.segment):
            by_segment[glance.segment].append(glance)
            pair = glance.segment, glance.feature
            now[pair] = concern = _concern(glance)
            ever[pair] = max(ever.get(pair, (0, 0.0)), (concern, glance.psi or 0.0))
            statuses[pair] = statuses[pair].ljust(at, "-") + str(STATUSES.index(glance.status))
        for segment, found in by_segment.items():
            concerns = (
                (now[segment, g.feature], g.psi or 0, g.feature) for g in found if g.psi is not None
            )
            flagged = [concern for concern in concerns if concern[0]]
            segments[segment][period] = SegmentSummary(
                worst(g.status for g in found),
                found[0].rows,
                len(flagged),
                max(flagged)[-1] if flagged else None,
            )
    ranked = sorted(ever, key=lambda p: (p[1] == score, now.get(p, 0), ever[p]), reverse=True)
    return Survey(segments, statuses, _choose(ranked, len(segments), ROOM // max(count, 1)))


def _concern(glance: Glance) -> int:
    if glance.status == "ok":
        return 0
    news = is_own_news(glance.status, glance.drifted, glance.checks.split(","))
    return STATUSES.index(glance.status) if news else 0


def _choose(ranked: Sequence[_Pair], segments: int, room: int) -> frozenset[_Pair]:
    """Half the room is shared evenly, so that one bad segment does not crowd out the others."""
    share = max(room // 2 // max(segments, 1), 1)
    taken: Counter[str] = Counter()
    first: list[_Pair] = []
    rest: list[_Pair] = []
    for pair in ranked:
        taken[pair[0]] += 1
        (first if taken[pair[0]] <= share else rest).append(pair)
    return frozenset([*first, *rest][:room])
