"""Writes a first monitor file from a source's columns."""

import json
import os
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment

from psi_tasks.config import Monitor, Project
from psi_tasks.config.strict import build
from psi_tasks.config.yaml_file import write_new
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.redaction import MASK, redact, remember_url
from psi_tasks.sources import open_table
from psi_tasks.sources.columns import TIME_KINDS, Column
from psi_tasks.sources.table import Table

_SAMPLE_ROWS = 2_000
_URL_VARIABLE = "WAREHOUSE_URL"


class Written(NamedTuple):
    path: Path
    features: list[str]
    #: The environment variable that must now be given the URL, if any.
    unset_variable: str | None


def init(project: Project, name: str, given: dict[str, Any]) -> Written:
    """`given` is the start of a monitor: `source`, and any of `score`, `period` and `timezone`."""
    path = project.monitor_path(name)
    monitor = build(Monitor, given | {"features": ["any"]}, "psi init")
    with open_table(monitor.source, monitor.zone, Path.cwd()) as table:
        time_column = table.time.name
        score = monitor.score and table.columns.find_countable(monitor.score).name
        if monitor.source.path:  # Now is the time to learn that a file's dates need a format.
            table.database.fetch(f"SELECT max({table.time.sql}) {table.from_where()}")
        others = [c for c in table.columns.all if c.name not in (time_column, score)]
        left_out = _unfit(table, others)
    features = [column for column in others if column.name not in left_out]
    if not (features or score):
        raise ConfigError(f"{table.database.label} has no column that could be a feature.")
    score = score or next((c.name for c in features if c.numeric and _is_score(c.name)), None)
    source = monitor.source.model_dump(exclude_unset=True) | {"time_column": time_column}
    unset_variable = None
    if "path" in source:
        source["path"] = _relocated(source["path"], project.folder)
    if "url" in source:
        source["url"], unset_variable = _storable(source["url"], project.folder)
    environment = Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters["yaml"] = _yaml_text
    template = files(__package__).joinpath("monitor.yaml.j2").read_text(encoding="utf-8")
    text = environment.from_string(template).render(
        name=name, monitor=monitor, source=source, score=score, features=features, left_out=left_out
    )
    try:
        write_new(path, text)
    except FileExistsError:
        raise ConfigError(f"{path} already exists. Edit it, or give another name.") from None
    return Written(path, [column.name for column in features], unset_variable)


def _unfit(table: Table, columns: Sequence[Column]) -> dict[str, str]:
    """Why some columns would make poor features: each would alert in every period."""
    reasons = {}
    for column in columns:
        if column.kind in TIME_KINDS:
            reasons[column.name] = "a date"
        elif column.kind == "other":
            reasons[column.name] = "neither numbers nor text"
        elif re.search(
            r"(?i:(^|[_ ])(id|uuid|guid)$|^(__)?index(_level|$)|^unnamed)|[a-z]I[dD]$", column.name
        ):
            reasons[column.name] = "named like an identifier"
    texts = [c for c in columns if c.name not in reasons and c.kind == "text"]
    if texts:
        listed = ", ".join(map(table.reference, texts))
        rows = table.database.fetch(f"SELECT {listed} {table.from_where()} LIMIT {_SAMPLE_ROWS}")
        for i, column in enumerate(texts):
            values = [str(row[i]) for row in rows if row[i] is not None]
            if values and all(re.match(r"\d{4}-\d\d-\d\d", value) for value in values):
                reasons[column.name] = "a date"
            elif len(set(values)) > max(100, len(values) / 2):
                reasons[column.name] = "most values differ, as in an identifier or free text"
    return reasons


def _is_score(name: str) -> bool:
    return name.strip().lower() in ("score", "model_score", "prediction")


def _storable(url: str, folder: Path) -> tuple[str, str | None]:
    """The URL as it may be committed, and the variable that it now needs."""
    if match := re.fullmatch(r"((?:sqlite|duckdb)[^:]*:///)([^$]+)", url):
        return match[1] + _relocated(match[2], folder), None
    remember_url(url)
    literal = re.sub(r"\$\{\w+\}", "", url)
    if MASK not in redact(literal):
        return url, None
    holder = next((name for name, value in os.environ.items() if value == url), None)
    return f"${{{holder or _URL_VARIABLE}}}", None if holder else _URL_VARIABLE


def _relocated(path: str, folder: Path) -> str:
    """A path typed relative to here, made relative to the config folder."""
    if Path(path).is_absolute() or path.startswith("~"):
        return path
    return os.path.relpath(Path.cwd().resolve() / path, folder)


def _yaml_text(text: str | int) -> str:
    if isinstance(text, int):
        return str(text)
    plain = re.fullmatch(r"[A-Za-z_][\w./-]*", text)
    if plain and text.lower() not in ("null", "true", "false"):
        return text
    return json.dumps(text, ensure_ascii=False)
