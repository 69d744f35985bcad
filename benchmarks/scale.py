"""How time and memory grow with rows, periods, features and segments."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import dag_parsing, data
from benchmarks.harness import PSI, best_of, parquet_monitor, print_table, psi, short, timed
from benchmarks.speed import RUN
from tests.support.airflow import Airflow
from tests.support.workspace import Workspace


def _cells(*costs):
    return [f"{cost.seconds:.1f} s, {cost.megabytes:,.0f} MB" for cost in costs]


def _backfill(months):
    year, month = divmod(months - 1, 12)
    return ("backfill", "m", "--from", "2024-01", "--to", f"{2024 + year}-{month + 1:02}")


def memory(folder, sizes=(1_000_000, 10_000_000)):
    def row(rows):
        workspace = parquet_monitor(folder, [100_000, rows])
        run = psi(workspace, *RUN, repeats=1)
        window = ["--from", "2024-02", "--to", "2024-02"]
        fit = psi(workspace, "baseline", "create", "m", "--version", "v2", *window, repeats=1)
        shutil.rmtree(workspace.root)
        return [short(rows), *_cells(run, fit)]

    print_table("Memory", ["Rows of Parquet", "`run`", "`baseline create`"], map(row, sizes))


def huge(folder):
    """It needs about 50 GB of disk, so it runs only when named."""
    memory(folder, [100_000_000])


def backfill(folder):
    def row(rows):
        one = psi(parquet_monitor(folder, [10_000, rows]), *RUN)
        many = psi(parquet_monitor(folder, [rows // 36] * 36), *_backfill(36))
        ratio = f"{many.seconds / one.seconds:.2f}×"
        return [short(rows), f"{one.seconds:.2f} s", f"{many.seconds:.2f} s", ratio]

    headers = ["Rows in all", "One period", "36 months", "Ratio"]
    print_table("Backfill", headers, map(row, (1_000_000, 10_000_000)))


def wide(folder):
    def row(features, segments, months):
        def draw(random, rows):
            segment = random.integers(segments, size=rows)
            return data.numeric(random, rows, features) | {"s": segment}

        workspace = parquet_monitor(folder, [200 * segments] * months, draw, segments=["s"])
        config = ["--config", workspace.config]
        costs = [
            psi(workspace, *_backfill(months), repeats=1),
            timed(PSI, "results", "m", "--format", "csv", *config),
            timed(PSI, "report", "m", "--output", workspace.root / "report.html", *config),
        ]
        shutil.rmtree(workspace.root)
        findings = features * (segments + 1) * months
        return [f"{features} × {segments} × {months}", f"{findings:,}", *_cells(*costs)]

    headers = ["Features × segments × months", "Findings", "`backfill`", "`results`", "`report`"]
    shapes = [(50, 50, 36), (500, 5, 36), (500, 50, 4), (500, 50, 36)]
    print_table("Wide monitors", headers, (row(*shape) for shape in shapes))


def long(folder):
    """One more day of a daily monitor, after short and long histories."""

    def row(days):
        workspace = Workspace(Path(tempfile.mkdtemp(dir=folder)))
        dates = np.datetime64("2026-01-01") - np.arange(days + 1)
        columns = {"day": dates.repeat(200)} | data.numeric(
            np.random.default_rng(0), 200 * len(dates), 5
        )
        pq.write_table(pa.table(columns), workspace.root / "rows.parquet", row_group_size=20_000)
        source = {"path": "../rows.parquet", "time_column": "day"}
        workspace.monitor(
            source=source, period="daily", score="score_4", features=list(columns)[1:]
        )
        workspace.baseline(str(dates[-1]), str(dates[-28]))
        config = ["--config", workspace.config]
        stored = timed(PSI, "backfill", "m", "--from", dates[-1], "--to", dates[1], *config)
        run = timed(PSI, "run", "m", "--period", dates[0], *config, repeats=5)
        return [f"{days:,}", f"{stored.seconds / days * 1000:.1f} ms", f"{run.seconds:.2f} s"]

    headers = ["Periods stored", "`backfill`, for each", "`run`"]
    print_table("Long histories", headers, map(row, (100, 1_000, 10_000)))


def dag(folder):
    """One period through `airflow dags test`, beside the same period through the command."""

    def row(rows):
        workspace = parquet_monitor(folder, [10_000, rows])
        airflow = Airflow(Path(folder), {"PSI_CONFIG": str(workspace.config)})
        airflow("db", "migrate")
        test = ("dags", "test", "psi_m", "--conf", '{"period": "2024-02"}')
        through_dag = best_of(2, lambda: airflow(*test))
        return [short(rows), f"{psi(workspace, *RUN).seconds:.1f} s", f"{through_dag:.1f} s"]

    headers = ["Rows of Parquet", "`psi run`", "`airflow dags test`"]
    print_table("Through the DAG", headers, map(row, (10_000, 10_000_000)))
    parsed = [f"{seconds:.2f} s" for seconds in dag_parsing.measure().values()]
    headers = ["One monitor", "200 monitors", "Difference", "Serialising 199 more"]
    print_table("Parsing", headers, [parsed])


def commands(folder):
    """Each command once, on the demo: 24 months of 3,600 rows, with expectations."""
    config = ["--config", f"{folder}/demo/config"]
    monitor = ["card_score", *config]
    steps = {
        "--help": [],
        "demo": [f"{folder}/demo"],
        "validate": config,
        "baseline create": [*monitor, "--version", "v2", "--from", "2025-07", "--to", "2025-12"],
        "baseline sensitivity": [*monitor, "--period", "2025-12"],
        "run": [*monitor, "--period", "2025-12"],
        "results": monitor,
        "alerts list": config,
        "report (HTML)": [*monitor, "--output", f"{folder}/report.html"],
        "report (workbook)": [*monitor, "--output", f"{folder}/report.xlsx"],
    }
    rows = (
        [f"psi {name}", *_cells(timed(PSI, *name.partition(" (")[0].split(), *arguments))]
        for name, arguments in steps.items()
    )
    print_table("Commands on the demo", ["Command", "Cost"], rows)
