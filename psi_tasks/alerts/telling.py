"""What each channel has yet to hear. The time is an argument."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from psi_tasks.alerts.incidents import Incident, Key
from psi_tasks.alerts.silences import Silence
from psi_tasks.config import Monitor
from psi_tasks.core.checks import Severity
from psi_tasks.core.profile import WHOLE

Route = Literal["page", "digest"]
News = Literal["new", "worse", "resolved", "superseded"]


@dataclass(frozen=True)
class Telling:
    """One channel's news, and all that it will then have been told is open."""

    news: Mapping[Key, News] = field(default_factory=dict)
    told: Mapping[Key, Severity] = field(default_factory=dict)


def tell(
    route: Route,
    open_incidents: Mapping[Key, Incident],
    superseded: Collection[Key],
    told: Mapping[Key, Severity],
    silences: Collection[Silence],
    now: datetime,
) -> Telling:
    """The difference between what is true and what a channel was last told.

    An incident that eases from alert to warn is no news, and neither is its return to alert.
    A segment wakes nobody who has been woken for the same thing in the whole population.
    """
    news: dict[Key, News] = {
        key: "superseded" if key in superseded else "resolved"
        for key in told
        if key not in open_incidents
    }
    after = {key: severity for key, severity in told.items() if key in open_incidents}
    for key in sorted(open_incidents, key=lambda key: key.segment != WHOLE):
        severity, pages, _ = open_incidents[key].condition
        if key.segment != WHOLE and key._replace(segment=WHOLE) in after:
            pages = False
        if (route == "page" and not pages) or any(s.covers(key, now) for s in silences):
            continue
        if key not in told or (told[key], severity) == ("warn", "alert"):
            news[key] = "worse" if key in told else "new"
            after[key] = severity
    return Telling(news, after)


def routes(monitor: Monitor) -> dict[str, Route]:
    """By channel. One that is on both routes hears everything, once."""
    page: dict[str, Route] = dict.fromkeys(monitor.notify.page, "page")
    return page | dict.fromkeys(monitor.notify.digest, "digest")
