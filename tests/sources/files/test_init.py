import pytest

from tests.sources.files.loans import loans, written


@pytest.fixture(autouse=True)
def _in_the_workspace(workspace, monkeypatch):
    monkeypatch.chdir(workspace.root)


def test_init_on_a_file_writes_a_monitor_that_runs_from_anywhere(workspace, save, monkeypatch):
    lines = written(loans(600)).splitlines()
    rest = ["loan_id,Opened,note", *(f"{i},1/2/2017,text{i}" for i in range(600))]
    save("\n".join(f"{a},{b}" for a, b in zip(lines, rest, strict=True)), "data/a.csv")
    workspace.psi("init", "m", "--path", "data/*.csv", "--time-column", "DAY")
    monitor = workspace.job().monitor
    assert monitor.feature_names == ["score", "amount", "region", "branch", "flag"]
    assert (monitor.score, monitor.source.time_column) == ("score", "day")
    monkeypatch.chdir(workspace.config)
    workspace.baseline("2018-04")
    found = workspace.psi("run", "m", "--period", "2018-05", "--format", "json").json
    assert {result["rows"] for result in found} == {200}


def test_init_asks_for_what_is_in_doubt_and_keeps_the_answers(workspace, save):
    save("标题\n日期,分数\n01/02/2024,1\n".encode("gbk"))
    command = ["init", "m", "--path", "data.csv", "--time-column", "日期"]
    assert "--encoding" in workspace.psi(*command, status=2).err
    command += ["--encoding", "gbk", "--header-row", "2", "--delimiter", ","]
    assert "--date-format" in workspace.psi(*command, status=2).err
    workspace.psi(*command, "--date-format", "%d/%m/%Y")
    assert "1 rows" in workspace.baseline("2024-02").out


def test_init_on_a_table_lists_its_columns_and_overwrites_nothing(workspace):
    workspace.load("2024-01", score=[1.5], customer_id=[1], **{"home: type": ["a"], "null": [2]})
    command = ["init", "m", "--url", "sqlite:///warehouse.db", "--table", "scores"]
    workspace.psi(*command, "--time-column", "day")
    assert workspace.job().monitor.feature_names == ["score", "home: type", "null"]
    workspace.baseline("2024-01")
    assert "already exists" in workspace.psi(*command, "--time-column", "day", status=2).err


def test_a_wrong_time_column_gets_the_nearest_name(workspace, save):
    save(written())
    printed = workspace.psi("init", "m", "--path", "data.csv", "--time-column", "days", status=2)
    assert "Did you mean 'day'?" in printed.err
    assert not workspace.config.exists()
