"""A cohort's outcomes on Parquet, as a whole `psi run`, against pandas with scikit-learn."""

import numpy as np

from benchmarks.harness import parquet_monitor, peer, print_table, psi, short
from benchmarks.speed import RUN


def _draw(random, size):
    score = 1 / (1 + np.exp(-random.normal(-3.5, 1, size)))
    return {"score": score, "bad": (random.random(size) < score).astype(np.int64)}


def main(folder, rows=10_000_000):
    outcome = {"column": "bad", "horizon": "12 months", "higher_score": "riskier"}
    workspace = parquet_monitor(folder, [100_000, rows], _draw, outcome=outcome)
    ours, theirs = psi(workspace, *RUN), peer("auc", workspace.root / "1.parquet", repeats=3)
    (cohort,) = workspace.psi("outcomes", "m", "--format", "json").json
    found = [("`psi run`", ours, cohort["auc"]), ("pandas, scikit-learn", theirs, theirs.printed)]
    print_table(
        f"A cohort's outcomes, {short(rows)} rows of Parquet",
        ["", "Time", "Memory", "AUC"],
        (
            [n, f"{c.seconds:.2f} s", f"{c.megabytes:.0f} MB", f"{float(a):.5f}"]
            for n, c, a in found
        ),
    )
