"""One column in memory, of any library and type, as a NumPy or Arrow array of a known kind."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from fractions import Fraction
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from psi_tasks.core.bins import code_or_none
from psi_tasks.sources.columns import Column, ColumnKind, kind_of

_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_KINDS: tuple[tuple[ColumnKind, Callable[[Any], bool]], ...] = (
    ("float", pa.types.is_floating),
    ("integer", pa.types.is_integer),
    ("decimal", pa.types.is_decimal),
    ("boolean", pa.types.is_boolean),
    ("date", pa.types.is_date),
    ("timestamp", lambda kind: pa.types.is_timestamp(kind) or "pandas.period" in str(kind)),
    ("text", pa.types.is_dictionary),
)
_STRINGS = (pa.string(), pa.large_string(), pa.string_view())
_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())


def read_column(name: str, given: Any) -> tuple[Column, Any]:
    """NumPy numbers stay as they are, with no copy. Everything else becomes one Arrow array."""
    dtype = getattr(given, "dtype", None)
    if isinstance(dtype, pd.SparseDtype):
        return read_column(name, np.asarray(given))
    if isinstance(dtype, np.dtype) and dtype.kind in "fiu" and not np.ma.isMaskedArray(given):
        return Column(name, kind_of(dtype.name)), np.asarray(given)
    original = _arrow(given)
    array = _countable(original)
    kind: ColumnKind = next((kind for kind, fits in _KINDS if fits(array.type)), "other")
    coded = pa.types.is_dictionary(original.type)
    if kind == "text" and not coded and _mostly_numbers(given):
        kind = "float"
    return Column(name, kind, coded), array


def _arrow(given: Any) -> Any:
    if isinstance(getattr(given, "dtype", None), pd.CategoricalDtype):
        # Arrow has no type for some categories, such as the bands of pd.cut.
        values = pd.Categorical(given)
        codes = pa.array(values.codes, mask=values.codes < 0)
        return pa.DictionaryArray.from_arrays(codes, _names(values.categories))
    try:
        # Polars would hand over its Python objects as their addresses.
        is_typed = hasattr(given, "to_arrow") and str(given.dtype) != "Object"
        array = given.to_arrow() if is_typed else given
        if not isinstance(array, pa.Array | pa.ChunkedArray):
            array = pa.array(array, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return _from_objects(given)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _from_objects(given: Any) -> Any:
    """Python objects of mixed types, or of one that Arrow lacks."""
    first = list(islice(given, 200))
    if any(
        isinstance(v, complex | np.complexfloating) or pd.api.types.is_list_like(v) for v in first
    ):
        return pa.nulls(len(given), pa.list_(pa.null()))
    if any(isinstance(value, np.datetime64) for value in first):
        return pa.array(np.asarray(given).astype("datetime64[s]"), from_pandas=True)
    if any(isinstance(value, np.timedelta64 | timedelta) for value in first):
        with suppress(ValueError, TypeError):
            return pa.array(pd.to_timedelta(given))
    return _names(given)


def _names(values: Any) -> Any:
    plain = (v.item() if isinstance(v, np.bool_ | np.floating) else v for v in values)
    plain = (float(v) if isinstance(v, Fraction) else v for v in plain)
    names = [None if v is pd.NA or v is np.ma.masked else code_or_none(v) for v in plain]
    return pa.array(names, pa.large_string())


def _countable(array: Any) -> Any:
    """Text is encoded once, and not on every pass. A length of time is its seconds."""
    kind = array.type
    if pa.types.is_run_end_encoded(kind):
        return _countable(pc.run_end_decode(array))
    if pa.types.is_null(kind):
        return array.cast(pa.float64())
    if pa.types.is_duration(kind):
        ticks = array.cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(ticks, _PER_SECOND[kind.unit])
    if pa.types.is_float16(kind):
        return array.cast(pa.float64())
    if str(kind).startswith("dictionary<values=extension<pandas.interval"):
        return pa.DictionaryArray.from_arrays(array.indices, _from_extension(array.dictionary))
    if kind in (pa.uuid(), pa.bool8()) or str(kind).startswith("extension<pandas.interval"):
        return _countable(_from_extension(array))
    if kind in _STRINGS:
        return (
            array.cast(pa.large_string()) if kind == pa.string_view() else array
        ).dictionary_encode()
    if kind in _BYTES or pa.types.is_fixed_size_binary(kind):
        with suppress(pa.ArrowInvalid):  # Bytes that are not UTF-8 are no text.
            return _countable(array.cast(pa.large_binary()).cast(pa.large_string()))
    return array


def _from_extension(array: Any) -> Any:
    if array.type == pa.bool8():
        return array.storage.cast(pa.bool_())
    if array.type == pa.uuid():
        return _names(array.to_pylist())
    closed = array.type.closed
    return _names(ends and pd.Interval(**ends, closed=closed) for ends in array.to_pylist())


def _mostly_numbers(given: Any) -> bool:
    """Python numbers with some text among them: the text must not make categories of them all."""
    first = list(islice(given, 200))
    numbers = sum(isinstance(value, Real) and value == value for value in first)
    return numbers > sum(isinstance(value, str) for value in first)
