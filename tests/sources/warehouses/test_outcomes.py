"""Every engine gives the outcome counts that a plain loop over the rows gives."""

import math
import random
from collections import Counter, defaultdict
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from statistics import fmean
from zoneinfo import ZoneInfo

import pytest
import sqlglot

from psi_tasks.config import Source
from psi_tasks.config.outcome import Outcome
from psi_tasks.core.bins import CategoryBins, NumericBins
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.outcomes import Scale
from psi_tasks.core.periods import Period, bounds_of
from psi_tasks.sources.database import Streaming
from psi_tasks.sources.mean_scores import MeanScores
from psi_tasks.sources.other_times import other_time_column
from psi_tasks.sources.outcomes import (
    Labelled,
    count_cohorts,
    count_reference,
    count_vintages,
    open_labels,
    summarise_scores,
)
from psi_tasks.sources.outcomes.marks import locate_label
from tests.sources.warehouses.oracle import opened
from tests.sources.warehouses.test_census import FORMS
from tests.sources.warehouses.test_cloud import CLOUD, dry_table

ZONE = ZoneInfo("Asia/Shanghai")
MONTHS = [Period(date(2024, month, 1), "monthly") for month in (1, 2, 3)]
FINE, EDGES = tuple(k / 100 for k in range(1, 100)), (0.105, 0.5)
SCALE = Scale(FINE, NumericBins(EDGES, "left", special=((-1.0,),)), True, probability=True)
LABELS = {
    "whole": ("bigint", int),
    "real": ("double", float),
    "exact": ("decimal", Decimal),
    "flag": ("boolean", bool),
    "word": ("text", ["False", "true"].__getitem__),
}


def loans():
    draw = random.Random(1)
    for i in range(400):
        bad = draw.choice([0, 0, 1, 1, None])
        # On either side of a month's first instant.
        known = datetime(2024, draw.randint(2, 8), 1, tzinfo=ZONE) - timedelta(seconds=i % 2)
        yield {
            "id": 2**53 + i,
            "month": i % 3,
            "score": draw.choice([draw.random(), draw.choice(FINE + EDGES), 0.0, 1.0])
            if i % 7
            else draw.choice([None, math.nan, -1.0]),
            "channel": draw.choice(["web", "Web", None]),
            "bad": bad,
            "known": known if bad != 0 and i % 50 else None,
        }


LOANS = list(loans())


def column(kind, field, convert=lambda value: value, rows=LOANS):
    return kind, [None if row[field] is None else convert(row[field]) for row in rows]


def label_columns(rows=LOANS):
    columns = {name: column(kind, "bad", f, rows) for name, (kind, f) in LABELS.items()}
    columns |= {name: column(kind, "known", f, rows) for name, (kind, f) in FORMS.items()}
    # Pairs of these differ only in case.
    name = column("text", "id", lambda n: f"{'aA'[n % 2]}{n // 2}", rows)
    return columns | {"id": column("bigint", "id", rows=rows), "name": name}


@pytest.fixture(scope="session")
def book(engine):
    columns = {
        "day": column("date", "month", lambda i: MONTHS[i].start),
        "score": ("double", engine.storable([row["score"] for row in LOANS])),
        "channel": column("text", "channel"),
        "odd": ("bigint", [2 if i == 1 else 0 for i in range(len(LOANS))]),
        "odd_word": ("text", ["secret" if i == 1 else "true" for i in range(len(LOANS))]),
    }
    return engine.load(columns | label_columns())


def join_to(engine, columns, key):
    source = engine.load(columns)
    return {"key": key} | {k: source[k] for k in ("table", "path") if k in source}


def labels_of(table, source, **settings):
    least = {"column": "whole", "horizon": "2 months", "higher_score": "riskier"}
    return open_labels(table, Outcome(**least | settings), Source(**source), Path())


@contextmanager
def labelled(source, **settings):
    with opened(source, ZONE.key) as table, labels_of(table, source, **settings) as found:
        yield found


def has_score(row):
    return row["score"] is not None and row["score"] >= 0


def slot_of(row):
    if not has_score(row):
        return len(FINE) + len(EDGES) + 3
    return 1 + sum(row["score"] > c for c in FINE) + sum(row["score"] >= e for e in EDGES)


def by_deadline(row):
    if row["bad"] != 1:
        return row["bad"]
    return row["known"] and int(row["known"].date() < MONTHS[row["month"]].shift(2).end)


def check(cohorts, label=lambda row: row["bad"], segmented=False):
    counts, sums = Counter(), Counter()
    for row in LOANS:
        for key in ["", *[f"channel={row['channel'] or '(missing)'}"] * segmented]:
            counts[row["month"], key, slot_of(row), label(row)] += 1
            if has_score(row) and label(row) is not None:
                sums[row["month"], key, slot_of(row)] += row["score"]
    assert [cohort.error for cohort in cohorts] == [None] * 3
    found = [(i, key, c) for i, cohort in enumerate(cohorts) for key, c in cohort.counts.items()]
    assert counts == {
        (i, key, slot, state): rows
        for i, key, c in found
        for state, slots in ((0, c.goods), (1, c.bads), (None, c.unlabelled))
        for slot, rows in enumerate(slots)
        if rows
    }
    added = {(i, key, slot): s for i, key, c in found for slot, s in enumerate(c.sums) if s}
    assert added == pytest.approx(dict(+sums))


def test_labels_of_any_type_are_counted_in_one_statement(book):
    with opened(book) as table:
        for label in LABELS:
            with labels_of(table, book, column=label) as rows:
                check(count_cohorts(rows, "score", SCALE, MONTHS))
        assert len(table.statements) == len(LABELS)


def test_segments_are_counted_exactly_and_one_that_is_absent_stops_no_other(book):
    with labelled(book) as rows:
        cohorts = count_cohorts(rows, "score", SCALE, MONTHS, ["gone", "channel"])
    check(cohorts, segmented=True)
    assert "no column 'gone'" in cohorts[0].segment_errors["gone"]


def test_a_bad_counts_only_if_it_was_known_before_its_own_cohort_matured(engine, book):
    with opened(book, ZONE.key) as table:
        for form in (n for n, (kind, _) in FORMS.items() if not engine.cannot_hold(kind, n)):
            with labels_of(table, book, known_at=form) as rows:
                cohorts = count_cohorts(rows, "score", SCALE, MONTHS)
            check(cohorts, by_deadline)
    undated = sum(row["bad"] == 1 and not row["known"] for row in LOANS)
    assert sum(cohort.counts[""].undated for cohort in cohorts) == undated > 0


@pytest.mark.parametrize("label", ["odd", "odd_word"])
def test_a_wrong_label_fails_its_own_cohort_and_is_not_quoted(book, label):
    with labelled(book, column=label) as rows:
        first, second, third = count_cohorts(rows, "score", SCALE, MONTHS)
    assert first.error is third.error is None
    assert f"{label!r} is not 0, 1, true, false or NULL in 1 of 133 rows" in second.error
    assert "secret" not in second.error


@pytest.fixture(scope="session")
def later(engine):
    """Labels for three loans in four."""
    return join_to(engine, label_columns([row for row in LOANS if row["id"] % 4]), "id")


@pytest.mark.parametrize(
    ("key", "unmatched"), [("id", "unlabelled"), ("name", "good"), (["id", "name"], "good")]
)
def test_labels_are_joined_on_exact_keys(book, later, key, unmatched):
    with labelled(book, join=later | {"key": key}, known_at="a_date", unmatched=unmatched) as rows:
        cohorts = count_cohorts(rows, "score", SCALE, MONTHS, ["channel"])
    absent = 0 if unmatched == "good" else None
    check(cohorts, lambda row: by_deadline(row) if row["id"] % 4 else absent, segmented=True)


def test_labels_are_joined_from_a_query(engine, book, later):
    if not engine.url:
        pytest.skip("files have no queries")
    table = later["table"].replace('"', engine.quote)
    join = {"query": f"SELECT id, 1 AS lost FROM {table} WHERE whole = 1", "key": "id"}
    with labelled(book, column="lost", join=join, unmatched="good") as rows:
        cohorts = count_cohorts(rows, "score", SCALE, MONTHS)
    check(cohorts, lambda row: int(row["bad"] == 1 and row["id"] % 4 > 0))


def test_labels_that_the_source_cannot_reach_are_refused(engine, book):
    if engine.url and engine.streams:
        pytest.skip("it can be joined to both tables and files")
    join = {"key": "id", "path" if engine.url else "table": "labels"}
    with pytest.raises(ConfigError, match="join"), labelled(book, join=join):
        pass


def test_a_repeated_key_is_refused_with_the_count(engine, book):
    keys = [1, 1, 1, 2, 2, 3, None, None]
    join = join_to(engine, {"id": ("bigint", keys), "whole": ("bigint", [1] * 8)}, "id")
    with (
        pytest.raises(ConfigError, match="repeat 2 values of the key id, in 5 rows"),
        labelled(book, join=join) as rows,
    ):
        count_cohorts(rows, "score", SCALE, MONTHS)


@pytest.mark.parametrize("joined", [False, True])
def test_vintages_count_bads_by_periods_on_book_up_to_the_last_complete_one(book, later, joined):
    with labelled(book, known_at="a_date", join=later if joined else None) as rows:
        vintages = count_vintages(rows, MONTHS, date(2024, 7, 20))
    for i, month in enumerate(MONTHS):
        own = [row for row in LOANS if row["month"] == i]
        known = [r for r in own if by_deadline(r) is not None and (r["id"] % 4 or not joined)]
        ages = Counter(max(0, row["known"].month - 1 - i) for row in known if row["bad"])
        assert vintages[month] == (len(own), len(known), tuple(ages[a] for a in range(6 - i)))


def test_a_baselines_cuts_are_its_own_order_statistics(engine):
    draw = random.Random(2)
    scores = sorted(draw.gauss(0, 1) for _ in range(1000))
    source = engine.load({"score": ("double", scores), "whole": ("bigint", [0] * 900 + [1] * 100)})
    with labelled(source) as rows:
        found = count_reference(
            rows, "score", NumericBins((0.0,)), MONTHS[:1], (), date(2025, 1, 1)
        )
    tails = [50 * 0.8**j for j in range(1, 31)]
    ranks = {*range(10, 1000, 10), *(math.ceil(round(r, 9)) for t in tails for r in (t, 1000 - t))}
    assert found.scale.fine == tuple(scores[rank - 1] for rank in sorted(ranks - {1000}))
    assert (sum(found.counts[""].goods), sum(found.counts[""].bads)) == (900, 100)


def test_an_infinite_score_is_ranked_at_its_end_and_has_no_part_in_the_mean(engine):
    if "nonfinite" in engine.lacks:
        pytest.skip("it stores no infinity")
    scores = [-math.inf, 1.0, 3.0, math.inf, math.nan]
    source = engine.load({"score": ("double", scores), "whole": ("bigint", [0, 0, 1, 1, 1])})
    with labelled(source) as rows:
        (cohort,) = count_cohorts(rows, "score", Scale((2.0,), NumericBins(), True))
        assert summarise_scores(rows.table, "score", cutoff=3.0) == [{"": (2, 4.0, 1)}]
    assert cohort.counts[""][:2] == ((2, 0, 0), (0, 2, 1))


def test_the_mean_score_and_the_rows_at_or_above_a_cutoff(book):
    with opened(book) as table:
        found = summarise_scores(table, "score", bounds_of(MONTHS), ["channel"], [-1.0], 0.5)
        (plain,) = summarise_scores(table, "score", special=[-1.0])
    for key, channels in (("", ("web", "Web", None)), ("channel=Web", ("Web",))):
        chosen = [row for row in LOANS if row["month"] == 1 and row["channel"] in channels]
        scores = [row["score"] for row in chosen if has_score(row)]
        expected = len(scores), sum(scores), sum(score >= 0.5 for score in scores)
        assert found[1][key] == pytest.approx(expected)
    assert plain[""].mean == pytest.approx(fmean(r["score"] for r in LOANS if has_score(r)))
    assert plain[""].share_at_or_above is None


def test_the_mean_score_in_each_bin_of_each_input_takes_one_statement(book):
    bins = {
        "channel": CategoryBins((("web",), ("fax",))),
        "whole": NumericBins((0.5,), special=((1.0,),)),
        "real": CategoryBins((("1",), ("n/a",))),
        "exact": CategoryBins((("false",), ("true",))),
        "flag": CategoryBins((("0",), ("1",))),
        "gone": NumericBins(),
    }
    with opened(book) as table:
        found = mean_scores(table, "score", bins, bounds_of(MONTHS), [-1.0])
        assert len(table.statements) == 1
    scores = defaultdict(list)
    for row in filter(has_score, LOANS):
        scores["channel", row["channel"]].append(row["score"])
        scores["bad", row["bad"]].append(row["score"])

    def means(field, *values):
        found = [scores[field, value] for value in values]
        return pytest.approx([fmean(each) if each else None for each in found])

    assert found == {
        "channel": means("channel", "web", "fax", "Web", None),
        "whole": means("bad", 0, "none", 1, None),
        "real": means("bad", 1, "n/a", 0, None),
        # Flags whose column has changed its type since their bins were frozen.
        "exact": means("bad", 0, 1, "other", None),
        "flag": means("bad", 0, 1, "other", None),
    }


@pytest.mark.parametrize("name", CLOUD)
def test_the_hosted_warehouses_statements_parse(name):
    table, labels = dry_table(name), dry_table(name)
    scale = Scale((0.1, 0.2), SCALE.bands, True, True)
    settings = {"horizon": "1 month", "higher_score": "riskier", "column": "x"}
    server = Source(url="x://", table="t", time_column="date")
    for label, known, join in (
        ("boolean", "zoned", None),
        ("text", "text", {"table": "t", "key": ["integer", "text"]}),
    ):
        side = labels if join else table
        found = locate_label(side.rows(), label), other_time_column(side, known, server)
        rows = Labelled(table, Outcome(**settings, join=join), side, *found)
        rows.refuse_repeated_keys()
        count_cohorts(rows, "decimal", scale, MONTHS[:2], ["text"])
        count_vintages(rows, MONTHS[:2], date(2024, 4, 1))
    summarise_scores(table, "float", bounds_of(MONTHS), cutoff=1.5)
    mean_scores(table, "float", {"integer": scale.bands, "text": CategoryBins((("it's",),))})
    assert len(table.statements) == 9
    for sql in table.statements:
        assert not list(sqlglot.parse_one(sql, read=name).find_all(sqlglot.exp.Anonymous))


def mean_scores(table, score, bins, bounds=(), special=()):
    means, span = MeanScores(table, score, bins, special), [*bounds[:1], *bounds[-1:]]
    if isinstance(table.database, Streaming):
        means.watching(table.rows(span)).count({score: NumericBins(), **bins})
    return means.result(span)
