"""What the score says before any label arrives: its mean, and the share at the cutoff."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from psi_tasks.core.bins import Cut
from psi_tasks.core.outcomes import ScoreSummary
from psi_tasks.core.profile import WHOLE
from psi_tasks.sources.outcomes.labels import MARK
from psi_tasks.sources.outcomes.marks import GOOD
from psi_tasks.sources.outcomes.slots import Slots
from psi_tasks.sources.rows import Wanted
from psi_tasks.sources.stream import StreamedRows
from psi_tasks.sources.table import Table

_LARGEST = sys.float_info.max
_FINITE = (Cut(-_LARGEST, False), Cut(_LARGEST, True))


def summarise_scores(
    table: Table,
    score: str,
    bounds: Sequence[date] = (),
    segments: Sequence[str] = (),
    special: Sequence[float] = (),
    cutoff: float | None = None,
) -> list[dict[str, ScoreSummary]]:
    """For each period, by segment key. It reads the score and the segment columns alone.

    A period in which the score holds text has no summaries.
    """
    cuts = sorted({*_FINITE, *([] if cutoff is None else [Cut(cutoff, False)])})
    rows = table.rows(bounds)
    slots = Slots(rows, score, cuts, special, segments, summed=True)

    def marked(wanted: Sequence[Wanted]) -> str:
        inner = table.select(wanted, bounds)
        return str(replace(inner, rest=f", {GOOD} AS {MARK} {inner.rest}"))

    if isinstance(rows, StreamedRows):
        batches = rows.read(slots.wanted)
        slots.add(b._replace(arrays=[*b.arrays, np.full(b.size, GOOD)]) for b in batches)
    else:
        slots.ask(table, bounds, marked)
    summaries = []
    for period in range(max(len(bounds) - 1, 1)):
        found = {WHOLE: ScoreSummary(0, 0.0, None if cutoff is None else 0)}
        for key, (counts, sums) in sorted(slots.found.get(period, {}).items()):
            finite, total = counts[GOOD, 1:-2].tolist(), float(sums[GOOD, 1:-2].sum())
            found[key] = ScoreSummary(sum(finite), total, None if cutoff is None else finite[-1])
        summaries.append({} if period in slots.unreadable else found)
    return summaries
