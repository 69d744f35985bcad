"""Output that cannot be written, in real processes."""

import os
import subprocess
import sys

import pytest

from tests.support.scenario import ALERT

pytestmark = pytest.mark.integration


@pytest.fixture(params=[">/dev/full 2>&1", ">&- 2>&-", "2>&1"], ids=["full", "closed", "pipe"])
def exit_status(request, on_sqlite):
    """Unless it is redirected, the output is a pipe that nobody reads."""
    reader, writer = os.pipe()
    os.close(reader)

    def psi(words):
        shell = ["sh", "-c", f'exec "$0" -m psi_tasks {words} {request.param}', sys.executable]
        return subprocess.run(shell, cwd=on_sqlite.workspace.root, stdout=writer).returncode

    yield psi
    os.close(writer)


def test_a_run_and_a_backfill_complete_and_a_command_that_only_prints_fails(on_sqlite, exit_status):
    on_sqlite.load("2025-02")
    on_sqlite.load("2025-03", score=ALERT)
    assert exit_status("backfill m --from 2025-02 --to 2025-02") == 0
    assert exit_status("run m --period 2025-03 --fail-on alert") == 3
    assert {r["period"] for r in on_sqlite.workspace.results()} == {"2025-02", "2025-03"}
    assert on_sqlite.levels("page") == ["alert"]
    assert exit_status("results m --format json") == 1
    assert exit_status("run --help") == 1
