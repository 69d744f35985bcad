"""The baseline file: written once, readable in a diff, and refused if it has changed."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from psi_tasks.config import Project
from psi_tasks.config.yaml_file import read_yaml, write_new
from psi_tasks.core.baseline import FORMAT, Baseline
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.fingerprint import fingerprint
from psi_tasks.core.limits import MAX_BASELINE_BYTES

_HEADER = """\
# Written by `psi baseline`. Do not edit: a file that differs from its digest is refused.
# Counts follow the bins: ranges ascending, then special codes, then missing;
# or the categories, then other, then missing. In segments, `| below above` are beyond the limits.
"""


def save(project: Project, baseline: Baseline) -> None:
    document = {"format": FORMAT, "digest": baseline.digest} | baseline.to_document()
    text = _HEADER + "\n".join(_lines(document)) + "\n"
    try:
        write_new(project.baseline_path(baseline.monitor, baseline.version), text)
    except FileExistsError:
        refuse_existing(project, baseline.monitor, baseline.version)


def refuse_existing(project: Project, monitor: str, version: str) -> None:
    if (path := project.baseline_path(monitor, version)).exists():
        raise ConfigError(
            f"{path} already exists, and a baseline is never overwritten. Give a new --version."
        )


def load(project: Project, monitor: str, version: str) -> Baseline:
    path = project.baseline_path(monitor, version)
    if not path.exists():
        raise ConfigError(
            f"Baseline {version} of {monitor} does not exist ({path}). Create it: "
            f"psi baseline create {monitor} --version {version} --from PERIOD --to PERIOD"
        )
    document = read_yaml(path, MAX_BASELINE_BYTES)
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise ConfigError(f"{path} is not a baseline file. Restore it from version control.")
    if document["format"] > FORMAT:
        raise ConfigError(f"{path} has format {document['format']}. Upgrade psi-tasks to read it.")
    if not _intact(document):
        raise ConfigError(
            f"{path} no longer matches its digest, so it has been edited. "
            "Restore it from version control, or create a new version."
        )
    baseline = Baseline.from_document(document)
    if (baseline.monitor, baseline.version) != (monitor, version):
        raise ConfigError(
            f"{path} holds {baseline.version} of {baseline.monitor}, so it was copied or renamed. "
            "Create this monitor's own with `psi baseline create`."
        )
    return baseline


def _intact(document: dict[str, Any]) -> bool:
    stated = document.pop("digest", None)
    try:
        return bool(stated == fingerprint(document))
    except TypeError:  # An edit left keys that are not text.
        return False


# Values are written as JSON, which is YAML 1.2: text is always quoted, and floats are exact.
def _lines(mapping: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in mapping.items():
        plain = re.fullmatch(r"[a-z_][a-z0-9_]*", key) and key not in ("null", "true", "false")
        name = key if plain else _json(key)
        if len(name) > 200:  # YAML limits the length of a key that is not marked as one.
            name = f"? {name}\n{indent}"
        if isinstance(value, dict) and value:
            yield f"{indent}{name}:"
            yield from _lines(value, indent + "  ")
        else:
            yield f"{indent}{name}: {_json(value)}"


def _json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)
