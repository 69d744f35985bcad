"""Data in memory: pandas, Polars and Arrow tables and columns, NumPy arrays and lists."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from psi_tasks.core.bins import code_or_none
from psi_tasks.core.errors import ConfigError
from psi_tasks.sources.arrays import as_codes
from psi_tasks.sources.columns import Column, Columns, kind_of
from psi_tasks.sources.rows import FIRST_ROWS, Batch, Rows, Wanted
from psi_tasks.sources.stream import StreamedRows, each


def paired_rows(expected: Any, actual: Any, names: Collection[str] | None) -> tuple[Rows, Rows]:
    """Two samples, cut down to the named columns. A bare column pairs with any lone column."""
    (one, one_bare), (other, other_bare) = _columns_of(expected), _columns_of(actual)
    if one_bare or other_bare:
        if len(one) != 1 or len(other) != 1:
            raise ConfigError("Compare a table with a table, or a column with a column.")
        name = next(iter(names or one))
        one, other = ({name: next(iter(side.values()))} for side in (one, other))
    elif names and set(names) <= one.keys() & other.keys():
        one, other = ({name: side[name] for name in names} for side in (one, other))
    return _rows(one), _rows(other)


def _columns_of(data: Any) -> tuple[dict[str, Any], bool]:
    """The data's columns by name, and whether it is one bare column and not a table."""
    if isinstance(data, str | bytes) or not hasattr(data, "__len__"):
        raise ConfigError(f"Expected an array, a Series or a table, not {type(data).__name__}.")
    if isinstance(data, pd.DataFrame | Mapping):
        pairs = list(data.items())
    elif isinstance(data, pa.Table | pa.RecordBatch):
        pairs = list(zip(data.column_names, data.columns, strict=True))
    elif hasattr(data, "get_columns"):
        pairs = [(series.name, series) for series in data.get_columns()]
    elif getattr(data, "ndim", 1) == 2:
        pairs = list(enumerate(data.T))
    else:
        name = getattr(data, "name", None)
        return {"value" if name in (None, "") else str(name): data}, True
    columns = {str(name): values for name, values in pairs}
    if len(columns) < len(pairs):
        raise ConfigError("Two columns have the same name. Rename one.")
    if len({len(values) for values in columns.values()}) > 1:
        raise ConfigError("The columns differ in length.")
    return columns, False


def _rows(columns: Mapping[str, Any]) -> Rows:
    size = len(next(iter(columns.values()), ()))
    arrays = dict(zip(columns, each(_array, size, columns.values()), strict=True))

    def read(wanted: Sequence[Wanted]) -> Iterator[Batch]:
        yield Batch(size, None, [arrays[w.column.name] for w in wanted])

    def head(wanted: Sequence[Column]) -> list[list[str | None]]:
        firsts = (as_codes(arrays[column.name][:FIRST_ROWS]) for column in wanted)
        return [[names[i] for i in indices.tolist()] for indices, names in firsts]

    kinds = Columns(_column(name, columns[name], arrays[name]) for name in arrays)
    return StreamedRows(kinds, head, read)


def _array(values: Any) -> Any:
    """NumPy numbers stay as they are, with no copy. Everything else becomes one Arrow array."""
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "fiu" and not np.ma.isMaskedArray(values):
        return np.asarray(values)
    if hasattr(values, "to_arrow"):
        values = values.to_arrow()
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        try:
            values = pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):
            # Python objects of mixed types.
            names = [None if value is pd.NA else code_or_none(value) for value in values]
            values = pa.array(names, pa.large_string())
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if kind_of(str(values.type)) == "text" and not pa.types.is_dictionary(values.type):
        return values.dictionary_encode()  # Once, and not on every pass.
    return values.cast(pa.float64()) if pa.types.is_null(values.type) else values


def _column(name: str, given: Any, array: Any) -> Column:
    if isinstance(array, np.ndarray):
        return Column(name, kind_of(array.dtype.name))
    if pa.types.is_dictionary(array.type):
        is_text = kind_of(str(array.type.value_type)) == "text"
        return Column(name, "float" if is_text and _mostly_numbers(given) else "text")
    if pa.types.is_date(array.type):
        return Column(name, "date")
    if pa.types.is_timestamp(array.type) or "period" in str(array.type):
        return Column(name, "timestamp")
    return Column(name, kind_of(str(array.type).replace("large_list", "list")))


def _mostly_numbers(given: Any) -> bool:
    """Python numbers with some text among them: the text must not make categories of them all."""
    first = list(islice(given, 200))
    numbers = sum(isinstance(value, Real) and value == value for value in first)
    return numbers > sum(isinstance(value, str) for value in first)
