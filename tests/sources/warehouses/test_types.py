"""Numbers held as text, and columns whose type changes after their bins were frozen."""

import math
import random
from collections import Counter

import numpy as np
import pytest

from psi_tasks.config import Feature
from psi_tasks.core.bins import CategoryBins, NumericBins
from psi_tasks.sources.features import left_out
from psi_tasks.sources.fitting import fit_bins
from tests.sources.warehouses.oracle import JANUARY, numeric_histogram, opened, quantile_bins

RATES = [0.0599, 0.0799, 0.1099, 0.1375]


def fitted_and_counted(engine, columns, like):
    """The counts of every column, in the bins that are fitted on the column `like`."""
    with opened(engine.load(columns)) as table:
        rows = table.rows(JANUARY)
        bins = fit_bins(rows, {like: Feature()})[0][like]
        profile = rows.count(dict.fromkeys(columns, bins)).profile()
    assert not profile.errors
    return profile.histograms[""]


def test_numbers_held_as_text_are_counted_as_numbers_or_refused_with_the_cause(engine):
    amounts = [random.Random(i).randrange(10**6) / 100 for i in range(600)]
    with opened(engine.load({"x": ("text", list(map(str, amounts)))})) as table:
        rows = table.rows(JANUARY)
        bins, errors = fit_bins(rows, {"x": Feature()})
        unfit = left_out(rows, for_monitor=True, skip=table.time.names)
        if engine.streams:
            counted = rows.count(bins).profile().histograms[""]["x"]
            assert (counted, unfit) == (numeric_histogram(amounts, quantile_bins(amounts)), {})
        else:
            assert "is text, but the feature is numeric" in errors["x"]
            assert "numbers held as text" in unfit[table.columns.find("x").name]
        stated, _ = fit_bins(rows, {"x": Feature(type="categorical")})
    assert isinstance(stated["x"], CategoryBins)


def test_digits_that_are_codes_stay_categories(engine):
    columns = {
        "zip": [f"{i * 163:05}" for i in range(600)],
        "long": [str(10**17 + i) for i in range(600)],
        "few": [str(i % 12) for i in range(600)],
    }
    if "types" in engine.lacks:  # A text file's digits have always been numbers.
        del columns["long"], columns["few"]
    with opened(engine.load({name: ("text", v) for name, v in columns.items()})) as table:
        bins, _ = fit_bins(table.rows(JANUARY), dict.fromkeys(columns, Feature()))
    assert [type(bins[name]) for name in columns] == [CategoryBins] * len(columns)


@pytest.mark.parametrize("like", ["flag", "whole"])
def test_a_flag_is_the_same_as_true_and_false_or_as_one_and_zero(engine, like):
    flags = [True] * 30 + [False] * 70
    columns = {
        "flag": ("boolean", flags),
        "whole": ("bigint", list(map(int, flags))),
        "real": ("double", list(map(float, flags))),
    }
    if engine.streams:
        columns["text"] = "text", list(map(str, flags))
    counted = fitted_and_counted(engine, columns, like)
    assert len(set(counted.values())) == 1
    assert [n for n in counted[like].counts if n] == [70, 30]


@pytest.mark.parametrize("like", ["double", "single"])
def test_a_floats_width_moves_no_row(engine, like):
    rates = random.Random(0).choices([*RATES, *(k / 1000 for k in range(61, 99))], k=300)
    rates += RATES * 100
    columns = {
        "double": ("double", rates),
        "single": ("float32", [float(np.float32(rate)) for rate in rates]),
        "up": ("double", [math.nextafter(rate, 1) for rate in rates]),
        "down": ("double", [math.nextafter(rate, 0) for rate in rates]),
    }
    counted = fitted_and_counted(engine, columns, like)
    assert set(counted.values()) == {numeric_histogram(rates, quantile_bins(rates))}


def test_bins_frozen_without_a_tolerance_get_one_where_no_row_would_move():
    bins = NumericBins(heavy=(0.1, 0.3, 2.0))
    rows = Counter({0.1: 50, 0.3: 50, 0.1 + 0.2: 1, 2.0: 50})
    counts = numeric_histogram(list(rows.elements()), bins).counts
    assert bins.tolerating_lone_values(counts).near == (0.1,)


def test_an_array_of_numbers_is_no_number(engine):
    if engine.name not in ("duckdb", "bigquery"):
        pytest.skip("its arrays are written otherwise")
    source = engine.load({"x": ("double", [1.0])})
    query = f"SELECT day, x, [x] AS xs FROM {source.pop('table')}"
    with opened(source | {"query": query}) as table:
        assert [column.kind for column in table.columns.all] == ["date", "float", "other"]
