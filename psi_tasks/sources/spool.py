"""Exact order statistics of more values than fit in memory, by sorted runs in a temporary file."""

import tempfile
import threading
from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from psi_tasks.core.profile import OrderStatistics, Ranked
from psi_tasks.sources.arrays import Floats

#: The values that all the samples being sorted may hold in memory together: 208 MB.
MOST_VALUES = 26_000_000
#: A spooled run keeps one value in this many, so that a search reads one block of it.
_BLOCK = 1024


class Spool:
    """An unnamed file, which the system removes however the process ends."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()

    def write(self, values: Floats) -> int:
        """Returns where they start."""
        with self._lock:
            start = self._file.seek(0, 2) // 8
            self._file.write(values.data)
        return start

    def read(self, start: int, stop: int) -> Floats:
        with self._lock:
            self._file.seek(8 * start)
            return np.frombuffer(self._file.read(8 * (stop - start)))

    def close(self) -> None:
        self._file.close()


@dataclass(frozen=True)
class _Run:
    """Sorted values."""

    size: int
    #: Those between two positions.
    read: Callable[[int, int], Floats]
    #: The last of each block.
    marks: Floats

    @classmethod
    def of(cls, values: Floats, spool: Spool | None = None) -> "_Run":
        marks = np.append(values[_BLOCK - 1 : -1 : _BLOCK], values[-1:])
        if spool is None:
            return cls(len(values), lambda start, stop: values[start:stop], marks)
        at = spool.write(values)
        return cls(len(values), lambda start, stop: spool.read(at + start, at + stop), marks)

    def count(self, value: float, side: Literal["left", "right"]) -> int:
        """How many are below the value, or with `right`, at or below it."""
        start = min(int(self.marks.searchsorted(value, side)) * _BLOCK, self.size)
        block = self.read(start, min(start + _BLOCK, self.size))
        return start + int(block.searchsorted(value, side))


@dataclass
class Sample:
    """One feature's values. Each time `room` of them are held, they are sorted and spooled."""

    spool: Spool
    special: Collection[float]
    room: int
    #: Memory to use first. Fresh memory costs more than sorting does.
    buffer: Floats = field(default_factory=lambda: np.empty(0))
    _size: int = 0
    _runs: list[_Run] = field(default_factory=list)

    def add(self, values: Floats) -> None:
        if self.special:
            values = values[~np.isin(values, list(self.special))]
        if self._size and self._size + len(values) > self.room:
            self._runs.append(_Run.of(self._sorted(), self.spool))
            self._size = 0
        end = self._size + len(values)
        if end > len(self.buffer):  # A frame is one piece, and takes no more than it needs.
            wider = np.empty(max(end, self.room if self._size else 0))
            wider[: self._size] = self.buffer[: self._size]
            self.buffer = wider
        self.buffer[self._size : end] = values
        self._size = end

    def order_statistics(self, choose: Callable[[int], Sequence[int]]) -> OrderStatistics:
        runs = [*self._runs, _Run.of(self._sorted())]
        size, marks = sum(run.size for run in runs), np.sort(np.hstack([r.marks for r in runs]))
        at = {}
        for rank in choose(size):
            value = _select(runs, marks, rank) if self._runs else runs[0].read(rank - 1, rank)[0]
            ties = sum(run.count(value, "right") - run.count(value, "left") for run in runs)
            at[rank] = Ranked(float(value) + 0.0, ties)  # Adding zero turns -0 into 0.
        return OrderStatistics(size, at)

    def _sorted(self) -> Floats:
        """The finite ones among those held."""
        run = self.buffer[: self._size]
        run.sort()
        return run[run.searchsorted(-np.inf, "right") : run.searchsorted(np.inf)]


def _select(runs: Sequence[_Run], marks: Floats, rank: int) -> float:
    """The value at a rank lies between two neighbouring marks, with at most a block of each run."""

    def up_to(mark: int) -> int:
        return sum(run.count(float(marks[mark]), "right") for run in runs)

    above = bisect_left(range(len(marks)), rank, key=up_to)
    low, high = marks[above - 1] if above else -np.inf, marks[above]
    spans = [(run, run.count(low, "right"), run.count(high, "left")) for run in runs]
    between = np.sort(np.hstack([*(run.read(start, stop) for run, start, stop in spans), high]))
    return float(between[min(rank - sum(start for _, start, _ in spans), len(between)) - 1])
