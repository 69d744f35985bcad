"""Sums up every segment, and chooses the segment results that a page shows in full."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from psi_tasks.core.findings import STATUSES, is_own_news, worst
from psi_tasks.core.periods import Period
from psi_tasks.report.dossier import SegmentSummary, Survey
from psi_tasks.store.reporting import Glance

#: A page holds about this many segment results with their bins, or about 3 MB.
ROOM = 20_000

_Pair = tuple[str, str]


def survey(periods: Iterable[tuple[Period, Sequence[Glance]]]) -> Survey:
    """The periods ascend, and are read once."""
    segments: dict[str, dict[Period, SegmentSummary]] = defaultdict(dict)
    # Worst first means: how bad it is now, how bad it has been, and its highest PSI.
    now: dict[_Pair, int] = {}
    ever: dict[_Pair, tuple[int, float]] = {}
    count = 0
    for period, glances in periods:
        count, now = count + 1, {}
        by_segment = defaultdict(list)
        for glance in glances:
            if glance.segment:
                by_segment[glance.segment].append(glance)
        for segment, found in by_segment.items():
            for glance in found:
                pair = segment, glance.feature
                now[pair] = concern = _concern(glance)
                ever[pair] = max(ever.get(pair, (0, 0.0)), (concern, glance.psi or 0.0))
            segments[segment][period] = SegmentSummary(
                worst(g.status for g in found),
                max((g.psi for g in found if g.psi is not None), default=None),
                found[0].rows,
                sum(now[segment, g.feature] > 0 for g in found),
            )
    ranked = sorted(ever, key=lambda pair: (now.get(pair, 0), ever[pair]), reverse=True)
    sizes = Counter(segment for segment, _ in ranked)
    return Survey(segments, sizes, _choose(ranked, sizes, ROOM // max(count, 1)))


def _concern(glance: Glance) -> int:
    if glance.status == "ok":
        return 0
    news = is_own_news(glance.status, glance.drifted, glance.checks.split(","))
    return STATUSES.index(glance.status) if news else 0


def _choose(ranked: Sequence[_Pair], sizes: Mapping[str, int], room: int) -> frozenset[_Pair]:
    """Half the room is shared evenly, so that one bad segment does not crowd out the others."""
    share = max(room // 2 // max(len(sizes), 1), 1)
    taken: Counter[str] = Counter()
    first: list[_Pair] = []
    rest: list[_Pair] = []
    for pair in ranked:
        taken[pair[0]] += 1
        (first if taken[pair[0]] <= share else rest).append(pair)
    return frozenset([*first, *rest][:room])
