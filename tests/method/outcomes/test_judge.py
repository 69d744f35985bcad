from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta

from psi_tasks.config.outcome import Outcome
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.bins import NumericBins
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.outcome_results import outcome_digest
from psi_tasks.core.outcomes import Cohort, OutcomeCounts, Scale, Vintage
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import Profile
from psi_tasks.method.drift import g_test
from psi_tasks.method.outcomes.expectation import Expectation
from psi_tasks.method.outcomes.figures import associated_shift
from psi_tasks.method.outcomes.judge import judge_cohort
from psi_tasks.method.outcomes.record import curve
from psi_tasks.method.outcomes.reference import freeze, refuse_immature, serving

SCALE = Scale((), NumericBins((1.0, 2.0, 3.0)), True)
BADS = (100, 200, 400, 800)


def counts(bads=BADS, rows=10_000, unlabelled=0, undated=0):
    """Four bands with `rows` labelled rows in each."""
    goods = [rows - b for b in bads]
    return OutcomeCounts((*goods, 0), (*bads, 0), (*[unlabelled] * 4, 0), (), undated)


def cohort(*arguments, **settings):
    return Cohort({"": counts(*arguments, **settings)})


REFERENCE = freeze(SCALE, [cohort()], {})
SMALL = cohort((1, 2, 4, 8), 100)


def judged(it, earlier=(), **settings):
    return judge_cohort(REFERENCE, it, earlier, **settings)[0]


@pytest.mark.parametrize(
    ("bads", "rows", "status", "checks"),
    [
        (BADS, 10_000, "ok", []),
        ((11_000, 22_000, 44_000, 88_000), 1_000_000, "ok", []),  # Significant, and not material.
        ((13, 26, 52, 70), 1000, "inconclusive", []),  # Material, and not significant.
        ((130, 260, 520, 1040), 10_000, "warn", ["calibration"]),
        ((75, 150, 300, 600), 10_000, "warn", ["calibration"]),
        ((160, 320, 640, 1280), 10_000, "alert", ["calibration", "band_calibration"]),
        ((1300, 2200, 4100, 7400), 100_000, "warn", ["discrimination"]),
        ((140, 280, 500, 600), 10_000, "alert", ["discrimination"]),
        ((40, 200, 400, 800), 10_000, "warn", ["band_calibration"]),
        ((100, 285, 275, 800), 10_000, "ok", []),
        ((1450, 1400, 4000, 8000), 100_000, "ok", []),
    ],
)
def test_a_check_fails_when_it_is_both_material_and_significant(bads, rows, status, checks):
    result = judged(cohort(bads, rows))
    assert (result.status, result.checks) == (status, checks), result.explain()
    assert bool(result.explain()) == (status != "ok")


def test_a_safer_band_that_is_riskier_than_its_neighbour_is_named():
    result = judged(cohort((100, 400, 250, 900)))
    assert "rank_order" in result.checks
    assert "(1, 2] is 4.0% bad, but the riskier (2, 3] only 2.5%" in result.explain()


def test_bands_hold_expected_bads_lift_and_jeffreys_p_value():
    band = judged(cohort((10, 20, 40, 100), 1000, unlabelled=3)).bands[-1]
    assert band[:3] == ("(3, inf)", 1000, 100) and band.unlabelled_rows == 3
    assert band[3:6] == pytest.approx((80, 0.1 / (170 / 4000), beta.cdf(0.08, 100.5, 900.5)))


def test_the_rate_test_weighs_the_baseline_by_the_cohorts_own_mix():
    """All rows are in two cells of 10,000, so the other two cells lend no certainty."""
    now = OutcomeCounts((0, 0, 950, 900, 0), (0, 0, 50, 100, 0), (0,) * 5)
    p_value = Expectation(SCALE, counts()).rate_test(now, SCALE.safest_first)
    assert p_value == pytest.approx(g_test([20_000 * 0.06, 20_000 * 0.94], [150, 1850]))


def test_thin_bins_share_a_bad_rate_until_a_cell_holds_fifty_rows():
    baseline = OutcomeCounts((30, 18, 50, 5, 0), (0, 2, 10, 5, 0), (0,) * 5)
    expected = Expectation(SCALE, baseline)
    rates = [expected.stretch(counts((0,) * 4, 1), [slot]).expected for slot in range(4)]
    assert rates == pytest.approx([2 / 50, 2 / 50, 15 / 70, 15 / 70])


def test_small_cohorts_are_pooled_until_fifty_bads_are_expected():
    result = judged(SMALL, [SMALL] * 20)
    assert (result.status, result.pooled_periods, result.bads) == ("ok", 4, 15)


def test_too_few_bads_in_twelve_cohorts_is_never_ok():
    tiny = cohort((0, 0, 1, 2), 20)
    result = judged(tiny, [tiny] * 30)
    assert (result.status, result.pooled_periods) == ("inconclusive", 12)
    assert "only 36.0 bads are expected" in result.explain()


def test_a_cohort_that_failed_to_count_is_not_pooled():
    assert judged(SMALL, [replace(cohort(), error="wrong labels")]).pooled_periods == 1


def test_a_large_healthy_neighbour_does_not_vouch_for_a_small_cohort_gone_wrong():
    result = judged(cohort((10, 15, 20, 30), 100), [cohort()])
    assert result.status == "inconclusive"
    assert "this cohort alone fails calibration" in result.explain()


def test_an_immature_cohort_is_pending_and_has_no_figures():
    result = judged(cohort((10, 20, 40, 80)), pending=True)
    assert (result.status, result.rows, result.checks) == ("pending", 40_000, [])
    assert result.auc is result.gini is result.expected_bads is None


def test_a_label_feed_that_stops_or_thins_is_never_ok():
    assert judged(cohort((0,) * 4, 0, unlabelled=10_000)).status == "no_data"
    thinned = judged(cohort(unlabelled=10_000))
    assert (thinned.status, thinned.labelled_share) == ("inconclusive", 0.5)
    assert "50% of rows have a label and a score, against 100%" in thinned.explain()
    assert judged(cohort((0,) * 4)).status == "alert"  # A feed of bads alone.


def test_bads_with_no_date_are_never_ok_and_make_no_baseline():
    undated = cohort(unlabelled=50, undated=200)
    assert judged(undated).status == "inconclusive"
    with pytest.raises(ConfigError, match="200 of 1,700 bads have no `known_at`"):
        freeze(SCALE, [undated], {})


def test_each_segment_is_judged_against_its_own_baseline():
    low, high = counts(), counts((300, 600, 1200, 2400))

    def split(**segments):
        parts = {f"s={name}": its for name, its in segments.items()}
        return Cohort({"": OutcomeCounts.total(parts.values()), **parts})

    reference = freeze(SCALE, [split(a=low, b=high, gone=low, worse=low)], {})
    results = judge_cohort(reference, split(a=low, b=high, new=low, worse=high))
    assert {r.segment: r.status for r in results[1:]} == {
        "s=a": "ok",
        "s=b": "ok",
        "s=gone": "no_data",
        "s=new": "inconclusive",
        "s=worse": "alert",
    }
    lost = judge_cohort(reference, replace(cohort(), segment_errors={"s": "There is no column"}))
    assert {r.status for r in lost[1:]} == {"error"}


def test_a_baseline_needs_the_right_direction_and_both_classes():
    with pytest.raises(ConfigError, match=r"AUC is 0\.301.*Set higher_score to safer"):
        freeze(SCALE, [cohort(BADS[::-1])], {})
    with pytest.raises(ConfigError, match="40,000 goods and 0 bads"):
        freeze(SCALE, [cohort((0,) * 4)], {})


def test_both_sides_must_have_the_same_horizon():
    outcome = Outcome(column="bad", horizon="12 months", higher_score="riskier", known_at="on")
    with pytest.raises(ConfigError, match=r"only on 2025-02-01\. End the baseline at 2023-12"):
        refuse_immature(outcome, [Period.named("2024-01")], date(2025, 1, 31))
    made = replace(REFERENCE, definition=outcome.definition, score="score")
    v1 = Baseline("m", "v1", None, {}, Profile.total([]), outcomes=made)
    assert serving(outcome.model_copy(update={"horizon": "1 year"}), "score", [v1]) is v1
    with pytest.raises(ConfigError, match="`horizon` or `known_at` has changed"):
        serving(outcome.model_copy(update={"horizon": "6 months"}), "score", [v1])


def test_a_replaced_model_is_not_judged_against_its_successors_outcomes():
    outcome = Outcome(column="bad", horizon="12 months", higher_score="riskier")
    old = Baseline("m", "v1", None, {"score": NumericBins((1,))}, Profile.total([]))
    extended = replace(
        old, outcomes=replace(REFERENCE, definition=outcome.definition, score="score")
    )
    assert serving(outcome, "score", [old, extended]) is extended
    assert serving(outcome, "score", [old, replace(extended, bins={})]) is None


def test_late_labels_change_the_digest_and_a_sums_last_digits_do_not():
    def digest(its):
        return outcome_digest("b", Cohort({"": its}), [judged(cohort())])

    first = counts(unlabelled=1)._replace(sums=(0.1 + 0.2,) * 5)
    assert digest(first) == digest(first._replace(sums=(0.3,) * 5)) != digest(counts(rows=10_001))
    assert (
        digest(first) == "sha256:3837ff6f177ca810efea92901707180b3aa0a15913bb89de64a5df2b35271495"
    )


BAND_BADS = st.tuples(*[st.integers(0, 300)] * 4)


@given(BAND_BADS)
def test_a_score_and_its_mirror_image_get_one_verdict(bads):
    mirrored = freeze(replace(SCALE, higher_is_riskier=False), [cohort(BADS[::-1])], {})
    one, (other,) = judged(cohort(bads, 300)), judge_cohort(mirrored, cohort(bads[::-1], 300))
    assert (one.status, one.checks, one.auc) == (other.status, other.checks, other.auc)
    assert [band[1:] for band in one.bands] == [band[1:] for band in other.bands]


@given(BAND_BADS)
def test_a_cohort_just_like_its_baseline_keeps_its_gini_and_its_calibration(bads):
    same = cohort(sorted((*bads[:3], 299)), 300)
    if sum(same.counts[""].goods) > 0 and max(bads) < 300:
        (result,) = judge_cohort(freeze(SCALE, [same], {}), same)
        assert (result.status, result.expected_bads) == ("ok", pytest.approx(result.bads))
        assert result.gini == result.baseline_gini == pytest.approx(result.expected_gini)


def test_a_vintage_curve_is_the_cumulative_bad_rate_of_labelled_rows():
    points = curve(Vintage(250, 200, (0, 2, 6)), REFERENCE, pending=False)
    assert [point.bad_rate for point in points] == [0, 0.01, 0.04]
    assert curve(Vintage(250, 0, (0, 0)), REFERENCE, pending=False) == []


def test_associated_shift_is_the_move_in_shares_times_each_bins_mean_score():
    assert associated_shift([0.5, 0.5], [0.2, 0.8], [600, 700]) == pytest.approx(30)
    # Rows that move to a bin with no baseline mean are not read as scoring 0.
    assert associated_shift([0.5, 0.5, 0], [0.25, 0.25, 0.5], [600, 700, None]) == pytest.approx(0)
    assert associated_shift([1], [1], [None]) is None
