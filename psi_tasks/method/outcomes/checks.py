"""The four checks. Each yields a Check only if the change is material."""

from collections.abc import Iterator
from itertools import pairwise

from psi_tasks.core.edges import short_labels
from psi_tasks.core.findings import Check
from psi_tasks.core.outcomes import OutcomeCounts
from psi_tasks.method.drift import g_test
from psi_tasks.method.outcomes.expectation import Expectation, Stretch, separation_of
from psi_tasks.method.outcomes.figures import fall_test, odds_ratio

#: Falls in Gini, as shares of the baseline's: material, then grave.
GINI_FALL, GRAVE_GINI_FALL = 0.1, 0.2
#: Ratios of odds, either way up.
ODDS, GRAVE_ODDS, BAND_ODDS, INVERTED_ODDS = 1.25, 1.5, 1.5, 1.25


def discrimination(expected: Expectation, counts: OutcomeCounts, alpha: float) -> Iterator[Check]:
    now, before = separation_of(expected.scale, counts), expected.separation
    if not (now and before):
        return
    fall = round(before.gini - now.gini, 9)
    if fall > 0 and fall >= round(GINI_FALL * before.gini, 9):
        detail = f"Gini {now.gini:.3f}, down from {before.gini:.3f}"
        grave = fall >= round(GRAVE_GINI_FALL * before.gini, 9)
        yield Check("discrimination", detail, fall_test(now, before) <= alpha, grave)


def calibration(expected: Expectation, counts: OutcomeCounts, alpha: float) -> Iterator[Check]:
    slots = expected.scale.safest_first
    found = expected.stretch(counts, slots)
    if found.rows and (off := _times_off(found)) >= ODDS:
        failed = expected.rate_test(counts, slots) <= alpha
        yield Check("calibration", _against(found), failed, off >= GRAVE_ODDS)


def band_calibration(expected: Expectation, counts: OutcomeCounts, alpha: float) -> Iterator[Check]:
    """Among many bands one is often far off by chance, so only a failure is told."""
    bands, slots = _occupied(expected, counts), expected.scale.band_slots
    if failed := [
        label
        for label, found in bands.items()
        if _times_off(found) >= BAND_ODDS
        and expected.rate_test(counts, slots[label]) <= alpha / len(bands)
    ]:
        short = _short(expected)
        details = (f"{short[label]} has {_against(bands[label])}" for label in failed[-3:])
        more = f", and {len(failed) - 3} more" if len(failed) > 3 else ""
        yield Check("band_calibration", ", ".join(details) + more)


def rank_order(expected: Expectation, counts: OutcomeCounts, alpha: float) -> Iterator[Check]:
    bands = _occupied(expected, counts)
    for (label, safer), (next_label, riskier) in pairwise(bands.items()):
        if odds_ratio(safer.rate, riskier.rate) < INVERTED_ODDS:
            continue
        p_value = g_test(*([band.bads, band.rows - band.bads] for band in (safer, riskier))) / 2
        if p_value <= alpha / (len(bands) - 1):
            short = _short(expected)
            yield Check(
                "rank_order",
                f"{short[label]} is {safer.rate:.1%} bad, "
                f"but the riskier {short[next_label]} only {riskier.rate:.1%}",
            )
            return


def _occupied(expected: Expectation, counts: OutcomeCounts) -> dict[str, Stretch]:
    bands = {k: expected.stretch(counts, slots) for k, slots in expected.scale.band_slots.items()}
    return {label: found for label, found in bands.items() if found.rows}


def _short(expected: Expectation) -> dict[str, str]:
    labels = list(expected.scale.band_slots)
    return dict(zip(labels, short_labels([(label, "range") for label in labels]), strict=True))


def _times_off(found: Stretch) -> float:
    rates = found.rate, found.expected_rate
    return odds_ratio(max(rates), min(rates))


def _against(found: Stretch) -> str:
    return f"{found.bads:,} bads against {found.expected:,.1f} expected"
