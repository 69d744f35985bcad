"""The baseline file: written once, readable in a diff, and refused if it has changed."""

from collections.abc import Mapping
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from psi_tasks.config import Project
from psi_tasks.config.moving import former_names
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
    text = _HEADER + _as_yaml({"format": FORMAT, "digest": baseline.digest, **baseline.document})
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
    baseline = read(path)
    names = {monitor, *former_names(project, monitor)}
    if baseline.version != version or baseline.monitor not in names:
        raise ConfigError(
            f"{path} holds {baseline.version} of {baseline.monitor}, so it was copied or renamed. "
            "Create this monitor's own with `psi baseline create`, or use `psi monitor rename`."
        )
    return baseline


def read(path: Path) -> Baseline:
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
    return Baseline.from_document(document)


def _intact(document: dict[str, Any]) -> bool:
    stated = document.pop("digest", None)
    try:
        return bool(stated == fingerprint(document))
    except TypeError:  # An edit left keys that are not text.
        return False


class _Reviewable(SafeRepresenter):
    """A line for each key, and each list on its key's line, so that a diff is easy to read."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_mapping(self, tag: Any, mapping: Any, flow_style: Any = None) -> Any:
        return super().represent_mapping(tag, list(mapping.items()), flow_style=False)

    def represent_sequence(self, tag: Any, sequence: Any, flow_style: Any = None) -> Any:
        node = super().represent_sequence(tag, sequence, flow_style=True)
        for item, written in zip(sequence, node.value, strict=True):
            if isinstance(item, str):  # Or a YAML 1.1 tool would read the category `no` as false.
                written.style = '"'
        return node


def _as_yaml(document: Mapping[str, Any]) -> str:
    yaml, text = YAML(typ="safe"), StringIO()
    yaml.Representer, yaml.width = _Reviewable, 1_000_000
    yaml.dump(document, text)
    return text.getvalue()
