"""Data in memory: pandas, Polars and Arrow tables and columns, NumPy arrays and lists."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from psi_tasks.core.errors import ConfigError, suggest
from psi_tasks.core.limits import MAX_PERIODS
from psi_tasks.sources.arrays import as_codes
from psi_tasks.sources.callers import COMPARING_FRAMES
from psi_tasks.sources.columns import Column, Columns
from psi_tasks.sources.frame_columns import read_column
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


def rows_of(data: Any, names: Sequence[str]) -> Rows:
    """One sample, cut down to the named columns. A bare column is the only one named."""
    columns, is_bare = _columns_of(data)
    if is_bare and len(names) == 1:
        return _rows({names[0]: next(iter(columns.values()))})
    return _rows({name: columns[name] for name in names} if columns.keys() >= {*names} else columns)


def grouped(rows: Rows, data: Any, by: str) -> tuple[Rows, list[Any]]:
    """The rows of `data`, with each value of one of its columns as a period; and those, sorted."""
    columns, _ = _columns_of(data)
    if by not in columns:
        raise ConfigError(f"by: there is no column {by!r}. {suggest(by, columns)}")
    given = columns[by] if isinstance(columns[by], pd.Series) else np.asarray(columns[by])
    try:
        groups, values = pd.factorize(pd.Series(given), sort=True, use_na_sentinel=False)
    except TypeError:
        raise ConfigError(f"by: the values of {by!r} cannot be sorted. Convert them.") from None
    if len(values) > MAX_PERIODS:
        raise ConfigError(f"by: {by!r} has over {MAX_PERIODS:,} values. Give a coarser column.")
    assert isinstance(rows, StreamedRows)
    read, period = rows.read, pa.array(groups)
    by_group = replace(rows, read=lambda wanted: (b._replace(period=period) for b in read(wanted)))
    return by_group, list(values)


def _columns_of(data: Any) -> tuple[dict[str, Any], bool]:
    """The data's columns by name, and whether it is one bare column and not a table."""
    if hasattr(data, "toarray"):
        raise ConfigError("A sparse matrix cannot be compared as it is. Pass its .toarray().")
    if not _is_sequence(data) or getattr(data, "ndim", 1) > 2:
        what = f"{data.ndim} dimensions" if hasattr(data, "ndim") else type(data).__name__
        raise ConfigError(f"Expected an array, a Series or a table, not {what}.")
    if isinstance(data, pd.DataFrame | Mapping):
        pairs = list(data.items())
    elif isinstance(data, pa.Table | pa.RecordBatch):
        pairs = list(zip(data.column_names, data.columns, strict=True))
    elif hasattr(data, "get_columns"):
        pairs = [(series.name, series) for series in data.get_columns()]
    elif getattr(data, "ndim", 1) == 2:
        pairs = list(enumerate((data.A if isinstance(data, np.matrix) else data).T))
    elif isinstance(data, np.ndarray) and data.dtype.names:
        pairs = [(field, data[field]) for field in data.dtype.names]
    else:
        name = getattr(data, "name", None)
        return {"value" if name in (None, "") else str(name): data}, True
    columns = {str(name): values for name, values in pairs}
    if len(columns) < len(pairs):
        raise ConfigError("Two columns have the same name. Rename one.")
    for name, values in columns.items():
        if not _is_sequence(values) or getattr(values, "ndim", 1) > 1:
            raise ConfigError(f"Column {name!r} must be an array, a Series or a list.")
    if len({len(values) for values in columns.values()}) > 1:
        raise ConfigError("The columns differ in length.")
    return columns, False


def _is_sequence(data: Any) -> bool:
    is_scalar = isinstance(data, str | bytes) or getattr(data, "ndim", 1) == 0
    return hasattr(data, "__len__") and not is_scalar


def _rows(columns: Mapping[str, Any]) -> Rows:
    size = len(next(iter(columns.values()), ()))
    found = each(read_column, size, columns, columns.values())
    arrays = {column.name: array for column, array in found}

    def read(wanted: Sequence[Wanted]) -> Iterator[Batch]:
        yield Batch(size, None, [arrays[w.column.name] for w in wanted])

    def head(wanted: Sequence[Column]) -> list[list[str | None]]:
        firsts = (as_codes(arrays[column.name][:FIRST_ROWS]) for column in wanted)
        return [[names[i] for i in indices.tolist()] for indices, names in firsts]

    return StreamedRows(Columns((c for c, _ in found), COMPARING_FRAMES), head, read)


def write_parquet(data: Any, names: Collection[str], path: Path) -> None:
    """Those of the named columns that the table has, as `compare` would read them."""
    from pyarrow import parquet

    columns, is_bare = _columns_of(data)
    if is_bare or not columns:
        raise ConfigError("A sample must be a table, with a column for each feature.")
    known = Columns((Column(name, "other") for name in columns), COMPARING_FRAMES)
    wanted = dict.fromkeys(known.find(name).name for name in names if known.has(name)) or columns
    parquet.write_table(pa.table({n: read_column(n, columns[n])[1] for n in wanted}), path)
