"""Real loans, with 2010 as the baseline and 2011 backfilled, against the plain-Python oracle."""

import csv
import gzip
import re
import sqlite3
from contextlib import closing
from datetime import date

import pandas as pd
import pytest
import sqlalchemy as sa
from pytest import approx

from psi_tasks import compare
from tests.support import oracle


def number_or_text(text):
    try:
        return float(text) if text else None
    except ValueError:
        return text


@pytest.fixture(scope="module")
def loans(real_data):
    with gzip.open(real_data / "lendingclub.csv.gz", "rt") as file:
        return [{k: number_or_text(v) for k, v in row.items()} for row in csv.DictReader(file)]


@pytest.fixture(scope="module")
def worked_by_hand(loans):
    """Each numeric feature's edges, and each month and feature's two rows of counts."""
    edges, counts = {}, {}
    windows = {
        window: [loan for loan in loans if loan["issue_d"].startswith(window)]
        for window in ["2010", *(f"2011-{month:02}" for month in range(1, 13))]
    }
    for name in list(loans[0])[1:]:
        values = {window: [loan[name] for loan in rows] for window, rows in windows.items()}
        if any(isinstance(value, str) for value in values["2010"]):
            kept = oracle.categories(values["2010"])
            by_window = {w: oracle.category_counts(v, kept) for w, v in values.items()}
        else:
            edges[name], heavy = oracle.numeric_bins(values["2010"])
            by_window = {w: oracle.numeric_counts(v, edges[name], heavy) for w, v in values.items()}
        reference = by_window.pop("2010")
        counts |= {(month, name): (reference, actual) for month, actual in by_window.items()}
    return edges, counts


@pytest.fixture(
    params=["sqlite", "parquet", "csv", pytest.param("postgresql", marks=pytest.mark.integration)]
)
def source(request, loans, real_data, workspace):
    frame = pd.DataFrame(loans)
    if request.param == "csv":
        return {"path": str(real_data / "lendingclub.csv.gz")}
    url = f"sqlite:///{workspace.warehouse}"
    if request.param != "sqlite":
        frame["issue_d"] = frame.issue_d.map(date.fromisoformat)
    if request.param == "parquet":
        frame.to_parquet(workspace.root / "loans.parquet")
        return {"path": "../loans.parquet"}
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").new_database()
    frame.to_sql("loans", sa.create_engine(url, poolclass=sa.NullPool), index=False)
    return {"url": url, "table": "loans"}


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump())


def test_every_source_gives_the_oracles_edges_counts_and_psi(
    workspace, source, loans, worked_by_hand
):
    edges, counts = worked_by_hand
    source["time_column"] = "issue_d"
    workspace.monitor(source=source, score="int_rate", features=list(loans[0])[1:])
    workspace.baseline("2010-01", "2010-12")
    backfill = ["backfill", "m", "--from", "2011-01", "--to", "2011-12"]
    workspace.psi(*backfill)

    frozen = workspace.job().baseline("v1").bins
    assert {name: list(frozen[name].edges) for name in edges} == edges
    listed = workspace.results()
    results = {(r["period"], r["feature"]): r for r in listed}
    assert len(listed) == len(results) == len(counts) == 12 * 25
    for key, (expected, actual) in counts.items():
        found = [(b["expected_count"], b["actual_count"]) for b in results[key]["bins"]]
        assert list(filter(any, found)) == list(filter(any, zip(expected, actual, strict=True)))
        assert results[key]["psi"] == approx(oracle.psi(expected, actual), abs=1e-12)

    # The largest loan grew. The PSI cannot see it, and the check does.
    amount = results["2011-03", "loan_amnt"]
    assert (amount["band"], amount["status"]) == ("stable", "warn")
    assert amount["checks"] == ["out_of_range"]
    assert results["2011-12", "int_rate"]["psi"] == approx(0.408, abs=5e-4)

    before = dump(workspace.root / "psi.db")
    workspace.psi(*backfill)
    assert dump(workspace.root / "psi.db") == before
    workspace.psi(*backfill, "--recount")
    assert workspace.results() == listed


@pytest.mark.parametrize(
    ("window", "period", "feature", "said"),
    [
        ("2010", "2011-02", "loan_amnt", r"% above 25000, up to 35000"),
        ("2009", "2010-05", "term", r": \d+\.\d% above 36, up to 60"),
    ],
)
def test_out_of_range_says_which_side_and_how_far(real_data, window, period, feature, said):
    loans = pd.read_csv(real_data / "lendingclub.csv.gz", usecols=["issue_d", feature])
    sides = (loans[feature][loans.issue_d.str.startswith(start)] for start in (window, period))
    explanation = compare(*sides).summary.explanation[0]
    assert re.search(said, explanation) and "below" not in explanation
