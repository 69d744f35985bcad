"""SignIn: what it takes to make an engine for a source's server."""

import re
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, StaticPool

from psi_tasks.config import Source
from psi_tasks.config.settings import expand
from psi_tasks.connections import database_url, engine_for, is_own_url, setting_up
from psi_tasks.connections.hooks import lookup, sql_hook
from psi_tasks.core.redaction import SECRET_KEY, remember, remember_url


@dataclass(frozen=True, repr=False)
class SignIn:
    url: URL
    #: Which engine is there. A provider may reach Redshift by PostgreSQL's driver.
    backend: str
    #: Takes the options of `create_engine`.
    make: Callable[..., Engine]
    connect_args: Mapping[str, Any]

    def engine(self, defaults: Mapping[str, Any]) -> Engine:
        """It has one lasting connection. The source's `connect_args` are laid over the defaults."""
        # Drivers add to what they are given.
        arguments = deepcopy(_merged(defaults, self.connect_args))
        return self.make(poolclass=StaticPool, connect_args=arguments)


def sign_in(source: Source, folder: Path) -> SignIn:
    arguments = _expanded(source.connect_args)
    connection = lookup(source.connection) if source.connection else None
    if not connection or is_own_url(connection) or not (hook := sql_hook(connection)):
        url = database_url(source, folder)
        return SignIn(url, url.get_backend_name(), partial(engine_for, url), arguments)

    def make(**options: Any) -> Engine:
        with setting_up(str(connection.conn_type)):
            engine: Engine = hook.get_sqlalchemy_engine({"hide_parameters": True, **options})
        remember_url(engine.url.render_as_string(hide_password=False))
        return engine

    _expanded(connection.extra_dejson, str)
    url = make().url
    backend = "redshift" if connection.conn_type == "redshift" else url.get_backend_name()
    return SignIn(url, backend, make, arguments)


def _expanded(value: Any, fill: Callable[[str], str] = expand, key: str = "") -> Any:
    """What the environment gave, and what is named like a secret, is hidden from now on."""
    if isinstance(value, Mapping):
        return {name: _expanded(inner, fill, str(name)) for name, inner in value.items()}
    if isinstance(value, list):
        return [_expanded(inner, fill, key) for inner in value]
    if not isinstance(value, str):
        return value
    filled = fill(value)
    if filled != value or re.fullmatch(SECRET_KEY, key, re.IGNORECASE):
        remember(filled)
    return filled


def _merged(defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    both = [key for key in given if isinstance(given[key], dict) and key in defaults]
    return {**defaults, **given} | {key: {**defaults[key], **given[key]} for key in both}
