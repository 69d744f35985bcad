"""Renaming and retiring."""

import shutil

import pytest


@pytest.fixture
def paged(feed_on_each_store):
    feed_on_each_store.start().live("2025-04", shift=1)
    return feed_on_each_store


def levels(feed):
    return [(body["monitor"], body["level"]) for body in feed.webhook.bodies("page")]


def test_a_monitor_whose_file_is_gone_is_listed_until_it_is_retired_and_always_readable(paged):
    before, root = paged.workspace.results(), paged.workspace.root
    (paged.workspace.config / "monitors/m.yaml").unlink()
    assert ("score", "psi") in paged.open()
    assert "its file is gone" in paged.psi("status", status=1).out
    paged.psi("report", "--output", root / "all.html")
    assert "Nothing runs it" in (root / "all.html").read_text()
    paged.psi("monitor", "retire", "m", "--reason", "Replaced", "--by", "risk")
    assert levels(paged) == [("m", "alert"), ("m", "resolved")]
    assert "no monitors" in paged.psi("status", status=2).err
    assert (paged.workspace.results(), paged.status("m")["healthy"]) == (before, True)
    assert paged.psi("alerts", "log", "m", "--format", "json").json[-1]["note"] == "Replaced"
    for name in ("m.html", "m.xlsx"):
        paged.psi("report", "m", "--output", root / name)
    assert "no monitor 'm'" in paged.psi("run", "m", status=2).err
    assert "no monitor 'n'" in paged.psi("results", "n", status=2).err


def test_retiring_puts_its_file_aside(feed):
    feed.start().live("2025-04")
    feed.psi("monitor", "retire", "m")
    assert [p.name for p in (feed.workspace.config / "monitors/retired").iterdir()] == ["m.yaml"]
    assert list(feed.stored()) == ["2025-04"]


@pytest.mark.parametrize("by_hand", ["nothing", "file", "file, then a run"])
def test_history_and_open_alerts_follow_a_rename_and_nobody_is_paged_again(paged, by_hand):
    config, before = paged.workspace.config, paged.stored()["2025-04"]
    if by_hand != "nothing":
        (config / "monitors/m.yaml").rename(config / "monitors/n.yaml")
    if by_hand.endswith("run"):
        paged.run("2025-04", name="n", status=2)
    paged.psi("monitor", "rename", "m", "n")
    paged.psi("monitor", "rename", "n", "o")
    sent = len(levels(paged))
    paged.run("2025-04", name="o")
    assert paged.stored(name="o") == {"2025-04": before | {"monitor": "o"}}
    assert (paged.status()["monitor"], paged.status()["healthy"]) == ("o", True)
    paged.load("2025-05")
    paged.after("2025-05")
    paged.run("2025-05", name="o")
    assert levels(paged)[sent:] == [("o", "resolved")]


def test_a_rename_merges_and_overwrites_nothing_and_a_copy_is_no_rename(feed):
    feed.start().live("2025-04")
    config = feed.workspace.config
    feed.edit("other")
    assert "Both" in feed.psi("monitor", "rename", "m", "other", status=2).err
    feed.psi("monitor", "rename", "m", "n")
    shutil.copytree(config / "baselines/n", config / "baselines/other")
    assert "copied or renamed" in feed.run("2025-04", name="other", status=2).err
