"""One DAG per monitor, for an Airflow that cannot share psi-tasks' environment, such as 2.11.

Copy this file alone to the DAG folder. PSI_COMMAND is the `psi` of an environment of its own, and
PSI_CONFIG the config folder.
"""

import os
import subprocess
from datetime import timedelta
from pathlib import Path

import pendulum
import yaml
from airflow import DAG
from airflow.exceptions import AirflowException, AirflowFailException
from airflow.operators.python import PythonOperator
from airflow.sensors.time_delta import TimeDeltaSensor
from airflow.timetables.interval import CronDataIntervalTimetable

PSI = os.environ.get("PSI_COMMAND", "/opt/psi/bin/psi")
CONFIG = Path(os.environ.get("PSI_CONFIG", Path(__file__).resolve().parents[1] / "config"))
#: How long after a period ends its rows are all loaded.
SETTLE = timedelta(hours=1)

#: When each length of period starts, and how it is written.
LENGTHS = {
    "daily": ("0 0 * * *", "{day:%Y-%m-%d}"),
    "weekly": ("0 0 * * 1", "{day:%G-W%V}"),
    "monthly": ("0 0 1 * *", "{day:%Y-%m}"),
    "quarterly": ("0 0 1 1,4,7,10 *", "{day:%Y}-Q{quarter}"),
    "yearly": ("0 0 1 1 *", "{day:%Y}"),
}
CONFIG_ERROR = 2


def yaml_files(pattern):
    return sorted([*CONFIG.glob(f"{pattern}.yaml"), *CONFIG.glob(f"{pattern}.yml")])


def read(path):
    return yaml.load(path.read_bytes(), yaml.BaseLoader) or {}


def calendar(file):
    """A monitor whose file is broken keeps a DAG, whose runs fail with psi's explanation."""
    try:
        settings = next(map(read, yaml_files("settings")), {})
        monitor = {**(settings.get("defaults") or {}), **read(file)}
        zone = pendulum.timezone(monitor.get("timezone", "UTC"))
        return *LENGTHS[monitor.get("period", "monthly")], zone
    except Exception:
        return *LENGTHS["monthly"], pendulum.UTC


def evaluate(name, form, zone, dag_run, params):
    # Noon is on the right day even if daylight saving moved midnight.
    day = (dag_run.data_interval_start + timedelta(hours=12)).astimezone(pendulum.timezone(zone))
    period = form.format(day=day, quarter=(day.month + 2) // 3)
    if dag_run.run_type == "backfill":  # It notifies nobody.
        arguments = ["backfill", name, f"--from={period}", f"--to={period}", "--recount"]
    else:
        arguments = ["run", name, f"--period={params['period'] or period}"]
    # Airflow's own libraries must not hide those of psi's environment.
    variables = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME")}
    command = [PSI, *arguments, f"--config={CONFIG}"]
    done = subprocess.run(command, env=variables, capture_output=True, encoding="utf-8")
    print(done.stdout, done.stderr, sep="")
    if done.returncode:
        failure = AirflowFailException if done.returncode == CONFIG_ERROR else AirflowException
        raise failure(f"psi exited with {done.returncode}. {done.stderr[-500:]}")


files = yaml_files("monitors/[!.]*")
if not files:
    raise AirflowException(f"There are no monitors in {CONFIG}. Set PSI_CONFIG.")
for file in files:
    cron, form, zone = calendar(file)
    with DAG(
        f"psi_{file.stem}",
        schedule=CronDataIntervalTimetable(cron, zone),
        start_date=pendulum.datetime(1970, 1, 1, tz=zone),
        catchup=False,
        params={"period": ""},
        tags=["psi"],
    ):
        TimeDeltaSensor(task_id="wait", delta=SETTLE, mode="reschedule") >> PythonOperator(
            task_id="evaluate",
            python_callable=evaluate,
            op_args=[file.stem, form, zone.name],
            retries=2,
            execution_timeout=timedelta(hours=6),
        )
