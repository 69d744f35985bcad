"""No cell of a user's table is stored or sent, other than the name of a category."""

import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pytest
import sqlalchemy as sa

from psi_tasks.core.errors import cause, reason
from psi_tasks.sources.personal import looks_personal
from tests.support.months import month

PEOPLE = range(150)
PERSONAL = {
    "customerEmail": [f"u{i}" for i in PEOPLE],
    "full_name": [f"Given{i % 40} Family" for i in PEOPLE],
    "姓名": [f"张{chr(0x4E00 + i % 40)}" for i in PEOPLE],
    "手机号": [55_000_000 + i for i in PEOPLE],
    "Home address 1": [f"{i % 30} High Street" for i in PEOPLE],
    "c1": [f"user{i % 20}@example.com" for i in PEOPLE],
    "c2": [13_800_138_001 + 7 * i for i in PEOPLE],
    "c3": [f"11010119900307{i:03}X" for i in PEOPLE],
    "c4": [110_101_199_003_070_001 + i for i in PEOPLE],
    "c5": [4_111_111_111_111_111 + 18 * i for i in PEOPLE],
    "c6": [f"6222 0212 3456 {i % 30:04}" for i in PEOPLE],
    "c7": [f"(415) 555-{i % 30:04}" for i in PEOPLE],
    "c8": [None if i % 3 else 4_155_550_101.0 + i for i in PEOPLE],
}
INPUTS = {
    "income": [20_000 + 731 * i for i in PEOPLE],
    "revenue": [int(1.05**i * 10**8) + 1 for i in PEOPLE],
    "has_phone": [i % 2 for i in PEOPLE],
    "own_telephone": [("yes", "no")[i % 2] for i in PEOPLE],
    "email_domain": [f"mail{i % 9}.com" for i in PEOPLE],
    "months_at_address": list(PEOPLE),
    "product_name": [f"product {i % 9}" for i in PEOPLE],
    "手机品牌": [f"牌{i % 9}" for i in PEOPLE],
    "addr_state": [f"S{i % 40}" for i in PEOPLE],
}


@pytest.mark.parametrize("kind", ["sqlite", "csv", "parquet"])
def test_init_leaves_out_what_looks_personal_and_says_so(workspace, kind):
    frame = pd.concat([pd.DataFrame(PERSONAL | INPUTS)] * 10)
    if kind == "sqlite":
        workspace.load("2024-01", **frame)
        source = ["--url", f"sqlite:///{workspace.warehouse}", "--table", "scores"]
    else:
        source = ["--path", workspace.root / f"rows.{kind}"]
        getattr(frame.assign(day="2024-01-15"), f"to_{kind}")(source[1], index=False)
    said = workspace.psi("init", "m", *source, "--time-column", "day").err
    assert workspace.job().monitor.feature_names == list(INPUTS)
    assert all(f"Left out {name}: looks personal" in said for name in PERSONAL)
    written = (workspace.config / "monitors/m.yaml").read_text("utf-8")
    assert written.count("left out (looks personal") == len(PERSONAL)


@pytest.mark.parametrize("name", ["lendingclub", "loans_outcomes", "bikes"])
def test_no_column_of_the_real_data_looks_personal(real_data, name):
    frame = pd.read_csv(real_data / f"{name}.csv.gz", dtype=str, nrows=2000)
    assert not [c for c in frame if looks_personal(c, frame[c].value_counts().to_dict())]


SECRET = "Wang Fang 110101199003077777 wang@example.com"


def assert_untold(workspace, webhook, says):
    workspace.psi("run", "m", "--period", "2024-02", status=None)
    told = "".join(webhook.texts("oncall"))
    assert says in told
    if (workspace.root / "psi.db").exists():
        with closing(sqlite3.connect(workspace.root / "psi.db")) as store:
            told += "".join(store.iterdump())
    assert not [part for part in ("Wang", "Fang", "1101011990", "wang@") if part in told]


@pytest.fixture
def paging(workspace, webhook):
    workspace.load("2024-01", **month(1, 200), note="7")
    workspace.load("2024-02", **month(2, 200), note="7")
    workspace.settings(channels={"oncall": webhook.url("oncall")})
    workspace.monitor(notify={"page": ["oncall"]})
    workspace.baseline("2024-01")
    return workspace


def watch(workspace, source, **settings):
    workspace.monitor(
        source=source | {"time_column": "day"}, notify={"page": ["oncall"]}, **settings
    )


@pytest.mark.parametrize(
    "column, rows, says",
    [
        ("score", "rowid = 300", "shaped like 'xxxx xxxx 999999999999999999 xxxx@"),
        ("day", "rowid = 300", "mixes forms"),
        ("day", "true", "cannot be read"),
    ],
)
def test_a_stray_cell_in_a_table_is_described_and_not_quoted(paging, webhook, column, rows, says):
    paging.sql(f"UPDATE scores SET {column} = '{SECRET}' WHERE {rows}")
    assert_untold(paging, webhook, says)


@pytest.mark.parametrize(
    "line, where, says",
    [
        (f"{SECRET},1,7", None, "no date in a known form"),
        (f"{SECRET},1,7,more", None, "row 201 below the header has more cells"),
        (f"2024-02-05,{SECRET},7", "score > 0", "not a number"),
        (f"2024-02-05,1,{SECRET}", "CAST(note AS INTEGER) > 0", "Could not convert string"),
    ],
)
def test_a_stray_cell_in_a_file_is_quoted_on_the_terminal_alone(paging, webhook, line, where, says):
    lines = ["day,score,note", *(f"2024-02-05,{600 + i},07" for i in range(200)), line]
    paging.write("rows.csv", "\n".join(lines))
    watch(paging, {"path": "rows.csv", "where": where})
    assert_untold(paging, webhook, says)
    assert "Wang Fang" in paging.psi("run", "m", "--period", "2024-02", status=None).err


@pytest.mark.parametrize(
    "kind", ["duckdb", pytest.param("postgresql", marks=pytest.mark.integration)]
)
def test_an_engines_cast_error_is_told_without_its_value(paging, webhook, request, kind):
    fill = f"CREATE TABLE t AS SELECT DATE '2024-02-05' AS day, '{SECRET}' AS score"
    if kind == "duckdb":
        url = f"duckdb:///{paging.root}/w.duckdb"
        with duckdb.connect(paging.root / "w.duckdb") as connection:
            connection.execute(fill)
    else:
        url = request.getfixturevalue("postgres").new_database()
        with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
            connection.exec_driver_sql(fill)
    watch(paging, {"url": url, "query": "SELECT day, CAST(score AS INTEGER) AS score FROM t"})
    assert_untold(paging, webhook, "may quote a cell")


@pytest.mark.parametrize(
    "said, kept",
    [
        ('invalid input syntax for type integer: "{}"', "invalid input syntax for type integer"),
        ("(1292, \"Truncated incorrect DOUBLE value: '{}'\")", "Truncated incorrect"),
        ("Code: 6. DB::Exception: Cannot parse string '{}' as Int32", "Cannot parse string"),
        ("100038 (22018): Numeric value '{}' is not recognized", "Numeric value"),
        ("400 Bad int64 value: {}", "400"),
        ("Value cannot be cast to date: {} server", "Value cannot be cast to date"),
        ("Invalid Input Error: {}", "Invalid Input Error"),
        ("could not convert string to float: '{}'", "could not convert string to float"),
        ("'{}'", "Exception"),
        ("Error in a function:\n{}", "Error in a function"),
    ],
)
@pytest.mark.parametrize("value", [SECRET, "wang@example.com", "110101199003077777", "王芳"])
def test_a_librarys_message_is_cut_where_a_value_could_start(said, kept, value):
    told = reason(Exception(said.format(value)))
    assert kept in told
    assert value[:2] not in told.removeprefix("100038")


@pytest.mark.parametrize(
    "said",
    [
        "canceling statement due to statement timeout",
        'column "prodcut" does not exist',
        "002003 (42S02): SQL compilation error:\nObject 'SCORES' does not exist or not authorized",
        "000904 (42000): SQL compilation error: error line 1 at position 7\ninvalid identifier 'X'",
    ],
)
def test_a_message_about_no_value_is_kept_whole_with_its_next_line(said):
    assert cause(Exception(said)) == reason(Exception(said)) == said.replace("\n", " ")
