"""Start Airflow on loopback with the demo loaded, and no Docker. Ctrl-C stops it.

The commands and the environment are read from docker-compose.yaml, so the two cannot drift apart.
"""

import argparse
import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from psi_tasks.demo.warehouse import PLANTED

ROOT = Path(__file__).resolve().parents[1]
SERVICES = YAML(typ="safe").load(ROOT / "docker-compose.yaml")["services"]
SERVERS = ("api-server", "dag-processor", "scheduler", "triggerer")


class StackError(Exception):
    pass


@dataclass(frozen=True)
class Stack:
    """The compose file's Airflow services, as processes of this machine."""

    state: Path
    port: int
    #: Variables to set on top of the compose file's, such as where PostgreSQL is.
    overrides: Mapping[str, str] = field(default_factory=dict)
    _running: dict[str, subprocess.Popen[bytes]] = field(default_factory=dict)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def password(self, user: str) -> str:
        return json.loads((self.state / "passwords.json").read_text())[user]

    def welcome(self) -> str:
        return (
            f"Airflow is at {self.url}, and the monitors at {self.url}/plugin/psi\n"
            f"Log in as admin. The password is in {self.state / 'passwords.json'}\n"
            f"For `airflow` and `psi` in another shell: . {self.state / 'env'}\n"
            "The demo's data is made up, and its alerts come from drift that was planted:\n"
            + "".join(f"  {drift}\n" for drift in PLANTED)
            + "Ctrl-C stops it."
        )

    @cached_property
    def variables(self) -> dict[str, str]:
        given = {name: self._here(text) for name, text in SERVICES["init"]["environment"].items()}
        return {
            **given,
            **dict.fromkeys(("PSI_POSTGRES", "PSI_REDIS", "PSI_MAIL"), ""),
            "AIRFLOW_HOME": str(self.state),
            "AIRFLOW__CORE__PARALLELISM": "2",
            **self.overrides,
        }

    @cached_property
    def environment(self) -> dict[str, str]:
        # A developer's own AIRFLOW__ variables may point at a real deployment's database.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("AIRFLOW")}
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        return {**inherited, "PATH": path, **self.variables}

    def _here(self, text: str) -> str:
        """A container's paths, hosts and port, as they are on this machine."""
        places = {
            "/opt/psi": str(ROOT),
            "/state": str(self.state),
            "/run/psi": ".",
            "0.0.0.0": "127.0.0.1",
            "api-server:": "127.0.0.1:",
            "8080": str(self.port),
        }
        text = re.sub(r"\$\{\w+:-(.*?)\}", r"\1", text)
        return re.sub("|".join(map(re.escape, places)), lambda found: places[found[0]], text)

    def prepare(self) -> None:
        self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        for service in ("secrets", "init"):
            with self._process(service, service) as process:
                if process.wait():
                    raise StackError(self._failure(service))
        exports = (f"export {name}={shlex.quote(v)}\n" for name, v in self.variables.items())
        path = f'export PATH={shlex.quote(str(Path(sys.executable).parent))}:"$PATH"\n'
        (self.state / "env").write_text("".join(exports) + path)

    @contextmanager
    def running(self, servers: Sequence[str] = SERVERS, workers: int = 0) -> Iterator[None]:
        with ExitStack() as processes:
            for service in servers:
                processes.enter_context(self._process(service, service))
                if service == "api-server":  # Tasks need it as soon as there is a scheduler.
                    self.wait_until_healthy(service)
            for service in servers:
                self.wait_until_healthy(service)
            for number in range(workers):
                name = f"worker-{number}"
                # Containers would each have a host name of their own.
                processes.enter_context(self._process("worker", name, "--celery-hostname", name))
            yield

    def wait_until_healthy(self, service: str) -> None:
        self.wait_for(f"{service} to be healthy", lambda: self.healthy(service))

    def healthy(self, service: str) -> bool:
        _, *test = map(self._here, SERVICES[service]["healthcheck"]["test"])
        return subprocess.run(test, env=self.environment, capture_output=True).returncode == 0

    def wait_for(self, what: str, probe: Callable[[], Any], seconds: float = 600) -> Any:
        deadline = time.monotonic() + seconds
        while not (found := probe()):
            self.refuse_stopped()
            if time.monotonic() > deadline:
                raise StackError(f"Gave up waiting for {what}. The logs are in {self.state}.")
            time.sleep(1)
        return found

    def refuse_stopped(self) -> None:
        for name, process in self._running.items():
            if process.poll() is not None:
                raise StackError(self._failure(name))

    def _failure(self, name: str) -> str:
        log = self.state / "services" / name / "output.log"
        ending = "\n".join(log.read_text(errors="replace").splitlines()[-15:])
        return f"{ending}\n{name} stopped. Its whole log is {log}."

    @contextmanager
    def _process(self, service: str, name: str, *more: str) -> Iterator[subprocess.Popen[bytes]]:
        folder = self.state / "services" / name
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "output.log").open("wb") as log:
            process = self._running[name] = subprocess.Popen(
                [*map(self._here, SERVICES[service]["command"]), *more],
                cwd=folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        try:
            yield process
        finally:
            del self._running[name]
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            with suppress(ProcessLookupError, PermissionError):  # Any children that it left.
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=os.environ.get("PSI_AIRFLOW_PORT", "8080"))
    parser.add_argument("--state", type=Path, default=ROOT / ".airflow")
    arguments = parser.parse_args()
    stack = Stack(arguments.state.resolve(), arguments.port)
    try:
        socket.create_server(("127.0.0.1", stack.port)).close()
    except (OSError, OverflowError):
        sys.exit(f"Cannot listen on port {stack.port}. Set PSI_AIRFLOW_PORT to a free one.")
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    try:
        print(f"Preparing {stack.state}; the first time takes a minute.", flush=True)
        stack.prepare()
        with stack.running():
            print(stack.welcome(), flush=True)
            stack.wait_for("Ctrl-C", lambda: False, float("inf"))
    except StackError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        print("Stopped.")


if __name__ == "__main__":
    main()
