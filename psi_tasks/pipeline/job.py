"""Job: one monitor, and the surroundings that its steps run in."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any

from psi_tasks import expectations
from psi_tasks.baselines import file as baseline_file
from psi_tasks.config import Monitor, Project
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.periods import Period
from psi_tasks.sources import open_table
from psi_tasks.sources.needs import Needs
from psi_tasks.sources.table import Table
from psi_tasks.store import Store, monitors, runs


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
    #: Its file may be gone, as the job only reads or settles what is stored.
    on_record: bool = False
    _baselines: dict[str, Baseline] = field(default_factory=dict, init=False, repr=False)
    _files: list[Callable[[Period | None], Table]] = field(
        default_factory=list, init=False, repr=False
    )

    @cached_property
    def monitor(self) -> Monitor:
        essentials = self._essentials() if self.on_record and self.gone else None
        return Monitor.stand_in(essentials) if essentials else self.project.monitor(self.name)

    @property
    def gone(self) -> bool:
        return not self.project.monitor_path(self.name).exists()

    def _essentials(self) -> dict[str, Any] | None:
        with self.store.read() as connection:
            last = runs.last_stored(connection, self.name)
            facts = dict(monitors.remembered(connection, self.name).settings)
            known = last or facts or self.name in monitors.unfinished(connection)
        if last:
            facts |= {
                "period": last.run.period.length,
                "features": list(last.run.rules["features"]),
            }
        return {"period": "monthly"} | facts if known else None

    @cached_property
    def store(self) -> Store:
        store = Store.of(self.project)
        with store.read() as connection:
            folder = monitors.remembered(connection, self.name).folder
        if folder and self.project.shares_default_store_with(folder, self.name):
            raise ConfigError(
                f"{self.project.folder} and {folder}/ beside it both have a monitor {self.name}, "
                f"and their default store holds {folder}'s. Give this folder its own in "
                "settings.yaml, such as `store: sqlite:///psi.db`."
            )
        return store

    @contextmanager
    def table(self, since: Period | None = None) -> Iterator[Table]:
        """`since` is the earliest period that will be asked of."""
        if self._files:
            table = self._files[0](since)
            table.statements.clear()
            yield table
        else:
            with open_table(self.monitor.source, self.monitor.zone, self.project.folder) as table:
                yield table

    @contextmanager
    def reading(self, last: Period) -> Iterator[None]:
        """While it lasts, a source of files is opened once, for all periods up to this one."""
        monitor, folder = self.monitor, self.project.folder
        if not monitor.source.path or self._files:
            yield
            return
        with ExitStack() as stack:

            def opened(since: Period | None) -> Table:
                rules = list(expectations.describe(monitor, folder).values())
                looks_back = monitor.outcome or monitor.has_moving_reference
                days = [since.start, last.end] if since and not looks_back else []
                needs = Needs.of([monitor.columns, rules], days, self.today())
                table = stack.enter_context(open_table(monitor.source, monitor.zone, folder, needs))
                self._files[0] = lambda since: table
                return table

            self._files.append(opened)
            stack.callback(self._files.clear)
            yield

    def baseline(self, version: str) -> Baseline:
        if version not in self._baselines:
            self._baselines[version] = baseline_file.load(self.project, self.name, version)
        return self._baselines[version]

    def today(self) -> date:
        return self.clock.now().astimezone(self.monitor.zone).date()

    def last_complete(self) -> Period:
        return Period.last_complete(self.clock.now(), self.monitor.period, self.monitor.zone)

    def period(self, text: str | None) -> Period:
        """The named period, or the last complete one."""
        return self.monitor.parse_period(text) if text else self.last_complete()

    def stored_period(self, text: str) -> Period:
        """The named period, which may date from when the monitor's periods had another length."""
        try:
            return self.monitor.parse_period(text)
        except ConfigError as error:
            try:
                return Period.named(text)
            except ConfigError:
                raise error from None

    def refuse_unfinished(self, period: Period, remedy: str = "") -> None:
        if period > self.last_complete():
            raise ConfigError(
                f"{period} has not ended in {self.monitor.timezone}. "
                f"The last complete period is {self.last_complete()}. {remedy}".strip()
            )
