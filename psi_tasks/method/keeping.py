"""Stored counts are the record: which counts may be stored, and which may replace them."""

import math
from collections.abc import Collection, Iterable

from psi_tasks.config.monitor import Volume
from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Evaluation, Holding, Run
from psi_tasks.core.words import few


def loss(stored: Run, held: Holding, recount: Evaluation, live: Collection[str]) -> str:
    """What the recount lacks of the stored run, in words. Empty if it may replace it.

    Columns in `live` may be lost: in the newest period, that they cannot be counted is the news.
    """
    run, profile = recount.run, recount.profile
    if _would_lose_rows(stored, run):
        days = ", on fewer days" if run.rows >= stored.rows else ""
        return f"the source now has {run.rows:,} rows{days}, against the stored {stored.rows:,}"
    broken = {*profile.errors, *profile.segment_errors} if profile else set()
    lost = sorted((held.features | held.segments) & broken - {*live})
    return f"{few(lost)} can no longer be counted" if lost else ""


def _would_lose_rows(stored: Run, recount: Run) -> bool:
    """Whether the recount lacks rows that the stored run counted, as after a purge."""
    old, new = stored.evidence, recount.evidence
    emptied = [not now for before, now in zip(old.days, new.days, strict=False) if before]
    fewer = recount.rows < stored.rows
    if new.incomplete:
        return fewer or (any(emptied) and not old.incomplete)
    same_rows = stored.scope_digest == recount.scope_digest or old.selection == new.selection
    if not (same_rows and fewer):
        return False
    # It is also held to the stored run itself, as the usual volume may be unknown or purged too.
    limits = Volume()
    was_doubled = stored.rows >= limits.high * (stored.usual_rows or math.inf)
    halved = recount.rows <= limits.low * stored.rows and not was_doubled
    return halved or any(emptied[:1])


def predates(run: Run, known: Iterable[Period], last_complete: Period) -> bool:
    """Whether it is an empty period from before anything began, which is most likely a typo."""
    begun = any(period <= run.period for period in known)
    return not (run.rows or begun or run.period == last_complete)
