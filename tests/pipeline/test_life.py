"""Random lives of a monitor, after any of which nothing has been lost."""

import os
import random

import pytest

MONTHS = [f"2025-{month:02}" for month in range(3, 8)]


def act(feed, draw):
    """Returns the month that a person put in or out of force, if any."""
    month, (first, last) = draw.choice(MONTHS), sorted(draw.choices(MONTHS, k=2))
    match draw.choice(["load", "load", "purge", "edit", "run", "run", "backfill", "amend"]):
        case "load":
            rows, last_day = draw.choice([(600, 31), (620, 31), (640, 31), (200, 31), (420, 20)])
            feed.load(month, rows=rows, shift=draw.choice([0, 1]), on=lambda d: d.day <= last_day)
        case "purge":
            feed.purge(f"{month}-{draw.choice([1, 3, 15, 28]):02}")
        case "edit":
            thresholds = {"warn": draw.choice([0.05, 0.1])}
            features = draw.choice([[], ["x"]])
            feed.edit(thresholds=thresholds, features=features, lookback=draw.choice([0, 2]))
        case "run":
            feed.run(month)
        case "backfill":
            feed.backfill(first, last, *draw.choice([[], ["--recount"]]))
        case "amend":
            which = draw.choice([["withdraw"], ["reinstate", "--revision", draw.randint(1, 2)]])
            done = feed.psi(*which, "m", "--period", month, "--reason", "why", status=None)
            assert done.status in (0, 2), done.err
            return month
    return None


def revisions(feed):
    found = {}
    for result in feed.workspace.results("--revisions"):
        facts = [result[field] for field in ("rows", "psi", "status", "checks", "bins")]
        found.setdefault((result["period"], result["revision"]), {})[result["feature"]] = facts
    return found


def is_whole(result):
    """By what was loaded, and not by the product's own checks: only a whole month has 600 rows."""
    return result["rows"] in (600, 620, 640)


@pytest.mark.parametrize("seed", range(int(os.environ.get("PSI_TEST_LIVES", "4"))))
def test_no_complete_result_is_replaced_by_an_incomplete_one_and_every_revision_stays(feed, seed):
    draw = random.Random(seed)
    feed.start("2025-01", "2025-02", rows=600).load(MONTHS[0], MONTHS[-1], rows=600)
    feed.backfill(MONTHS[0], MONTHS[2])
    ever, in_force = revisions(feed), feed.stored()
    for _ in range(30):
        amended = act(feed, draw)
        now, current = revisions(feed), feed.stored()
        assert all(now[k] == v for k, v in ever.items())
        for month, before in in_force.items():
            if month != amended:
                assert is_whole(current[month]) or not is_whole(before)
                features = [now[month, r["revision"]].keys() for r in (before, current[month])]
                assert features[0] <= features[1] or not before["rows"]
        ever, in_force = now, current
