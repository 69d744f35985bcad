import pytest

from psi_tasks.config import Project
from psi_tasks.core.errors import ConfigError

SOURCE = "source: {url: 'sqlite:///w.db', table: t, time_column: day}\n"
BASE = SOURCE + "score: score\n"


def read(workspace, text):
    workspace.write("monitors/m.yaml", text)
    return Project(workspace.config).monitor("m")


MISTAKES = {
    "a misspelt key": (BASE + "treshold: {}", "unknown key 'treshold'. Did you mean 'thresholds'?"),
    "a misspelt nested key": (BASE + "features: {a: {bnis: 5}}", "features.a: unknown key 'bnis'"),
    "a repeated key": (BASE + "score: other", "line 3: the key 'score' is repeated"),
    "a repeated feature": (BASE + "features: [a, a]", "'a' is listed twice"),
    "no source": ("score: s", "source: this key is required"),
    "an empty file": ("", "source: this key is required"),
    "a list": ("- a", "expected keys with values"),
    "no features": (SOURCE, "give `score`, `features` or both"),
    "two places": ("source: {url: u, path: p, time_column: d}\nscore: s", "exactly one of"),
    "no table": ("source: {url: u, time_column: d}\nscore: s", "table, query"),
    "a wrong period": (BASE + "period: month", "'monthly'"),
    "a wrong zone": (BASE + "timezone: Asia/Shanghi", "Did you mean 'Asia/Shanghai'?"),
    "unsorted edges": (BASE + "features: {a: {edges: [2, 1]}}", "1 follows 2"),
    "an edge of NaN": (BASE + "features: {a: {edges: [1, .nan]}}", "finite"),
    "crossed thresholds": (BASE + "features: {a: {thresholds: {warn: 0.3}}}", "features.a.thre"),
    "percent limits": (BASE + "binning: {truncate: [1, 99]}", "from 0 to 1"),
    "too many bins": (BASE + "binning: {bins: 100000}", "less than or equal to"),
    "no from": (BASE + "baselines: [{version: a}, {version: b}]", "needs `from`"),
    "a daily from": (BASE + "baselines: [{version: a, from: 2011-03-07}]", "not a monthly period"),
    "a path as version": (BASE + "baselines: [{version: ../x}]", "not a valid name"),
    "an unknown channel": (BASE + "notify: {page: [oncall]}", "no channel 'oncall'"),
    "a tab": (BASE + "features:\n\t- a", "line 4: not valid YAML"),
    "a huge file": (BASE + "#" * 1_000_001, "over the limit"),
    "an alias bomb": (
        "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(12)),
        "aliases",
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_with_its_file(workspace, mistake):
    text, says = MISTAKES[mistake]
    with pytest.raises(ConfigError) as raised:
        read(workspace, text)
    assert says in str(raised.value)
    assert "m.yaml" in str(raised.value)


@pytest.mark.parametrize(
    "text",
    [
        "source: {url: 'a://u:hunter2@h', url: 'a://u:hunter2@h'}",
        "source: {url: a://hunter2 ]",
        "source: slack://hunter2",
        "source: {url: [hunter2], table: t, time_column: d}",
    ],
)
def test_a_mistake_never_echoes_a_url(workspace, text):
    with pytest.raises(ConfigError) as raised:
        read(workspace, text)
    assert "hunter2" not in str(raised.value)


def test_yaml_is_version_1_2_and_may_come_from_windows(workspace):
    text = "\ufeff" + BASE + "features: [NO, on, 2020]\nsmoothing: {epsilon: 1e-6}\n"
    monitor = read(workspace, text.replace("\n", "\r\n"))
    assert monitor.feature_names == ["score", "NO", "on", "2020"]
    assert monitor.smoothing.epsilon == 1e-6


def test_a_feature_takes_from_the_monitor_what_it_does_not_set(workspace):
    monitor = read(
        workspace,
        BASE + "binning: {bins: 5, closed: left}\nthresholds: {alert: 0.5}\nsmoothing: laplace\n"
        "features: {a: {bins: 8, truncate: null, thresholds: {warn: 0.3}}, b: }",
    )
    a, b = monitor.feature("a"), monitor.feature("b")
    assert (a.bins, a.closed, a.truncate) == (8, "left", None)
    assert (b.bins, b.truncate) == (5, (0.01, 0.99))
    rules = monitor.rules("a")
    assert (rules.thresholds.warn, rules.thresholds.alert) == (0.3, 0.5)
    assert rules.smoothing.method == "laplace"


def test_each_period_has_the_baseline_then_in_force(workspace):
    lines = "[{version: v1}, {version: v2, from: 2011-07}, {version: v1, from: 2011-10}]"
    monitor = read(workspace, BASE + f"baselines: {lines}")
    periods = ["2001-01", "2011-06", "2011-07", "2011-09", "2011-10"]
    versions = [monitor.version_for(monitor.parse_period(p)) for p in periods]
    assert versions == ["v1", "v1", "v2", "v2", "v1"]
    assert monitor.governed_by("v1") == "to 2011-06, from 2011-10"


def test_the_folder_is_the_option_then_the_variable_then_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Project.locate().folder == tmp_path / "config"
    monkeypatch.setenv("PSI_CONFIG", "other")
    assert Project.locate().folder == tmp_path / "other"
    assert Project.locate(tmp_path / "given").folder == tmp_path / "given"
