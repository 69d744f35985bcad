"""`psi run` gives the figures that toad and optbinning gave. make_exports.py wrote both."""

import json
from pathlib import Path

import pytest

EXPORTS = Path(__file__).parent / "exports"
FIGURES = json.loads((EXPORTS / "figures.json").read_text())
FEATURES = ["age", "ratio", "city", "income"]
WINDOW = ["--from", "2024-01", "--to", "2024-01"]
EXACT = [f"optbinning_{name}.json" for name in FEATURES]


def imported(workspace, files, *options, features=FEATURES, status=0):
    source = {"path": str(EXPORTS / "loans.csv"), "time_column": "day"}
    workspace.monitor(source=source, score=None, features=features)
    paths = [EXPORTS / file for file in files]
    return workspace.psi("baseline", "import", "m", *paths, *options, status=status)


def run(workspace, field="psi"):
    found = workspace.psi("run", "m", "--period", "2024-02", "--format", "json").json
    return {result["feature"]: result[field] for result in found}


def exactly(figures):
    return pytest.approx(figures, rel=1e-12)


@pytest.mark.parametrize(
    ("file", "figures"),
    [
        ("toad_combiner.json", "toad_combiner"),
        ("toad_combiner_nan_apart.json", "toad_combiner_nan_apart"),
        ("toad_labels.json", "toad_combiner_nan_apart"),
        ("toad_card.json", "toad_combiner_nan_apart"),
        ("toad_card.csv", "toad_combiner_nan_apart"),
    ],
)
def test_toads_bins_give_toads_psi(workspace, file, figures):
    imported(workspace, [file], *WINDOW)
    assert run(workspace) == exactly(FIGURES[figures])


@pytest.mark.parametrize("file", ["toad_card.json", "toad_card.csv"])
def test_the_shifts_of_toads_points_add_up_to_the_change_in_its_mean_score(workspace, file):
    imported(workspace, [file], *WINDOW)
    shift = sum(run(workspace, "score_shift").values())
    # toad rounds exported points to 0.01.
    assert shift == pytest.approx(FIGURES["toad_score_shift"], abs=0.01)


def test_toads_export_has_no_counts_and_the_message_says_how_to_get_them(workspace):
    assert "--from and --to" in imported(workspace, ["toad_combiner.json"], status=2).err
    assert not (workspace.config / "baselines").exists()


@pytest.mark.parametrize(
    "file",
    [
        *(f"{name}.{kind}" for name in FEATURES for kind in ("json", "csv")),
        *("named_codes.json", "user_groups.csv", "rare_together.json", "rare_together.csv"),
        *("continuous.json", "continuous.csv"),
    ],
)
def test_optbinnings_bins_and_counts_give_the_psi_of_its_own_binning(workspace, file):
    figures = FIGURES[f"optbinning_{Path(file).stem}"]
    # Its table does not say what the special codes are.
    own = {"special": [-9, -8]} if file == "ratio.csv" else {}
    imported(workspace, [f"optbinning_{file}"], features=dict.fromkeys(figures, own))
    assert run(workspace) == exactly(figures)


def test_folding_missing_values_gives_the_psi_of_scorecard_monitoring(workspace):
    imported(workspace, EXACT, "--fold-missing")
    assert run(workspace) == exactly(FIGURES["optbinning_monitoring"])


def test_the_table_of_scorecard_monitoring_gives_its_psi_of_the_score(workspace):
    imported(workspace, ["optbinning_psi_table.csv"], features=["score"])
    assert run(workspace) == exactly({"score": FIGURES["optbinning_score"]})


def test_a_scorecard_table_lends_its_points_to_the_exact_edges(workspace):
    printed = imported(workspace, ["optbinning_card.csv", *EXACT])
    assert "rounds" not in printed.err
    assert run(workspace)["ratio"] == exactly(FIGURES["optbinning_ratio"]["ratio"])
    assert None not in run(workspace, "score_shift").values()


def test_a_scorecard_table_alone_is_exact_for_whole_numbers_and_categories(workspace):
    names = ["age", "city", "income"]
    printed = imported(workspace, ["optbinning_card.csv"], features=names)
    assert "does not watch them: ratio" in printed.err
    assert run(workspace) == exactly({n: FIGURES[f"optbinning_{n}"][n] for n in names})


def test_coarsely_rounded_edges_are_refused_unless_they_are_counted_again(workspace):
    files, features = ["optbinning_card.csv"], {"ratio": {"special": [-9, -8]}}
    assert "rounded to 0.01" in imported(workspace, files, features=features, status=2).err
    assert "rounds the edges" in imported(workspace, files, *WINDOW, features=features).err


def test_special_rows_without_their_codes_are_refused(workspace):
    printed = imported(workspace, ["optbinning_ratio.csv"], features=["ratio"], status=2)
    assert "'Special' has rows but does not name its codes" in printed.err


def test_files_that_disagree_about_a_feature_are_refused(workspace):
    files = ["optbinning_ratio.json", "optbinning_named_codes.json"]
    assert "different bins" in imported(workspace, files, features=["ratio"], status=2).err


def test_counts_saved_as_text_are_added_as_numbers(workspace, tmp_path):
    export = json.loads((EXPORTS / "optbinning_age.json").read_text(), parse_int=str)
    (tmp_path / "age.json").write_text(json.dumps(export))
    assert "600 rows" in imported(workspace, [tmp_path / "age.json"], features=["age"]).out


def test_features_without_bins_are_fitted_on_the_window(workspace):
    printed = imported(workspace, ["optbinning_age.json"], *WINDOW, features=["age", "income"])
    assert "Fitted here, as no file has their bins: income" in printed.err
    assert run(workspace)["age"] == exactly(FIGURES["optbinning_age"]["age"])


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{",
        "3",
        "[1]",
        '{"age": 3}',
        '{"age": [2, 1]}',
        '{"age": [Infinity]}',
        '{"splits": [1], "dtype": 1}',
    ],
)
def test_other_json_is_refused(workspace, tmp_path, text):
    (tmp_path / "bins.json").write_text(text)
    printed = imported(workspace, [tmp_path / "bins.json"], *WINDOW, features=["age"], status=2)
    assert "bins.json" in printed.err
