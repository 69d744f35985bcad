import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa

from psi_tasks import expectations
from psi_tasks.core.periods import Period
from tests.support.months import month, run

IN_RANGE = {"type": "expect_column_values_to_be_between", "column": "score", "max_value": 900}


def rule(kind, **arguments):
    return {"type": f"expect_{kind}", **arguments}


RULES = [
    (rule("column_values_to_be_between", column="score", min_value=0, max_value=199), ""),
    (rule("column_values_to_be_between", column="SCORE", min_value=10), "10 of 200 rows"),
    (rule("column_values_to_be_in_set", column="empty", value_set=[]), "every value is missing"),
    (rule("column_values_to_not_be_null", column="empty"), "200 of 200 rows"),
    (rule("column_values_to_be_in_set", column="Na me", value_set=["a:b%", "b"]), ""),
    (rule("column_values_to_match_regex", column="Na me", regex="^a"), "100 of 200 rows"),
    (rule("column_values_to_be_unique", column="score"), ""),
    (rule("table_row_count_to_be_between", min_value=300), "observed 200"),
    (rule("column_mean_to_be_between", column="score", max_value=5), "observed 99.5"),
    (rule("column_max_to_be_between", column="score", max_value=5), "not met"),
    (rule("column_to_exist", column="gone"), "no column 'gone'"),
    (rule("column_values_to_be_of_type", column="score", type_="INTEGER"), ""),
    (rule("column_values_to_be_of_type", column="Na me", type_="INTEGER"), "is text"),
]


@pytest.mark.parametrize(
    "kind", ["sqlite", "parquet", "csv", pytest.param("postgresql", marks=pytest.mark.integration)]
)
def test_rules_see_the_periods_rows_alone_in_every_source(workspace, request, kind):
    frame = pd.DataFrame(
        {
            "day": pd.to_datetime(["2024-01-05"] * 201 + ["2024-02-01"] * 201),
            "score": range(402),
            "Na me": ["a:b%", "b"] * 100 + [":left out"] + ["c"] * 201,
            "empty": np.nan,
        }
    )
    if kind in ("parquet", "csv"):
        getattr(frame, f"to_{kind}")(workspace.root / f"rows.{kind}", index=False)
        source = {"path": f"../rows.{kind}"}
    else:
        url = f"sqlite:///{workspace.warehouse}"
        url = url if kind == "sqlite" else request.getfixturevalue("postgres").new_database()
        frame.to_sql("t", sa.create_engine(url, poolclass=sa.NullPool), index=False)
        source = {"url": url, "table": "t"}
    source |= {"time_column": "day", "where": """"Na me" NOT LIKE ':left%'"""}
    workspace.monitor(source=source, expectations=[rule for rule, _ in RULES])
    job = workspace.job()
    with job.table() as table:
        january = Period.parse("2024-01", "monthly")
        outcomes = expectations.run(job.monitor, workspace.config, table, january, 200)
    for outcome, (_, says) in zip(outcomes, RULES, strict=True):
        assert (outcome.passed, says in outcome.detail) == (not says, True), outcome


@pytest.fixture
def one_bad_score(steady, webhook):
    rows = month(9)
    rows["score"][0] = 987654
    steady.load("2024-04", **rows)
    steady.settings(channels={name: webhook.url(name) for name in ("oncall", "team")})
    return steady


NOTIFY = {"page": ["oncall"], "digest": ["team"]}


def test_a_critical_failure_pages_and_no_result_reads_ok(one_bad_score, webhook):
    one_bad_score.monitor(expectations=[IN_RANGE], segments=["channel"], notify=NOTIFY)
    results = run(one_bad_score, "2024-04")
    assert [(r["status"], r["checks"]) for r in results.values()] == [
        ("warn", ["expectations"])
    ] * 4
    (page,) = webhook.texts("oncall")
    assert "expect_column_values_to_be_between(score)" in page
    assert "1 of 2,000 rows" in one_bad_score.psi("results", "m").out
    with closing(sqlite3.connect(one_bad_score.root / "psi.db")) as store:
        assert "987654" not in page + "".join(store.iterdump())

    one_bad_score.load("2024-04", **month(9))
    assert run(one_bad_score, "2024-04")[None, "score"]["status"] == "ok"
    assert "RESOLVED" in webhook.texts("oncall")[1]


def test_a_warning_from_a_suite_file_goes_to_the_digest_alone(one_bad_score, webhook):
    import great_expectations as gx

    saved = gx.expectations.ExpectColumnValuesToBeBetween(
        column="score", max_value=900, severity="warning"
    )
    gx.get_context(mode="ephemeral")
    suite = gx.ExpectationSuite("scores", [saved]).to_json_dict()
    one_bad_score.write("suite.json", json.dumps(suite))
    one_bad_score.monitor(expectation_suite="suite.json", notify=NOTIFY)
    assert run(one_bad_score, "2024-04")[None, "score"]["status"] == "ok"
    assert (len(webhook.texts("oncall")), len(webhook.texts("team"))) == (0, 1)


@pytest.mark.parametrize(
    "settings, says",
    [
        ({"expectations": [IN_RANGE | {"type": "expect_values_to_be_between"}]}, "Did you mean"),
        ({"expectations": [IN_RANGE | {"min_vale": 1}]}, "Did you mean 'min_value'?"),
        ({"expectations": [IN_RANGE | {"mostly": 95}]}, "mostly"),
        ({"expectation_suite": "nope.json"}, "cannot be read as a suite"),
    ],
)
@pytest.mark.parametrize("command", ["validate m", "run m --period 2024-02"])
def test_a_wrong_rule_is_a_config_error(steady, settings, says, command):
    steady.monitor(**settings)
    assert says in steady.psi(*command.split(), status=2).err
