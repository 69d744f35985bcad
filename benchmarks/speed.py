"""The product against its peers, on the same rows in the same run."""

import io
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import psycopg
import pyarrow.csv

from benchmarks import data
from benchmarks.harness import (
    PSI,
    best_of,
    parquet_monitor,
    peer,
    print_table,
    psi,
    short,
    tables,
    timed,
    watch,
)
from psi_tasks import compare
from tests.support.postgres import running_postgres
from tests.support.workspace import Workspace

RUN = ("run", "m", "--period", "2024-02")


def in_memory(folder):
    def row(rows, draw, label, tools):
        root = parquet_monitor(folder, [rows, rows], draw).root
        files = [root / "0.parquet", root / "1.parquet"]
        frames = [pd.read_parquet(file).drop(columns="day") for file in files]
        ours = best_of(7, lambda: compare(*frames).summary)
        theirs = [float(peer("compare", tool, *files).printed) for tool in tools]
        cells = [f"{t:.3f} s ({t / ours:.1f}×)" for t in theirs] + [""] * (
            len(everyone) - len(tools)
        )
        return [f"{short(rows)}{label}", f"{ours:.3f} s", *cells]

    everyone = ["evidently", "polars_ds", "rapidstats", "digitize", "feature_engine", "toad"]
    cases = [(rows, data.numeric, "", everyone) for rows in (1_000, 100_000, 1_000_000)]
    cases.append((1_000_000, data.messy, ", with NULLs and text", everyone[:1]))
    headers = ["Rows a side", "psi-tasks", "Evidently", "polars-ds", "rapidstats"]
    headers += ["np.digitize", "feature-engine", "toad"]
    print_table("`compare`, in memory", headers, (row(*case) for case in cases))


def _versus(label, ours, theirs):
    return [
        label,
        f"{ours.seconds:.2f} s",
        f"{theirs.seconds:.1f} s",
        f"{theirs.seconds / ours.seconds:.1f}×",
        f"{float(theirs.printed) / ours.seconds:.1f}×",
        f"{ours.megabytes:,.0f} MB",
        f"{theirs.megabytes:,.0f} MB",
    ]


def _on_parquet(folder, rows, draw=data.numeric, label="", **settings):
    workspace = parquet_monitor(folder, [max(rows // 10, 1000), rows], draw, **settings)
    files = [workspace.root / f"{month}.parquet" for month in (0, 1)]
    theirs = peer("files", *files, repeats=2)
    return _versus(f"`run`, {short(rows)} rows of Parquet{label}", psi(workspace, *RUN), theirs)


def _on_csv(folder, rows):
    files = [Path(folder) / f"{month}.csv" for month in (0, 1)]
    for month, file in enumerate(files):
        pyarrow.csv.write_csv(next(tables(month, rows, data.messy)), file)
    ours = timed(PSI, "compare", *files, repeats=2)
    return _versus(f"`compare`, two CSV files of {short(rows)} rows", ours, peer("files", *files))


def _on_database(folder, engine, url, load, rows):
    """The table has an index on its time column, as a warehouse table would."""
    chunks = [*tables(0, rows // 10), *tables(1, rows)]
    names = chunks[0].column_names[1:]
    columns = ", ".join(f"{name} DOUBLE PRECISION" for name in names)
    load(f"CREATE TABLE scores (day DATE, {columns})", chunks)
    workspace = Workspace(Path(tempfile.mkdtemp(dir=folder)))
    watch(workspace, {"url": url, "table": "scores"}, names)
    label = f"`run`, {short(rows)} rows in {engine}"
    return _versus(label, psi(workspace, *RUN), peer("sql", url, repeats=2))


def on_sqlite(folder, rows):
    path = Path(folder) / "warehouse.db"

    def load(create, chunks):
        with closing(sqlite3.connect(path)) as connection:
            connection.execute(create)
            for chunk in chunks:
                frame = chunk.to_pandas().astype({"day": str})
                frame.to_sql("scores", connection, if_exists="append", index=False)
            connection.execute("CREATE INDEX by_day ON scores (day)")

    return _on_database(folder, "SQLite", f"sqlite:///{path}", load, rows)


def on_postgres(folder, rows):
    def load(create, chunks):
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(create)
            for chunk in chunks:
                pyarrow.csv.write_csv(chunk, text := io.BytesIO())
                with connection.cursor().copy("COPY scores FROM STDIN CSV HEADER") as copy:
                    copy.write(text.getvalue())
            connection.execute("CREATE INDEX ON scores (day)")
            connection.execute("VACUUM ANALYZE scores")

    with running_postgres() as server:
        url = server.new_database()
        return _on_database(folder, "PostgreSQL", url, load, rows)


def whole_process(folder):
    def rows():
        yield _on_parquet(folder, 10_000)
        yield _on_parquet(folder, 1_000_000)
        yield _on_parquet(folder, 10_000_000)
        label = ", with NULLs, text and segments"
        yield _on_parquet(folder, 5_000_000, data.messy, label, segments=["channel"])
        yield on_postgres(folder, 2_000_000)
        yield on_sqlite(folder, 2_000_000)
        yield _on_csv(folder, 1_000_000)

    headers = ["Work", "psi-tasks", "pandas + Evidently", "Ratio", "Without the peer's imports"]
    print_table("Whole processes", [*headers, "Our memory", "Peer's memory"], rows())
