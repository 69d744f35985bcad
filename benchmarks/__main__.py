"""Runs the named sections, or all but `huge`, and prints Markdown."""

import compileall
import os
import platform
import sys
import tempfile
from pathlib import Path

import psi_tasks
from benchmarks import (
    false_alarms,
    first_monitor,
    outcome_alarms,
    outcome_speed,
    paging,
    scale,
    speed,
)

SECTIONS = {
    "first_monitor": first_monitor.main,
    "in_memory": speed.in_memory,
    "whole_process": speed.whole_process,
    "memory": scale.memory,
    "backfill": scale.backfill,
    "wide": scale.wide,
    "long": scale.long,
    "commands": scale.commands,
    "dag": scale.dag,
    "false_alarms": lambda folder: false_alarms.main(),
    "paging": lambda folder: paging.main(),
    "outcome_alarms": lambda folder: outcome_alarms.main(),
    "outcome_speed": outcome_speed.main,
    "huge": scale.huge,
}

chosen = sys.argv[1:] or [name for name in SECTIONS if name != "huge"]
if unknown := set(chosen) - set(SECTIONS):
    sys.exit(f"Unknown section {unknown.pop()!r}. Choose from: {', '.join(SECTIONS)}.")
# An installed package is compiled, so a checkout should be too.
compileall.compile_dir(Path(psi_tasks.__file__).parent, quiet=1)
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name in chosen:
    with tempfile.TemporaryDirectory(prefix="psi-benchmark-") as folder:
        SECTIONS[name](folder)
