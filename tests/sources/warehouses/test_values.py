"""Fitted bins and counts, on the values that engines treat differently."""

import math
import random
import struct
from collections import Counter
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest

from psi_tasks import compare
from psi_tasks.config import Feature
from psi_tasks.core.bins import CategoryBins, NumericBins
from psi_tasks.sources.fitting import fit_bins
from tests.sources.warehouses.engines import arrow
from tests.sources.warehouses.oracle import (
    JANUARY,
    category_histogram,
    numeric_histogram,
    opened,
    quantile_bins,
)

ROWS = 600
EDGES = (-1e300, -0.3, 0.0, 1e-300, 1e-5, 0.1, 0.1 + 0.2, 1 / 3, 2.675, 5e15, 2.0**53, 1e22, 1e23)
TEXTS = [
    *("a", "A", "a ", " a", "á", "", "NULL", "null", "010", "10", "1e5", "1.0", "(missing)"),
    *("it's", 'say "x"', "back\\slash", "end\\", "\\n", "line\nbreak", "tab\t", "`", "--", ";"),
    *("50%", "%%", "%s", "%(x)s", ":name", "?", "${x}", "{x}", "{x:Int8}", "$1", "_"),
    *("信用卡", "信用卡 ", "😀", "😁", "ß", "ss"),
]
NAMES = ["月收入", "two words", "Mixed", "select", "a.b", 'q"q', "it's", "b`t", "b\\s", "5%", "%%s"]
NAMES += [":x", "${x}", "{0}", "new\nline", "p", "c0", "src"]


def drawn(pool, seed=0):
    """Every value of the pool at least once."""
    return [*pool, *random.Random(seed).choices(pool, k=ROWS - len(pool))]


def float32(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def numbers(storable=list):
    rng = random.Random(1)
    near = [math.nextafter(e, to) for e in EDGES for to in (-math.inf, e, math.inf)]
    near = [v for v in near if abs(v) != 5e-324]
    odd = [None, math.nan, math.inf, -math.inf, -0.0]
    long = [Decimal(rng.randrange(10**20)).scaleb(-18) for _ in range(300)]
    return {
        "near": ("double", storable(drawn([*near, *odd]))),
        "digits": ("double", [rng.gauss(0, 1) * 10 ** rng.randint(-9, 9) for _ in range(ROWS)]),
        "single": ("float32", storable(drawn([*(float32(k / 10) for k in range(40)), *odd]))),
        "money": ("decimal", drawn([*map(Decimal, ("0.1", "-0.3", "2.675")), *long, None])),
        "big": ("bigint", drawn([*(2**53 + k for k in range(-9, 30)), 2**63 - 1, -(2**63), None])),
        "zeros": (
            "double",
            drawn([0.0] * 30 + [-0.0] * 30 + [-999.0] * 9 + [*map(float, range(9))]),
        ),
        "flag": ("boolean", drawn([True, False, False, None])),
    }


def categories(lacks=()):
    """Each column's type, values, and what those are called."""
    # A file without types trims its cells, and reads an empty one as missing and 1.0 as 1.
    typed = "types" not in lacks
    texts = [t for t in TEXTS if typed or (t == t.strip() and t not in ("", "1.0"))]
    big = [2**53 + k for k in range(4)] + [-1, 0]
    reals = {1.0: "1", 2.5: "2.5", 0.1 + 0.2: "0.30000000000000004", 1e-5: "1e-05", 0.0: "0"}
    decimals = {Decimal("1.00"): "1", Decimal("0.10"): "0.1"}
    if "decimal" not in lacks:
        decimals |= {Decimal(n): str(n) for n in big}
    flags = {True: "1", False: "0"} if "boolean" in lacks else {True: "true", False: "false"}
    named = {
        "word": ("text", {t: t for t in texts}),
        "code": ("bigint", {n: str(n) for n in big}),
        "real_code": ("double", reals),
        "decimal_code": ("decimal", decimals),
        "yes": ("boolean", flags),
    }
    columns = {}
    for seed, (name, (kind, called)) in enumerate(named.items()):
        extra = [-0.0] + [math.nan] * ("nonfinite" not in lacks) if kind == "double" else []
        values = drawn([*called, *extra, None], seed)
        columns[name] = kind, values, [called.get(v) for v in values]
    return columns


@pytest.fixture(scope="session")
def loaded(engine):
    numeric, categorical = numbers(engine.storable), categories(engine.lacks)
    source = engine.load(numeric | {name: c[:2] for name, c in categorical.items()})
    values = {name: column[1] for name, column in numeric.items()}
    return source, values, {name: column[2] for name, column in categorical.items()}


def test_fitted_edges_heavy_values_and_limits_match_the_oracle(loaded):
    source, values, _ = loaded
    special = {name: (-999,) * (name == "zeros") for name in values}
    features = {name: Feature(type="numeric", bins=10, special=special[name]) for name in values}
    with opened(source) as table:
        rows = table.rows(JANUARY)
        bins, errors = fit_bins(rows, features)
        counted = rows.count(bins).profile().histograms[""]
    assert not errors
    # As text, so that -0.0 differs from 0.0.
    assert repr(bins["zeros"].heavy) == "(0.0,)"
    for name in values:
        assert replace(bins[name], near=()) == quantile_bins(values[name], special=special[name]), (
            name
        )
        assert counted[name] == numeric_histogram(values[name], bins[name]), name


@pytest.mark.parametrize("closed", ["left", "right"])
def test_values_on_an_edge_and_one_ulp_from_it_land_in_the_right_bin(loaded, closed):
    source, values, _ = loaded
    given = NumericBins(EDGES, closed, limits=(-0.3, 0.1))
    with opened(source) as table:
        counted = table.rows(JANUARY).count(dict.fromkeys(values, given)).profile().histograms[""]
    assert counted == {name: numeric_histogram(values[name], given) for name in values}


def test_a_thousand_bins_are_fitted_and_counted_exactly(loaded):
    source, values, _ = loaded
    with opened(source) as table:
        rows = table.rows(JANUARY)
        bins, _ = fit_bins(rows, {"money": Feature(bins=1000), "digits": Feature(bins=1000)})
        counted = rows.count(bins).profile().histograms[""]
    for name in ("money", "digits"):
        assert replace(bins[name], near=()) == quantile_bins(values[name], 1000), name
        assert counted[name] == numeric_histogram(values[name], bins[name]), name


def test_categories_are_told_apart_exactly_whatever_the_collation(loaded):
    source, _, names = loaded
    seen = {column: Counter(filter(lambda n: n is not None, names[column])) for column in names}
    # Every other category has a bin, so that a loose comparison would steal its twin's rows.
    halves = [{c: sorted(seen[c])[start::2] for c in names} for start in (0, 1)]
    with opened(source) as table:
        rows = table.rows(JANUARY)
        unknown = rows.frequencies(halves[0])
        assert unknown == {(0, c): {n: seen[c][n] for n in halves[1][c]} for c in names}
        for half in halves:
            bins = {c: CategoryBins(tuple((n,) for n in [*half[c], "never"])) for c in names}
            counted = rows.count(bins).profile().histograms[""]
            for column in names:
                assert counted[column] == category_histogram(names[column], bins[column]), column


def test_each_segment_value_gets_its_own_counts(loaded):
    source, values, names = loaded
    bins = NumericBins(EDGES)
    with opened(source) as table:
        counted = table.rows(JANUARY).count({"near": bins}, list(names)).profile().histograms
    groups = {"": values["near"]}
    for column in names:
        for name, value in zip(names[column], values["near"], strict=True):
            label = {None: "(missing)", "(missing)": '"(missing)"'}.get(name, name)
            groups.setdefault(f"{column}={label}", []).append(value)
    assert counted == {key: {"near": numeric_histogram(v, bins)} for key, v in groups.items()}


def test_awkward_table_and_column_names_stay_names(engine):
    if "odd names" in engine.lacks:
        pytest.skip("it allows no such names")
    columns = {name: ("double", [float(i + k) for k in range(9)]) for i, name in enumerate(NAMES)}
    source = engine.load(columns, name="评分 'a\".b`%%:c", where=f"p > {NAMES.index('p')}")
    bins = NumericBins((5.0, 10.0, 15.0, 20.0))
    with opened(source) as table:
        profile = table.rows(JANUARY).count(dict.fromkeys(NAMES, bins), ["月收入"]).profile()
    assert not profile.errors
    assert profile.histograms[""] == {n: numeric_histogram(columns[n][1][1:], bins) for n in NAMES}


def test_five_hundred_features_are_counted(engine):
    rng = random.Random(2)
    columns = {f"f{i}": ("double", [rng.random() + i for _ in range(40)]) for i in range(500)}
    bins = {name: quantile_bins(values) for name, (_, values) in columns.items()}
    with opened(engine.load(columns)) as table:
        counted = table.rows(JANUARY).count(bins).profile().histograms[""]
        assert len(table.statements) <= 6
    assert counted == {name: numeric_histogram(columns[name][1], bins[name]) for name in bins}


def test_a_thousand_long_categories_are_fitted_and_counted(engine):
    names = [f"{k:04} {'类' * 90}" for k in [*range(1100), *range(1000)]]
    with opened(engine.load({"shop": ("text", names)})) as table:
        rows = table.rows(JANUARY)
        bins, _ = fit_bins(rows, {"shop": Feature(max_categories=1000)})
        counted = rows.count(bins).profile().histograms[""]["shop"]
    assert bins["shop"].codes == tuple(names[:1000])
    assert counted.counts == (*[2] * 1000, 100, 0)


@pytest.mark.parametrize("library", ["arrow", "pandas", "polars"])
def test_frames_give_the_same_counts(library):
    numeric, categorical = numbers(), categories()
    frame = arrow(numeric | {name: column[:2] for name, column in categorical.items()})
    if library == "pandas":
        import pandas as pd

        frame = frame.to_pandas(types_mapper=pd.ArrowDtype)
    elif library == "polars":
        import polars as pl

        frame = pl.from_arrow(frame)
    features = {name: {"type": "numeric", "bins": 10} for name in numeric}
    features |= {name: {"type": "categorical"} for name in categorical}
    found = compare(frame, frame, features=features).bins
    expected = {
        name: numeric_histogram(values, quantile_bins(values)).counts
        for name, (_, values) in numeric.items()
    }
    for name, (_, _, called) in categorical.items():
        bins = CategoryBins(tuple((n,) for n in sorted(set(called) - {None})))
        expected[name] = category_histogram(called, bins).counts
    for name, counts in expected.items():
        counted = found[found.feature == name].actual_count
        assert [*counted[counted > 0]] == [*np.extract(counts, counts)], name


def test_extremes_leave_out_what_is_special_or_not_finite(loaded):
    source, values, _ = loaded
    special = {"near": (), "single": (), "zeros": (-999.0,)}
    with opened(source) as table:
        found = table.rows(JANUARY).extremes(special)
    for name, codes in special.items():
        kept = [v for v in values[name] if v is not None and math.isfinite(v) and v not in codes]
        assert found[0, name] == (min(kept), max(kept)), name
