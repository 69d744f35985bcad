"""One DAG per monitor, from the monitor files alone."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pendulum
from airflow.sdk import DAG, Asset, Param, get_parsing_context

from psi_tasks.airflow import DAG_PREFIX
from psi_tasks.airflow.tasks import Deliver, Evaluate, Outcomes, Report, WaitForData
from psi_tasks.airflow.timetable import timetable_for
from psi_tasks.config import Monitor, Project
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.periods import EXAMPLES

_ACTIVE_RUNS = 16
_MONTH = "-(0?[1-9]|1[0-2])"
#: What follows the year in a period's name. Airflow's form refuses anything else.
_AFTER_THE_YEAR = {
    "daily": _MONTH + "-(0?[1-9]|[12][0-9]|3[01])",
    "weekly": "-[Ww](0?[1-9]|[1-4][0-9]|5[0-3])",
    "monthly": _MONTH,
    "quarterly": "-[Qq][1-4]",
    "yearly": "",
}


def monitor_dags(default_config: Path) -> dict[str, DAG]:
    """The DAGs by id. A monitor that cannot be read is left to `refuse_bad_config`."""
    project = Project.locate(default=default_config)
    # A worker parses the file again for every task, and needs only that task's DAG.
    only = get_parsing_context().dag_id
    dags = {}
    for name in project.monitor_names():
        if only in (None, DAG_PREFIX + name):
            with suppress(ConfigError):
                dags[DAG_PREFIX + name] = monitor_dag(project, name)
    return dags


def refuse_bad_config(default_config: Path) -> None:
    """Call it from a file of its own: Airflow drops every DAG of a file with an import error."""
    project = Project.locate(default=default_config)
    problems = []
    for name in project.monitor_names():
        try:
            project.monitor(name)
        except ConfigError as error:
            problems.append(str(error))
    try:
        _ = project.settings
    except ConfigError as error:
        problems.append(str(error))
    if not project.monitor_names():
        problems.append(f"There are no monitors in {project.folder}. Set PSI_CONFIG.")
    if problems:
        raise ConfigError("\n".join(dict.fromkeys(problems)))


def results_asset(name: str) -> Asset:
    """Updated when a run has stored the monitor's results. Schedule a retraining DAG on it."""
    # One Asset that is not ASCII would keep Airflow from storing any DAG of the file.
    return Asset(quote(DAG_PREFIX + name))


def monitor_dag(project: Project, name: str) -> DAG:
    monitor = project.monitor(name)
    schedule = monitor.airflow
    dag = DAG(
        DAG_PREFIX + name,
        description=f"The {monitor.period} PSI of {name}",
        doc_md=_docs(name, monitor),
        tags={"psi", *schedule.tags},
        schedule=timetable_for(monitor),
        start_date=pendulum.datetime(1970, 1, 1, tz=monitor.timezone),
        catchup=False,
        # Runs that are waiting must never keep a later period's run from being created.
        max_active_runs=_ACTIVE_RUNS + (schedule.settle + schedule.timeout).days,
        params={
            "period": Param(
                None,
                type=["null", "string"],
                pattern=f"^ *([12][0-9]{{3}}{_AFTER_THE_YEAR[monitor.period]})? *$",
                description=f"Such as {EXAMPLES[monitor.period]}. Empty: the last complete one.",
            )
        },
        auto_register=False,
    )
    common: dict[str, Any] = {
        "dag": dag,
        "project": project,
        "monitor": name,
        "retries": schedule.retries,
        "retry_delay": schedule.retry_delay,
        **({"owner": monitor.owner} if monitor.owner else {}),
        **({"queue": schedule.queue} if schedule.queue else {}),
    }
    reading: dict[str, Any] = {
        **common,
        "pool": schedule.pool,
        "execution_timeout": schedule.execution_timeout,
    }
    wait = WaitForData(task_id="wait", mode="reschedule", **reading)
    evaluate = Evaluate(task_id="evaluate", **reading)
    # `deliver` also runs after a failure, so it is `report`, the other leaf, that fails the run.
    deliver = Deliver(task_id="deliver", trigger_rule="all_done", **common)
    report = Report(task_id="report", outlets=[results_asset(name)], **common)
    wait >> evaluate >> [deliver, report]
    if monitor.outcome:  # Last, so that it can hold up neither a page nor the Asset.
        report >> Outcomes(task_id="outcomes", **reading)
    return dag


def _docs(name: str, monitor: Monitor) -> str:
    paragraphs = [
        monitor.airflow.docs,
        monitor.runbook and f"Runbook: {monitor.runbook}",
        f"Compares each {monitor.period} period of `{name}`, in {monitor.timezone}, with its "
        "baseline. Drift is a successful run; a failed run could not evaluate or deliver.",
        f'A manual run takes `{{"period": "{EXAMPLES[monitor.period]}"}}`. A backfill evaluates '
        "the periods that start in its range, and tells nobody.",
    ]
    return "\n\n".join(filter(None, paragraphs))
