"""Every ordinary type is counted, or refused or left out with its reason."""

import math
import uuid
from datetime import date, time, timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse

from psi_tasks import PsiError, compare

# Two values, in shares of 3 to 1 and then of 1 to 3.
BEFORE, AFTER = [0] * 150 + [1] * 50, [0] * 50 + [1] * 150
PSI = math.log(3)


def of(make, *pair):
    return lambda picks: make([(pair or (0, 1))[pick] for pick in picks])


def typed(library, types, *pair):
    """For each type, a function from picks of 0 and 1 to a column."""
    return {
        f"{library.__name__} {t}": of(lambda values, t=t: library(values, t), *pair) for t in types
    }


def numpy(values, dtype):
    return np.array(values).astype(dtype)


def pandas(values, dtype):
    return pd.Series(values).astype(dtype)


def polars(values, dtype):
    return pl.Series("value", values).cast(dtype)


def arrow(values, kind):
    return pa.array(values).cast(kind)


SPANS = timedelta(1), timedelta(9)
DAYS = date(2024, 1, 1), date(2024, 2, 1)
COUNTED = {
    **typed(numpy, [*"?bBhHiIlLefdg", ">f8", ">i4", "O", "U3", "S3", "m8[s]", "m8[D]", "m8[M]"]),
    **typed(numpy, [np.dtypes.StringDType()], "a", "b"),
    **typed(pandas, ["Int8", "UInt64", "Float32", "boolean", "category", "m8[ns]", "Sparse[int]"]),
    **typed(pandas, ["str", "string[python]", "category", "O", "Sparse[str]"], "a", "b"),
    **typed(pandas, ["float16[pyarrow]", "bool[pyarrow]", "duration[s][pyarrow]"]),
    **typed(polars, [pl.Int8, pl.UInt64, pl.Int128, pl.Float32, pl.Boolean, pl.Decimal(9, 2)]),
    **typed(polars, [pl.String, pl.Binary, pl.Categorical, pl.Enum(["a", "b"])], "a", "b"),
    **typed(polars, [pl.Duration("ms")]),
    **typed(arrow, [pa.float16(), pa.uint8(), pa.decimal256(40, 2), pa.duration("ns")]),
    **typed(arrow, [pa.string_view(), pa.binary_view(), pa.large_binary(), pa.binary(1)], "a", "b"),
    "arrow run ends": of(lambda v: pc.run_end_encode(pa.array(v))),
    "arrow bool8": of(lambda v: pa.array(v, pa.int8()).cast(pa.bool8())),
    "arrow uuid": of(lambda v: pa.array(v, pa.uuid()), *(uuid.UUID(int=i).bytes for i in (1, 2))),
    "arrow coded views": of(lambda v: pa.array(v, pa.binary()).dictionary_encode(), b"a", b"b"),
    "arrow bands": of(lambda v: pa.array(pd.cut(v, [-1, 0, 1]))),
    "polars objects": of(lambda v: pl.Series("value", v, pl.Object), "a", "b"),
    "pd.cut": of(lambda v: pd.cut(v, [-1, 0, 1])),
    "intervals": of(pd.Series, pd.Interval(0, 1), pd.Interval(1, 2)),
    "timedeltas": of(list, *SPANS),
    "huge integers": of(list, 2**70, 2**71),
    "decimals": of(list, Decimal("0.1"), Decimal("2.5")),
    "fractions": of(list, Fraction(1, 2), Fraction(3)),
    "mixed": of(list, "a", b"b"),
    "matrix": of(lambda v: np.array(v)[:, None].view(np.matrix)),
    "records": of(lambda v: np.rec.fromarrays([v], names="value")),
    "masked": of(np.ma.array),
}
DATES = {
    **typed(numpy, ["M8[D]", "M8[M]", "M8[h]", "M8[ns]"], *DAYS),
    **typed(polars, [pl.Date, pl.Datetime("ms", "UTC")], *DAYS),
    **typed(arrow, [pa.date64(), pa.timestamp("s")], *DAYS),
    "periods": of(lambda v: pd.PeriodIndex(v, freq="M"), *DAYS),
    "coded dates": of(lambda v: pd.to_datetime(pd.Series(v)).astype("category"), *DAYS),
}
NEITHER = {
    **typed(numpy, ["complex128"]),
    "times": of(list, time(1), time(2)),
    "lists": of(list, [1], [2, 3]),
    "dicts": of(list, {"a": 1}, {"a": 2}),
    "ragged": of(list, [1], {"a": "x"}),
    "not text": of(list, b"\xff", b"\xfe"),
    "polars struct": of(pl.Series, {"a": 1}, {"a": 2}),
    "polars array": of(lambda v: pl.Series(v, dtype=pl.Array(pl.Int8, 1)), [1], [2]),
    "arrow interval": of(lambda v: pa.array(v, pa.month_day_nano_interval()), (1, 0, 0), (2, 0, 0)),
}


@pytest.mark.parametrize("name", COUNTED)
def test_a_type_of_number_or_text_is_counted_under_readable_labels(name):
    result = compare(COUNTED[name](BEFORE), COUNTED[name](AFTER))
    assert result.psi == approx(PSI)
    assert not [label for label in result.bins.label if "{" in label or "b'" in label]


@pytest.mark.parametrize("name", DATES)
def test_a_type_of_date_is_left_out_and_said_to_be(name):
    result = compare(*({"x": picks, "when": DATES[name](picks)} for picks in (BEFORE, AFTER)))
    assert (result.psi, result.left_out) == (approx(PSI), {"when": "a date"})
    assert "Left out when: a date." in repr(result)


@pytest.mark.parametrize("name", NEITHER)
def test_any_other_type_is_an_error_that_stops_no_other_feature(name):
    result = compare(*({"x": picks, "odd": NEITHER[name](picks)} for picks in (BEFORE, AFTER)))
    counted, odd = result.findings
    assert counted.psi == approx(PSI)
    assert odd.note == "Column 'odd' is neither numbers nor text. Convert it first."


@pytest.mark.parametrize(
    "data, says",
    [
        (sparse.csr_matrix(np.eye(3)), "toarray"),
        (sparse.coo_array(np.eye(3)), "toarray"),
        (np.zeros((2, 2, 2)), "3 dimensions"),
        (np.array(1.0), "0 dimensions"),
        (pl.LazyFrame({"x": [1]}), "LazyFrame"),
        ({"x": 1}, "'x' must be an array"),
    ],
)
def test_what_is_no_column_or_table_is_refused(data, says):
    with pytest.raises(PsiError, match=says):
        compare(data, data)


def test_bands_and_lengths_of_time_keep_their_meaning():
    bands = pd.cut([5, 15], [0, 10, 20])
    assert compare(bands, bands).bins.label.tolist() == ["(0, 10]", "(10, 20]"]
    hours = np.arange(200).astype("m8[h]")
    assert compare(hours, hours.astype("m8[ms]")).psi == 0


MOVED = np.linspace(500, 600, 2000), np.linspace(1500, 1600, 2000)


@pytest.mark.parametrize("spell", [str, lambda x: f" {x:.6f} ", lambda x: str(x).encode()])
def test_numbers_held_as_text_are_counted_as_numbers(spell):
    texts = [[spell(x) for x in side.tolist()] for side in MOVED]
    assert compare(*texts).psi == approx(8.283089)
    assert compare(texts[0], MOVED[1]).psi == compare(MOVED[0], texts[1]).psi == approx(8.283089)


def test_all_rows_decide_whether_text_is_numbers_and_not_the_first():
    before, after = (["0"] * 3000 + list(map(str, side.tolist())) for side in MOVED)
    assert compare(before, after).status == "alert"


def test_a_stated_type_wins_over_what_text_spells():
    texts = list(map(str, range(100)))
    assert not compare(texts, texts, type="categorical").edges
    assert not compare(pd.Categorical(texts), texts).edges
    assert compare(["01", "02"], ["01", "02"], type="numeric").edges


def test_a_dot_is_missing_and_another_mark_is_named_however_common():
    texts = list(map(str, range(100)))
    missing = compare(texts + ["."] * 150, texts).bins.query("kind == 'missing'")
    assert missing.expected_count.tolist() == [150]
    with pytest.raises(PsiError, match=r"the text '\?'. If that means missing, replace it with"):
        compare(texts + ["?"] * 150, texts)


@given(st.lists(st.integers(-99_999, 99_999), min_size=1, max_size=8, unique=True))
def test_a_few_rates_are_the_same_as_float32_and_one_step_away(thousandths):
    rates = np.repeat([k / 1000 for k in thousandths if k % 1000] or [0.5], 100)
    single = rates.astype("float32")
    for other in (single, np.nextafter(rates, 999), np.nextafter(rates, -999)):
        assert (compare(rates, other).psi, compare(other, rates).psi) == (0, 0)
        assert compare(rates, other).status == "ok"
    assert compare(rates, single, type="categorical").psi == 0
    assert compare(single, rates, type="categorical").psi == 0


def test_whole_numbers_and_typed_edges_stay_exact():
    codes = np.repeat([2.0**24 + 1, 2.0**25 + 1], 100)
    assert compare(codes, codes.astype("float32")).status == "alert"
    tenths = np.full(100, 0.1)
    assert compare(tenths, tenths.astype("float32"), edges=[0.1]).status == "alert"
