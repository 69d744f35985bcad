import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from scipy.stats import chi2

from psi_tasks import PsiError, critical_value, psi_from_counts
from psi_tasks.method import drift
from psi_tasks.method.drift import benjamini_hochberg, g_test
from tests.support import oracle

SMOOTHINGS = ["epsilon", "laplace", "bayesian"]


def two_rows(least):
    counts = st.tuples(st.integers(least, 10**6), st.integers(least, 10**6))
    pairs = st.lists(counts, min_size=2, max_size=20).map(lambda p: list(zip(*p, strict=True)))
    return pairs.filter(lambda rows: all(map(any, rows)))


@given(two_rows(0))
def test_psi_equals_the_oracle(rows):
    assert psi_from_counts(*rows) == approx(oracle.psi(*rows), abs=1e-12)


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@given(two_rows(0))
def test_psi_is_finite_symmetric_and_not_negative(smoothing, rows):
    value = psi_from_counts(*rows, smoothing=smoothing)
    assert 0 <= value < math.inf
    assert value == approx(psi_from_counts(*reversed(rows), smoothing=smoothing))


@pytest.mark.parametrize("smoothing", ["epsilon", "bayesian"])
@given(two_rows(0), st.integers(1, 1000))
def test_equal_shares_give_exactly_zero_at_any_size(smoothing, rows, factor):
    assert psi_from_counts(rows[0], [n * factor for n in rows[0]], smoothing=smoothing) == 0


def test_labelled_counts_are_matched_by_label():
    expected, actual = (pd.Series(list(text)).value_counts() for text in ("aaab", "bbbac"))
    assert psi_from_counts(expected, actual) == approx(oracle.psi([3, 1, 0], [1, 3, 1]))
    assert psi_from_counts({1: 5, 2: 5}, {2: 9, 1: 1}) == approx(oracle.psi([5, 5], [1, 9]))
    assert psi_from_counts({1: 5, 2: 5}, [1, 9]) == approx(oracle.psi([5, 5], [1, 9]))


def test_laplace_adds_one_to_each_bin():
    value = psi_from_counts([50, 30, 20], [60, 40, 0], smoothing="laplace")
    assert value == approx(oracle.psi([51, 31, 21], [61, 41, 1]))


def test_bayesian_adds_the_prior_in_pooled_shares():
    # The pooled shares are 0.55, 0.35 and 0.1.
    value = psi_from_counts([50, 30, 20], [60, 40, 0], smoothing="bayesian", strength=20)
    assert value == approx(oracle.psi([61, 37, 22], [71, 47, 2]))


@given(st.lists(st.tuples(st.integers(20, 60), st.integers(20, 60)), min_size=2, max_size=12))
def test_the_p_value_is_the_larger_of_scipys_corrected_g_test_and_pearsons(pairs):
    table = list(zip(*pairs, strict=True))
    g, _, freedom, _ = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")
    total = sum(map(sum, table))
    by_row, by_column = (sum(total / sum(line) for line in lines) - 1 for lines in (table, pairs))
    williams = 1 + by_row * by_column / (6 * total * freedom)
    pearson = stats.chi2_contingency(table, correction=False).pvalue
    expected = max(stats.chi2.sf(g / williams, freedom), pearson)
    assert g_test(*table) == approx(expected, abs=1e-6)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_adjustment_is_scipys(p_values):
    assert benjamini_hochberg(p_values) == approx(list(stats.false_discovery_control(p_values)))


@pytest.mark.parametrize(
    "call, says",
    [
        (lambda: psi_from_counts([1, 2], [1]), "2 bins but actual has 1"),
        (lambda: psi_from_counts([1, -2], [1, 1]), "negative"),
        (lambda: psi_from_counts([1, math.nan], [1, 1]), "NaN"),
        (lambda: psi_from_counts([1, 2], [0, 0]), "no rows"),
        (lambda: psi_from_counts([1], [1], smoothing="lapalce"), "'laplace'"),
        (lambda: psi_from_counts([1], [1], epsilon=0), "epsilon"),
        (lambda: critical_value(0, 10, 10), "n > 0"),
    ],
)
def test_bad_counts_are_refused(call, says):
    with pytest.raises(ValueError, match=says) as raised:
        call()
    assert isinstance(raised.value, PsiError)


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 9, 10, 51, 999, 1100])
def test_the_chi_square_distribution_is_scipys(freedom):
    for statistic in [0, 1e-9, *(freedom * k for k in (0.01, 0.5, 1, 1.1, 2, 30)), 900, 1e7]:
        found = drift._chi_square_tail(freedom, statistic)
        assert found == pytest.approx(chi2.sf(statistic, freedom), rel=1e-10, abs=1e-300)
    for alpha in (1e-12, 0.01, 0.05, 0.9):
        found = critical_value(2, 2, freedom + 1, alpha)
        assert found == pytest.approx(chi2.isf(alpha, freedom), rel=1e-11)
