"""Runs a server for as long as a block lasts, in a time zone that no test's monitor uses."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ZONE = "Pacific/Honolulu"
#: Where run.sh installs the programs that have environments of their own.
PROGRAMS = Path(sys.prefix) / "programs"


@contextmanager
def process(command, folder, ready, **environment):
    """Runs until the block ends. `ready` raises for as long as the server cannot answer."""
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | {"TZ": ZONE} | environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + 300
        while True:
            try:
                ready()
                break
            except Exception as error:
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((folder / "log").read_text()[-3000:]) from error
                time.sleep(0.5)
        yield
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
