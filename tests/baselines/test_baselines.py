import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from psi_tasks.baselines import file
from psi_tasks.config import Project
from psi_tasks.core.baseline import Baseline, Provenance
from psi_tasks.core.bins import CategoryBins, Histogram, NumericBins
from psi_tasks.core.profile import Profile
from tests.support.months import month, run

AWKWARD = ["<<", "=", "~", "no", "1e5", "0o7", "1_0", "2024-01-01", "a: b", "\x85", "x" * 2000]


def path(workspace, version="v1"):
    return workspace.config / f"baselines/m/{version}.yaml"


def test_a_baseline_is_never_overwritten(steady):
    before = path(steady).read_bytes()
    printed = steady.psi(
        "baseline", "create", "m", "--from", "2024-02", "--to", "2024-02", status=2
    )
    assert "never overwritten" in printed.err
    assert path(steady).read_bytes() == before


@pytest.mark.parametrize(
    "old, new, says",
    [
        ("counts: [200,", "counts: [201,", "digest"),
        ("closed: right", "closed: left", "digest"),
        ("rows: 2000", "rows: 2000\n1: 2", "digest"),
        ("format: 2", "format: 99", "Upgrade psi-tasks"),
        ("format: 2", "", "not a baseline file"),
    ],
)
def test_an_edited_baseline_is_refused(steady, old, new, says):
    path(steady).write_text(path(steady).read_text().replace(old, new, 1))
    assert says in steady.psi("run", "m", "--period", "2024-02", status=2).err


def test_line_endings_and_comments_are_no_edit(steady):
    path(steady).write_bytes(b"# approved\r\n" + path(steady).read_bytes().replace(b"\n", b"\r\n"))
    assert run(steady, "2024-02")[None, "score"]["status"] == "ok"


def test_a_version_remade_after_its_first_use_is_refused(steady):
    run(steady, "2024-02")
    path(steady).unlink()
    steady.baseline("2024-02")
    assert "digest differs" in steady.psi("run", "m", "--period", "2024-03", status=2).err


@given(
    st.lists(st.text() | st.sampled_from(AWKWARD), min_size=1, unique=True),
    st.lists(st.floats(allow_nan=False, allow_infinity=False), unique=True),
)
def test_any_names_and_edges_survive_the_file(tmp_path_factory, names, edges):
    bins = {names[0]: CategoryBins(tuple((name,) for name in names))}
    bins[names[0] + "2"] = NumericBins(tuple(sorted(edges)))
    counts = {name: Histogram(len(b.bins), (1,) * len(b.bins)) for name, b in bins.items()}
    made = Provenance("2026-01-01T00:00:00+00:00", names[-1], names[0], "1.0", "scores")
    profile = Profile({"": 3}, {"": counts} | {f"s={name}": counts for name in names})
    written, project = (
        Baseline("m", "1", made, bins, profile),
        Project(tmp_path_factory.mktemp("c")),
    )
    file.save(project, written)
    loaded = file.load(project, "m", "1")
    assert (loaded.digest, loaded.bins, loaded.provenance) == (written.digest, bins, made)


def test_the_file_has_a_line_for_each_fact(steady):
    lines = path(steady).read_text().splitlines()
    assert '    categories: ["branch", "web"]' in lines
    assert sum(line.startswith("    edges: [") and line.endswith("]") for line in lines) == 2


def test_awkward_categories_survive_the_file(workspace):
    words = ["NO", "on", "010", "1e5", "null", ""]
    for period in ("2024-01", "2024-02"):
        workspace.load(period, score=words * 20)
    workspace.monitor()
    workspace.baseline("2024-01")
    result = run(workspace, "2024-02")[None, "score"]
    assert {b["label"]: b["actual_count"] for b in result["bins"]} == dict.fromkeys(words, 20)
    assert result["psi"] == 0


def test_a_draft_is_tried_then_adopted_and_history_keeps_its_version(steady):
    for number in (3, 4):
        steady.load(f"2024-0{number}", **month(number, shift=1))
    create = ["baseline", "create", "m", "--version", "v2", "--from", "2024-03", "--to", "2024-03"]
    assert "draft" in steady.psi(*create, "--author", "risk", "--reason", "New policy").err

    trial = steady.psi("run", "m", "--period", "2024-04", "--baseline", "v2", "--dry-run")
    score = next(line for line in trial.out.splitlines() if line.split()[:1] == ["score"])
    assert score.split()[2::2] == ["alert", "ok"]
    assert not (steady.root / "psi.db").exists()
    assert "--dry-run" in steady.psi("run", "m", "--baseline", "v2", status=2).err

    steady.monitor(baselines=[{"version": "v1"}, {"version": "v2", "from": "2024-04"}])
    steady.psi("backfill", "m", "--from", "2024-02", "--to", "2024-04")
    history = [(r["baseline"], r["status"]) for r in steady.results()]
    assert history == [("v1", "ok"), ("v1", "alert"), ("v2", "ok")]
    assert steady.results()[-1]["psi_vs_previous"] is None

    v1, v2 = steady.psi("baseline", "list", "m", "--format", "json").json
    assert (v1["governs"], v2["governs"]) == ("to 2024-03", "from 2024-04")
    assert (v2["author"], v2["reason"]) == ("risk", "New policy")
    assert "New policy" in steady.psi("baseline", "list").out
    assert "New policy" in steady.psi("baseline", "show", "m", "--version", "v2").out
    difference = steady.psi("baseline", "diff", "m", "v1", "v2").out
    assert "edges" in difference
    assert "share of web" in difference
    assert "no difference" in steady.psi("baseline", "diff", "m", "v1", "v1").out


def test_show_lists_every_reference_row(steady):
    bins = steady.psi("baseline", "show", "m", "--feature", "score", "--format", "json").json
    assert [b["count"] for b in bins] == [200] * 10 + [0]


def test_advice_names_thin_bins_and_too_many(workspace):
    workspace.load("2024-01", **month(1, 300))
    workspace.monitor(features={"score": {"bins": 15}, "income": {}})
    lines = {
        line.split()[0]: line for line in workspace.baseline("2024-01").out.strip().split("\n")
    }
    assert "15 bins are too many for 300 rows" in lines["score"]
    assert "15 of 15 bins are thin" in lines["score"]
    assert lines["income"].split() == ["income", "numeric", "6", "0.0%"]


def test_the_sensitivity_table_says_when_the_verdict_depends_on_the_bins(workspace):
    even = np.arange(2000)
    # Each fifth keeps its rows, but they crowd into its lower half.
    crowded = even // 400 * 400 + even % 200
    workspace.load("2024-01", score=even, income=even)
    workspace.load("2024-02", score=crowded, income=even)
    workspace.monitor(features=["income"])
    window = ["--from", "2024-01", "--to", "2024-01"]
    created = workspace.psi("baseline", "create", "m", *window, "--sensitivity", "2024-02").out
    table = workspace.psi("baseline", "sensitivity", "m", "--period", "2024-02").out
    assert table in created
    score, income = table.strip().splitlines()[-2:]
    assert score.split()[1:3] == ["0.000", "ok"]
    assert score.endswith("depends on the bin count")
    assert income.endswith("the same")
