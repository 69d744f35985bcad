"""Exact order statistics of more values than fit in memory, by sorted runs in a temporary file."""

import struct
import sys
import tempfile
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from psi_tasks.core.profile import OrderStatistics, Ranked
from psi_tasks.sources.arrays import Floats

#: Values sorted at a time: 16 MB.
RUN_LENGTH = 2_000_000


class Spool:
    """An unnamed file, which the system removes however the process ends."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()

    def write(self, values: Floats) -> "Stored":
        with self._lock:
            offset = self._file.seek(0, 2)
            self._file.write(values.data)
        return Stored(self, offset, len(values))

    def read(self, offset: int, count: int) -> Floats:
        with self._lock:
            self._file.seek(offset)
            return np.frombuffer(self._file.read(8 * count))

    def close(self) -> None:
        self._file.close()


@dataclass(frozen=True)
class Stored:
    """Values in a spool, readable one at a time so that `bisect` can search them."""

    spool: Spool
    offset: int
    size: int

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> float:
        return float(self.spool.read(self.offset + 8 * index, 1)[0])

    def load(self) -> Floats:
        return self.spool.read(self.offset, self.size)


@dataclass
class Sample:
    """One feature's values. Only the first piece stays in memory, so a frame is never spooled."""

    spool: Spool
    special: Collection[float]
    _first: Floats | None = None
    _rest: list[Stored] = field(default_factory=list)

    def add(self, values: Floats) -> None:
        if self.special:
            values = values[~np.isin(values, list(self.special))]
        if self._first is None:
            self._first = values
        else:
            self._rest.append(self.spool.write(values))

    def order_statistics(self, choose: Callable[[int], Sequence[int]]) -> OrderStatistics:
        runs: list[Any] = []
        for run in self._sorted_runs():
            if runs:
                runs[-1] = self.spool.write(runs[-1])
            runs.append(run)
        size = sum(map(len, runs))
        at = {}
        for rank in choose(size):
            value = float(runs[0][rank - 1]) if len(runs) == 1 else _select(runs, rank)
            ties = sum(bisect_right(run, value) - bisect_left(run, value) for run in runs)
            at[rank] = Ranked(value + 0.0, ties)  # Adding zero turns -0 into 0.
        return OrderStatistics(size, at)

    def _sorted_runs(self) -> Iterator[Floats]:
        pieces = [np.empty(0) if self._first is None else self._first]
        size = len(pieces[0])
        for stored in self._rest:
            if size >= RUN_LENGTH:
                yield _sorted_finite(pieces)
                pieces, size = [], 0
            pieces.append(stored.load())
            size += len(stored)
        yield _sorted_finite(pieces)


def _sorted_finite(pieces: list[Floats]) -> Floats:
    run = np.concatenate(pieces)
    pieces.clear()
    run.sort()
    return run[run.searchsorted(-np.inf, "right") : run.searchsorted(np.inf)]


def _select(runs: Sequence[Any], rank: int) -> float:
    """The least float with `rank` values at or below it, by bisection over all floats."""
    (high,) = struct.unpack("q", struct.pack("d", sys.float_info.max))
    low = -high
    while low < high:
        middle = (low + high) // 2
        if sum(bisect_right(run, _nth_float(middle)) for run in runs) >= rank:
            high = middle
        else:
            low = middle + 1
    return _nth_float(low)


def _nth_float(n: int) -> float:
    """Floats are in the same order as their bit patterns, mirrored below zero."""
    magnitude: float = struct.unpack("d", struct.pack("q", abs(n)))[0]
    return -magnitude if n < 0 else magnitude
