"""A cohort's outcomes on Parquet, as a whole process, against pandas with scikit-learn.

`python -m benchmarks.outcome_speed FOLDER` is the process that is timed.
"""

import json
import sys
from datetime import date
from pathlib import Path
from zoneinfo import ZoneInfo

from psi_tasks.config import Source
from psi_tasks.config.outcome import Outcome
from psi_tasks.core.outcomes import OutcomeReference
from psi_tasks.core.periods import Period
from psi_tasks.method.outcomes.judge import judge_cohort
from psi_tasks.sources import open_table
from psi_tasks.sources.outcomes import count_cohorts, count_reference, open_labels

SOURCE = Source(path="*.parquet", time_column="day")
OUTCOME = Outcome(column="bad", horizon="12 months", higher_score="riskier", probability=True)
JANUARY = Period.parse("2024-01", "monthly")
PEER = """
import sys
import pandas as pd
from sklearn.metrics import roc_auc_score

rows = pd.read_parquet(sys.argv[1], columns=["score", "bad"])
print(roc_auc_score(rows.bad, rows.score))
"""


def judge(folder):
    reference = OutcomeReference.from_document(json.loads((folder / "reference.json").read_text()))
    with (
        open_table(SOURCE, ZoneInfo("UTC"), folder) as table,
        open_labels(table, OUTCOME, SOURCE, folder) as labelled,
    ):
        (cohort,) = count_cohorts(labelled, "score", reference.scale, [JANUARY.shift(1)])
    print(judge_cohort(reference, cohort)[0].auc)


def main(folder, rows=10_000_000, peer_python=None):
    import subprocess

    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    from benchmarks.harness import print_table, short, tables, timed

    def draw(random, size):
        score = 1 / (1 + np.exp(-random.normal(-3.5, 1, size)))
        return {"score": score, "bad": (random.random(size) < score).astype(np.int64)}

    folder = Path(folder)
    for month, size in enumerate([100_000, rows]):
        pq.write_table(pa.concat_tables(tables(month, size, draw)), folder / f"{month}.parquet")
    with (
        open_table(SOURCE, ZoneInfo("UTC"), folder) as table,
        open_labels(table, OUTCOME, SOURCE, folder) as labelled,
    ):
        reference = count_reference(labelled, "score", None, [JANUARY], (), date.max)
    (folder / "reference.json").write_text(json.dumps(reference.document))
    if not peer_python:
        subprocess.run([sys.executable, "-m", "venv", folder / "peer"], check=True)
        peer_python = folder / "peer/bin/python"
        install = ["-m", "pip", "install", "-q", "pandas", "pyarrow", "scikit-learn"]
        subprocess.run([peer_python, *install], check=True)
    costs = {
        "psi-tasks": timed(sys.executable, "-m", __spec__.name, folder, repeats=3),
        "pandas, scikit-learn": timed(peer_python, "-c", PEER, folder / "1.parquet", repeats=3),
    }
    print_table(
        f"A cohort's outcomes, {short(rows)} rows of Parquet",
        ["", "Seconds", "MB", "AUC"],
        (
            [name, f"{c.seconds:.2f}", f"{c.megabytes:.0f}", f"{float(c.printed):.5f}"]
            for name, c in costs.items()
        ),
    )


if __name__ == "__main__":
    judge(Path(sys.argv[1]))
