"""The peer for whole commands: a short Polars script that only fits, or only counts.

polars_script.py fit FOLDER FIRST_DAY END_DAY
polars_script.py count FOLDER FIRST_DAY END_DAY
"""

import json
import sys
from datetime import date
from pathlib import Path

import polars as pl

task, folder, first, end = sys.argv[1], Path(sys.argv[2]), *map(date.fromisoformat, sys.argv[3:])
if any(folder.glob("*.csv")):
    rows = pl.scan_csv(folder / "*.csv", schema_overrides={"day": pl.Date})
else:
    rows = pl.scan_parquet(folder / "*.parquet")
rows = rows.filter(pl.col("day").is_between(first, end, closed="left"))
saved = folder.with_suffix(".edges.json")

if task == "fit":
    frame = rows.drop("day").collect()
    found = {
        name: frame.select(pl.col(name).quantile(k / 10).alias(str(k)) for k in range(1, 10)).row(0)
        for name in frame.columns
    }
    saved.write_text(json.dumps(found))
else:
    sums = [
        (pl.col(name) <= cut).sum().alias(f"{name} {i}")
        for name, cuts in json.loads(saved.read_text()).items()
        for i, cut in enumerate(cuts)
    ]
    by_month = rows.group_by(pl.col("day").dt.truncate("1mo")).agg(pl.len(), *sums)
    one_month = (end - first).days <= 31
    print(
        (rows.select(pl.len(), *sums) if one_month else by_month).collect(engine="streaming").shape
    )
