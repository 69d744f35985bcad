"""A year of a daily monitor: what on-call is woken for."""

from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from psi_tasks.pipeline.job import Clock
from tests.support.feed import Feed, periods
from tests.support.webhook import Webhook, serving
from tests.support.workspace import FakeClock, Workspace

ROWS = 1000
#: By first day: what goes wrong, and for how many days.
OUTAGES = {
    "2025-03-11": ("no rows", 2),
    "2025-05-14": ("a tenth of the rows", 3),
    "2025-07-16": ("no scores", 2),
    "2025-09-17": ("one score for all", 1),
    "2025-11-12": ("the day before, copied", 2),
}
_LOADS = {
    "no rows": {"rows": 0},
    "a tenth of the rows": {"rows": ROWS // 10},
    "no scores": {"score": None},
    "one score for all": {"score": 600},
}


def on_weekdays(day):
    return day.weekday() < 5


def replay(seed=0, **notify):
    """The title of each page, by day. The score's PSI hovers around `alert`, 0.25."""
    clock, random = FakeClock(), np.random.default_rng(seed)
    broken = {
        str(periods(first)[0].shift(i)): what
        for first, (what, days) in OUTAGES.items()
        for i in range(days)
    }
    with (
        TemporaryDirectory() as folder,
        serving(Webhook()) as webhook,
        patch.object(Clock, "now", lambda _: clock.now()),
    ):
        feed = Feed(Workspace(Path(folder)), webhook, clock, random=random)
        feed.start("2024-12-02", "2024-12-31", rows=ROWS, on=on_weekdays, notify=notify)
        for period in periods("2025-01-01", "2025-12-31"):
            day, what = str(period), broken.get(str(period))
            if what == "the day before, copied":
                copied = f"SELECT '{day}', score, x, channel FROM scores"
                feed.workspace.sql(f"INSERT INTO scores {copied} WHERE day = '{period.shift(-1)}'")
            else:
                usual = {"rows": ROWS, "shift": random.normal(0.5, 0.15), "on": on_weekdays}
                feed.load(day, **usual | _LOADS.get(what, {}))
            feed.after(day)
            feed.run(day)
        return {b["period"]: b["title"] for b in webhook.bodies("page") if b["level"] == "alert"}


def main():
    print("| `resolve_after` | Outages paged on their first day | Other pages |")
    print("| --- | ---: | ---: |")
    for name, notify in {"3, the default": {}, "1": {"resolve_after": 1}}.items():
        pages = replay(**notify)
        caught = len(pages.keys() & OUTAGES.keys())
        print(f"| {name} | {caught} of {len(OUTAGES)} | {len(pages) - caught} |", flush=True)


if __name__ == "__main__":
    main()
