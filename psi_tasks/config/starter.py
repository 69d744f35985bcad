"""Writes a first monitor file, with comments that say what to do next."""

import json
import os
import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment

from psi_tasks.config.monitor import Monitor
from psi_tasks.config.places import relocated, relocated_url
from psi_tasks.config.project import Project
from psi_tasks.config.yaml_file import write_new
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.redaction import MASK, VARIABLE, redact, remember_url

_URL_VARIABLE = "WAREHOUSE_URL"


class Choice(NamedTuple):
    """What was made of the source's columns."""

    time_column: str
    score: str | None
    #: Whether each is numeric.
    features: Mapping[str, bool]
    #: Why each other column is no feature.
    left_out: Mapping[str, str]


class Written(NamedTuple):
    path: Path
    choice: Choice
    #: The environment variable that must now be given the URL, if any.
    unset_variable: str | None


def write(project: Project, name: str, monitor: Monitor, choice: Choice) -> Written:
    path = project.monitor_path(name)
    source = monitor.source.model_dump(exclude_unset=True) | {"time_column": choice.time_column}
    unset_variable = None
    if "path" in source:
        source["path"] = relocated(source["path"], project.folder)
    if "url" in source:
        source["url"], unset_variable = _storable(relocated_url(source["url"], project.folder))
    environment = Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters["yaml"] = _yaml_text
    template = files(__package__).joinpath("monitor.yaml.j2").read_text(encoding="utf-8")
    text = environment.from_string(template).render(
        choice._asdict(), name=name, monitor=monitor, source=source
    )
    try:
        write_new(path, text)
    except FileExistsError:
        raise ConfigError(f"{path} already exists. Edit it, or give another name.") from None
    return Written(path, choice, unset_variable)


def _storable(url: str) -> tuple[str, str | None]:
    """The URL as it may be committed, and the variable that it now needs."""
    remember_url(url)
    literal = VARIABLE.sub("", url)
    if MASK not in redact(literal):
        return url, None
    holder = next((name for name, value in os.environ.items() if value == url), None)
    return f"${{{holder or _URL_VARIABLE}}}", None if holder else _URL_VARIABLE


def _yaml_text(text: str | int | tuple[str, ...] | dict[str, str]) -> str:
    if isinstance(text, dict):
        return json.dumps(text, ensure_ascii=False)
    if isinstance(text, tuple):
        return f"[{', '.join(map(_yaml_text, text))}]"
    if isinstance(text, int):
        return str(text)
    plain = re.fullmatch(r"[A-Za-z_][\w./-]*", text)
    if plain and text.lower() not in ("null", "true", "false"):
        return text
    return json.dumps(text, ensure_ascii=False)
