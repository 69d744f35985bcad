import shlex
from datetime import UTC, datetime

import numpy as np
import pytest

from psi_tasks.pipeline.job import Clock
from psi_tasks.pipeline.report import write_report
from tests.support.workspace import FakeClock, Workspace

NAMES = [
    "</script><b>x",
    '<a href="x.html">link</a>',
    "$x$",
    "=1+1",
    "<r>&amp;</r>",
    "月收入",
    "constructor",
]
SMOOTHINGS = ["epsilon", "laplace", "bayesian"]


@pytest.fixture(scope="session")
def story(tmp_path_factory):
    """Awkward names, a drift in 2026-02 that ends, a restatement, a gap and a new drift."""
    workspace = Workspace(tmp_path_factory.mktemp("story"))
    random = np.random.default_rng(1)

    def load(month, shift=0.0, rows=700):
        columns = {name: random.choice(NAMES[: 3 if shift else None], rows) for name in NAMES}
        score = np.where(random.random(rows) < shift / 9, np.nan, random.normal(shift, 1, rows))
        workspace.load(month, score=score, part=random.choice(NAMES[:4], rows), **columns)

    features = {name: {"smoothing": SMOOTHINGS[i % 3]} for i, name in enumerate(NAMES)}
    features["score"] = {"edges": [-1, 0, 1], "points": [0, 10, 20, 30, 5]}
    baselines = [{"version": "v1"}, {"version": "v2", "from": "2026-05"}]
    workspace.monitor(features=features, segments=["part"], owner="<b>risk", baselines=baselines)
    for month, shift in {"01": 0, "02": 2, "03": 0, "05": 2}.items():
        load(f"2026-{month}", shift)
    workspace.baseline("2026-01")
    workspace.baseline("2026-03", version="v2")
    workspace.psi("backfill", "m", "--from", "2026-01", "--to", "2026-03")
    load("2026-03", rows=750)
    for month in ("2026-03", "2026-05"):
        workspace.psi("run", "m", "--period", month)
    return workspace


LONG = [f"Does not meet the credit policy. Status: {end}" for end in ("Charged Off", "Fully Paid")]
INPUTS = [f"months_since_the_last_event_{i:02}" for i in range(32)]
AFTER_THE_YEAR = datetime(2026, 1, 5, tzinfo=UTC)
NOTE = "<b>=Seen</b> by the committee"


@pytest.fixture(scope="session")
def year(tmp_path_factory):
    """Twelve months of 34 features, with all that people do to a record.

    The score's upper bin holds half of the baseline, and grows from July. In March it was wrongly
    loaded, and then restated. April is withdrawn, and May was withdrawn and reinstated. Every input
    drifts in December, and the first one does in the branch from October.
    """
    workspace = Workspace(tmp_path_factory.mktemp("year"))
    rows = np.arange(1000)
    branch = rows % 4 == 0

    def load(month, upper):
        def column(share):
            return np.where(rows // 4 < 250 * share, 650, 550)

        inputs = {name: column(0.8 if month == 12 else 0.5) for name in INPUTS}
        if month >= 10:
            inputs[INPUTS[0]] = np.where(branch, column(0.9), inputs[INPUTS[0]])
        channel, policy = np.where(branch, "branch", "web"), np.resize(np.repeat(LONG, 4), 1000)
        workspace.load(
            f"2025-{month:02}", score=column(upper), channel=channel, policy=policy, **inputs
        )

    features = {name: {"edges": [600]} for name in ("score", *INPUTS)} | {"policy": {}}
    workspace.monitor(features=features, segments=["channel"], completeness={"stale": False})
    for month, upper in enumerate([0.5, 0.5, 0.9, 0.5, 0.5, 0.5, 0.68, 0.76, *[0.8] * 3, 0.9], 1):
        load(month, upper)
    workspace.baseline("2025-01")
    with pytest.MonkeyPatch.context() as patch:
        clock = FakeClock(AFTER_THE_YEAR)
        patch.setattr(Clock, "now", lambda _: clock.sleep(1) or clock.now())
        workspace.psi("backfill", "m", "--from", "2025-01", "--to", "2025-12")
        load(3, 0.5)
        workspace.psi("run", "m", "--period", "2025-03")
        (drift,) = (
            incident["id"]
            for incident in workspace.psi("alerts", "list", "--format", "json").json
            if (incident["feature"], incident["segment"]) == ("score", None)
        )
        for act in (
            "withdraw m --period 2025-04 --reason 'A test load'",
            "withdraw m --period 2025-05 --reason 'In doubt'",
            "reinstate m --period 2025-05 --revision 1 --reason 'It was sound'",
            f"alerts ack m {drift} --note 'The cut-off is under review'",
            "alerts silence m --feature score --until 2026-03-01 --reason 'A new campaign'",
            f"note m --period 2025-12 '{NOTE}'",
        ):
            workspace.psi(*shlex.split(act), "--by", "risk")
    return workspace


def page_of(workspace, path, *periods):
    write_report(workspace.job(clock=FakeClock(AFTER_THE_YEAR)), path, *periods)
    return path
