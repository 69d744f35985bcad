"""What the plugin declares. Every Airflow process loads it, so the pages load on first use."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from airflow.configuration import conf

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send

_PREFIX = "/psi"


def fastapi_apps(default_config: Path) -> list[dict[str, Any]]:
    @cache
    def pages() -> "ASGIApp":
        from psi_tasks.airflow.pages import create_app

        return create_app(default_config)

    async def app(scope: "Scope", receive: "Receive", send: "Send") -> None:
        await pages()(scope, receive, send)

    return [{"name": "psi", "app": app, "url_prefix": _PREFIX}]


def root() -> str:
    """The path that Airflow is served under, without its last slash."""
    return urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/")


def home() -> str:
    return f"{root()}{_PREFIX}/"


def menu_entries() -> list[dict[str, Any]]:
    return [{"name": "Model drift", "href": home(), "destination": "nav", "url_route": "psi"}]
