"""Named sources and defaults, and the commands for many monitors."""

import pytest
from ruamel.yaml import YAML

from psi_tasks.config import Project

WAREHOUSE = {"url": "${PSI_WAREHOUSE}", "time_column": "day", "table": "all_scores"}


@pytest.fixture
def shared(steady, monkeypatch):
    monkeypatch.setenv("PSI_WAREHOUSE", f"sqlite:///{steady.warehouse}")
    defaults = {"timezone": "Asia/Shanghai", "score": "score", "thresholds": {"warn": 0.2}}
    steady.settings(sources={"warehouse": WAREHOUSE}, defaults=defaults)
    for name in ("a", "z"):
        source = {"use": "warehouse", "table": "scores"}
        steady.write(f"monitors/{name}.yaml", {"source": source, "thresholds": {"alert": 0.5}})
        steady.baseline("2024-01", name=name)
    return steady


def test_a_monitors_own_keys_win_and_mappings_are_merged(shared):
    found = Project(shared.config).monitor("a")
    assert (found.source.table, found.source.time_column) == ("scores", "day")
    assert (found.thresholds.warn, found.thresholds.alert) == (0.2, 0.5)
    assert found.timezone == "Asia/Shanghai"


def test_the_merged_keys_are_printed_without_secrets(shared):
    url = "postgresql://me:hunter2-hunter2@db/risk"
    shared.settings(sources={"warehouse": WAREHOUSE | {"url": url}}, defaults={"score": "score"})
    printed = shared.psi("validate", "a", "--offline", "--merged").out
    assert YAML(typ="safe").load(printed) == {
        "score": "score",
        "source": WAREHOUSE
        | {"url": "postgresql://me:***@db/risk", "table": "scores", "use": "warehouse"},
        "thresholds": {"alert": 0.5},
    }


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        ({"thresholds": {"alert": 0.15}}, ["warn (0.2) is above", "takes thresholds.warn"]),
        ({"source": {"use": "warehouse", "path": "x.csv"}}, ["exactly one of", "takes source.url"]),
        ({"source": {"use": "wharehouse"}}, ["source.use", "'warehouse'"]),
        ({"reference": "lastyear"}, ["reference: give baseline, last_year"]),
        ({"reference": {"previous": 0}}, ["previous: Input should be greater"]),
        ({"thresholds": "learnt"}, ["thresholds: give `learned`"]),
    ],
)
def test_a_contradiction_names_its_cause(shared, own, cause):
    shared.write("monitors/a.yaml", {"source": {"use": "warehouse"}} | own)
    said = shared.psi("validate", "a", "--offline", status=2).err
    assert all(part in said for part in cause), said


def test_a_wrong_key_in_the_settings_is_blamed_on_them(shared):
    shared.settings(defaults={"time_zone": "UTC"})
    said = shared.psi("validate", "--offline", status=2).err
    assert "settings.yaml: defaults: unknown key 'time_zone'" in said


def test_offline_needs_no_secret_or_store_and_still_finds_an_edited_baseline(shared, monkeypatch):
    monkeypatch.delenv("PSI_WAREHOUSE")
    defaults = {"score": "score", "notify": {"page": "oncall"}}
    secrets = {"store": "${PSI_STORE}", "channels": {"oncall": "${PSI_PAGER}"}}
    shared.settings(sources={"warehouse": WAREHOUSE}, defaults=defaults, **secrets)
    assert shared.psi("validate", "--offline").out == "a: ok\nm: ok\nz: ok\n"
    path = shared.config / "baselines/z/v1.yaml"
    path.write_text(path.read_text().replace("closed: right", "closed: left"))
    assert "has been edited" in shared.psi("validate", "--offline", status=2).err


def test_run_all_goes_on_past_a_failure_and_prints_one_list(shared):
    shared.write("monitors/b.yaml", "source: [")
    (shared.config / "baselines/a/v1.yaml").unlink()
    done = shared.psi("run", "--all", "--period", "2024-03", "--format", "json", status=2)
    assert {result["monitor"] for result in done.json} == {"m", "z"}
    assert "2 of 4 monitors failed: a, b." in done.err
    assert shared.results(name="z")
    assert "either a monitor's name or --all" in shared.psi("run", status=2).err
