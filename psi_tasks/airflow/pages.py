"""The plugin's routes: every monitor's status, and each one's incidents and report."""

import re
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from airflow.api_fastapi.auth.managers.models.base_user import BaseUser
from airflow.api_fastapi.core_api.security import GetUserDep, get_user
from fastapi import Depends, FastAPI, Form, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader
from starlette.exceptions import HTTPException

from psi_tasks.airflow import DAG_PREFIX, access, acts, plugin
from psi_tasks.airflow.views import Desk, Standing, address
from psi_tasks.alerts.health import LEVELS
from psi_tasks.config import Project
from psi_tasks.core.errors import ConfigError, PsiError
from psi_tasks.pipeline.job import Job
from psi_tasks.pipeline.status import monitor_names

_TEMPLATES = Environment(loader=PackageLoader("psi_tasks.airflow"), autoescape=True)
_HEADERS = {
    "Cache-Control": "no-store",
    # No other site may frame a page, and so lay its own buttons over ours.
    "Content-Security-Policy": "frame-ancestors 'self'",
    # Under a stricter policy, a browser would not say that a form is ours.
    "Referrer-Policy": "same-origin",
}


class Refusal(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def create_app(default_config: Path) -> FastAPI:
    app = FastAPI(dependencies=[Depends(get_user)], openapi_url=None)
    for kind in (HTTPException, Refusal, PsiError, RequestValidationError):
        app.add_exception_handler(kind, _explain)

    def readable(dag_id: str, user: GetUserDep) -> Job:
        return _job(Project.locate(default=default_config), dag_id, user)

    def editable(request: Request, user: GetUserDep, job: Annotated[Job, Depends(readable)]) -> Job:
        if not access.is_from_here(request):
            raise Refusal(403, "That request came from another site, so nothing was changed.")
        if not access.may(user, "PUT", job.name):
            raise Refusal(403, f"That needs permission to edit the DAG {DAG_PREFIX}{job.name}.")
        return job

    @app.get("/")
    def monitors(user: GetUserDep) -> Response:
        project = Project.locate(default=default_config)
        every = monitor_names(project)  # If the store is down, it is waited for only here.
        jobs = (Job(project, n, on_record=True) for n in every if access.may(user, "GET", n))
        rows = sorted(map(Standing.of, jobs), key=lambda row: LEVELS.index(row.level))
        return _page("monitors", rows=rows)

    @app.get("/{dag_id}")
    def report(job: Annotated[Job, Depends(readable)]) -> Response:
        from psi_tasks.pipeline.report import monitor_html

        bar = _render("bar", address=address(job.name))
        html = re.sub("<body[^>]*>", lambda tag: tag[0] + bar, monitor_html(job), count=1)
        return HTMLResponse(html, headers=_HEADERS)

    @app.get("/{dag_id}/incidents")
    @app.get("/{dag_id}/incidents/{number}")
    def incidents(
        request: Request, user: GetUserDep, job: Annotated[Job, Depends(readable)], done: str = ""
    ) -> Response:
        return _incidents(request, user, job, 200, done=acts.DONE.get(done))

    @app.post("/{dag_id}/incidents")
    @app.post("/{dag_id}/incidents/{number}")
    def act(
        request: Request,
        user: GetUserDep,
        job: Annotated[Job, Depends(editable)],
        asked: Annotated[acts.Act, Form()],
    ) -> Response:
        try:
            acts.perform(job, asked, user.get_name())
        except ConfigError as error:
            return _incidents(request, user, job, 400, error=str(error), typed=asked)
        return RedirectResponse(f"{_path(request)}?done={asked.action}", 303)

    return app


def _job(project: Project, dag_id: str, user: BaseUser) -> Job:
    """Permission comes first, so that the answer does not tell which monitors there are."""
    name = dag_id.removeprefix(DAG_PREFIX)
    unknown = Refusal(404, f"There is no monitor {name!r}. It may have been renamed.")
    if name == dag_id:
        raise unknown
    if not access.may(user, "GET", name):
        raise Refusal(403, f"That needs permission to read the DAG {dag_id}.")
    job = Job(project, name, on_record=True)
    if name not in project.monitor_names():
        _ = project.settings
        try:
            _ = job.monitor  # The store remembers one whose file is gone.
        except ConfigError:
            raise unknown from None
    return job


def _incidents(request: Request, user: BaseUser, job: Job, code: int, **values: object) -> Response:
    desk = Desk.of(job)
    values |= {"desk": desk, "standing": Standing.of(job), "here": _path(request)}
    values |= {"actor": user.get_name() if access.may(user, "PUT", job.name) else None}
    if (number := request.path_params.get("number")) is None:
        return _page("incidents", code, **values)
    if not (case := desk.case(number)):
        raise Refusal(404, f"{job.name} has no incident {number}.")
    return _page("incident", code, case=case, **values)


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, Refusal):
        return _page("refusal", error.code, error=str(error))
    if isinstance(error, PsiError):
        return _page("refusal", 503, error=str(error))
    if not isinstance(error, HTTPException):
        return _page("refusal", 400, error="That is not one of this page's forms.")
    if error.status_code not in (401, 403):
        return _page("refusal", error.status_code, error="There is no such page.")
    # Airflow says 401 to a missing or expired login, and 403 to one that it cannot verify.
    return _page("login", error.status_code, login=access.login_address(_path(request)))


def _path(request: Request) -> str:
    return quote(request.scope["path"])


def _render(template: str, **values: object) -> str:
    common = {"root": plugin.root(), "home": plugin.home(), "acts": acts}
    return _TEMPLATES.get_template(f"{template}.html.j2").render(common | values)


def _page(template: str, code: int = 200, **values: object) -> Response:
    return HTMLResponse(_render(template, **values), code, _HEADERS)
