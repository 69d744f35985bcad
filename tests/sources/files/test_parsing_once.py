"""A command parses text files once, and gets from the copy what the files would give."""

import re
from datetime import date
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psi_tasks.config.source import FileOptions
from psi_tasks.core.bins import CategoryBins, NumericBins
from psi_tasks.sources.census import take_census
from psi_tasks.sources.duck import Duck
from psi_tasks.sources.files import open_files
from psi_tasks.sources.needs import Needs
from tests.support.workspace import psi


@pytest.fixture
def parses(monkeypatch):
    """The statements that read the files' rows, bar looks at the first few."""
    found = []
    for method in ("fetch", "stream"):

        def spy(database, sql, real=getattr(Duck, method)):  # noqa: B008
            text = str(sql)
            if re.search(r"FROM (cells|files)\b", text) and not re.search("^CREATE|LIMIT", text):
                found.append(text)
            return real(database, sql)

        monkeypatch.setattr(Duck, method, spy)
    return found


@pytest.fixture
def monthly(workspace):
    random = np.random.default_rng(0)
    for month in range(1, 5):
        rows = {
            "day": f"2024-0{month}-15",
            "score": random.normal(month, 1, 600),
            "kind": random.choice(["a", "b", f"new{month}"], 600),
            "product": "card",
            "unused": "x",
        }
        frame = pd.DataFrame(rows | {"bad": 1 * (rows["score"] > random.normal(month + 1, 1, 600))})
        (folder := workspace.root / f"rows/month=2024-0{month}").mkdir(parents=True)
        frame.to_csv(folder / "part.csv", index=False)
    return workspace


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"reference": {"previous": 1}, "cutoff": 1},
        {"outcome": {"column": "bad", "horizon": "1 month", "higher_score": "riskier"}},
        {"expectations": [{"type": "expect_column_values_to_not_be_null", "column": "unused"}]},
    ],
)
def test_each_command_parses_once(monthly, parses, more):
    source = {"path": "../rows", "time_column": "day", "where": "product = 'card'"}
    monthly.monitor(source=source, features=["kind"], **more)
    monthly.baseline("2024-01")
    monthly.psi("run", "m", "--period", "2024-04")
    monthly.psi("backfill", "m", "--from", "2024-02", "--to", "2024-04")
    assert len(parses) == 3
    checks = [set(result["checks"]) for result in monthly.results("--period", "2024-04")]
    assert "out_of_range" in checks[0]
    assert checks[1] == {"unseen_categories"}


def test_compare_parses_each_file_once(monthly, parses):
    psi("compare", *(monthly.root / f"rows/month=2024-0{month}/part.csv" for month in (1, 3)))
    assert len(parses) == 2


CELLS = [
    "1.50",
    "-0.0",
    "7",
    "1e-5",
    "0.1",
    "inf",
    "nan",
    "NA",
    "",
    " 2.5 ",
    "?",
    "12%",
    "oops",
]
DAYS = [
    "2024-01-05",
    "2024-02-05 10:00:00",
    "2023-06-01",
    "",
    "1900-01-01",
    "2031-01-01",
    "2024/2/7",
]


@settings(max_examples=10)
@given(
    st.lists(
        st.tuples(*map(st.sampled_from, (DAYS, CELLS, [*CELLS, "007", "9007199254740993"]))),
        max_size=8,
    ),
    st.sampled_from([(), ("?", "7")]),
)
def test_the_copy_gives_what_the_files_give(tmp_path_factory, late_rows, missing):
    path = tmp_path_factory.mktemp("rows") / "rows.csv"
    lines = ["day,fraction,whole", *["2024-01-09,0.25,3"] * 2200, *map(",".join, late_rows)]
    path.write_text("\n".join(lines) + "\n")
    bounds, today = [date(2024, month, 1) for month in (1, 2, 3)], date(2026, 1, 1)

    def seen(needs):
        options = FileOptions(missing=missing)
        with open_files(str(path), Path(), options, ZoneInfo("UTC"), "day", needs=needs) as table:
            found = [
                take_census(table, start, bounds[-1], today)
                for start in (bounds[0], date(2023, 1, 1))
            ]
            for bins in (
                NumericBins((0, 0.1, 1.5)),
                CategoryBins((("1.5",), ("7",), ("007",), ("9007199254740993",), ("0",))),
            ):
                for days in (bounds, [date(2023, 6, 1), bounds[0]]):
                    tally = table.rows(days).count(dict.fromkeys(["fraction", "whole"], bins))
                    profiles = map(tally.profile, range(len(days) - 1))
                    found += [(p.histograms, sorted(p.errors)) for p in profiles]
        return found

    assert seen(Needs(["fraction", "whole"], [bounds[0], bounds[-1]], today)) == seen(None)
