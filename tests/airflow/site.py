"""The stack that `make airflow` starts, with a monitor in each kind of trouble."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache

import httpx
from ruamel.yaml import YAML

from scripts.local_airflow import ROOT, Stack
from tests.support.postgres import free_port
from tests.support.webhook import Webhook

USERS = {"admin": "admin", "oncall": "user", "viewer": "viewer"}


@dataclass(eq=False)
class Site:
    stack: Stack
    webhook: Webhook

    @classmethod
    def prepared(cls, state, webhook):
        overrides = {
            "AIRFLOW__CORE__AUTH_MANAGER": "tests.airflow.auth.PerDag",
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": ",".join(map(":".join, USERS.items())),
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "true",
            "PYTHONPATH": str(ROOT),
        }
        site = cls(Stack(state, free_port(), overrides), webhook)
        (state / "passwords.json").write_text(json.dumps({user: f"{user}-pw" for user in USERS}))
        site.stack.prepare()
        site.write_config()
        return site

    def write_config(self):
        state = self.stack.state
        config = state / "config"
        demo = YAML(typ="safe").load(config / "monitors/card_score.yaml")
        settings = {"store": f"sqlite:///{state}/store.db", "link": self.stack.url}
        settings["channels"] = {"oncall": self.webhook.url()}
        (config / "settings.yaml").write_text(json.dumps(settings))

        def monitor(name, airflow=(), **changes):
            schedule = {"settle": "0s", **dict(airflow)}
            content = demo | {"expectations": [], "airflow": schedule} | changes
            (config / f"monitors/{name}.yaml").write_text(json.dumps(content))

        def with_a_baseline(name, *arguments, **changes):
            source = demo["source"] | {"connection": None, "url": f"sqlite:///{state}/warehouse.db"}
            monitor(name, source=source)
            self.psi("baseline", "create", name, "--version=v1", "--from=2024-01", "--to=2024-06")
            monitor(name, *arguments, **{"source": source} | changes)

        monitor("card_score", notify={"page": ["oncall"]}, expectations=demo["expectations"])
        monitor("secret", {"pool": "warehouse"}, owner="<b>fraud</b>")
        monitor("no_baseline")
        down = {"url": f"postgresql://127.0.0.1:{free_port()}/x", "table": "t", "time_column": "d"}
        with_a_baseline("retrying", {"retry_delay": "1h"}, source=down)
        with_a_baseline("history", {"settle": "52w"})
        with_a_baseline("gone")
        self.psi("run", "gone", "--period", "2025-12")
        (config / "monitors/gone.yaml").unlink()
        (config / "monitors/typo.yaml").write_text("scoer: score")

    def psi(self, *arguments):
        from tests.support.workspace import psi

        return psi(*arguments, "--config", self.stack.state / "config")

    def shell(self, script):
        """In a new shell, with nothing of this process's environment."""
        command = [shutil.which("bash"), "-c", script]
        return subprocess.check_output(command, env={"PATH": "/usr/bin:/bin"}, text=True)

    @cache  # noqa: B019
    def token(self, user):
        login = {"username": user, "password": self.stack.password(user)}
        answer = httpx.post(f"{self.stack.url}/auth/token", json=login, timeout=60)
        return answer.json()["access_token"]

    def ask(self, path, user=None, method="GET", headers=(), **body):
        """With the cookie, as a browser does."""
        cookie = {"Cookie": f"_token={self.token(user)}"} if user else {}
        url = self.stack.url + path
        return httpx.request(method, url, headers=cookie | dict(headers), timeout=60, **body)

    def api(self, path, method="GET", **body):
        """Asked again while Airflow's SQLite is busy."""

        def answered():
            answer = self.ask(f"/api/v2/{path}", "admin", method, json=body or None)
            return None if answer.is_server_error else answer

        return self.stack.wait_for(path, answered, 60)

    def task(self, monitor, task, state):
        """Once it is in that state."""

        def found():
            path = f"dags/psi_{monitor}/dagRuns/~/taskInstances?task_id={task}&state={state}"
            return self.api(path).json()["task_instances"]

        return self.stack.wait_for(f"{task} of {monitor} to be {state}", found, 180)[0]

    def events(self, monitor="card_score"):
        found = self.psi("alerts", "log", monitor, "--format", "json").json
        return [
            (e["event"], e["actor"], e["incident_id"] or e["period"]) for e in found if e["actor"]
        ]
