"""Whole commands on every engine."""

import random
from datetime import date

import pytest

from psi_tasks.core.bins import NumericBins
from psi_tasks.core.errors import ConfigError, PsiError
from psi_tasks.core.limits import MAX_SEGMENT_VALUES
from psi_tasks.sources.table import Table
from tests.sources.warehouses.oracle import JANUARY, numeric_histogram, opened, quantile_bins

SIZE = 500


def _scores():
    rng = random.Random(3)
    months = [month for month in (1, 2, 3, 4) for _ in range(SIZE)]
    return {
        "day": ("date", [date(2024, month, rng.randint(1, 28)) for month in months]),
        "score": ("double", [rng.gauss(600 + 60 * (month == 4), 50) for month in months]),
        "income": ("bigint", [rng.randrange(10**5) for _ in months]),
        "channel": ("text", [rng.choice(["web", "50%% :off"]) for _ in months]),
    }


SCORES = _scores()


def month_of(column, month):
    return SCORES[column][1][(month - 1) * SIZE : month * SIZE]


@pytest.fixture(scope="session")
def scores(engine):
    return engine.load(SCORES)


@pytest.fixture
def sent(monkeypatch):
    """The statements of each Table that is opened."""
    tables, original = [], Table.__init__

    def watched(self, *arguments, **named):
        original(self, *arguments, **named)
        tables.append(self.statements)

    monkeypatch.setattr(Table, "__init__", watched)
    return tables


def test_a_backfill_is_one_pass_and_stores_the_oracles_counts(scores, workspace, sent):
    workspace.monitor(source=scores, features=["income"], segments=["channel"])
    workspace.baseline("2024-01")
    sent.clear()
    workspace.psi("backfill", "m", "--from", "2024-02", "--to", "2024-05")
    # Stray times or the segment's values, the counts, the census, the month before, and how far
    # the values out of range reach. None is sent for each period.
    assert 1 <= sum(map(len, sent)) <= 5
    found = {(r["period"], r["feature"]): r for r in workspace.results() if not r["segment"]}
    for feature in ("score", "income"):
        bins = quantile_bins(month_of(feature, 1))
        for month in (2, 3, 4):
            counts = [b["actual_count"] for b in found[f"2024-0{month}", feature]["bins"]]
            assert (
                tuple(counts[:10]) == numeric_histogram(month_of(feature, month), bins).counts[:10]
            )
    statuses = [found[f"2024-0{month}", "score"]["status"] for month in (2, 3, 4, 5)]
    assert statuses == ["ok", "ok", "alert", "no_data"]


def test_validate_prints_the_statements_that_a_run_sends(scores, workspace, sent):
    # A month with just as many rows as the last would have that one counted too.
    workspace.monitor(source=scores | {"where": "score > 600"}, segments=["channel"])
    workspace.baseline("2024-01")
    printed = workspace.psi("validate", "m", "--sql", "--period", "2024-03").out
    sent.clear()
    workspace.psi("run", "m", "--period", "2024-03")
    (statements,) = sent
    assert 2 <= len(statements) <= 4
    if "FROM kept" in statements[0]:  # A run reads text files through a parsed copy.
        assert printed.count(";\n\n") == len(statements)
    else:
        assert "".join(f"{sql};\n\n" for sql in statements) in printed


def test_a_query_and_a_filter_choose_the_rows(engine, scores):
    source = scores | {"where": "channel = '50%% :off' OR income < 0 -- a comment"}
    if engine.url:
        table = source.pop("table").replace('"', engine.quote)
        source["query"] = f"WITH s AS (SELECT * FROM {table})\nSELECT * FROM s WHERE score > 600;"
    pairs = zip(month_of("score", 1), month_of("channel", 1), strict=True)
    kept = [s for s, channel in pairs if channel != "web" and (s > 600 or not engine.url)]
    bins = NumericBins((620.0, 650.0))
    with opened(source) as table:
        counted = table.rows(JANUARY).count({"score": bins}).profile().histograms[""]["score"]
    assert counted == numeric_histogram(kept, bins)


def test_a_dropped_or_retyped_column_fails_alone(scores):
    bins = dict.fromkeys(["score", "gone", "channel"], NumericBins((600.0,)))
    with opened(scores) as table:
        profile = table.rows(JANUARY).count(bins, ["also_gone"]).profile()
    assert profile.histograms[""] == {
        "score": numeric_histogram(month_of("score", 1), bins["score"])
    }
    assert "no column 'gone'" in profile.errors["gone"]
    assert "text" in profile.errors["channel"]
    assert list(profile.segment_errors) == ["also_gone"]


def test_a_wrong_table_or_filter_is_named_in_one_line(engine, scores, workspace):
    wrongs = [{"where": "no_such_thing > 1"}] + [{"table": "no_such_thing"}] * bool(engine.url)
    for wrong in wrongs:
        workspace.monitor(source=scores | wrong)
        printed = workspace.psi("validate", "m", status=None)
        (line,) = [line for line in printed.err.splitlines() if "no_such_thing" in line.lower()]
        assert printed.status and len(line) < 700


def test_a_segment_column_of_identifiers_is_refused_before_it_is_counted(scores):
    assert len(set(SCORES["income"][1])) > MAX_SEGMENT_VALUES
    with opened(scores) as table:
        with pytest.raises(ConfigError, match="'income' has over 1,000 values"):
            table.rows().count({"score": NumericBins()}, ["income"])
        assert len(table.statements) == 1


def test_expectations_pass_and_fail(scores, workspace):
    from psi_tasks import expectations
    from psi_tasks.core.periods import Period

    between = {"type": "expect_column_values_to_be_between", "column": "score"}
    rules = [between | {"min_value": 0}, between | {"min_value": 600}]
    workspace.monitor(source=scores | {"where": "channel <> '50%% :off'"}, expectations=rules)
    job = workspace.job()
    pairs = zip(month_of("score", 1), month_of("channel", 1), strict=True)
    kept = [score for score, channel in pairs if channel == "web"]
    with job.table() as table:
        period = Period.parse("2024-01", "monthly")
        outcomes = expectations.run(job.monitor, workspace.config, table, period, len(kept))
    assert [outcome.passed for outcome in outcomes] == [True, False], outcomes
    assert outcomes[1].detail.startswith(str(sum(score < 600 for score in kept)))


def test_the_server_stops_a_statement_at_the_timeout(engine, scores):
    if engine.streams or "timeouts" in engine.lacks:
        pytest.skip("it is not told the timeout")
    table = scores["table"].replace('"', engine.quote)
    endless = f"SELECT SUM(a.score * b.score + c.score * d.score) FROM {table} a"
    endless += "".join(f" CROSS JOIN {table} {name}" for name in "bcd")
    with opened(scores | {"timeout": "5s"}) as source, pytest.raises(PsiError) as refusal:
        source.database.fetch(endless)
    assert "no answer" not in str(refusal.value)
    assert "time" in str(refusal.value).lower().partition(source.database.label.lower())[2]
