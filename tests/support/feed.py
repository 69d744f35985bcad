"""A monitor on a table that is loaded day by day, purged and edited, as over a long life."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime, time

import numpy as np
import pandas as pd

from psi_tasks.core.periods import Period
from tests.support.webhook import Webhook
from tests.support.workspace import FakeClock, Workspace


def periods(first, last=None):
    return Period.named(first).through(Period.named(last or first))


@dataclass
class Feed:
    """A score of N(600, 50), an input `x` and a channel. `clock` is the one that commands use."""

    workspace: Workspace
    webhook: Webhook
    clock: FakeClock
    store_url: str | None = None
    random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    settings: dict = field(default_factory=dict)

    def start(self, first="2025-01", last="2025-03", rows=2000, on=None, **settings):
        """Loads the baseline's window, and freezes it."""
        channels = {name: self.webhook.url(name) for name in ("page", "digest")}
        self.workspace.settings(store=self.store_url, channels=channels)
        self.settings = {"period": Period.named(first).length, "features": ["x"]}
        self.edit(**settings)
        self.load(first, last, rows=rows, on=on)
        self.workspace.baseline(first, last)
        return self

    def edit(self, name="m", notify=None, where=None, **settings):
        self.settings |= settings
        self.settings["notify"] = {"page": ["page"], "digest": ["digest"], **(notify or {})}
        if where:
            source = {"url": "sqlite:///../warehouse.db", "table": "scores", "time_column": "day"}
            self.settings["source"] = source | {"where": where}
        self.workspace.monitor(name, **self.settings)

    def load(self, first, last=None, rows=2000, on=None, shift=0.0, x_shift=0.0, web=0.3, **fixed):
        """Replaces the periods' rows. `on` chooses the days that have any."""
        for period in periods(first, last):
            days = [str(day) for day in period.days if not on or on(day)]
            size = rows if days else 0
            columns = {
                "day": np.resize(np.array(days, str), size),
                "score": self.random.normal(600 + 50 * shift, 50, size),
                "x": self.random.normal(x_shift, 1, size),
                "channel": np.where(self.random.random(size) < web, "web", "branch"),
            }
            frame = pd.DataFrame(columns).assign(**fixed)
            with closing(sqlite3.connect(self.workspace.warehouse)) as connection, connection:
                connection.execute(
                    "CREATE TABLE IF NOT EXISTS scores (day TEXT, score REAL, x REAL, channel TEXT)"
                )
                bounds = [str(period.start), str(period.end)]
                connection.execute("DELETE FROM scores WHERE day >= ? AND day < ?", bounds)
                frame.to_sql("scores", connection, if_exists="append", index=False)

    def purge(self, before):
        self.workspace.sql(f"DELETE FROM scores WHERE day < '{before}'")

    def psi(self, *arguments, status=0):
        self.clock.sleep(1)
        return self.workspace.psi(*arguments, status=status)

    def after(self, period):
        """Moves the clock to the morning after the period."""
        self.clock.time = datetime.combine(Period.named(period).end, time(6), UTC)

    def run(self, period, *options, name="m", status=0):
        return self.psi("run", name, "--period", period, *options, status=status)

    def live(self, first, last=None, **contents):
        """Each period is loaded, and run the morning after. Returns the titles of the new pages."""
        before = len(self.titles())
        for period in map(str, periods(first, last)):
            self.load(period, **contents)
            self.after(period)
            self.run(period)
        return self.titles()[before:]

    def backfill(self, first, last, *options, status=0):
        return self.psi("backfill", "m", "--from", first, "--to", last, *options, status=status)

    def titles(self, channel="page"):
        return [body["title"] for body in self.webhook.bodies(channel)]

    def stored(self, feature="score", name="m"):
        """The whole population's current results, by period."""
        found = self.workspace.results(name=name)
        return {r["period"]: r for r in found if r["feature"] == feature and not r["segment"]}

    def failed(self, period):
        return self.stored()[period]["checks"]

    def open(self):
        found = self.psi("alerts", "list", "--format", "json").json
        return {(i["feature"], i["check"]): i for i in found if not i["segment"]}

    def status(self, *name):
        return self.psi("status", *name, "--format", "json", status=None).json[0]
