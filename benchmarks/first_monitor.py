"""The README's commands, on the monitor that `psi init` writes, against a Polars script."""

import shutil
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.harness import FIRST, HERE, PSI, print_table, psi, tables, timed
from tests.support.workspace import Workspace

ROWS = {"Parquet": 2_000_000, "CSV": 250_000}
YEAR = ("backfill", "m", "--from", "2024-01", "--to", "2024-12")
#: Our command, and the script's.
WORK = {
    "fit on 6 months": (
        ("baseline", "create", "m", "--from", "2024-01", "--to", "2024-06"),
        ("fit", "2024-01-01", "2024-07-01"),
    ),
    "backfill 12 months": (YEAR, ("count", "2024-01-01", "2025-01-01")),
    "run one month": (("run", "m", "--period", "2024-12"), ("count", "2024-12-01", "2025-01-01")),
}
RULES = """
expectations:
  - {type: expect_table_row_count_to_be_between, min_value: 30}
  - {type: expect_column_values_to_not_be_null, column: score_4, mostly: 0.95}
  - {type: expect_column_values_to_be_between, column: score_4, min_value: 200, max_value: 1100}
  - {type: expect_column_values_to_be_between, column: ratio_8, min_value: 0, max_value: 1}
  - {type: expect_column_mean_to_be_between, column: normal_0, min_value: -1, max_value: 1}
"""


def prepared(folder, form):
    """Twelve monthly files, and a monitor on them."""
    workspace = Workspace(Path(folder, form))
    (files := workspace.root / "scores").mkdir(parents=True)
    write = pq.write_table if form == "Parquet" else pyarrow.csv.write_csv
    for month in range(12):
        table = pa.concat_tables(tables(month, ROWS[form]))
        write(table, files / f"{FIRST.shift(month)}.{form.lower()}")
    workspace.psi("init", "m", "--path", files, "--time-column", "day", "--score", "score_4")
    return workspace


def _ours(workspace, command, repeats):
    if command[0] != "baseline":
        return psi(workspace, *command, repeats=repeats)

    def forget():
        shutil.rmtree(workspace.config / "baselines", ignore_errors=True)

    return timed(PSI, *command, "--config", workspace.config, repeats=repeats, before=forget)


def _rows(workspace, form, repeats):
    for name, (command, (task, *days)) in WORK.items():
        script = (HERE / "polars_script.py", task, workspace.root / "scores", *days)
        theirs = timed(sys.executable, *script, repeats=repeats)
        ours = _ours(workspace, command, repeats)
        yield [
            f"{form}: {name}",
            *(f"{cost.seconds:.2f} s" for cost in (ours, theirs)),
            f"{theirs.seconds / ours.seconds:.2f}×",
            *(f"{cost.megabytes:,.0f} MB" for cost in (ours, theirs)),
        ]


def _with_expectations(workspace, form, repeats):
    plain = psi(workspace, *YEAR, repeats=repeats)
    with (workspace.config / "monitors/m.yaml").open("a") as monitor:
        monitor.write(RULES)
    library = timed(sys.executable, "-c", "import great_expectations", repeats=repeats)
    ruled = psi(workspace, *YEAR, repeats=repeats)
    times = (plain.seconds, library.seconds, ruled.seconds)
    return [form, *(f"{seconds:.2f} s" for seconds in times), f"{ruled.megabytes:,.0f} MB"]


def main(folder, repeats=3):
    workspaces = {form: prepared(folder, form) for form in ROWS}
    headers = ["Work", "psi-tasks", "Polars", "Its time over ours", "Our memory", "Its memory"]
    rows = (row for form, its in workspaces.items() for row in _rows(its, form, repeats))
    print_table("A first monitor", headers, rows)
    headers = ["Backfill", "Plain", "Importing the library", "With five expectations", "Memory"]
    rows = (_with_expectations(its, form, repeats) for form, its in workspaces.items())
    print_table("Expectations", headers, rows)
