import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

from psi_tasks import compare
from tests.support import oracle


@pytest.fixture(scope="module")
def frames():
    random = np.random.default_rng(3)

    def frame(shift):
        x = random.normal(shift, 1, 2000)
        x[:100] = np.nan
        return pd.DataFrame(
            {
                "x": x,
                "n": random.poisson(3 + shift, 2000),
                "c": random.choice(["a", "b", "<b>$x$", None], 2000),
                "flag": random.random(2000) < 0.3,
                "when": pd.Timestamp("2024-01-01") + pd.Timedelta(days=shift),
            }
        )

    return frame(0), frame(1)


@pytest.mark.parametrize(
    "convert",
    [
        pa.Table.from_pandas,
        pl.from_pandas,
        lambda f: pl.from_pandas(f).with_columns(pl.col("c").cast(pl.Categorical)),
        lambda f: f.convert_dtypes(),
        lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
        lambda f: f.astype({"c": "category", "x": object, "n": "uint8"}),
        lambda f: f.to_dict("list"),
        lambda f: f.iloc[::-1],
        lambda f: pa.concat_tables([pa.table(f)[:7], pa.table(f)[7:]]),
    ],
)
def test_every_kind_of_table_gives_the_same_result(frames, convert):
    assert compare(*map(convert, frames)).findings == compare(*frames).findings


@pytest.mark.parametrize(
    "convert", [list, tuple, np.array, pd.Index, pa.array, pl.Series, np.ma.masked_invalid]
)
def test_every_kind_of_column_gives_the_same_result(frames, convert):
    a, b = (frame.x for frame in frames)
    assert compare(convert(a.to_numpy()), convert(b.to_numpy())).psi == compare(a, b).psi


def test_the_summary_has_a_row_per_feature_and_leaves_dates_out(frames):
    result = compare(*frames)
    assert result.summary.iloc[:, :4].columns.tolist() == ["feature", "psi", "band", "status"]
    assert result.summary.feature.tolist() == ["x", "n", "c", "flag"]
    assert result.summary.status.tolist() == ["alert", "alert", "ok", "ok"]
    sums = result.bins.groupby("feature", sort=False).contribution.sum()
    assert sums.tolist() == approx(result.summary.psi.tolist())
    with pytest.raises(ValueError, match="4 results"):
        _ = result.psi


def test_features_take_their_own_settings(frames):
    own = {"x": {"edges": [0], "thresholds": {"alert": 9}}, "n": {"type": "categorical"}}
    result = compare(*frames, features=own, bins=5)
    assert result.edges == {"x": (0,)}
    assert result.summary.status.tolist() == ["warn", "alert"]
    assert set(result.bins.query("feature == 'n'").kind) <= {"category", "other"}


def test_the_closed_side_decides_where_a_row_on_the_edge_goes():
    values = [599, 600, 600, 700, 701]
    right, left = (compare(values, values, edges=[600, 700], closed=c) for c in ("right", "left"))
    assert right.bins.label.tolist() == ["(-inf, 600]", "(600, 700]", "(700, inf)"]
    assert left.bins.label.tolist() == ["(-inf, 600)", "[600, 700)", "[700, inf)"]
    assert (right.bins.actual_count.tolist(), left.bins.actual_count.tolist()) == (
        [3, 1, 1],
        [1, 2, 2],
    )


def test_uniform_edges_span_the_limits():
    values = [*range(101)]
    assert compare(values, values, method="uniform", bins=4, truncate=None).edges == {
        "value": (25, 50, 75)
    }
    assert compare(values, values, method="uniform", bins=4, truncate=(0.1, 0.9)).edges == {
        "value": (30, 50, 70)
    }


@pytest.mark.parametrize("size, bins", [(20, 2), (149, 2), (150, 3), (499, 9), (5000, 10)])
def test_a_small_sample_gets_fewer_bins_unless_the_number_is_given(size, bins):
    assert len(compare(range(size), range(size)).bins) == bins
    assert len(compare(range(size), range(size), bins=10).bins) == 10


def test_one_and_one_point_zero_are_one_code():
    result = compare([1, 2] * 50, [1.0, 2.0] * 50, type="categorical")
    assert (result.psi, result.bins.label.tolist()) == (0, ["1", "2"])
    assert compare([1, 2] * 50, [Decimal("1.00"), Decimal(2)] * 50, type="categorical").psi == 0


def test_text_among_numbers_never_makes_categories_of_them():
    numbers = [*range(100)]
    assert compare([*numbers, "n/a"], numbers).bins.kind.tolist() == ["range", "range", "missing"]
    with pytest.raises(ValueError, match="holds the text 'oops'"):
        compare(pd.Series([*numbers, "oops"]), numbers)


def test_infinite_outer_edges_and_a_lone_special_code_mean_what_they_say():
    loose = compare([-1, 1, 9], [1, 9, 9], edges=[-np.inf, 5, np.inf], special=-1)
    assert loose.findings == compare([-1, 1, 9], [1, 9, 9], edges=[5], special=[-1]).findings


def test_rare_categories_share_the_other_bin():
    result = compare([*"aaabbc"], [*"abccdd"], max_categories=2)
    assert result.bins.label.tolist() == ["a", "b", "(other)"]
    assert result.psi == approx(oracle.psi([3, 2, 1], [1, 1, 4]))


def test_points_give_the_shift_in_score():
    expected, actual = [1] * 50 + [2] * 50, [1] * 20 + [2] * 80
    shift = compare(expected, actual, edges=[1], points=[10, 40]).summary.score_shift[0]
    assert shift == approx((0.2 - 0.5) * 10 + (0.8 - 0.5) * 40)


def test_the_shift_is_unknown_while_a_bin_with_rows_has_no_points():
    samples = [1, 2], [1, None]
    assert compare(*samples, edges=[1], points=[10, 40]).findings[0].score_shift is None
    by_label = {"(-inf, 1]": 10, "(1, inf)": 40, "(missing)": 20}
    assert compare(*samples, edges=[1], points=by_label).findings[0].score_shift == -10


def test_it_shows_itself_in_a_notebook(frames, tmp_path):
    result = compare(frames[0], frames[1].assign(c="<script>"))
    assert "&lt;script&gt;" in result._repr_html_()
    assert "<script>" not in result._repr_html_()
    assert "alert" in repr(result)
    figure = result.plot()
    figure.savefig(tmp_path / "plot.png")
    assert [axes.get_title("left").split(":")[0] for axes in figure.axes] == ["c", "x", "n", "flag"]
    assert len(result.plot("x").axes) == 1


@pytest.mark.parametrize(
    "call, says",
    [
        (lambda: compare([], [1]), "no rows"),
        (lambda: compare("a.csv", "b.csv"), "not str"),
        (lambda: compare({"a": [1], "b": [1]}, [1]), "table with a table"),
        (lambda: compare({"income": [1]}, {"income": [1]}, features=["incme"]), "'income'"),
        (lambda: compare([1], [1], edges=[2, 1]), "ascend"),
        (lambda: compare([1], [1], bins=1), "bins"),
        (lambda: compare([1], ["x"]), "holds the text 'x'"),
        (lambda: compare([1], [1], edges=[1], points=[1]), "at least the first 2"),
        (lambda: compare(*[[f"k{i}" for i in range(100_001)]] * 2), "identifier"),
    ],
)
def test_bad_arguments_name_their_cause(call, says):
    with pytest.raises(ValueError, match=says):
        call()


@pytest.mark.parametrize(
    "program, absent",
    [
        ("import psi_tasks; psi_tasks.compare([1], [2]).summary", "airflow great_expectations"),
        ("import psi_tasks.cli as c; c.app(['--help'], standalone_mode=False)", "numpy sqlalchemy"),
    ],
)
def test_heavy_libraries_load_only_where_used(program, absent):
    check = f"import sys; assert not sys.modules.keys() & {set(absent.split())}"
    assert subprocess.run([sys.executable, "-c", f"{program}; {check}"]).returncode == 0
