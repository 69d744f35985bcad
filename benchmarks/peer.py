"""The peers' side. It runs in an environment of its own, and prints the seconds of its work.

peer.py compare TOOL EXPECTED.parquet ACTUAL.parquet
peer.py files EXPECTED ACTUAL
peer.py sql URL
peer.py auc ROWS.parquet, which prints the AUC
"""

import sys
import time

import numpy as np
import pandas as pd


def evidently():
    from evidently.legacy.calculations.stattests import psi_stat_test
    from evidently.legacy.core import ColumnType

    def one(a, b):
        kind = ColumnType.Numerical if a.dtype.kind == "f" else ColumnType.Categorical
        if a.hasnans or b.hasnans:  # It cannot take NULLs.
            a, b = a.dropna(), b.dropna()
        return psi_stat_test(a, b, kind, 0.1).drift_score

    return lambda a, b: [one(a[name], b[name]) for name in a]


def feature_engine():
    from feature_engine.selection import DropHighPSIFeatures

    def run(a, b):
        both = pd.concat([a, b], ignore_index=True)
        return DropHighPSIFeatures(split_frac=0.5, bins=10).fit(both).psi_values_

    return run


def toad():
    import toad

    def run(a, b):
        combiner = toad.transform.Combiner().fit(a, method="quantile", n_bins=10)
        return toad.metrics.PSI(combiner.transform(b), combiner.transform(a))

    return run


def polars_ds():
    import polars as pl
    import polars_ds as pds

    def run(a, b):
        both = pl.concat([a, b.rename(lambda name: f"new {name}")], how="horizontal")
        return both.select(pds.psi(f"new {name}", name).alias(name) for name in a.columns)

    return run


def rapidstats():
    from rapidstats.drift import psi

    return lambda a, b: [psi(a[name], b[name], bin_count=10) for name in a.columns]


def digitize():
    def one(a, b):
        edges = np.unique(np.quantile(a, np.arange(1, 10) / 10))
        p, q = (np.bincount(np.digitize(x, edges), minlength=10) / len(x) for x in (a, b))
        p, q = np.maximum(p, 1e-4), np.maximum(q, 1e-4)
        return ((q - p) * np.log(q / p)).sum()

    return lambda a, b: [one(a[name].to_numpy(), b[name].to_numpy()) for name in a]


def load(task, arguments):
    if task == "sql":
        import sqlalchemy as sa

        engine = sa.create_engine(arguments[0])
        query = "SELECT * FROM scores WHERE day >= '2024-0{}-01' AND day < '2024-0{}-01'"
        frames = [pd.read_sql(query.format(month, month + 1), engine) for month in (1, 2)]
    else:
        frames = [(pd.read_csv if ".csv" in p else pd.read_parquet)(p) for p in arguments]
    return [frame.drop(columns="day") for frame in frames]


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main(task, *arguments):
    if task == "compare":
        on_polars = (polars_ds, rapidstats)
        tools = (evidently, feature_engine, toad, digitize, *on_polars)
        tool = next(tool for tool in tools if tool.__name__ == arguments[0])
        run, frames = tool(), load(task, arguments[1:])
        if tool in on_polars:  # Each is given the frames that it was made for.
            import polars as pl

            frames = list(map(pl.from_pandas, frames))
        print(min(seconds(lambda: run(*frames)) for _ in range(7)))
    elif task == "auc":
        from sklearn.metrics import roc_auc_score

        rows = pd.read_parquet(arguments[0], columns=["score", "bad"])
        print(roc_auc_score(rows.bad, rows.score))
    else:
        run = evidently()
        print(seconds(lambda: run(*load(task, arguments))))


if __name__ == "__main__":
    main(*sys.argv[1:])
