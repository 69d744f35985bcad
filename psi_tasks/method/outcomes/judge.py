"""A cohort's counts become a result for each segment."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from psi_tasks.core.findings import Check, Status
from psi_tasks.core.outcome_results import UNSCORED, OutcomeBand, OutcomeResult
from psi_tasks.core.outcomes import Cohort, OutcomeCounts, OutcomeReference
from psi_tasks.core.profile import WHOLE
from psi_tasks.method.outcomes import checks, figures
from psi_tasks.method.outcomes.expectation import Expectation, separation_of
from psi_tasks.method.outcomes.reference import too_many_undated

ALPHA = 0.005
#: All segments together get this much of ALPHA, so that they add few alarms to the whole's.
SEGMENTS_SHARE = 0.25
ENOUGH_BADS = 50
MOST_POOLED = 12
#: Of the baseline's share of rows that have both a label and a score.
LEAST_COVERAGE = 0.75

_Checker = Callable[[Expectation, OutcomeCounts, float], Iterator[Check]]


def judge_cohort(
    reference: OutcomeReference,
    cohort: Cohort,
    earlier: Sequence[Cohort] = (),
    *,
    period: str = "",
    baseline: str = "",
    pending: bool = False,
) -> list[OutcomeResult]:
    """The whole population first. `earlier` are the cohorts just before it, newest first."""
    segments = sorted({*cohort.counts, *reference.counts} - {WHOLE})
    results = []
    for key in [WHOLE, *segments]:
        counts = cohort.counts.get(key) or OutcomeCounts.empty(reference.scale)
        own = reference.counts.get(key)
        before = own and separation_of(reference.scale, own)
        result = OutcomeResult(period, key, baseline, "no_data", counts.rows)
        result = replace(result, baseline_gini=before.gini if before else None)
        if error := cohort.error or _segment_error(cohort, key):
            results.append(replace(result, status="error", note=error))
            continue
        result = replace(result, labelled_rows=counts.labelled, bads=sum(counts.bads))
        if pending:
            result = replace(result, status="pending")
        elif not counts.labelled:
            result = replace(result, note="no row has a label" if counts.rows else "no rows")
        else:
            # A segment that the baseline cannot speak for is shown beside everyone's rates.
            expected = Expectation(
                reference.scale, own if own and before else reference.counts[WHOLE]
            )
            alpha = ALPHA if key == WHOLE else ALPHA * SEGMENTS_SHARE / len(segments)
            pool = _pool(expected, counts, key, earlier)
            result = _judged(_measured(result, expected, counts), expected, pool, alpha)
        results.append(result)
    return results


def _segment_error(cohort: Cohort, key: str) -> str | None:
    errors = cohort.segment_errors.items()
    return next((error for column, error in errors if key.startswith(f"{column}=")), None)


def _expected_bads(expected: Expectation, counts: OutcomeCounts) -> float:
    return round(expected.stretch(counts, expected.scale.safest_first).expected, 6)


def _pool(
    expected: Expectation, counts: OutcomeCounts, key: str, earlier: Sequence[Cohort]
) -> list[OutcomeCounts]:
    pool, bads = [counts], _expected_bads(expected, counts)
    for cohort in earlier[: MOST_POOLED - 1]:
        if bads >= ENOUGH_BADS:
            break
        if not cohort.error and (its := cohort.counts.get(key)) and its.labelled:
            pool.append(its)
            bads += _expected_bads(expected, its)
    return pool


def _judged(
    result: OutcomeResult, expected: Expectation, pool: Sequence[OutcomeCounts], alpha: float
) -> OutcomeResult:
    own, pooled = pool[0], OutcomeCounts.total(pool)
    has_baseline = result.baseline_gini is not None
    checkers: list[_Checker] = [checks.discrimination] if has_baseline else []
    if has_baseline or expected.scale.probability:
        checkers += [checks.calibration, checks.band_calibration]
    checkers.append(checks.rank_order)
    material = tuple(check for run in checkers for check in run(expected, pooled, alpha))
    failed = [check for check in material if check.failed]

    doubts = list(_doubts(expected, own, pooled))
    if not has_baseline:
        doubts.append("the baseline lacks goods or bads in this segment")
    if len(pool) > 1 and not failed:
        # Or a large, healthy neighbour would vouch for a small cohort that went badly wrong.
        alone = (check for run in checkers for check in run(expected, own, alpha))
        doubts += [f"this cohort alone fails {c.name}: {c.detail}" for c in alone if c.failed]
    status: Status = "inconclusive" if material or doubts else "ok"
    if failed:
        status = "alert" if any(check.grave for check in failed) else "warn"
    note = "; ".join(doubts) or None
    return replace(result, status=status, material=material, pooled_periods=len(pool), note=note)


def _doubts(expected: Expectation, own: OutcomeCounts, pooled: OutcomeCounts) -> Iterator[str]:
    """Reasons why passing every check would prove little."""
    now, before = _coverage(own), _coverage(expected.baseline)
    if now < LEAST_COVERAGE * before:
        yield f"{now:.0%} of rows have a label and a score, against {before:.0%} in the baseline"
    if problem := too_many_undated(own):
        yield problem
    if (bads := _expected_bads(expected, pooled)) < ENOUGH_BADS:
        yield f"only {bads:.1f} bads are expected, and {ENOUGH_BADS} are needed"
    elif not separation_of(expected.scale, pooled):
        yield "there are only goods, or only bads"


def _coverage(counts: OutcomeCounts) -> float:
    return (sum(counts.goods[:-1]) + sum(counts.bads[:-1])) / counts.rows


def _measured(result: OutcomeResult, expected: Expectation, counts: OutcomeCounts) -> OutcomeResult:
    scale = expected.scale
    band = partial(_band, expected, counts)
    ranked = [
        band(label, slots)
        for label, slots in scale.band_slots.items()
        if _holds_rows(counts, slots) or _holds_rows(expected.baseline, slots)
    ]
    last = [scale.slots - 1]
    bands = (*ranked, band(UNSCORED, last)) if _holds_rows(counts, last) else tuple(ranked)
    rows, bads = [b.rows for b in ranked], [b.bads for b in ranked]
    rates = [b.expected_bads / max(b.rows, 1) for b in ranked]
    result = replace(
        result,
        expected_bads=sum(b.expected_bads for b in bands),
        iv=figures.information_value([b.rows - b.bads for b in ranked], bads),
        hosmer_lemeshow=figures.hosmer_lemeshow(bads, rows, rates),
        bands=bands,
    )
    if not (found := separation_of(scale, counts)):
        return result
    result = replace(result, auc=found.auc, auc_se=found.auc_se, gini=found.gini, ks=found.ks)
    return replace(result, expected_gini=expected.gini(counts))


def _holds_rows(counts: OutcomeCounts, slots: Sequence[int]) -> bool:
    return any(counts.goods[s] or counts.bads[s] or counts.unlabelled[s] for s in slots)


def _band(
    expected: Expectation, counts: OutcomeCounts, label: str, slots: Sequence[int]
) -> OutcomeBand:
    found, all_bads = expected.stretch(counts, slots), sum(counts.bads)
    unlabelled = sum(counts.unlabelled[slot] for slot in slots)
    if not found.rows:
        return OutcomeBand(label, 0, 0, 0.0, None, None, None, unlabelled)
    lift = found.rate * counts.labelled / all_bads if all_bads else None
    tested = found.bads, found.rows, found.expected_rate
    p_values = figures.jeffreys(*tested), figures.binomial(*tested)
    return OutcomeBand(label, *found, lift, *p_values, unlabelled)
