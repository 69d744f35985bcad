"""The hosted warehouses' statements are built and parsed. Nothing here connects to one."""

from dataclasses import dataclass
from datetime import date
from zoneinfo import ZoneInfo

import pytest
import sqlglot
from sqlglot import exp

from psi_tasks.config import Source
from psi_tasks.core.bins import CategoryBins, NumericBins
from psi_tasks.core.errors import PsiError, cause
from psi_tasks.sources.census import take_census
from psi_tasks.sources.columns import Column, Columns
from psi_tasks.sources.dialects import SERVERS, Dialect
from psi_tasks.sources.table import Table
from tests.sources.warehouses.test_values import NAMES, TEXTS

CLOUD = ["snowflake", "bigquery", "databricks", "redshift"]
KINDS = ["float", "decimal", "integer", "boolean", "text", "date", "timestamp", "zoned"]
MONTHS = [date(2024, month, 1) for month in (1, 2, 3)]


@dataclass
class Unconnected:
    """A database that has one column of each kind, and gives every statement the same answer."""

    dialect: Dialect
    answer: tuple = (("2024-01-15T10:00:00Z",),)
    relation = "t"
    label = "t"

    def describe(self):
        return Columns([*(Column(k, k) for k in KINDS), *(Column(n, "float") for n in NAMES)])

    def fetch(self, sql):
        return self.answer


def dry_table(name, time_column="date"):
    table = Table(Unconnected(SERVERS[name]), "1 = 1", time_column, ZoneInfo("Asia/Shanghai"))
    table.dry_run = True
    return table


def parsed(table, name):
    return [sqlglot.parse_one(sql, read=name) for sql in table.statements]


@pytest.mark.parametrize("time_column", ["date", "timestamp", "zoned", "text"])
@pytest.mark.parametrize("name", CLOUD)
def test_every_kind_of_statement_parses_and_filters_on_the_bare_column(name, time_column):
    table = dry_table(name, time_column)
    rows = table.rows(MONTHS)
    table.refuse_stray_times(MONTHS)
    table.row_counts(MONTHS)
    take_census(table, MONTHS[0], MONTHS[-1], date(2024, 6, 1))
    rows.count(dict.fromkeys(KINDS[:4], NumericBins((0.1,))), ["text", "boolean"])
    rows.count(dict.fromkeys(KINDS[:6], CategoryBins((("1",), (str(2**60),), ("-inf",)))))
    rows.frequencies({"text": ()})
    with pytest.raises(PsiError):  # A dry run has no values to rank.
        rows._at("decimal", [-1.0], [1, 5])
    assert len(table.statements) >= 9
    for tree in parsed(table, name):
        bounded = [c.this for c in tree.find_all(exp.GTE) if c.find_ancestor(exp.Where)]
        assert any(isinstance(side, exp.Column) and side.name == time_column for side in bounded)
        assert not list(tree.find_all(exp.Anonymous)), "a function that the parser does not know"


@pytest.mark.parametrize("name", CLOUD)
def test_awkward_names_and_categories_are_read_back_unchanged(name):
    table = dry_table(name)
    names = [n for n in NAMES if name != "bigquery" or "." not in n]  # It allows no such column.
    bins = dict.fromkeys(names, NumericBins()) | {"text": CategoryBins((tuple(TEXTS),))}
    table.rows().count(bins)
    (tree,) = parsed(table, name)
    compared = []
    for equality in tree.find_all(exp.EQ):
        if in_hex := equality.right.find(exp.HexString):
            compared.append(bytes.fromhex(in_hex.name).decode())
        elif equality.right.is_string:
            compared.append(equality.right.name)
    assert sorted(compared) == sorted(text + SERVERS[name].text_end for text in TEXTS)
    assert {c.name for c in tree.find_all(exp.Column) if c.table == "src"} == set(bins)


def test_the_mark_that_protects_trailing_spaces_on_redshift_is_taken_off_again():
    database = Unconnected(SERVERS["redshift"], ((0, "a |", 2), (0, "a|", 3), (0, "||", 1)))
    rows = Table(database, None, None, ZoneInfo("UTC")).rows()
    assert rows.frequencies({"text": ()}) == {(0, "text"): {"a ": 2, "a": 3, "|": 1}}


@pytest.mark.parametrize(
    ("name", "table", "parts"),
    [
        ("snowflake", "prod.Risk.scores", ["PROD", "RISK", "SCORES"]),
        ("snowflake", 'risk."my.scores"', ["RISK", "my.scores"]),
        ("bigquery", "my-project.risk.scores", ["my-project", "risk", "scores"]),
        ("bigquery", "`my-project.risk.scores`", ["my-project", "risk", "scores"]),
        ("databricks", "main.risk.评分", ["main", "risk", "评分"]),
        ("redshift", "risk.scores", ["risk", "scores"]),
    ],
)
def test_a_table_is_named_as_its_warehouse_expects(name, table, parts):
    relation = SERVERS[name].relation(Source(url="x://", table=table, time_column="day"))
    found = sqlglot.parse_one(f"SELECT 1 FROM {relation}", read=name).find(exp.Table)
    assert [part.name for part in found.parts] == parts


@pytest.mark.heavy
@pytest.mark.isolated
@pytest.mark.parametrize("name", CLOUD)
def test_the_extra_provides_the_driver_for_a_plain_url(name, tmp_path):
    from psi_tasks.config import Endpoint
    from psi_tasks.connections import database_url

    url = database_url(Endpoint(url=f"{name}://"), tmp_path)
    assert url.get_backend_name() in SERVERS
    assert callable(url.get_dialect().import_dbapi().connect)


def test_snowflakes_reason_is_taken_from_its_second_line():
    said = "002003 (42S02): SQL compilation error:\nObject 'SCORES' does not exist."
    assert cause(Exception(said)).endswith("error: Object 'SCORES' does not exist")
