"""Who may see and change what in the plugin. Airflow leaves a plugin's routes open."""

from typing import Literal
from urllib.parse import urlencode, urlsplit

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.base_user import BaseUser
from airflow.api_fastapi.auth.managers.models.resource_details import DagDetails
from airflow.configuration import conf
from airflow.models.dag import DagModel
from fastapi import Request

from psi_tasks.airflow import DAG_PREFIX
from psi_tasks.airflow.plugin import root


def may(user: BaseUser, method: Literal["GET", "PUT"], monitor: str) -> bool:
    """Read, or edit, the monitor's DAG."""
    dag_id = DAG_PREFIX + monitor
    details = DagDetails(id=dag_id, team_name=DagModel.get_team_name(dag_id))
    return get_auth_manager().is_authorized_dag(method=method, details=details, user=user)


def is_from_here(request: Request) -> bool:
    """A browser sends the login cookie with another site's form too, but says whose form it is."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    if origin := request.headers.get("origin"):  # All that it says over plain HTTP.
        ours = (request.url.netloc, urlsplit(conf.get("api", "base_url", fallback="")).netloc)
        return origin.partition("://")[2] in filter(None, ours)
    return request.headers.get("authorization", "").lower().startswith("bearer ")


def login_address(then: str) -> str:
    return f"{root()}/api/v2/auth/login?{urlencode({'next': then})}"
