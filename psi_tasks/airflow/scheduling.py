"""What only Airflow's own database knows of a monitor: why it does not run, and what failed."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote

from airflow.models.dag import DagModel
from airflow.models.dagrun import DagRun
from airflow.models.pool import Pool
from airflow.models.taskinstance import TaskInstance
from airflow.models.xcom import XComModel
from airflow.utils.session import create_session
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from psi_tasks.airflow import CAUSE, DAG_PREFIX
from psi_tasks.airflow.plugin import root

_MOST_FAILURES = 5
_NO_CAUSE = "It was killed, timed out or marked as failed."


class Failure(NamedTuple):
    """A task whose last try failed."""

    task: str
    at: datetime | None
    will_retry: bool
    #: It will retry, or no run has been made since.
    is_current: bool
    cause: str
    log: str


def obstacles(monitor: str, pool_name: str | None) -> Iterator[str]:
    dag = DagModel.get_dagmodel(DAG_PREFIX + monitor)
    if dag is None or dag.is_stale:
        yield "Airflow has not loaded its DAG."
    elif dag.is_paused:
        yield "Its DAG is paused."
    if not pool_name:
        return
    pool = Pool.get_pool(pool_name)
    if pool is None or pool.slots == 0:
        lack = "has no slots" if pool else "does not exist"
        yield (
            f"Its runs cannot start: the pool {pool_name!r} {lack}. "
            "Set it up under Admin, Pools, or change `airflow.pool`."
        )


def failures(monitor: str) -> list[Failure]:
    """Newest first."""
    dag_id = DAG_PREFIX + monitor
    query = (
        select(TaskInstance)
        .join(TaskInstance.dag_run)
        .where(TaskInstance.dag_id == dag_id, TaskInstance.state.in_(["failed", "up_for_retry"]))
        .order_by(DagRun.id.desc(), TaskInstance.end_date)
        .limit(_MOST_FAILURES)
    )
    with create_session() as session:
        newest = session.scalar(select(func.max(DagRun.id)).filter_by(dag_id=dag_id))
        return [_failure(session, task, newest) for task in session.scalars(query).all()]


def _failure(session: Session, task: TaskInstance, newest_run: int | None) -> Failure:
    will_retry = task.state != "failed"
    # From Airflow 3.4, a task that waits to retry is already its next try, which has left nothing.
    is_next_try = will_retry and task.end_date is None
    query = (
        select(XComModel.value, XComModel.timestamp)
        .filter_by(dag_id=task.dag_id, run_id=task.run_id, task_id=task.task_id, key=CAUSE)
        .order_by(XComModel.timestamp.desc())
        .execution_options(include_all_attempts=is_next_try)
    )
    left = session.execute(query).first()
    page = quote(f"/dags/{task.dag_id}/runs/{task.run_id}/tasks/{task.task_id}")
    return Failure(
        task.task_id,
        left.timestamp if left else task.end_date or task.updated_at,
        will_retry,
        is_current=will_retry or task.dag_run.id == newest_run,
        cause=str(XComModel.deserialize_value(left)) if left else _NO_CAUSE,
        log=f"{root()}{page}?try_number={task.try_number - is_next_try}",
    )
