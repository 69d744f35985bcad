"""Builds workloads, and times whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import data
from psi_tasks.core.periods import Period
from tests.support.workspace import Workspace

HERE = Path(__file__).parent
PEERS = HERE.parent / ".venv-peers"
PSI = Path(sys.executable).with_name("psi")
FIRST = Period.parse("2024-01", "monthly")
_CHUNK = 1_000_000
# A forked child starts with its parent's peak memory, so a small process starts the timed one.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    printed: str


def timed(*command, repeats=1, before=lambda: None):
    """The fastest of several runs of a process."""
    costs = []
    for _ in range(repeats):
        before()
        with tempfile.TemporaryFile("w+") as out:
            done = subprocess.run(
                [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)],
                env=os.environ | {"DO_NOT_TRACK": "1"},
                stdout=out,
                stderr=subprocess.PIPE,
                text=True,
            )
            if done.returncode:
                raise RuntimeError(f"{command[:3]} failed:\n{done.stderr[-2000:]}")
            out.seek(0)
            *lines, last = out.read().splitlines()
        seconds, kilobytes = map(float, last.split())
        costs.append(Cost(seconds, kilobytes / 1024, lines[-1] if lines else ""))
    return min(costs)


def best_of(repeats, work):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def peer(*arguments, repeats=1):
    if not (PEERS / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        subprocess.run([PEERS / "bin/pip", "install", "-q", "-r", HERE / "peers.txt"], check=True)
        (PEERS / "installed").touch()
    return timed(PEERS / "bin/python", HERE / "peer.py", *arguments, repeats=repeats)


def psi(workspace, *arguments, repeats=3):
    """Each run starts with a store that has its tables and no results, as in a new month."""

    def empty_store():
        (workspace.root / "psi.db").unlink(missing_ok=True)
        workspace.job().store.upgrade()

    command = [PSI, *arguments, "--config", workspace.config]
    return timed(*command, repeats=repeats, before=empty_store)


def tables(month, rows, draw=data.numeric):
    """One month's rows, a million at a time. Months are numbered from 0."""
    random = np.random.default_rng([month, rows])
    for start in range(0, rows, _CHUNK):
        size = min(_CHUNK, rows - start)
        days = np.datetime64(FIRST.shift(month).start) + np.sort(random.integers(28, size=size))
        columns = {"day": days} | draw(random, size)
        yield pa.table({name: pa.array(v, from_pandas=True) for name, v in columns.items()})


def parquet_monitor(folder, rows_by_month, draw=data.numeric, **settings):
    """A file for each month, and a monitor on them with the first as its baseline."""
    workspace = Workspace(Path(tempfile.mkdtemp(dir=folder)))
    for month, rows in enumerate(rows_by_month):
        writer = None
        for table in tables(month, rows, draw):
            writer = writer or pq.ParquetWriter(workspace.root / f"{month}.parquet", table.schema)
            writer.write_table(table)
        writer.close()
    return watch(workspace, {"path": "../*.parquet"}, table.column_names[1:], **settings)


def watch(workspace, source, names, **settings):
    features = [name for name in names if name not in ("bad", *settings.get("segments", ()))]
    source = source | {"time_column": "day"}
    workspace.monitor(source=source, score=features[0], features=features, **settings)
    workspace.baseline(str(FIRST))
    return workspace


def print_table(title, headers, rows):
    print(f"\n### {title}\n\n| {' | '.join(headers)} |")
    print("| --- |" + " ---: |" * (len(headers) - 1))
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def short(rows):
    return f"{rows // 10**6}M" if rows >= 10**6 else f"{rows:,}"
