"""The config folder: where its files are, and reading them."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from psi_tasks.config import inheriting
from psi_tasks.config.monitor import Monitor
from psi_tasks.config.settings import Settings
from psi_tasks.config.strict import build, check_name
from psi_tasks.config.yaml_file import read_yaml
from psi_tasks.core.errors import ConfigError, suggest
from psi_tasks.core.limits import MAX_CONFIG_BYTES


@dataclass(frozen=True)
class Project:
    folder: Path

    @classmethod
    def locate(cls, folder: Path | None = None, default: Path = Path("config")) -> Self:
        """The given folder, else $PSI_CONFIG, else the default."""
        return cls(Path(folder or os.environ.get("PSI_CONFIG") or default).expanduser().resolve())

    @cached_property
    def settings(self) -> Settings:
        path = _yaml(self.folder, "settings")
        data = read_yaml(path, MAX_CONFIG_BYTES) if path.exists() else {}
        settings = build(Settings, data, str(path))
        inheriting.refuse_unknown_keys(settings, str(path))
        return settings

    def monitor_names(self) -> list[str]:
        return _stems(self.folder / "monitors")

    def monitor_path(self, name: str) -> Path:
        return _yaml(self.folder / "monitors", check_name(name))

    def monitor(self, name: str) -> Monitor:
        path = self.monitor_path(name)
        if not path.exists():
            names = self.monitor_names()
            hint = suggest(name, names) if names else "Write one with `psi init`, or pass --config."
            raise ConfigError(f"There is no monitor {name!r} in {path.parent}. {hint}")
        own = read_yaml(path, MAX_CONFIG_BYTES)
        monitor = inheriting.monitor_from(own, self.settings, str(path))
        for channel in (*monitor.notify.page, *monitor.notify.digest):
            if channel not in self.settings.channels:
                raise ConfigError(
                    f"{path}: notify: settings.yaml has no channel {channel!r}. "
                    + suggest(channel, self.settings.channels)
                )
        return monitor

    def merged(self, name: str) -> Any:
        """A monitor's keys as they were written, with those that it inherits."""
        path = self.monitor_path(name)
        return inheriting.merged(read_yaml(path, MAX_CONFIG_BYTES), self.settings, str(path))

    def shares_default_store_with(self, folder: str, monitor: str) -> bool:
        """Whether another config folder of that name is beside this one, with that monitor."""
        other = type(self)((self.folder.parent / folder).resolve())
        return other != self and not self.settings.store and other.monitor_path(monitor).exists()

    def baseline_versions(self, monitor: str) -> list[str]:
        return _stems(self.folder / "baselines" / check_name(monitor))

    def baseline_path(self, monitor: str, version: str) -> Path:
        return _yaml(self.folder / "baselines" / check_name(monitor), check_name(version))


def _yaml(folder: Path, stem: str) -> Path:
    long, short = folder / f"{stem}.yaml", folder / f"{stem}.yml"
    if not short.exists():
        return long
    if long.exists():
        raise ConfigError(f"Both {long} and {short.name} exist. Keep one.")
    return short


def _stems(folder: Path) -> list[str]:
    paths = (*folder.glob("*.yaml"), *folder.glob("*.yml"))
    return sorted({path.stem for path in paths if not path.name.startswith(".")})
