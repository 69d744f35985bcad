"""Outcomes from files and SQLite. tests/sources/warehouses holds every engine to one oracle."""

import json
import math
import sqlite3
from contextlib import closing, contextmanager
from datetime import date
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from psi_tasks.config import Source
from psi_tasks.config.outcome import Outcome
from psi_tasks.config.strict import build
from psi_tasks.core.bins import Cut, NumericBins
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.outcomes import OutcomeCounts, OutcomeReference, Scale
from psi_tasks.core.periods import Period
from psi_tasks.method.outcomes.judge import judge_cohort
from psi_tasks.sources import open_table
from psi_tasks.sources.outcomes import count_cohorts, count_reference, open_labels
from psi_tasks.sources.outcomes.slots import SlotFinder
from tests.support.auc import row_auc

JANUARY, SCALE = [Period.named("2024-01")], Scale((), NumericBins(), True)
LEAST = {"column": "bad", "horizon": "1 month", "higher_score": "riskier"}


@contextmanager
def labelled(folder, source, **settings):
    source = Source(**{"time_column": "day"} | source)
    with (
        open_table(source, ZoneInfo("UTC"), folder) as table,
        open_labels(table, Outcome(**LEAST | settings), source, folder) as rows,
    ):
        yield rows


def totals(folder, source, **settings):
    """January's goods, bads and unlabelled rows, or its error."""
    with labelled(folder, source, **settings) as rows:
        (cohort,) = count_cohorts(rows, "score", SCALE, JANUARY)
    return cohort.error or tuple(map(sum, cohort.counts[""][:3]))


def in_sqlite(folder, *rows):
    with closing(sqlite3.connect(folder / "rows.db")) as connection, connection:
        connection.execute("CREATE TABLE t (day DEFAULT '2024-01-05', id, score, bad, known)")
        connection.executemany("INSERT INTO t (id, score, bad, known) VALUES (?, ?, ?, ?)", rows)
    return {"url": "sqlite:///rows.db", "table": "t"}


@pytest.mark.parametrize(
    ("score", "first", "settings"),
    [
        ("sub_grade_rank", "2007-06", {"known_at": "outcome_d", "horizon": "24 months"}),
        # Earlier months' rates are ones that the baseline never had, so some share a bin.
        ("int_rate", "2010-01", {}),
    ],
)
def test_each_real_cohorts_auc_is_that_of_its_rows(real_data, score, first, settings):
    source = {"path": "loans_outcomes.csv.gz", "time_column": "issue_d"}
    months = Period.named(first).through(Period.named("2011-12"))
    with labelled(real_data, source, **settings) as rows:
        reference = count_reference(rows, score, None, months[-24:-12], (), date(2020, 1, 1))
        cohorts = count_cohorts(rows, score, reference.scale, months)
    assert OutcomeReference.from_document(json.loads(json.dumps(reference.document))) == reference
    loans = pd.read_csv(real_data / source["path"], parse_dates=["issue_d", "outcome_d"])
    if settings:
        loans["bad"] &= loans.outcome_d < loans.issue_d + pd.DateOffset(months=25)
    for cohort, (month, own) in zip(
        cohorts, loans[loans.issue_d >= first].groupby("issue_d"), strict=True
    ):
        (result,) = judge_cohort(reference, cohort)
        assert (result.rows, result.bads) == (len(own), own.bad.sum())
        if own.bad.any():
            assert result.auc == pytest.approx(row_auc(own[score], own.bad), abs=1e-3), month


@pytest.mark.parametrize(
    ("early", "late", "form"),
    [
        ("2024-02", "2024-03", None),
        ("202402", "202403", None),
        ("29/02/2024", "01/03/2024", None),
        ("29FEB2024", "01MAR2024", None),
        ("02/03/2024", "03/02/2024", "%m/%d/%Y"),
    ],
)
@pytest.mark.parametrize("joined", [False, True])
def test_known_at_in_a_file_is_read_as_a_time_column_is(tmp_path, early, late, form, joined):
    day = "01/05/2024" if form else "2024-01-05"
    cells = [f"1,{early}", f"1.0,{late}", "TRUE,", "0,", "NA,"]
    lines = "".join(f"{day},{i},1,{text}\n" for i, text in enumerate(cells))
    (tmp_path / "rows.csv").write_text(f"day,id,score,bad,known\n{lines}")
    source = {"path": "rows.csv", "date_format": form}
    join = source | {"key": "id"} if joined else None
    assert totals(tmp_path, source, known_at="known", join=join) == (2, 1, 2)


def test_sqlite_rows_join_a_file_whose_keys_are_floats_and_a_row_with_no_key_is_not_good(tmp_path):
    source = in_sqlite(tmp_path, *[(key, 1, None, None) for key in (10**15, 2, 3, None)])
    labels = pd.DataFrame({"id": [1e15, 2.5, np.nan, np.nan], "bad": 1})
    labels.to_parquet(tmp_path / "bads.parquet")
    labels[:0].to_parquet(tmp_path / "none.parquet")
    for path, expected in (("bads.parquet", (2, 1, 1)), ("none.parquet", (3, 0, 1))):
        join = {"path": path, "key": "id"}
        assert totals(tmp_path, source, join=join, unmatched="good") == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ((2, "secret", 0, None), "'score' holds text"),
        ((2, 1, "secret", None), "'bad' is not 0, 1"),
        ((2, 1, 1, "01/02/2024"), "'known' mixes forms of time"),
    ],
)
def test_a_stray_cell_is_an_error_that_does_not_quote_it(tmp_path, row, message):
    source = in_sqlite(tmp_path, *[(1, 1, 1, "2024-02-01")] * 3, row)
    error = totals(tmp_path, source, known_at="known")
    assert message in error and "secret" not in error


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"column": "bda"}, "outcome.column: There is no column 'bda'"),
        ({"known_at": "when"}, "outcome: There is no column 'when'"),
        ({"known_at": "known", "horizon": "10 days"}, "holds months"),
        ({"join": {"table": "t", "key": "loan"}}, "outcome.join.key, in t in .*no column 'loan'"),
    ],
)
def test_settings_that_do_not_fit_the_table_are_named(tmp_path, settings, message):
    with pytest.raises(ConfigError, match=message):
        totals(tmp_path, in_sqlite(tmp_path, (1, 1, 1, 202402)), **settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"horizon": 12}, "not a horizon"),
        ({"horizon": "999 years"}, "over 50 years"),
        ({"higher_score": "safer", "probability": True}, "needs `higher_score: riskier`"),
        ({"unmatched": "good"}, "only for `join`"),
        ({"join": {"key": "id"}}, "exactly one of: table, query, path"),
        ({"join": {"key": "id", "table": "t", "sheet": "s"}}, "`sheet` is only for `path`"),
    ],
)
def test_settings_that_make_no_sense_are_refused(settings, message):
    with pytest.raises(ConfigError, match=message):
        build(Outcome, LEAST | settings, "outcome")


@pytest.mark.parametrize(
    ("period", "horizon", "day"),
    [
        ("2024-01", "12 months", date(2025, 2, 1)),
        ("2024-01-30", "1 month", date(2024, 2, 29)),
        ("2024-Q4", "90 days", date(2025, 4, 1)),
    ],
)
def test_a_cohort_is_pending_until_its_end_plus_the_horizon(period, horizon, day):
    wait, cohort = Outcome(**LEAST | {"horizon": horizon}).wait, Period.named(period)
    assert wait.is_pending(cohort, day - date.resolution) and not wait.is_pending(cohort, day)


def test_counts_are_read_back_from_their_line_of_text():
    counts = OutcomeCounts((1, 2), (3, 4), (5, 6), (0.1 + 0.2, 0.0), 7)
    assert counts.pack() == "1 2 | 3 4 | 5 6 | 0.30000000000000004 0.0 | 7"
    assert OutcomeCounts.unpack(counts.pack()) == counts


@given(st.sets(st.tuples(st.floats(allow_nan=False, allow_infinity=False), st.booleans())))
def test_the_grid_finds_the_slot_that_trying_every_cut_finds(pairs):
    cuts = sorted(Cut(*pair) for pair in pairs)
    values = [math.nextafter(c.value, to) for c in cuts for to in (-math.inf, c.value, math.inf)]
    values += [0.0, -math.inf, math.inf]
    passed = [sum(v > c.value if c.inclusive else v >= c.value for c in cuts) for v in values]
    assert SlotFinder(cuts)(np.array(values)).tolist() == passed
