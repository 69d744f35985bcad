from pathlib import Path

from tests.support.workspace import psi

REPO = Path(__file__).parents[2]


def test_it_finds_the_planted_incidents_and_nothing_else(demo):
    workspace, _ = demo
    results = workspace.results(name="card_score")
    flagged = [r for r in results if r["status"] != "ok" and not r["segment"]]

    def months(feature, check=None):
        found = (r for r in flagged if r["feature"] == feature)
        return [r["period"] for r in found if check in (None, *r["checks"])]

    assert len({r["period"] for r in results}) == 24
    assert {r["feature"] for r in flagged} == {"score", "utilisation", "income", "channel"}
    assert months("income", "missing_rate") == ["2025-04", "2025-05"]
    assert months("channel", "unseen_categories") == ["2025-09", "2025-10", "2025-11", "2025-12"]
    assert months("score")[0] > "2025-01"
    assert all(r["status"] == "ok" for r in results if r["period"] < "2025")


def test_it_says_what_it_is_what_would_be_sent_and_where_the_report_is(demo):
    workspace, printed = demo
    assert "synthetic" in printed
    assert "Rerun: psi run card_score" in printed
    assert str(workspace.root / "report.html") in printed
    assert "card_score" in (workspace.root / "report.html").read_text("utf-8")


def test_a_second_run_prints_the_same(demo):
    assert psi("demo", demo.workspace.root).out == demo.printed


def test_the_repositorys_config_is_this_example(demo):
    def files(folder):
        return {p.relative_to(folder): p.read_text("utf-8") for p in folder.rglob("*.yaml")}

    assert files(REPO / "config") == files(demo.workspace.config)


def test_it_leaves_someone_elses_config_alone(workspace):
    settings = workspace.settings(store="${PRODUCTION}")
    assert "another folder" in psi("demo", workspace.root, status=2).err
    assert [path for path in workspace.root.rglob("*") if path.is_file()] == [settings]
