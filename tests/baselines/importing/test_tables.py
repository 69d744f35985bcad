import math
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psi_tasks.core.bins import CategoryBins, NumericBins
from psi_tasks.core.profile import WHOLE
from tests.support.workspace import Workspace


def imported(workspace, text, *options, status=0, **monitor):
    workspace.monitor(**monitor)
    path = workspace.root / "bins.csv"
    path.write_text(text, encoding="utf-8")
    printed = workspace.psi("baseline", "import", "m", path, *options, status=status)
    if status:
        assert not (workspace.config / "baselines").exists()
        return printed.err
    return workspace.job().baseline("v1")


def listed(*labels):
    return "bin,count\n" + "".join(f'"{label}",{10 * i}\n' for i, label in enumerate(labels, 1))


def counts(baseline, name="score"):
    return baseline.profile.histograms[WHOLE][name].counts


@pytest.mark.parametrize(
    ("text", "options", "closed"),
    [
        (listed("(-inf, 600]", "(600, 700]", "(700, inf)"), [], "right"),
        (listed("(-∞,600]", "(600,700]", "(700,+∞)"), ["--closed", "left"], "right"),
        (listed("[-inf,600)", "[600,700)", "[700, Inf)"), [], "left"),
        (listed("00.[-inf, 600)", "01.[600 ~ 700)", "02.[700 ~ inf)"), [], "left"),
        (listed("<= 600", "601-700", "> 700"), [], "right"),
        (listed("≤600", "600 < x ≤ 700", "x > 700"), [], "right"),
        (listed("1. <600", "2. 600-699", "3. 700+"), [], "left"),
        (listed("low -< 600", "600 -< 700", "700 - high"), [], "left"),
        (listed("<600", "[600, 699]", ">=700"), [], "left"),
        ("lower,upper,count\n,600,10\n600,700,20\n700,,30\n", ["--closed", "left"], "left"),
        (
            "bin,From,To,N\n1,-inf,600,10\n2,601,700,20\n3,701,inf,30",
            ["--closed", "right"],
            "right",
        ),
        ("lower,upper,count\nNaN,600,10\n600,700,20\n700,NA,30\n", ["--closed", "left"], "left"),
        ("cut point,count\n600,10\n700,20\n,30\n", ["--closed", "right"], "right"),
        ("min_score,count\n,10\n600,20\n700,30\n", ["--closed", "left"], "left"),
        ("Score,Expected count\n>700,30\n600-700,20\n<=600,10\nTotal,60\n", [], "right"),
    ],
)
def test_ranges_are_read_however_they_are_written(workspace, text, options, closed):
    baseline = imported(workspace, text, *options)
    assert baseline.bins["score"] == NumericBins((600, 700), closed)
    assert counts(baseline) == (10, 20, 30, 0)


def test_a_row_on_an_edge_falls_where_each_label_says(workspace):
    imported(workspace, listed("< 600", "[600, 700]", "> 700", "missing", "-999"))
    workspace.load("2024-02", score=[599.99, 600, 600, 700, 700.01, None, -999, -998])
    (result,) = workspace.psi("run", "m", "--period", "2024-02", "--format", "json").json
    assert [b["actual_count"] for b in result["bins"]] == [2, 3, 1, 1, 1]
    assert [b["expected_count"] for b in result["bins"]] == [10, 20, 30, 50, 40]


def test_single_values_may_stand_between_ranges(workspace):
    imported(workspace, listed("0", "1-2", "3", "4+"), "--closed", "left")
    workspace.load("2024-02", score=[0, 1, 2, 3, 3, 3, 4, 5, 6, 7])
    (result,) = workspace.psi("run", "m", "--period", "2024-02", "--format", "json").json
    assert result["psi"] == 0


def test_the_monitor_may_state_the_closed_side(workspace):
    baseline = imported(workspace, listed("0-5", "5-9"), binning={"closed": "left"})
    assert baseline.bins["score"] == NumericBins((5,), "left", limits=(0, 9))


def test_rounded_shares_are_used_as_they_stand(workspace):
    # Yurdakul and Naranjo's example, whose expected shares add up to 0.999.
    expected = [25.3, 30.2, 20.4, 13.4, 7.2, 2.6, 0.8]
    actual = [177, 262, 285, 158, 88, 25, 5]
    text = "bin,share\n" + "".join(f"{g},{e}%\n" for g, e in zip("ABCDEFG", expected, strict=True))
    imported(workspace, text, "--rows", "18000")
    workspace.load("2024-02", score=np.repeat(list("ABCDEFG"), actual))
    (result,) = workspace.psi("run", "m", "--period", "2024-02", "--format", "json").json
    pairs = [(e / 100, a / 1000) for e, a in zip(expected, actual, strict=True)]
    assert result["psi"] == pytest.approx(sum((a - e) * math.log(a / e) for e, a in pairs), 1e-12)
    assert result["baseline_rows"] == 18000


@pytest.mark.parametrize(
    "text",
    [
        "bin,share,total\nA,0.25,200\nB,0.75,200\n",
        "bin,pct,total\nA,25,200\nB,75,\n",
        "bin;%;total\nA;25,0%;200\nB;75,0%;200\n",
        "bin,total\nA,50\nB,150\n",
    ],
)
def test_the_total_may_be_in_the_table(workspace, text):
    assert counts(imported(workspace, text)) == (50, 150, 0, 0)


@pytest.mark.parametrize("text", ["bin;count\nA;1.200\nB;20\n", 'bin,count\nA,"1,200"\nB,20\n'])
def test_a_mark_in_a_count_is_for_thousands(workspace, text):
    assert counts(imported(workspace, text)) == (1200, 20, 0, 0)


def test_categories_keep_their_names_and_groups(workspace):
    labels = ["NA", "null", "010", "1.0", "['a, b', 'missing']", "x%,%y", "other", "(other)", "NaN"]
    baseline = imported(workspace, listed(*labels))
    groups = (("NA",), ("null",), ("010",), ("1",), ("a, b", "missing"), ("x", "y"), ("other",))
    assert baseline.bins["score"] == CategoryBins(groups)
    assert counts(baseline) == (10, 20, 30, 40, 50, 60, 70, 80, 90)


@pytest.mark.parametrize(("separator", "group"), [(",", ("OWN", "RENT")), ("none", ("OWN, RENT",))])
def test_the_separator_settles_whether_a_label_is_a_group(workspace, separator, group):
    baseline = imported(workspace, listed("OWN, RENT", "NONE"), "--separator", separator)
    assert baseline.bins["score"].groups == (group, ("NONE",))


def test_labels_that_look_like_ranges_are_categories_if_the_monitor_says_so(workspace):
    features = {"score": {"type": "categorical"}}
    baseline = imported(workspace, listed("18-25", "26-35"), features=features)
    assert baseline.bins["score"].groups == (("18-25",), ("26-35",))


def test_a_workbook_with_a_title_merged_cells_and_points_is_read(workspace):
    rows = [
        ["Card scorecard, 2019"],
        [],
        ["Characteristic", "Attribute", "Count", "Points"],
        ["Score ", "<= 1,500", 1200, 12.125],
        ["SCORE", "> 1,500 or missing", 800, -3],
        [],
        ["home", "RENT", 1500, 5],
        [None, "Other", 400, 9],
    ]
    pd.DataFrame(map(dict, map(enumerate, rows))).to_excel(
        workspace.root / "b.xlsx", header=False, index=False
    )
    workspace.monitor(features=["home"])
    workspace.psi("baseline", "import", "m", workspace.root / "b.xlsx", "--reason", "migration")
    baseline = workspace.job().baseline("v1")
    assert baseline.bins["score"] == NumericBins((1500,), missing_in=1)
    assert baseline.points == {"score": (12.125, -3, None), "home": (5, 9, None)}
    assert (counts(baseline), counts(baseline, "home")) == ((1200, 800, 0), (1500, 400, 0))
    assert (baseline.provenance.source, baseline.provenance.reason) == (
        "imported from b.xlsx",
        "migration",
    )


def test_what_baseline_show_prints_imports_to_the_same_psi(workspace):
    random = np.random.default_rng(1)
    workspace.monitor(features={"zeros": {"special": [-1]}, "home": {}})
    for month, scale in (("2024-01", 1), ("2024-02", 1.3)):
        workspace.load(
            month,
            score=random.normal(0, scale, 600),
            zeros=random.choice([-1, 0, 0, 0, 0, 1, 2, 3, 5, 8, np.nan], 600) * scale,
            home=random.choice(["other", "missing", "NA", None], 600),
        )
    workspace.baseline("2024-01")
    path = workspace.root / "shown.csv"
    path.write_text(workspace.psi("baseline", "show", "m", "--format", "csv").out)
    workspace.psi("baseline", "import", "m", path, "--version", "v2")
    run = ["run", "m", "--period", "2024-02", "--dry-run", "--format", "json", "--baseline"]
    first, second = (
        {r["feature"]: r["psi"] for r in workspace.psi(*run, v).json if r["baseline"] == v}
        for v in ("v1", "v2")
    )
    assert len(first) == 3
    assert second == pytest.approx(first, rel=1e-12)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (listed("0-600", "600-700"), "--closed left"),
        (listed("0-599", "600-700"), "--closed left"),
        ("lower,upper,count\n,600,10\n600,,20\n", "--closed left"),
        (listed("<= 600", "[600, 700]"), "overlap"),
        (listed("(0, 650]", "(600, 700]"), "overlap"),
        (listed("(0, 600]", "(650, 700]"), "leave a gap"),
        (listed("(0, 600]", "(601, 700]"), "leave a gap"),
        (listed("< 600", "> 600"), "leave a gap"),
        (listed("(700, 600]", "> 700"), "runs downwards"),
        (listed("<= 600", "(600, 7oo]", "> 700"), "'(600, 7oo]' is no range"),
        (listed("**(-inf, 600]**", "(600, 700]", "x"), "is no range"),
        (listed("A", "B", "A"), "'A' is in two bins"),
        (listed("A", "missing", "NaN"), "both hold missing values"),
        (listed("A, B", "C"), "--separator"),
        (listed("['a', ..., 'z']", "['A']"), "cut short"),
        (
            listed("(-inf, 0.01)", "[0.01, 0.03)", "[0.03, inf)", "Missing") + "Special,0\n",
            "rounded",
        ),
        ("bin,count\nA,10\nB,\n", "'B' needs a count"),
        ("bin,count\nA,10\nB,-1\n", "'B' needs a count"),
        ("bin,count\nA,10\nB,many\n", "'many'"),
        ("bin,count\nA,10\nB,20\n,30\n", "a row has no bin"),
        ("bin,count\nA,0\nB,0\n", "every count is 0"),
        ("bin,count\nA,10\nB,20\nTotal,40\n", "add up to 30, not 40"),
        ("bin;count;points\nA;1;1.200\nB;2;20\n", "--decimal"),
        ("bin,share\nA,0.4\nB,0.6\n", "--rows"),
        ("bin,count\nA,10\nB,20\n,30\n", "a row has no bin"),
        ("bin,count\nA,0.4\nB,0.6\n", "--rows"),
        ("bin,share\nA,0.4\nB,0.5\n", "add up to 0.9"),
        ("bin,points\nA,4\nB,5\n", "no counts"),
        ("x,y\nA,4\n", "no column `bin`"),
        ("feature,bin,count\nincome,A,4\n", "watches none of the imported features (income)"),
        ("feature,bin,count\n", "watches none"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(workspace, text, message):
    assert message in imported(workspace, text, status=2)


@pytest.mark.parametrize(
    ("monitor", "message"),
    [({"features": ["income"]}, "no bins for income"), ({"segments": ["channel"]}, "`segments`")],
)
def test_a_baseline_that_every_run_would_fail_on_is_refused(workspace, monitor, message):
    text = "feature,bin,count\nscore,A,4\nscore,B,5\n"
    assert message in imported(workspace, text, status=2, **monitor)


def test_a_version_is_never_overwritten(workspace):
    before = imported(workspace, listed("A", "B")).digest
    printed = workspace.psi("baseline", "import", "m", workspace.root / "bins.csv", status=2)
    assert "already exists" in printed.err
    assert workspace.job().baseline("v1").digest == before


@settings(max_examples=15)
@given(
    st.sets(st.floats(-1e12, 1e12), min_size=1, max_size=6).map(sorted),
    st.sampled_from(["left", "right"]),
    st.randoms(),
)
def test_any_edges_survive_their_labels_in_any_order(edges, closed, random):
    form = "[{}, {})" if closed == "left" else "({}, {}]"
    labels = [form.format(*ends) for ends in pairwise([-math.inf, *edges, math.inf])]
    header, *rows = listed(*labels).splitlines()
    random.shuffle(rows)
    with tempfile.TemporaryDirectory() as folder:
        baseline = imported(Workspace(Path(folder)), "\n".join([header, *rows]))
    assert baseline.bins["score"] == NumericBins(tuple(edges), closed)
    assert counts(baseline) == (*range(10, 10 * len(labels) + 1, 10), 0)


@pytest.mark.parametrize(
    "names",
    [
        ["scroe", "score", "score", "score"],
        ["score", "score", "score", "points"],
        ["score", "score", "scor", "scor"],
    ],
)
def test_rows_under_a_mistyped_name_are_refused(workspace, names):
    rows = (
        f"{name},{label},{10 + 7 * i}\n"
        for i, (name, label) in enumerate(zip(names, "ABCD", strict=True))
    )
    said = imported(workspace, "feature,bin,count\n" + "".join(rows), status=2)
    assert "too few bins to be a feature" in said


def test_a_whole_feature_with_a_like_name_and_the_base_points_are_only_left_out(workspace):
    rows = "score,A,10\nscore,B,30\nscore2,A,25\nscore2,B,15\nbasepoints,NA,\n"
    assert counts(imported(workspace, f"feature,bin,count\n{rows}")) == (10, 30, 0, 0)
