"""The checks of a period as a whole."""

import math
from collections.abc import Iterable, Mapping

from psi_tasks.config import Monitor
from psi_tasks.core.bins import Histogram
from psi_tasks.core.findings import Check, ExpectationResult
from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Evidence
from psi_tasks.core.words import counted, few
from psi_tasks.method.coverage import lack
from psi_tasks.method.drift import rate_test

# Shares are stored to six places, so a sum of exactly the limit may come to just under it.
_ROUNDING = 1e-4
_FEWEST_UNDATED = 10
#: Two honest periods may have equal counts this often.
_COINCIDENCE = 1e-6


def volume_check(monitor: Monitor, rows: int, usual: float | None) -> Check | None:
    volume = monitor.volume
    if not (rows and usual and volume) or volume.low < rows / usual < volume.high:
        return None
    # Two counts from one Poisson rate split their total evenly.
    failed = rate_test(rows, rows + usual, 0.5) <= monitor.significance
    return Check("volume", f"{rows:,} rows, against a usual {usual:,.0f}", failed)


def coverage_check(monitor: Monitor, period: Period, evidence: Evidence) -> Check | None:
    least, found = monitor.completeness.coverage, lack(evidence.days, evidence.due)
    if not least or found.share < least - _ROUNDING:
        return None
    ends = ((period.days[stretch[0]], period.days[stretch[-1]]) for stretch in found.stretches)
    named = [str(first) if first == last else f"{first} to {last}" for first, last in ends]
    detail = (
        f"no rows on {counted(sum(map(len, found.stretches)), 'day')} that would have held "
        f"{found.share:.0%} of the period: {few(named)}"
    )
    return Check("coverage", detail, grave=found.to_the_end)


def undated_check(monitor: Monitor, rows: int, evidence: Evidence) -> Check | None:
    least = monitor.completeness.undated
    grown = (evidence.undated or 0) - (evidence.undated_before or 0)
    if not least or grown < max(_FEWEST_UNDATED, least * (rows + grown)):
        return None
    detail = f"{grown:,} more rows have no time or an impossible one, beside the period's {rows:,}"
    return Check("undated", detail)


def stale_check(monitor: Monitor, evidence: Evidence) -> Check | None:
    if not (monitor.completeness.stale and evidence.repeats):
        return None
    return Check("stale", "every feature's counts equal the previous period's")


def expectations_check(results: Iterable[ExpectationResult]) -> Check | None:
    failed = [result.name for result in results if result.critical and not result.passed]
    return Check("expectations", f"failed {few(failed)}") if failed else None


def repeats(now: Mapping[str, Histogram], before: Mapping[str, Histogram]) -> bool:
    """Whether the features that both periods have are equal, and could not be so by chance."""
    shared = now.keys() & before.keys()
    if any(now[name].counts != before[name].counts for name in shared):
        return False
    distinct = {now[name].counts for name in shared}
    return math.prod(map(_chance_of_a_tie, distinct)) <= _COINCIDENCE


def _chance_of_a_tie(counts: tuple[float, ...]) -> float:
    """That two multinomial draws are equal, by the normal approximation."""
    filled = [4 * math.pi * count for count in counts if count]
    if len(filled) < 2:
        return 1.0
    return math.exp((math.log(sum(filled)) - sum(map(math.log, filled))) / 2)


def is_incomplete(rows: int, usual: float | None, checks: Iterable[Check | None]) -> bool:
    failed = {check.name for check in checks if check and check.failed}
    return not rows or "coverage" in failed or ("volume" in failed and rows < (usual or 0))
