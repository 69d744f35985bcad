"""Whether a monitor is healthy, and whether --fail-on trips. Every command and page asks here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from psi_tasks.alerts.incidents import Condition, Key
from psi_tasks.config import Monitor
from psi_tasks.core.checks import Severity, kind_of
from psi_tasks.core.findings import Status
from psi_tasks.core.periods import Period
from psi_tasks.core.words import counted, few, spans
from psi_tasks.method.usual import is_shut

#: `blind`: drift could be going unseen or untold.
Level = Literal["alert", "blind", "warn", "inconclusive", "ok"]
#: Worst first.
LEVELS: tuple[Level, ...] = ("alert", "blind", "warn", "inconclusive", "ok")


class Problem(NamedTuple):
    """A reason to be blind: for `psi status`, then as a report's headline and its detail."""

    brief: str
    headline: str
    detail: str


@dataclass(frozen=True)
class Health:
    name: str
    #: What is wrong: the conditions of the open incidents.
    wrong: Mapping[Key, Condition]
    #: The newest stored period and its status. Both are None before the first run.
    last_period: Period | None = None
    last_status: Status | None = None
    #: Periods with no result, between the first stored one and the last.
    gaps: Sequence[Period] = ()
    #: Periods after the last stored one that ended over `airflow.settle` + `timeout` ago.
    overdue: Sequence[Period] = ()
    undelivered: int = 0
    #: Why the next run is sure to fail.
    unrunnable: str | None = None
    #: Open incidents that a channel should know of, and has not been told.
    untold: int = 0
    #: Why each message that was set aside was refused.
    refusals: Sequence[str] = ()
    #: Periods whose result someone took out of force. They are no gaps.
    withdrawn: Sequence[Period] = ()
    #: Its file is gone, and it has an open incident or an undelivered message.
    abandoned: bool = False

    @property
    def problems(self) -> list[Problem]:
        """Why drift could now go unseen or untold. Drift itself is a result, and not one."""
        return [*self._blind_spots(), *self._lapses()]

    @property
    def healthy(self) -> bool:
        return not self.problems

    @property
    def level(self) -> Level:
        levels = [level_of(self.wrong)]
        levels += ["blind"] if self.problems else []
        levels += ["inconclusive"] if self.last_status == "inconclusive" else []
        return worst_level(levels)

    def _blind_spots(self) -> Iterator[Problem]:
        causes: dict[str, list[str]] = {}
        for key, condition in self.wrong.items():
            if brief := kind_of(key.check).blinds:
                causes.setdefault(brief, []).append(condition.summary.rstrip("."))
        for brief, summaries in causes.items():
            yield Problem(brief, brief.capitalize(), few(summaries, 2) + ".")

    def _lapses(self) -> Iterator[Problem]:
        if self.unrunnable:
            yield Problem(self.unrunnable, "It cannot run", self.unrunnable)
        if self.abandoned:
            remedy = f"`psi monitor rename {self.name} NEW`, or `psi monitor retire {self.name}`"
            detail = f"Nothing runs it. Use {remedy}."
            yield Problem(f"its file is gone: {remedy}", "Its file is gone", detail)
        if late := self.overdue:
            many = counted(len(late), "period")
            detail = f"Out of date: no result yet for {few(spans(late))} ({many})."
            yield Problem(f"overdue: {_brief(late)}", f"Out of date: {many} overdue", detail)
        if gaps := self.gaps:
            many = counted(len(gaps), "period")
            detail = f"Never evaluated: {few(spans(gaps))} ({many})."
            yield Problem(f"gaps: {_brief(gaps)}", f"Incomplete: {many} never evaluated", detail)
        if self.undelivered:
            many = counted(self.undelivered, "message")
            detail = f"{many} did not reach a channel."
            yield Problem(f"{self.undelivered} undelivered", f"{many} not delivered", detail)
        if refused := len(self.refusals):
            why = few(list(dict.fromkeys(self.refusals)))
            yield Problem(
                f"{refused} refused: {why}", f"{counted(refused, 'message')} refused", why
            )
        if self.untold:
            many, remedy = (
                counted(self.untold, "open incident"),
                f"`psi alerts deliver {self.name}`",
            )
            detail = f"{many} not yet told to a channel. {remedy} sends the news."
            yield Problem(f"{self.untold} untold: {remedy}", f"{many} not told", detail)


def level_of(wrong: Mapping[Key, Condition]) -> Level:
    return worst_level(
        "blind" if kind_of(key.check).blinds else condition.severity
        for key, condition in wrong.items()
    )


def worst_level(levels: Iterable[Level]) -> Level:
    return min(levels, key=LEVELS.index, default="ok")


def trips(fail_on: Severity, wrong: Mapping[Key, Condition]) -> bool:
    """What blinds is worse than a warning, and fails `alert` too."""
    least: Level = "blind" if fail_on == "alert" else "warn"
    return LEVELS.index(level_of(wrong)) <= LEVELS.index(least)


def missing_periods(
    monitor: Monitor,
    stored: Mapping[Period, Status | None],
    closed_weekdays: frozenset[int],
    now: datetime,
) -> tuple[list[Period], list[Period]]:
    """The gaps among the stored periods, and the overdue periods after them. None is withdrawn."""

    def is_open(period: Period) -> bool:
        return not is_shut(monitor, closed_weekdays, period)

    grace = monitor.airflow.settle + monitor.airflow.timeout
    due = Period.last_complete(now - grace, monitor.period, monitor.zone)
    if not (have := [period for period, status in stored.items() if status]):
        return [], [due]
    gaps = (period for period in min(have).through(max(have)) if period not in stored)
    return list(filter(is_open, gaps)), list(filter(is_open, max(have).shift(1).through(due)))


def _brief(periods: Sequence[Period]) -> str:
    if len(periods) <= 3:
        return ", ".join(map(str, periods))
    return f"{len(periods)} periods from {periods[0]} to {periods[-1]}"
