"""In SQLite any column may hold any type."""

import random
import sqlite3
from contextlib import closing

import pytest

from psi_tasks.core.bins import NumericBins
from psi_tasks.core.errors import PsiError
from psi_tasks.sources import sqlite
from tests.sources.warehouses.oracle import JANUARY, numeric_histogram, opened

BATCH = 100
_RANDOM = random.Random(4)
REALS = [_RANDOM.gauss(0, 1) * 10 ** _RANDOM.randint(-20, 20) for _ in range(450)]
# Every value is an edge, so one that is read an ulp off lands in another bin.
EXACT = [NumericBins(tuple(sorted(REALS)), side) for side in ("left", "right")]


@pytest.fixture
def table_of(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "batch_rows", lambda select: BATCH)

    def load(declared, *columns):
        path = tmp_path / "mixed.db"
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute(f"CREATE TABLE t (day DEFAULT '2024-01-15', x {declared}, y REAL)")
            rows = zip(columns[0], columns[-1], strict=True)
            connection.executemany("INSERT INTO t (x, y) VALUES (?, ?)", rows)
        return opened({"url": f"sqlite:///{path}", "table": "t", "time_column": "day"})

    return load


def with_value(value, position):
    return [*REALS[:position], value, *REALS[position:]]


@pytest.mark.parametrize("declared", ["REAL", "NUMERIC", ""])
@pytest.mark.parametrize("position", [0, 50, BATCH - 1, BATCH, 333])
def test_blank_text_among_numbers_is_missing_and_no_digit_is_lost(table_of, declared, position):
    with table_of(declared, with_value("", position), with_value("n/a", 420)) as table:
        for bins in EXACT:
            counted = table.rows(JANUARY).count({"x": bins, "y": bins}).profile().histograms[""]
            assert counted == dict.fromkeys("xy", numeric_histogram([*REALS, None], bins))


@pytest.mark.parametrize("position", [0, 333])
@pytest.mark.parametrize("odd", ["twelve", b"\xff\x00"])
def test_a_word_or_bytes_among_numbers_fails_that_feature_alone(table_of, odd, position):
    with table_of("REAL", with_value(odd, position), with_value(None, 0)) as table:
        profile = table.rows(JANUARY).count(dict.fromkeys("xy", EXACT[0])).profile()
    assert "is numeric but holds" in profile.errors["x"]
    assert profile.histograms[""] == {"y": numeric_histogram([*REALS, None], EXACT[0])}


@pytest.mark.parametrize("declared", ["INTEGER", "NUMERIC", ""])
def test_codes_keep_their_names_whatever_type_each_is_stored_as(table_of, declared):
    codes = [2**53 + 1] * 150 + [2**53, 1, 1.0, "1", 2.5, "A7", None] * 30
    with table_of(declared, codes) as table:
        found = table.rows(JANUARY).frequencies({"x": ()})
    assert found == {(0, "x"): {str(2**53 + 1): 150, str(2**53): 30, "1": 90, "2.5": 30, "A7": 30}}


def test_a_column_without_a_type_is_judged_by_its_first_values(table_of):
    with table_of("", [None] * 200 + ["a", "b", 1]) as table:
        assert table.columns.find("x").kind == "text"


def test_the_file_cannot_be_written(table_of):
    with table_of("REAL", REALS) as table, pytest.raises(PsiError, match="readonly"):
        table.database.fetch("DELETE FROM t")
