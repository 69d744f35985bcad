"""Check the DAGs under a real scheduler and API server on PostgreSQL, in Asia/Shanghai.

It runs docker-compose.yaml's Airflow commands natively, on loopback, and takes a few minutes.
It needs PostgreSQL's programs and the `test` extra; --celery also needs redis-server.
"""

import argparse
import json
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from itertools import zip_longest
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx
import psutil
import psycopg
from aiosmtpd.controller import Controller
from ruamel.yaml import YAML

from scripts.local_airflow import Stack, StackError
from tests.support.postgres import free_port, running_postgres

ZONE = "Asia/Shanghai"
DAG = "psi_shanghai"


class Mailbox:
    """Stands in for the compose file's mail catcher."""

    def __init__(self):
        self.unread = Counter()

    async def handle_DATA(self, server, session, envelope):
        self.unread.update(address.split("@")[0] for address in envelope.rcpt_tos)
        return "250 OK"

    def take(self):
        unread, self.unread = self.unread, Counter()
        return dict(unread)


class Deployment:
    def __init__(self, stack, postgres, mailbox):
        self.stack, self.postgres, self.mailbox = stack, postgres, mailbox
        self.config = stack.state / "config"
        self.token = None

    def command(self, *arguments):
        done = subprocess.run(arguments, env=self.stack.environment, capture_output=True, text=True)
        if done.returncode:
            raise StackError(f"{arguments} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def api(self, path, method="GET", **body):
        if not self.token:
            login = {"username": "admin", "password": self.stack.password("admin")}
            answer = httpx.post(f"{self.stack.url}/auth/token", json=login, timeout=60)
            self.token = answer.json()["access_token"]
        url, headers = f"{self.stack.url}/api/v2/{path}", {"Authorization": f"Bearer {self.token}"}
        answer = httpx.request(method, url, json=body or None, headers=headers, timeout=60)
        return answer.raise_for_status().json()

    def write_monitor(self, name, **schedule):
        monitor = YAML(typ="safe").load(self.config / "monitors/card_score.yaml")
        airflow = {"settle": "0s", "retries": 1, "retry_delay": "2s", "poll": "5s", **schedule}
        monitor |= {"timezone": ZONE, "expectations": [], "airflow": airflow}
        draft = self.config / f"{name}.draft"
        draft.write_text(json.dumps(monitor))
        draft.replace(self.config / f"monitors/{name}.yaml")

    def results(self, *options):
        return json.loads(self.command("psi", "results", "shanghai", "--format", "json", *options))

    def finished(self, count, dag=DAG):
        """The DAG's runs, oldest first, once there are that many and all have ended."""

        def runs():
            found = self.api(f"dags/{dag}/dagRuns?order_by=id")["dag_runs"]
            ended = all(run["state"] in ("success", "failed") for run in found)
            return found if ended and len(found) >= count else None

        return self.stack.wait_for(f"{count} runs of {dag}", runs)

    def tasks(self, task_id, dag=DAG, run_id="~"):
        path = f"dags/{dag}/dagRuns/{run_id}/taskInstances?task_id={task_id}"
        return self.api(path)["task_instances"]

    def backfill(self, first, last):
        def all_closed():
            return all(b["completed_at"] for b in self.api(f"backfills?dag_id={DAG}")["backfills"])

        # A DAG has one backfill at a time, and the scheduler closes it a while after its last run.
        self.stack.wait_for("the last backfill to close", all_closed)
        window = ["--from-date", f"{first}-01", "--to-date", f"{last}-01"]
        self.command("airflow", "backfill", "create", "--dag-id", DAG, *window)

    def rename_table(self, old, new):
        with psycopg.connect(self.postgres.url("warehouse")) as connection:
            connection.execute(f"ALTER TABLE {old} RENAME TO {new}")


def expect(what, found, wanted):
    if found != wanted:
        raise StackError(f"FAILED  {what}: wanted {wanted}, found {found}")
    print(f"ok  {what}", flush=True)


def check_parsing(d):
    d.stack.wait_for("the DAGs", lambda: d.api("dags")["total_entries"] == 3)
    errors = d.stack.wait_for("the import error", lambda: d.api("importErrors")["import_errors"])
    named = ["typo.yaml" in error["stack_trace"] for error in errors]
    expect("a bad file is one import error, beside the other DAGs", named, [True])


def check_unpausing(d):
    d.command("airflow", "dags", "unpause", "--yes", DAG)
    expect("unpausing makes one good run", [run["state"] for run in d.finished(1)], ["success"])
    month = f"{datetime.now(ZoneInfo(ZONE)).replace(day=1) - timedelta(1):%Y-%m}"
    expect(f"it evaluated {month}", {result["period"] for result in d.results()}, {month})
    heard = {"oncall": 1, "risk": 2}
    expect("each channel heard of the drift once, and risk of the Gini", d.mailbox.take(), heard)
    (event,) = d.api("assets/events")["asset_events"]
    expect("the Asset was updated", [event["extra"][k] for k in ("period", "status")],
           [month, "alert"])  # fmt: skip


def check_backfill(d):
    d.backfill("2025-01", "2025-12")
    expect("12 backfill runs succeed", [r["state"] for r in d.finished(13)], ["success"] * 13)
    twin = shutil.copytree(d.config, d.stack.state / "twin")
    settings = YAML(typ="safe").load(twin / "settings.yaml") | {"store": d.postgres.new_database()}
    (twin / "settings.yaml").write_text(json.dumps(settings))
    d.command(
        "psi", "--config", twin, "backfill", "shanghai", "--from", "2025-01", "--to", "2025-12"
    )
    wanted = d.results("--config", twin)
    expect("`psi backfill` stored 12 months", len({r["period"] for r in wanted}), 12)
    found = [result for result in d.results() if result["period"] < "2026"]
    unequal = [pair for pair in zip_longest(found, wanted) if pair[0] != pair[1]]
    expect(f"they equal Airflow's in all {len(wanted)} rows and their bins", unequal[:1], [])
    expect("the backfill sent nothing", d.mailbox.take(), {})
    expect("and left the Asset alone", d.api("assets/events")["total_entries"], 1)


def check_clearing(d):
    run_id = d.finished(13)[0]["dag_run_id"]
    which = {"dag_run_id": run_id, "task_ids": ["evaluate"], "include_downstream": True}

    def clear():
        d.api(f"dags/{DAG}/clearTaskInstances", "POST", dry_run=False, only_failed=False, **which)
        return d.finished(13)[0]["state"]

    state = clear()
    tries = [d.tasks(task, run_id=run_id)[0]["try_number"] for task in ("evaluate", "deliver")]
    expect("cleared tasks run again", (state, tries), ("success", [2, 2]))
    # The digest may hear of an outcome that the backfill's cohorts have changed.
    expect("and page nobody", d.mailbox.take().get("oncall"), None)
    expect("clearing again sends nothing", (clear(), d.mailbox.take()), ("success", {}))


def check_broken_source(d):
    d.rename_table("applications", "gone")
    d.backfill("2024-12", "2024-12")
    expect("a broken source fails a backfill", d.finished(14)[-1]["state"], "failed")
    expect("which tells nobody", d.mailbox.take(), {})
    d.command("airflow", "dags", "trigger", DAG)
    run = d.finished(15)[-1]
    tries = d.tasks("evaluate", run_id=run["dag_run_id"])[0]["try_number"]
    expect("it fails a manual run after one retry", (run["state"], tries), ("failed", 2))
    expect("which pages once", d.mailbox.take(), {"oncall": 1, "risk": 1})
    d.rename_table("gone", "applications")
    d.command("airflow", "dags", "trigger", DAG)
    run = d.finished(16)[-1]
    expect(
        "a run with no logical date works", (run["logical_date"], run["state"]), (None, "success")
    )
    expect("and resolves the page", d.mailbox.take(), {"oncall": 1, "risk": 1})


def check_sensor(d):
    d.command("airflow", "dags", "unpause", "--yes", "psi_late")
    d.stack.wait_for(
        "the sensor to give up its slot",
        lambda: [t["state"] for t in d.tasks("wait", "psi_late")] == ["up_for_reschedule"],
    )
    expect("a sensor waits in silence, holding no slot", d.mailbox.take(), {})
    d.write_monitor("late", ready="SELECT false", timeout="0s")
    expect("its timeout fails the run", d.finished(1, "psi_late")[0]["state"], "failed")
    expect("and pages once", d.mailbox.take(), {"oncall": 1, "risk": 1})


def check_privacy(d):
    processes = [p for p in psutil.Process().children(recursive=True) if p.is_running()]
    hosts = {c.laddr.ip for p in processes for c in p.net_connections() if c.status == "LISTEN"}
    expect("everything listens on loopback", hosts, {"127.0.0.1"})
    logs = "".join(path.read_text(errors="replace") for path in d.stack.state.rglob("*.log"))
    leaked = [p.name for p in (d.stack.state / "secrets").iterdir() if p.read_text() in logs]
    expect("no secret is in a log", leaked, [])


def check_workers(d):
    logs = [path.read_text() for path in d.stack.state.glob("services/worker-*/output.log")]
    expect("both workers ran tasks", [DAG in log for log in logs], [True, True])


@contextmanager
def running_redis(state):
    port, password = free_port(), secrets.token_hex(16)
    (state / "secrets/redis").write_text(password)
    options = ["--bind", "127.0.0.1", "--port", str(port), "--requirepass", password, "--save", ""]
    with subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL) as server:
        try:
            yield f"127.0.0.1:{port}"
        finally:
            server.terminate()


def check(state, celery):
    with ExitStack() as servers:
        postgres, mailbox = servers.enter_context(running_postgres()), Mailbox()
        (state / "secrets").mkdir()
        (state / "secrets/postgres").write_text(postgres.password)
        mail = Controller(mailbox, "127.0.0.1", free_port(), server_hostname="localhost")
        mail.start()
        servers.callback(mail.stop)
        overrides = {
            "PSI_POSTGRES": f"127.0.0.1:{postgres.port}",
            "PSI_MAIL": f"127.0.0.1:{mail.port}",
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "true",
        }
        if celery:
            overrides["PSI_REDIS"] = servers.enter_context(running_redis(state))
            overrides["AIRFLOW__CORE__EXECUTOR"] = "CeleryExecutor"
            overrides["AIRFLOW__CELERY__WORKER_CONCURRENCY"] = "1"
        stack = Stack(state, free_port(), overrides)
        stack.prepare()
        d = Deployment(stack, postgres, mailbox)
        d.write_monitor("shanghai")
        d.write_monitor("late", ready="SELECT false", timeout="10w")
        (d.config / "monitors/typo.yaml").write_text("scoer: score\n")
        window = ["--version", "v1", "--from", "2024-01", "--to", "2024-06"]
        for name in ("shanghai", "late"):
            d.command("psi", "baseline", "create", name, *window)
        servers.enter_context(stack.running(workers=2 if celery else 0))
        steps = [check_parsing, check_unpausing, check_backfill, check_clearing]
        steps += [check_broken_source, check_sensor, check_privacy]
        for step in [*steps, check_workers] if celery else steps:
            step(d)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--celery", action="store_true", help="use Redis and two Celery workers")
    celery = parser.parse_args().celery
    state, started = Path(tempfile.mkdtemp(prefix="psi-airflow-")), time.monotonic()
    try:
        check(state, celery)
    except StackError as error:
        sys.exit(f"{error}\nThe logs are kept in {state}.")
    shutil.rmtree(state)
    print(f"All passed in {time.monotonic() - started:.0f} s.")


if __name__ == "__main__":
    main()
