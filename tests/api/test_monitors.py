"""`monitor`, `load_baseline` and `compare(by=...)`."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from psi_tasks import PsiError, compare, load_baseline, monitor
from psi_tasks.sources.stream import StreamedRows
from tests.support.months import month


def test_the_methods_do_what_the_commands_do(drifted, webhook):
    card = monitor("m", config=drifted.config)
    assert card.results().empty and "psi" in card.results() and "state" in card.incidents()
    assert not (drifted.root / "psi.db").exists()
    assert card.backfill("2025-01", "2025-01").status.tolist() == ["ok"]
    assert webhook.bodies() == []
    assert card.run("2025-02").status.tolist() == ["alert"]
    assert len(webhook.bodies()) == 1
    printed = pd.DataFrame(drifted.results())
    found = card.results()
    assert set(printed.columns) - set(found.columns) == {"bins"}
    pd.testing.assert_frame_equal(found, printed[found.columns])
    assert card.bins("2025-02").contribution.sum() == pytest.approx(found.psi[1])
    assert card.incidents().query("check == 'psi'").state.tolist() == ["open"]


def test_a_wrong_name_is_said_at_once(drifted):
    with pytest.raises(PsiError, match="no monitor 'mm'"):
        monitor("mm", drifted.config)


def test_a_frozen_baseline_judges_a_frame_as_the_monitor_does(steady):
    steady.psi("run", "m", "--period", "2024-02")
    stored = [r for r in steady.results() if not r["segment"]]
    frozen = load_baseline(steady.config / "baselines/m/v1.yaml")
    frame = pd.DataFrame(month(2))
    summary = frozen.compare(frame).summary
    for field in ("feature", "psi", "status", "p_value"):
        assert summary[field].tolist() == [r[field] for r in stored]
    assert frozen.compare(frame.drop(columns="income")).summary.status[1] == "error"
    assert frozen.compare(frame.score, features="score").psi == stored[0]["psi"]
    assert frozen.compare(frame, thresholds={"warn": 1e-9}).summary.warn_at[0] == 1e-9
    with pytest.raises(PsiError, match="learned from a baseline's periods"):
        frozen.compare(frame, thresholds="learned")


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame])
def test_by_gives_what_each_group_gives_alone(table):
    parts = {name: pd.DataFrame(month(i)) for i, name in enumerate(["2024-03", "2024-02"], 2)}
    scored = pd.concat(part.assign(month=name) for name, part in parts.items())
    train = pd.DataFrame(month(1)).assign(month="2024-01")
    found = compare(train, table(scored.to_dict("list")), by="month")
    assert found.summary.month.unique().tolist() == ["2024-02", "2024-03"]
    for name, part in parts.items():
        alone = compare(train.drop(columns="month"), part)
        for mine, its in [(found.summary, alone.summary), (found.bins, alone.bins)]:
            mine = mine[mine.month == name].drop(columns="month").reset_index(drop=True)
            pd.testing.assert_frame_equal(mine, its)
    assert "2024-02" in repr(found) and "2024-0" in found.plot("score").axes[0].get_title("left")


def test_rows_with_no_group_are_a_group_and_a_wrong_column_is_named():
    scored = pd.DataFrame({"x": range(200), "region": ["north", None] * 100})
    assert compare(scored[["x"]], scored, by="region").summary.rows.tolist() == [100, 100]
    with pytest.raises(PsiError, match=r"no column 'regoin'.*region"):
        compare(scored[["x"]], scored, by="regoin")


def test_200_features_by_24_months_fit_once_and_take_one_pass(monkeypatch):
    random = np.random.default_rng(0)
    train, scored = (pd.DataFrame(random.normal(size=(n, 200))) for n in (1000, 12_000))
    calls = []
    for method in ("count", "order_statistics"):
        real = getattr(StreamedRows, method)

        def spy(rows, *arguments, method=method, real=real):
            calls.append((method, sum(batch.size for batch in rows.read([]))))
            return real(rows, *arguments)

        monkeypatch.setattr(StreamedRows, method, spy)
    found = compare(train, scored.assign(month=np.arange(12_000) % 24), by="month")
    assert len(found.summary) == 200 * 24
    assert calls == [("order_statistics", 1000), ("count", 1000), ("count", 12_000)]
