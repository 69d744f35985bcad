import json
import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from psi_tasks import PsiError, compare_outcomes, outcomes_from_counts
from tests.support.auc import row_auc


def sample(seed, rows=20_000, shift=0.0, odds=1.0):
    random = np.random.default_rng(seed)
    logit = random.normal(-3 + shift, 1, rows)
    bad = random.random(rows) < 1 / (1 + np.exp(-logit) / odds)
    return pd.DataFrame({"score": 1 / (1 + np.exp(-logit)), "bad": bad})


TRAIN, CURRENT = sample(1), sample(2)


def judge(actual=CURRENT, expected=TRAIN, **settings):
    settings = {"score": "score", "outcome": "bad", "higher_score": "riskier"} | settings
    return compare_outcomes(expected, actual, **settings)


def test_every_published_figure_is_reproduced(real_data):
    for case in json.loads((real_data / "published_outcomes.json").read_text()):
        given, kind = case["inputs"], case["kind"]
        goods = given.get("goods") or np.subtract(given["rows"], given["bads"])
        table = outcomes_from_counts(goods, given["bads"], pd=given.get("pd"))
        found = table.auc_se**2 if kind == "delong_variance" else getattr(table, kind)
        assert found == pytest.approx(case["expected"], rel=0, abs=case["tolerance"]), case


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=6))
def test_figures_from_counts_are_those_of_comparing_every_pair_of_rows(bins):
    goods, bads = zip((2, 2), *bins, strict=True)
    g, b = (np.repeat(range(len(goods)), counts) for counts in (goods, bads))
    wins = (np.sign(b[:, None] - g) + 1) / 2
    variance = wins.mean(1).var(ddof=1) / len(b) + wins.mean(0).var(ddof=1) / len(g)
    table = outcomes_from_counts(goods, bads)
    assert (table.auc, table.auc_se**2) == pytest.approx((wins.mean(), variance))
    assert table.ks == pytest.approx(ks_2samp(g, b, method="asymp").statistic)
    assert table.gini == pytest.approx(-outcomes_from_counts(goods[::-1], bads[::-1]).gini)


def test_an_empty_bin_has_no_p_value_and_no_degree_of_freedom():
    full = outcomes_from_counts([90, 70], [10, 30], pd=[0.1, 0.2])
    gapped = outcomes_from_counts([90, 0, 70], [10, 0, 30], pd=[0.1, 0.15, 0.2])
    assert math.isnan(gapped.jeffreys[1]) and gapped.iv == full.iv
    assert gapped.hosmer_lemeshow == full.hosmer_lemeshow == pytest.approx(math.exp(-6.25 / 2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [1]), "goods has 2 bins but bads has 1"),
        (([1, -2], [1, 1]), "negative"),
        (([1, 2], [0, 0]), "both goods and bads"),
        (([1, 2], [1, 1], [5, 10]), "not percentages"),
        ((["a"], [1]), "must be numbers"),
    ],
)
def test_wrong_counts_are_refused(arguments, message):
    with pytest.raises(PsiError, match=message):
        outcomes_from_counts(*arguments)


@pytest.mark.parametrize("probability", [False, True])
def test_a_sound_model_is_ok_and_one_whose_odds_doubled_is_an_alert(probability):
    sound = judge(probability=probability)
    assert (sound.status, sound.checks, len(sound.bands)) == ("ok", [], 10)
    assert sound.auc == pytest.approx(row_auc(CURRENT.score, CURRENT.bad), abs=3e-4)
    assert sound.expected_bads == pytest.approx(CURRENT.score.sum(), 1e-9 if probability else 0.05)
    assert repr(sound).startswith("ok, Gini 0.")
    worse = judge(sample(2, odds=2), probability=probability)
    assert (worse.status, worse.checks) == ("alert", ["calibration", "band_calibration"])


def test_auc_stays_exact_after_the_scores_drift_into_a_tail():
    drifted = sample(3, shift=2)
    assert judge(drifted).auc == pytest.approx(row_auc(drifted.score, drifted.bad), abs=1e-3)


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda rows: rows.astype({"bad": "Int8"}),
        lambda rows: rows.astype({"bad": str}),
        lambda rows: rows.astype({"bad": "category"}),
        lambda rows: {"score": rows.score.tolist(), "bad": (rows.bad * 1.0).tolist()},
    ],
)
def test_any_table_and_any_type_of_label_gives_the_same_result(convert):
    assert judge(convert(CURRENT[:3000])).result == judge(CURRENT[:3000]).result


def test_rejected_applicants_are_not_goods_and_expected_gini_explains_the_fall():
    train, current = sample(1, 200_000), sample(2, 200_000)
    accepted = current.score < train.score.quantile(0.7)
    result = judge(current.assign(bad=current.bad.astype(float).where(accepted)), train)
    assert (result.rows, result.labelled_rows) == (200_000, accepted.sum())
    assert (result.status, result.checks) == ("alert", ["discrimination"])
    assert result.gini == pytest.approx(result.expected_gini, abs=0.03)


def test_a_wrong_direction_is_refused_and_the_right_one_mirrors_the_bands():
    train, current = (rows.assign(score=-rows.score) for rows in (TRAIN, CURRENT))
    with pytest.raises(PsiError, match="Set higher_score to safer"):
        judge(current, train)
    result = judge(current, train, higher_score="safer")
    assert result.auc == pytest.approx(judge().auc, abs=1e-4)
    assert result.bands.label[0].endswith("inf)") and result.bands.lift[0] < 0.5


def test_a_wrong_label_is_an_error_that_names_the_column():
    wrong = CURRENT.assign(bad=CURRENT.bad * 2)
    result = judge(wrong)
    assert (result.status, result.auc) == ("error", None) and "'bad'" in result.explanation
    with pytest.raises(PsiError, match="'bad' is not 0, 1, true, false or NULL"):
        judge(expected=wrong)


def test_a_score_that_is_no_probability_is_refused_as_one():
    percent = TRAIN.assign(score=TRAIN.score * 100)
    with pytest.raises(PsiError, match="outside 0 to 1"):
        judge(expected=percent, probability=True)
    assert judge(percent, probability=True).status == "error"


def test_missing_and_special_scores_get_a_band_and_no_rank():
    current = CURRENT.copy()
    current.loc[:99, "score"], current.loc[100:299, "score"] = np.nan, -1
    result = judge(current, special=-1, probability=True)
    assert result.auc == judge(CURRENT[300:], probability=True).auc
    assert tuple(result.bands.iloc[-1][:2]) == ("(no score)", 300)
    assert result.bands.bads.sum() == result.bads == CURRENT.bad.sum()


def test_grades_too_rare_to_hold_a_percentile_keep_a_bin_each():
    grades = np.repeat([1, 2, 3, 4, 5], [5020, 10, 10, 10, 4950])
    train = {"score": grades, "bad": np.arange(10_000) > 9000}
    assert judge({"score": [2, 3, 3, 4], "bad": [0, 0, 1, 1]}, train).auc == 0.875


def test_no_rows_and_one_class_have_no_auc():
    assert judge(CURRENT[:0]).status == "no_data"
    goods = judge(CURRENT[~CURRENT.bad][:100])
    assert (goods.status, goods.auc, goods.ks) == ("inconclusive", None, None)
