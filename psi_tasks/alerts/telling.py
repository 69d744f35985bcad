"""What each channel has yet to hear. The time is an argument."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from psi_tasks.alerts.incidents import Condition, Incident, Key
from psi_tasks.alerts.silences import Silence
from psi_tasks.config import Monitor
from psi_tasks.core.checks import Severity
from psi_tasks.core.profile import WHOLE

#: A channel on `none` is no longer named, and hears only that what it knows of is over.
Route = Literal["page", "digest", "none"]
News = Literal["new", "worse", "resolved", "superseded"]


class Told(NamedTuple):
    """What a channel last heard of an incident."""

    #: None if it is not known whether it heard, as after its messages were discarded.
    severity: Severity | None
    psi: float | None = None
    #: It has been told that the PSI doubled.
    doubled: bool = False


@dataclass(frozen=True)
class Telling:
    """One channel's news, and all that it will then have been told is open."""

    news: Mapping[Key, News] = field(default_factory=dict)
    told: Mapping[Key, Told] = field(default_factory=dict)
    #: Of the news, what is about drift that has doubled: now, or before it ended.
    doubled: Collection[Key] = ()


def tell(
    route: Route,
    open_incidents: Mapping[Key, Incident],
    superseded: Collection[Key],
    told: Mapping[Key, Told],
    silences: Collection[Silence],
    now: datetime,
) -> Telling:
    """The difference between what is true and what a channel was last told.

    An incident that eases from alert to warn is no news, and neither is its return to alert,
    unless its PSI has doubled.
    A segment wakes nobody who has been woken for the same thing in the whole population.
    """
    news: dict[Key, News] = {
        key: "superseded" if key in superseded else "resolved"
        for key in told
        if key not in open_incidents
    }
    after = {key: heard for key, heard in told.items() if key in open_incidents}
    for key in sorted(open_incidents, key=lambda key: key.segment != WHOLE):
        condition = open_incidents[key].condition
        pages = condition.pages and not (key.segment and key._replace(segment=WHOLE) in after)
        unwanted = condition.held or route == "none" or (route == "page" and not pages)
        if unwanted or any(silence.covers(key, now) for silence in silences):
            continue
        heard = told.get(key, Told(None))
        if what := _news(heard, condition):
            doubled = heard.doubled or _has_doubled(heard, condition)
            news[key], after[key] = what, Told(condition.severity, condition.psi, doubled)
    known = {**told, **after}
    return Telling(news, after, [key for key in news if known[key].doubled])


def _news(heard: Told, condition: Condition) -> News | None:
    if not heard.severity:
        return "new"
    is_worse = heard.severity == "warn" or _has_doubled(heard, condition)
    return "worse" if condition.severity == "alert" and is_worse else None


def _has_doubled(heard: Told, condition: Condition) -> bool:
    return bool(heard.severity == "alert" and heard.psi and (condition.psi or 0) >= 2 * heard.psi)


def after_discarding(
    told: Mapping[Key, Told], closed: Iterable[Sequence[str]], doubled: bool
) -> dict[Key, Told]:
    """The channel may or may not know of these, so each will be told afresh or resolved."""
    unsure = {key: heard._replace(severity=None) for key, heard in told.items()}
    return dict.fromkeys(map(Key._make, closed), Told(None, doubled=doubled)) | unsure


def routes(monitor: Monitor) -> dict[str, Route]:
    """By channel. One that is on both routes hears everything, once."""
    page: dict[str, Route] = dict.fromkeys(monitor.notify.page, "page")
    return page | dict.fromkeys(monitor.notify.digest, "digest")
