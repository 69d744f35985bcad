"""The plugin's pages: every monitor's status, and each one's report."""

from pathlib import Path
from typing import NamedTuple

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.base_user import BaseUser
from airflow.api_fastapi.auth.managers.models.resource_details import DagDetails
from airflow.api_fastapi.core_api.security import GetUserDep, requires_access_dag
from airflow.models.dag import DagModel
from fastapi import Depends, FastAPI, HTTPException
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader

from psi_tasks.airflow import DAG_PREFIX
from psi_tasks.alerts.health import LEVELS, Health, Level, worst_level
from psi_tasks.config import Monitor, Project
from psi_tasks.core.errors import PsiError
from psi_tasks.pipeline.job import Job
from psi_tasks.pipeline.status import monitor_names, status

_TEMPLATES = Environment(loader=PackageLoader("psi_tasks.airflow", "."), autoescape=True)
_PRIVATE = {"Cache-Control": "no-store"}


class Row(NamedTuple):
    name: str
    problems: list[str]
    monitor: Monitor | None = None
    status: Health | None = None

    @property
    def level(self) -> Level:
        found: list[Level] = [self.status.level] if self.status else []
        return worst_level([*found, "blind"] if self.problems else found)


def create_app(default_config: Path) -> FastAPI:
    # Airflow leaves a plugin's routes open. This guard covers all of them, and checks the DAG
    # that a route's `dag_id` names.
    app = FastAPI(dependencies=[Depends(requires_access_dag("GET"))], openapi_url=None)

    @app.get("/")
    def monitors(user: GetUserDep) -> HTMLResponse:
        project = Project.locate(default=default_config)
        try:
            every = monitor_names(project)  # If the store is down, it is waited for only here.
        except PsiError as error:
            return _page(503, error=str(error))
        names = (name for name in every if _may_read(user, DAG_PREFIX + name))
        rows = (_row(Job(project, name, on_record=True)) for name in names)
        return _page(200, rows=sorted(rows, key=_urgency))

    @app.get("/{dag_id}")
    def report(dag_id: str) -> HTMLResponse:
        from psi_tasks.pipeline.report import monitor_html

        project = Project.locate(default=default_config)
        try:
            names = {DAG_PREFIX + name: name for name in monitor_names(project)}
            if dag_id not in names:
                raise HTTPException(404, "There is no such monitor.")
            job = Job(project, names[dag_id], on_record=True)
            return HTMLResponse(monitor_html(job), headers=_PRIVATE)
        except PsiError as error:
            return _page(503, error=str(error))

    return app


def _may_read(user: BaseUser, dag_id: str) -> bool:
    details = DagDetails(id=dag_id, team_name=DagModel.get_team_name(dag_id))
    return get_auth_manager().is_authorized_dag(method="GET", details=details, user=user)


def _row(job: Job) -> Row:
    try:
        found = status(job)
    except PsiError as error:
        return Row(job.name, [str(error)])
    dag = DagModel.get_dagmodel(DAG_PREFIX + job.name)
    if dag is None or dag.is_stale:
        idle = ["Airflow has not loaded its DAG"]
    else:
        idle = ["its DAG is paused"] if dag.is_paused else []
    return Row(
        job.name, [*(problem.brief for problem in found.problems), *idle], job.monitor, found
    )


def _urgency(row: Row) -> int:
    return LEVELS.index(row.level)


def _page(code: int, **values: object) -> HTMLResponse:
    html = _TEMPLATES.get_template("monitors.html.j2").render(prefix=DAG_PREFIX, **values)
    return HTMLResponse(html, code, _PRIVATE)
