"""Each gets a short message with its cause, and leaves nothing half-written."""

import pytest

from tests.support.postgres import free_port

SQLITE = {"url": "sqlite:///../warehouse.db", "table": "scores", "time_column": "day"}
SOURCES = {
    "a missing table": ({"table": "scoers"}, "scoers"),
    "a missing file": ({"url": "sqlite:///nope.db"}, "no SQLite file"),
    "a missing time column": ({"time_column": "dya"}, "Did you mean 'day'?"),
    "an unreadable time column": ({"time_column": "channel"}, "cannot be read"),
    "a bad condition": ({"where": "nope = 1"}, "nope"),
    "an unset variable": ({"url": "${NO_SUCH_URL}"}, "NO_SUCH_URL is not set"),
    "a garbled URL": ({"url": "hunter2 at the host"}, "URL cannot be read"),
    "a closed port": ({"url": "postgresql://u:hunter2@127.0.0.1:PORT/d"}, "Cannot connect"),
}
COMMANDS = {
    "validate": [],
    "run": ["--period", "2024-02"],
    "backfill": ["--from", "2024-02", "--to", "2024-03"],
    "baseline create": ["--version", "v2", "--from", "2024-01", "--to", "2024-01"],
}


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("fault", SOURCES)
def test_a_bad_source_is_named(steady, fault, command):
    change, says = SOURCES[fault]
    change = {key: value.replace("PORT", str(free_port())) for key, value in change.items()}
    steady.monitor(source=SQLITE | change)
    printed = steady.psi(*command.split(), "m", *COMMANDS[command], status=None)
    assert printed.status in (1, 2)
    assert says in printed.err
    assert "hunter2" not in printed.err
    assert "unexpected" not in printed.err
    assert len(printed.err) < 700
    assert steady.results() == []
    assert [path.name for path in steady.config.glob("baselines/m/*")] == ["v1.yaml"]


@pytest.mark.parametrize(
    "command, says",
    [
        ("run mm", "Did you mean 'm'?"),
        ("run ../m", "not a valid name"),
        ("run m --period March", "Write it as 2011-03"),
        ("backfill m --from 2024-03 --to 2024-01", "is after"),
        ("backfill m --from 2024-03 --to 2099-01", "has not ended"),
        ("baseline create m --version v2 --from 2020-01 --to 2020-02", "has no rows from 2020-01"),
        ("baseline show m --version v9", "psi baseline create m --version v9"),
        ("results m --feature scroe", "Did you mean 'score'?"),
    ],
)
def test_wrong_usage_exits_2(steady, command, says):
    assert says in steady.psi(*command.split(), status=2).err


def test_a_baseline_needs_every_column(steady):
    steady.monitor(features=["incme"])
    printed = steady.psi("baseline", "create", "m", *COMMANDS["baseline create"], status=2)
    assert "Did you mean 'income'?" in printed.err
