"""Past each limit there is a refusal that names it, and a silent server is given up on."""

import socket

import pytest

from psi_tasks.config import Feature
from psi_tasks.core import limits
from psi_tasks.core.bins import NumericBins
from psi_tasks.core.errors import PsiError
from psi_tasks.sources import fitting, server, stream, warehouse
from tests.sources.warehouses.oracle import JANUARY, opened

TOO_MUCH = {
    "features": ({"features": [f"f{i}" for i in range(limits.MAX_FEATURES + 1)]}, "5000"),
    "bins": ({"binning": {"bins": limits.MAX_BINS + 1}}, "1000"),
    "edges": ({"features": {"x": {"edges": list(range(limits.MAX_BINS))}}}, "999"),
    "categories": ({"binning": {"max_categories": limits.MAX_CATEGORIES + 1}}, "1000"),
    "segments": ({"segments": [f"s{i}" for i in range(limits.MAX_SEGMENT_COLUMNS + 1)]}, "10"),
    "bytes": ({"owner": "x" * limits.MAX_CONFIG_BYTES}, "1"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_a_monitor_past_a_limit_is_refused_before_any_connection(workspace, name):
    settings, limit = TOO_MUCH[name]
    workspace.monitor(**settings)
    error = workspace.psi("validate", "m", status=2).err
    assert limit in error.replace(",", "").partition("m.yaml")[2]
    assert len(error) < 400


def test_a_range_of_too_many_periods_is_refused(workspace):
    workspace.monitor(period="daily")
    printed = workspace.psi("backfill", "m", "--from", "1990-01-01", "--to", "2024-01-01", status=2)
    assert "over 10,000 periods" in printed.err


def test_columns_at_the_limits_are_counted_and_identifiers_are_refused(engine, monkeypatch):
    most = limits.MAX_SEGMENT_VALUES
    for module in (fitting, stream, warehouse):
        monkeypatch.setattr(module, "MAX_DISTINCT_VALUES", most)
    names = [f"k{i}" for i in range(most + 1)]
    columns = {"over": ("text", names), "at": ("text", [*names[:-1], "k0"])}
    with opened(engine.load(columns | {"x": ("double", [1.0] * len(names))})) as table:
        rows = table.rows(JANUARY)
        bins, errors = fitting.fit_bins(rows, dict.fromkeys(columns, Feature()))
        assert len(rows.count({"x": NumericBins()}, ["at"]).profile().rows) == 1 + most
        with pytest.raises(PsiError, match="'over' has over 1,000 values"):
            rows.count({"x": NumericBins()}, ["over"])
    assert list(bins) == ["at"]
    assert "like an identifier" in errors["over"]


@pytest.mark.heavy
@pytest.mark.parametrize("scheme", ["mysql", "clickhouse", "trino", "hive"])
def test_a_server_that_never_answers_is_given_up_on(scheme, monkeypatch):
    monkeypatch.setattr(server, "_GRACE_SECONDS", 0)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"{scheme}://psi@127.0.0.1:{silent.getsockname()[1]}/default"
        source = {"url": url, "table": "t", "time_column": "day", "timeout": "1s"}
        with pytest.raises(PsiError, match="no answer in 1 s"), opened(source):
            pass
