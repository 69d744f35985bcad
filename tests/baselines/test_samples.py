"""Baselines from development samples, and extending one."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import polars as pl
import pytest
from ruamel.yaml import YAML
from sqlalchemy import create_engine

import psi_tasks
from tests.support import oracle


@pytest.fixture
def dev():
    random = np.random.default_rng(5)
    return pd.DataFrame(
        {
            "score": random.normal(590, 50, 3000).round(2),
            "x": np.where(random.random(3000) < 0.05, np.nan, random.normal(0, 1, 3000).round(4)),
            "channel": random.choice(["web", "branch"], 3000),
        }
    )


@pytest.fixture
def live(feed, monkeypatch):
    """A monitor with rows and no baseline. Commands are typed in the workspace's folder."""
    monkeypatch.chdir(feed.workspace.root)
    channels = {name: feed.webhook.url(name) for name in ("page", "digest")}
    feed.workspace.settings(channels=channels)
    feed.edit(features=["x", "channel"], segments=["channel"])
    feed.load("2025-01", "2025-03", rows=600)
    return feed


def document(feed, version):
    return YAML(typ="safe").load(feed.workspace.config / f"baselines/m/{version}.yaml")


def create(feed, version, *options, status=0):
    return feed.psi("baseline", "create", "m", "--version", version, *options, status=status)


def frozen(feed, version):
    return {key: document(feed, version)[key] for key in ("rows", "features", "segments")}


def values(column):
    return [None if value != value else value for value in column]


def rows_of(feed, period):
    with closing(sqlite3.connect(feed.workspace.warehouse)) as connection:
        return pd.read_sql(f"SELECT * FROM scores WHERE day LIKE '{period}%'", connection)


def test_a_sample_gives_one_baseline_wherever_it_is_and_the_oracles_results(live, dev):
    dev.to_csv("dev.csv", index=False)
    for name in ("dev.db", live.workspace.warehouse):
        with closing(sqlite3.connect(name)) as connection:
            dev.to_sql("dev", connection, index=False)
    create(live, "v1", "--path", "dev.csv")
    create(live, "own", "--table", "dev")
    create(live, "other", "--query", "SELECT * FROM dev", "--url", "sqlite:///dev.db")
    card = psi_tasks.monitor("m", live.workspace.config)
    card.create_baseline("pandas", sample=dev)
    card.create_baseline("polars", sample=pl.from_pandas(dev))
    for version in ("own", "other", "pandas", "polars"):
        assert frozen(live, version) == frozen(live, "v1"), version
    sources = [document(live, v)["provenance"]["source"] for v in ("v1", "own", "pandas")]
    assert [source.removeprefix("the development sample in ") for source in sources] == [
        "../dev.csv",
        "dev",
        "a DataFrame",
    ]
    live.run("2025-03")
    for name in ("score", "x"):
        cuts = oracle.numeric_bins(values(dev[name]))
        sides = (dev, rows_of(live, "2025-03"))
        expected = oracle.psi(*(oracle.numeric_counts(values(s[name]), *cuts) for s in sides))
        assert live.stored(name)["2025-03"]["psi"] == pytest.approx(expected, abs=1e-12)


@pytest.mark.integration
def test_a_sample_in_postgresql_gives_the_same_and_its_password_is_not_kept(live, dev, postgres):
    url = postgres.new_database()
    engine = create_engine(url)
    dev.to_sql("dev", engine, index=False)
    engine.dispose()
    dev.to_csv("dev.csv", index=False)
    create(live, "v1", "--path", "dev.csv")
    secret = engine.url.password or "hunter2-hunter2"
    with_secret = engine.url.set(password=secret).render_as_string(hide_password=False)
    create(live, "v2", "--table", "dev", "--url", with_secret)
    assert frozen(live, "v2") == frozen(live, "v1")
    assert f":{secret}@" not in str(document(live, "v2"))
    again = ("baseline", "sensitivity", "m", "--period", "2025-03", "--version", "v2")
    assert "cannot be found again" in live.psi(*again, status=2).err
    assert "20 bins" in live.psi(*again, "--table", "dev", "--url", with_secret).out


def test_a_sample_never_sets_the_usual_volume(live, dev):
    psi_tasks.monitor("m", live.workspace.config).create_baseline(sample=dev)
    assert "(usual 600)" in live.run("2025-03").out
    live.purge("2025-03-01")
    assert "volume" not in live.run("2025-03").out


def test_sensitivity_finds_the_sample_again_from_any_folder(live, dev, monkeypatch):
    dev.to_csv("dev.csv", index=False, sep=";")
    create(live, "v1", "--path", "dev.csv", "--delimiter", ";")
    monkeypatch.chdir("/")
    printed = live.psi("baseline", "sensitivity", "m", "--period", "2025-03").out
    cuts = oracle.numeric_bins(values(dev.score), 5)
    sides = (oracle.numeric_counts(values(s.score), *cuts) for s in (dev, rows_of(live, "2025-03")))
    assert printed.split("score")[1].split()[0] == f"{oracle.psi(*sides):.3f}"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            ["--path", "thin.csv"],
            "In the development sample in ../thin.csv: There is no column 'x'",
        ),
        (["--path", "empty.csv"], "no rows"),
        (["--path", "gone.csv"], "gone.csv"),
        (["--path", "dev.csv", "--table", "dev"], "`path` takes neither"),
        (["--path", "dev.csv", "--from", "2025-01", "--to", "2025-01"], "not both"),
        (["--from", "2025-01"], "both --from and --to"),
        ([], "Say which rows"),
    ],
)
def test_a_bad_sample_is_refused_and_nothing_is_written(live, dev, options, cause):
    dev.to_csv("dev.csv", index=False)
    dev.drop(columns="x").to_csv("thin.csv", index=False)
    dev[:0].to_csv("empty.csv", index=False)
    assert cause in create(live, "v1", *options, status=2).err
    assert not list(live.workspace.config.glob("baselines/**/*.yaml"))


def test_an_upgrade_adds_two_inputs_and_drops_one_and_history_stays(feed):
    feed.start(rows=600)
    feed.live("2025-04", "2025-05", rows=600)
    before = feed.workspace.results("--revisions")
    feed.load("2025-06", rows=600)
    feed.workspace.sql("ALTER TABLE scores ADD y REAL; UPDATE scores SET y = score * x")
    versions = [{"version": "v1"}, {"version": "v2", "from": "2025-06"}]
    feed.edit(features=["y", "channel"], segments=["channel"], baselines=versions)
    assert "with y, channel, segments of channel" in (
        feed.psi("baseline", "extend", "m", "v1", "--version", "v2").err
    )
    old, new = document(feed, "v1"), document(feed, "v2")
    assert {name: new["features"][name] for name in old["features"]} == old["features"]
    assert new["period_rows"] == old["period_rows"]
    feed.psi("baseline", "create", "m", "--version", "v3", "--from", "2025-01", "--to", "2025-03")
    anew = document(feed, "v3")
    assert (new["features"]["y"], new["segments"]) == (anew["features"]["y"], anew["segments"])
    feed.after("2025-06")
    feed.backfill("2025-04", "2025-06")
    after = feed.workspace.results("--revisions")
    assert after[: len(before)] == before
    assert {(r["feature"], r["status"]) for r in after[len(before) :] if not r["segment"]} == {
        (name, "ok") for name in ("score", "y", "channel")
    }


def test_an_input_that_the_window_never_held_comes_from_other_rows(feed, tmp_path):
    feed.start(rows=600, segments=["channel"])
    feed.load("2025-04", rows=600)
    feed.workspace.sql(
        "ALTER TABLE scores ADD y REAL; UPDATE scores SET y = x WHERE day > '2025-04'"
    )
    versions = [{"version": "v1"}, {"version": "v2", "from": "2025-04"}]
    feed.edit(features=["x", "y"], baselines=versions)
    extend = ("baseline", "extend", "m", "v1", "--version", "v2")
    assert "'y' has no values in scores, 2025-01 to 2025-03" in feed.psi(*extend, status=2).err
    pd.DataFrame({"y": np.random.default_rng(1).normal(size=900)}).to_csv(tmp_path / "y.csv")
    feed.psi(*extend, "--path", tmp_path / "y.csv")
    found = feed.run("2025-04", "--format", "json").json
    assert {(r["feature"], r["baseline_rows"]) for r in found if not r["segment"]} == {
        *[("score", 1800), ("x", 1800), ("channel", 1800), ("y", 900)]
    }
    in_web = {r["feature"]: r["status"] for r in found if r["segment"] == "channel=web"}
    assert in_web == {"score": "ok", "x": "ok", "y": "inconclusive"}
