"""What each release stored opens whole. Never change these fixtures to make a test pass."""

import gzip
import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import psycopg
import pytest

from psi_tasks.store.schema import HEAD
from psi_tasks.store.versions import version_of

RELEASE = Path(__file__).parent / "e4c7d30"
SCHEMA = "0001"


def unpacked(name):
    return gzip.decompress((RELEASE / f"{name}.gz").read_bytes())


@pytest.fixture
def released(workspace, store_url, webhook, clock, monkeypatch):
    shutil.copytree(RELEASE / "config", workspace.config)
    workspace.warehouse.write_bytes(unpacked("warehouse.db"))
    if store_url.startswith("sqlite"):
        (workspace.root / "psi.db").write_bytes(unpacked("sqlite.db"))
    else:
        with psycopg.connect(store_url) as connection:
            connection.execute(unpacked("postgresql.sql"))
    monkeypatch.setenv("PSI_STORE_URL", store_url)
    for channel in ("page", "digest"):
        monkeypatch.setenv(f"{channel.upper()}_URL", webhook.url(channel))
    clock.time = datetime(2025, 7, 3, tzinfo=UTC)
    return workspace


def schema(workspace):
    with workspace.job("card").store.read() as connection:
        return version_of(connection)


def assert_reads_as_before(workspace, reworded=("explanation",)):
    """Later releases may add fields, and may word a sentence otherwise."""
    for command, before in json.loads(unpacked("printed.json")).items():
        now = workspace.psi(*command.split(), "--format", "json").json
        assert len(now) == len(before), command
        for old, new in zip(before, now, strict=True):
            for field in reworded:
                assert bool(old.pop(field, "")) == bool(new.get(field))
            assert old == {field: new[field] for field in old}, command


def test_everything_reads_as_before_and_reading_migrates_nothing(released):
    assert_reads_as_before(released)
    assert "New codes" in released.psi("alerts", "list").out
    (status,) = released.psi("status", "card", "--format", "json", status=1).json
    assert (status["problems"], status["open_incidents"]) == (["1 undelivered"], 12)
    released.psi("validate", "old")
    released.psi("run", "old", "--dry-run")
    released.psi("report", "--output", released.root / "all.html")
    for name, revisions in (("card", 7), ("old", 4)):
        released.psi("report", name, "--output", released.root / "page.html")
        released.psi("report", name, "--output", released.root / "book.xlsx")
        book = openpyxl.load_workbook(released.root / "book.xlsx")
        assert book["Periods"].max_row == 1 + revisions
        assert book["Restatements"].max_row == 1 + revisions - 4
    assert schema(released) == SCHEMA


def test_a_rerun_adds_nothing_and_the_undelivered_message_goes_out_once(released, webhook):
    for name in ("card", "old"):
        for _ in range(2):
            released.psi("run", name)
        window = ("--from", "2025-03", "--to", "2025-06")
        assert "4 skipped" in released.psi("backfill", name, *window).err
        assert "4 unchanged" in released.psi("backfill", name, *window, "--recount").err
    assert schema(released) == HEAD
    # A run says anew what each open incident is about.
    assert_reads_as_before(released, reworded=("explanation", "summary"))
    assert webhook.bodies("page") == []
    assert [body["period"] for body in webhook.bodies("digest")] == ["2025-06"]
    assert released.psi("status", "card").status == 0
