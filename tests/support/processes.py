"""Runs the command in real processes that start with the libraries already imported.

Else a kill at a random moment would nearly always land in an import.
"""

import multiprocessing
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path

from psi_tasks.cli import main

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(
    [
        "psi_tasks.alerts.courier",
        "psi_tasks.cli.finding_tables",
        "psi_tasks.pipeline.delivery",
        "psi_tasks.pipeline.results",
        "psi_tasks.pipeline.run",
        "psi_tasks.sources.sqlite",
        "psi_tasks.store.migrations",
        "psycopg",
        "scipy.special",
        "sqlalchemy.dialects.postgresql",
    ]
)


def start(workspace, *arguments, barrier=None):
    words = [*arguments, "--config", str(workspace.config)]
    process = _context.Process(target=_command, args=(words, barrier), daemon=True)
    process.start()
    return process


def at_once(workspace, commands):
    """The exit statuses of commands that all begin at the same moment."""
    barrier = _context.Barrier(len(commands))
    processes = [start(workspace, *command, barrier=barrier) for command in commands]
    return list(map(finish, processes))


def finish(process):
    process.join(120)
    return process.exitcode


def _command(words, barrier):
    if barrier:
        barrier.wait(60)
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        main(words)
    sys.exit(0)
