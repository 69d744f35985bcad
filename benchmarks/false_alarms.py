"""How often a period with no drift is flagged, and how often a real shift is caught."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from benchmarks.data import messy
from psi_tasks.config import Monitor
from psi_tasks.core.baseline import Baseline, Provenance
from psi_tasks.core.days import Census
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import WHOLE
from psi_tasks.core.runs import History
from psi_tasks.method.completeness import repeats
from psi_tasks.method.evaluation import Counted, Scan, evaluation_of
from psi_tasks.method.judge import looked_into
from psi_tasks.method.plan import Plan
from psi_tasks.method.timeline import Timeline
from psi_tasks.sources.fitting import fit_bins
from psi_tasks.sources.frames import rows_of
from psi_tasks.sources.rows import SecondLook

SIZES = (30, 50, 100, 250, 500, 1_000, 10_000, 100_000)
BASELINE_SIZES = (10_000, 1_000)
SHIFT, SHIFTED = 0.55, "normal_0"
MONTHS = Period.named("2024-01").through(Period.named("2024-05"))
#: How busy each weekday is, and the share of rows that have no time.
WEEK, UNDATED = (1.2, 1.1, 1.1, 1.1, 1.0, 0.4, 0.1), 0.005
NAMES = list(messy(np.random.default_rng(0), 1))
MONITOR = Monitor(source={"path": "x", "time_column": "day"}, score=SHIFTED, features=NAMES)


def trials(baseline_rows, rows, count, shift=0.0):
    """Each trial draws a new baseline and five months, and judges the last with every check on."""
    random = np.random.default_rng([baseline_rows, rows, round(shift * 100)])
    for _ in range(count):
        plan = Plan(MONITOR, _baseline(messy(random, baseline_rows)))
        census, timeline = _census(random, rows), Timeline(plan, History())
        timeline.add_census(census, MONTHS)
        days = census.days(MONTHS[-1])
        before, now = messy(random, sum(days)), messy(random, sum(days))
        now[SHIFTED] += shift
        previous, current = rows_of(before, NAMES), rows_of(now, NAMES)
        last, profile = (side.count(plan.bins).profile() for side in (previous, current))
        profile = looked_into(plan.standard(), profile, SecondLook(current))
        usual = timeline.expected(MONTHS[-1], sum(days))
        evidence = timeline.evidence(MONTHS[-1], days, usual, census.undated, is_last=True)
        evidence = replace(
            evidence, repeats=repeats(profile.histograms[WHOLE], last.histograms[WHOLE])
        )
        scan = Scan("", datetime.now(UTC), 0)
        yield evaluation_of(
            "m", plan, Counted(MONTHS[-1], profile, (), usual.rows, evidence, scan)
        ).findings


def _baseline(columns):
    rows = rows_of(columns, NAMES)
    bins, _ = fit_bins(rows, {name: MONITOR.feature(name) for name in NAMES})
    made = Provenance("", "", "", "", "x")
    return Baseline("m", "v1", made, bins, rows.count(bins).profile(), undated=0)


def _census(random, rows):
    days = [day for month in MONTHS for day in month.days]
    means = [rows / 30.4 * WEEK[day.weekday()] / np.mean(WEEK) for day in days]
    by_day = dict(zip(days, random.poisson(means).tolist(), strict=True))
    return Census(by_day, int(random.poisson(UNDATED * rows)))


def rates(periods, feature=None):
    """The shares of periods flagged by status, and by the fixed rule: any PSI of 0.1 or more."""
    flags = [
        (any(f.status in ("warn", "alert") for f in kept), any(f.psi >= 0.1 for f in kept))
        for findings in periods
        for kept in [[f for f in findings if feature in (None, f.feature)]]
    ]
    return np.mean(flags, axis=0)


def main(count=1000):
    print("| Rows | Baseline rows | False alarms | Fixed rule | 0.55σ caught | Fixed rule |")
    print("| ---: | ---: | ---: | ---: | ---: | ---: |")
    for baseline_rows in BASELINE_SIZES:
        for rows in SIZES:
            times = count if rows < 100_000 else count // 4
            quiet = rates(trials(baseline_rows, rows, times))
            shifted = trials(baseline_rows, rows, times if rows <= 250 else times // 5, SHIFT)
            shares = " | ".join(f"{share:.1%}" for share in (*quiet, *rates(shifted, SHIFTED)))
            print(f"| {rows:,} | {baseline_rows:,} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
