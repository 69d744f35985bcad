"""Job: one monitor, and the surroundings that its steps run in."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property

from psi_tasks.baselines import file as baseline_file
from psi_tasks.config import Monitor, Project
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.periods import Period
from psi_tasks.sources import open_table
from psi_tasks.sources.table import Table
from psi_tasks.store import Store


class Clock:
    """Tests put a fake one in its place."""

    def now(self) -> datetime:
        return datetime.now(UTC)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


def _silent(step: str) -> None:
    pass


@dataclass(frozen=True)
class Job:
    project: Project
    name: str
    clock: Clock = field(default_factory=Clock)
    #: Told of each step as it starts.
    progress: Callable[[str], None] = _silent
    #: Told of what the user should know, and that stops nothing.
    note: Callable[[str], None] = _silent
    _baselines: dict[str, Baseline] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def monitor(self) -> Monitor:
        return self.project.monitor(self.name)

    @cached_property
    def store(self) -> Store:
        return Store.of(self.project)

    def table(self) -> AbstractContextManager[Table]:
        return open_table(self.monitor.source, self.monitor.zone, self.project.folder)

    def baseline(self, version: str) -> Baseline:
        if version not in self._baselines:
            self._baselines[version] = baseline_file.load(self.project, self.name, version)
        return self._baselines[version]

    def last_complete(self) -> Period:
        return Period.last_complete(self.clock.now(), self.monitor.period, self.monitor.zone)

    def period(self, text: str | None) -> Period:
        """The named period, or the last complete one."""
        return self.monitor.parse_period(text) if text else self.last_complete()

    def refuse_unfinished(self, period: Period, remedy: str = "") -> None:
        if period > self.last_complete():
            raise ConfigError(
                f"{period} has not ended in {self.monitor.timezone}. "
                f"The last complete period is {self.last_complete()}. {remedy}".strip()
            )
