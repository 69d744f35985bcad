"""The same value as another type holds it: a flag as 1, or a float64 as a float32."""

import math
import struct
from collections.abc import Iterable
from itertools import pairwise

_FLAGS = (("true", "True", "TRUE", "1", "1.0"), ("false", "False", "FALSE", "0", "0.0"))
#: Arithmetic such as x * 100 / 100 moves a float64 by no more than this many steps.
_ULPS = 4
#: From here on, float32 cannot tell cents apart, so it is no longer the same number.
_FLOAT32_LIMIT = 2.0**17


def blur(value: float) -> tuple[float, float]:
    """The least and the greatest number that differ from `value` by rounding alone."""
    slack = _ULPS * math.ulp(value)
    ends = [value - slack, value + slack]
    if single := _as_float32(value):
        (bits,) = struct.unpack("i", struct.pack("f", single))
        beside = struct.unpack("2f", struct.pack("2i", bits - 1, bits + 1))
        ends += [(single + other) / 2 for other in beside]
    return min(ends), max(ends)


def blurrable(values: Iterable[float], cuts: Iterable[float]) -> tuple[float, ...]:
    """Those of the values that are not whole, and whose blur meets that of no other cut."""
    chosen = {v for v in values if math.isfinite(v) and not float(v).is_integer()}
    for low, high in pairwise(sorted({*chosen, *filter(math.isfinite, cuts)})) if chosen else ():
        if blur(low)[1] >= blur(high)[0]:
            chosen -= {low, high}
    return tuple(sorted(v for v in chosen if not blur(v)[0] <= round(v) <= blur(v)[1]))


def other_spellings(codes: tuple[str, ...]) -> dict[str, list[str]]:
    """For some of a feature's categories, the further names that mean the same."""
    is_flag = set(codes) <= {name for names in _FLAGS for name in names}
    taken, found = set(codes), {}
    for category in codes:
        names = _FLAGS[category not in _FLAGS[0]] if is_flag else _widths(category)
        if fresh := [name for name in dict.fromkeys(names) if name not in taken]:
            found[category] = fresh
            taken.update(fresh)
    return found


def _widths(category: str) -> tuple[str, ...]:
    """A fraction's name as a float32, or that of the short decimal which a float32 stands for."""
    try:
        value = float(category)
    except ValueError:
        return ()
    if repr(value) != category or not (single := _as_float32(value)):
        return ()
    if single != value:
        return (repr(single),)
    short = (float(f"{value:.{digits}g}") for digits in range(1, 10))
    return (repr(next(number for number in short if _as_float32(number) == value)),)


def _as_float32(value: float) -> float | None:
    """None where float32 would lose the fraction."""
    if not abs(value) < _FLOAT32_LIMIT:
        return None
    single: float = struct.unpack("f", struct.pack("f", value))[0]
    return None if single.is_integer() else single
