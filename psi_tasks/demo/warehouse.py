"""Synthetic card applications, and what became of them, with four planted incidents."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from sqlalchemy import Engine, inspect

from psi_tasks.core.periods import Period

FIRST = Period.parse("2024-01", "monthly")
PLANTED = (
    "From 2024-10, fraud that the score cannot see makes it a worse guide. No PSI shows this.",
    "From 2025-01, utilisation creeps up, and the score slowly falls with it.",
    "In 2025-04 and 2025-05, a broken feed leaves 40% of incomes NULL.",
    "From 2025-09, a new channel, `partner`, brings 15% of applications.",
)
_TABLE = "applications"


def fill(engine: Engine, months: Iterable[Period]) -> None:
    """Add the months that the table does not have yet, in one transaction."""
    with engine.begin() as connection:
        newest = None
        if inspect(connection).has_table(_TABLE):
            newest = connection.exec_driver_sql(f"SELECT MAX(scored_at) FROM {_TABLE}").scalar()
        if new := {m: applications(m) for m in months if not newest or str(m) > str(newest)[:7]}:
            defaults = (defaults_among(rows, month) for month, rows in new.items())
            for name, frames in {_TABLE: new.values(), "defaults": defaults}.items():
                pd.concat(frames).to_sql(name, connection, if_exists="append", index=False)
        connection.exec_driver_sql(f"CREATE INDEX IF NOT EXISTS by_time ON {_TABLE} (scored_at)")


def applications(month: Period) -> pd.DataFrame:
    number = len(FIRST.through(month)) - 1
    # This generator's streams never change between NumPy releases.
    random = np.random.RandomState(number)
    size = random.poisson(4000)

    creep = min(max(number - 11, 0), 12) / 12
    utilisation = random.beta(2 + 1.3 * creep, 3.2 - 0.6 * creep, size).round(3)
    delinquencies = random.poisson(0.25, size)
    income = random.lognormal(10.8, 0.5, size).round(-2)
    bureau_months = np.where(random.rand(size) < 0.08, -1, random.gamma(3, 35, size).astype(int))
    score = (
        590
        + np.array([60, 45, 25, 0, -30])[np.searchsorted([0.2, 0.4, 0.6, 0.8], utilisation)]
        + np.array([30, -10, -50])[np.minimum(delinquencies, 2)]
        + 25 * np.log(income / 50_000)
        + 0.1 * bureau_months
        + random.normal(0, 15, size)
    )
    broken_feed = str(month) in ("2025-04", "2025-05")
    income[random.rand(size) < (0.4 if broken_feed else 0.02)] = np.nan
    channel = random.choice(["web", "mobile", "branch"], size, p=[0.45, 0.35, 0.2]).astype(object)
    channel[random.rand(size) < (0.15 if str(month) >= "2025-09" else 0)] = "partner"
    jobs = ["salaried", "self-employed", "retired", "student"]
    seconds = np.sort(random.randint(0, (month.end - month.start).days * 86_400, size))
    return pd.DataFrame(
        {
            "application_id": 100_000 * number + np.arange(size),
            "scored_at": pd.Timestamp(month.start) + pd.to_timedelta(seconds, "s"),
            "product": np.where(random.rand(size) < 0.9, "card", "loan"),
            "score": score.round().astype(int),
            "utilisation": utilisation,
            "delinquencies": delinquencies,
            "income": income,
            "age": (18 + 60 * random.beta(2, 3.5, size)).astype(int),
            "bureau_months": bureau_months,
            "employment": random.choice(jobs, size, p=[0.68, 0.17, 0.1, 0.05]),
            "channel": channel,
        }
    )


def defaults_among(rows: pd.DataFrame, month: Period) -> pd.DataFrame:
    """Only the bads are listed. The odds of a default halve with every 30 points."""
    random = np.random.RandomState(month.start.toordinal())
    odds = 0.07 * 2 ** ((640 - rows.score) / 30)
    fraud = 0.05 if str(month) >= "2024-10" else 0
    bads = rows[random.rand(len(rows)) < odds / (1 + odds) + fraud]
    after = pd.to_timedelta(random.gamma(3, 45, len(bads)).round(), "D")
    return pd.DataFrame(
        {"application_id": bads.application_id, "bad": 1, "defaulted_at": bads.scored_at + after}
    )
