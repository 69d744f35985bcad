"""Arrow and NumPy arrays as the counter needs them: float64 numbers, or coded categories."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from psi_tasks.core.bins import code_or_none
from psi_tasks.sources.number_text import NO_NUMBER, NUMBER

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class Numbers(NamedTuple):
    """Missing values are NaN. So is text that is no number, whose rows are in `unreadable`."""

    values: Floats
    unreadable: Indices | None = None


class Coded(NamedTuple):
    """Each row's position in `names`, where None is missing."""

    indices: NDArray[Any]
    names: list[str | None]


def as_numbers(array: Any) -> Numbers:
    if isinstance(array, np.ndarray):
        return Numbers(np.ascontiguousarray(array, np.float64))
    kind = array.type
    if kind == pa.float64():
        return Numbers(to_numpy(array, np.nan))
    import pyarrow.compute as pc  # Slow to import, and most numbers need none of it.

    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return Numbers(to_numpy(array.cast(pa.float64(), safe=False), np.nan))
    # Decimals go through text too, as Arrow's direct cast is not correctly rounded.
    text = array.cast(pa.large_string())
    try:
        return as_numbers(text.cast(pa.float64()))
    except pa.ArrowInvalid:
        text = pc.utf8_trim_whitespace(text)
        number, missing = (_matches(text, pattern) for pattern in (NUMBER, NO_NUMBER))
        if pc.all(_matches(text, f"true|false|{NO_NUMBER}")).as_py():
            flags = pc.if_else(missing, pa.nulls(len(text), pa.bool_()), _matches(text, "true"))
            return as_numbers(flags)
        values = as_numbers(pc.if_else(number, text, pa.nulls(len(text), text.type))).values
        unreadable = to_numpy(pc.indices_nonzero(pc.invert(pc.or_(number, missing))), 0)
        return Numbers(values, unreadable.astype(np.intp) if len(unreadable) else None)


def as_codes(array: Any) -> Coded:
    if isinstance(array, np.ndarray):
        array = pa.array(array)
    if not pa.types.is_dictionary(array.type):
        array = array.dictionary_encode()
    names = [*map(code_or_none, array.dictionary.to_pylist()), None]
    return Coded(to_numpy(array.indices.cast(pa.int32()), len(names) - 1), names)


def to_numpy(array: Any, null: float) -> NDArray[Any]:
    """Arrow's own method would import pandas, which takes longer than counting a million rows."""
    dtype = "float64" if array.type == pa.float64() else str(array.type)
    if not len(array):
        return np.empty(0, dtype)
    validity, data = array.buffers()
    rows = slice(array.offset, array.offset + len(array))
    values = np.frombuffer(data, dtype, rows.stop)[rows]
    if not array.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(validity, np.uint8), count=rows.stop, bitorder="little")
    return np.where(valid[rows].view(bool), values, null)


def _matches(text: Any, pattern: str) -> Any:
    import pyarrow.compute as pc

    return pc.match_substring_regex(text, f"^({pattern})$", ignore_case=True)
