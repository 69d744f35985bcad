"""Small inputs that other tools get wrong, each with its right answer."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from psi_tasks import compare, critical_value, psi_from_counts


def rows(**counts):
    return [None if name == "null" else name for name, n in counts.items() for _ in range(n)]


def only(result):
    (finding,) = result.findings
    return finding


@pytest.fixture
def random():
    return np.random.default_rng(1)


def test_an_empty_bin_takes_epsilon():
    assert psi_from_counts([50, 30, 20], [60, 40, 0]) == approx(1.566421, abs=5e-7)
    assert psi_from_counts([50, 30, 20], [60, 40, 0], epsilon=1e-3) == approx(1.101366, abs=5e-7)


@pytest.mark.parametrize("kind", [int, float, bool])
@pytest.mark.parametrize("closed", ["left", "right"])
@pytest.mark.parametrize("method", ["quantile", "uniform"])
@pytest.mark.parametrize("common", [0, 1])
def test_a_rare_flag_keeps_both_its_values(kind, closed, method, common):
    expected = np.repeat([common, 1 - common], [950, 50]).astype(kind)
    actual = np.repeat([0, 1], 500).astype(kind)
    assert compare(expected, actual, closed=closed, method=method).psi == approx(1.324998, abs=5e-7)


@pytest.mark.parametrize("method", ["quantile", "uniform"])
@pytest.mark.parametrize("size", [30, 1000])
def test_a_constant_that_changes_alerts(method, size):
    assert compare([7] * size, [7] * size, method=method).psi == 0
    for changed in (6, 8, 7.000001):
        assert compare([7] * size, [changed] * size, method=method).status == "alert"


@pytest.mark.parametrize("method", ["quantile", "uniform"])
def test_fewer_zeros_alert(random, method):
    def sample(zeros):
        return np.where(np.arange(2000) < 2000 * zeros, 0, random.exponential(100, 2000))

    assert compare(sample(0.95), sample(0.70), method=method).status == "alert"


@pytest.mark.parametrize("low, high", [("low", "high"), (1.5, 9.5)])
def test_a_null_surge_moves_the_psi_and_fails_its_check(low, high):
    expected = [low] * 450 + [high] * 450 + [None] * 100
    finding = only(compare(expected, [low] * 300 + [high] * 300 + [None] * 400))
    assert finding.psi == approx(0.537528, abs=5e-7)
    assert finding.failed_checks == ["missing_rate"]


def test_a_new_category_is_named():
    finding = only(compare(rows(A=500, B=300, C=200), rows(A=500, B=300, D=200)))
    assert finding.psi == approx(3.038841, abs=5e-7)
    assert finding.failed_checks == ["unseen_categories"]
    assert "'D' (200)" in finding.explain()


def test_disjoint_ranges_keep_the_edges_and_every_row():
    result = compare(range(1, 1001), range(1001, 2001))
    assert result.edges == {"value": tuple(range(100, 1000, 100))}
    assert result.bins.actual_count.tolist() == [0] * 9 + [1000]
    assert result.status == "alert"


@pytest.mark.parametrize("method", ["quantile", "uniform"])
@pytest.mark.parametrize("size", [80, 5000])
@pytest.mark.parametrize("outlier", [999_999, -999_999, np.inf])
@pytest.mark.parametrize("sides", [(0,), (1,), (0, 1)])
def test_one_outlier_hides_no_shift(random, method, size, outlier, sides):
    samples = [random.normal(0, 1, size), random.normal(1, 1, size)]
    for side in sides:
        samples[side][0] = outlier
    assert compare(*samples, method=method).status == "alert"


def test_a_stretched_tail_is_out_of_range(random):
    expected = random.lognormal(0, 1, 10_000)
    actual = np.where(expected > np.quantile(expected, 0.9), expected * 100, expected)
    finding = only(compare(expected, actual))
    assert finding.psi < 0.001
    assert (finding.band, finding.status) == ("stable", "warn")
    assert finding.failed_checks == ["out_of_range"]


def test_special_and_missing_rows_are_each_counted_once():
    values = [1, 2, 3, 4, 5, 6, 7, -999, None]
    bins = compare(values, values, special=[-999]).bins
    assert bins.actual_count.sum() == 9
    assert bins[["kind", "actual_count"]].values.tolist()[-2:] == [["special", 1], ["missing", 1]]


def test_a_special_code_inside_a_range_leaves_it():
    bins = compare([1, 5, 5, 9], [5, 5, 5, 4], edges=[5], special=[5]).bins
    assert bins.expected_count.tolist() == [1, 1, 2]
    assert bins.actual_count.tolist() == [1, 0, 3]


def test_one_bad_feature_stops_no_other(random):
    expected = pd.DataFrame(random.normal(size=(1000, 4)), columns=["fine", "null", "gone", "text"])
    actual = expected.drop(columns="gone").assign(null=None, text="oops")
    summary = compare(expected, actual).summary.set_index("feature")
    assert summary.status.tolist() == ["ok", "alert", "error", "error"]
    assert "'oops'" in summary.explanation["text"]


def test_no_rows_is_no_data_and_not_zero():
    result = compare(range(100), [])
    assert (result.status, result.psi) == ("no_data", None)


def test_a_small_sample_of_the_same_distribution_is_inconclusive(random):
    expected = random.normal(size=10_000)
    findings = [only(compare(expected, random.normal(size=50))) for _ in range(30)]
    over = [finding.status for finding in findings if finding.psi >= 0.1]
    assert len(over) > 20
    assert set(over) == {"inconclusive"}


@pytest.mark.parametrize("size", [5, 24])
@pytest.mark.parametrize("kind", ["normal", "constant", "fifty categories"])
def test_a_few_rows_that_are_all_null_alert(random, size, kind):
    expected = {
        "normal": random.normal(size=10_000),
        "constant": np.ones(10_000),
        "fifty categories": random.integers(50, size=10_000).astype(str),
    }[kind]
    assert compare(expected, [None] * size).status == "alert"


def test_one_stray_baseline_row_hides_no_shift(random):
    expected = np.append(random.normal(size=100_000), np.nan)
    assert compare(expected, random.normal(0.7, 1, 250)).status == "alert"


@pytest.mark.parametrize("codes, size", [(200, 10_000), (1000, 10_000), (100, 5000)])
def test_many_categories_raise_no_false_alarm_and_a_new_one_is_still_seen(random, codes, size):
    expected, actual = (random.integers(codes, size=size).astype(str) for _ in range(2))
    assert compare(expected, actual, type="categorical").status == "ok"
    actual[: size // 20] = "new"
    found = only(compare(expected, actual, type="categorical"))
    assert found.failed_checks == ["unseen_categories"]


def test_equal_width_bins_match_a_known_figure():
    state = np.random.RandomState(42)
    a, b = state.normal(600, 100, 10000), state.normal(620, 110, 8000)
    edges = np.linspace(min(a.min(), b.min()), max(a.max(), b.max()), 11)[1:-1]
    assert compare(a, b, edges=edges, smoothing="laplace").psi == approx(0.054777, abs=5e-7)
    assert compare(a, b, edges=edges, epsilon=1e-6).psi == approx(0.055676, abs=5e-7)


def test_a_psi_at_the_threshold_crosses_it():
    samples = rows(a=5000, b=5000), rows(a=7000, b=3000)
    at = compare(*samples).psi
    assert compare(*samples, thresholds={"warn": at}).status == "warn"
    assert compare(*samples, thresholds={"alert": at}).status == "alert"
    assert compare(*samples, thresholds={"warn": np.nextafter(at, 1)}).status == "ok"


def test_the_critical_value_is_yurdakul_and_naranjos():
    assert critical_value(n=1000, m=1000, bins=10, alpha=0.05) == approx(0.033838, abs=5e-7)


def test_every_published_figure_is_reproduced(real_data):
    figures = json.loads((real_data / "published.json").read_text())
    assert figures
    for figure in figures:
        if figure["kind"] == "psi":
            found = psi_from_counts(figure["expected"], figure["actual"])
        else:
            found = critical_value(*(figure[key] for key in ("n", "m", "bins", "alpha")))
        assert found == approx(figure["value"], abs=figure["tolerance"]), figure["source"]
