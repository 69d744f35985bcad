"""Counts over batches of rows with NumPy, for frames, files and embedded databases."""

import os
from collections import ChainMap, Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from psi_tasks.core.bins import Bins, CategoryBins
from psi_tasks.core.errors import PsiError, cause
from psi_tasks.core.limits import MAX_DISTINCT_VALUES
from psi_tasks.core.profile import OrderStatistics
from psi_tasks.sources.arrays import Coded, Indices, as_codes, as_numbers, to_numpy
from psi_tasks.sources.callers import Caller
from psi_tasks.sources.columns import Column, Columns
from psi_tasks.sources.kernels import Groups, count_categories, count_numbers, extremes_by_group
from psi_tasks.sources.rows import Batch, Counts, Extremes, RankChooser, Rows, Tally, Wanted
from psi_tasks.sources.spool import MOST_VALUES, Sample, Spool

_THREADS = min(os.cpu_count() or 1, 4)
_SORTERS = 2
# Below this many rows, handing a column to a thread costs more than counting it.
_ROWS_WORTH_A_THREAD = 200_000

_Key = tuple[int, str | None]


@dataclass(frozen=True)
class StreamedRows(Rows):
    columns: Columns
    head: Callable[[Sequence[Column]], Iterable[Iterable[object]]]
    read: Callable[[Sequence[Wanted]], Iterator[Batch]]
    #: Whether it has more rows than this, and can read one column without the others.
    outgrows: Callable[[int], bool] = lambda rows: False

    def locate(self, name: str, as_number: bool) -> Wanted:
        return Wanted(self.columns.find_countable(name), as_number)

    def count(self, bins: Mapping[str, Bins], segments: Sequence[str] = ()) -> Tally:
        tally = Tally(bins, segments, self.locate)
        for batch in self.read([*tally.features.values(), *tally.segments.values()]):
            if batch.size:
                _count_batch(tally, batch, self.columns.caller)
        return tally

    def order_statistics(
        self, special: Mapping[str, Collection[float]], choose: RankChooser
    ) -> dict[str, OrderStatistics]:
        def ranked(samples: Mapping[str, Sample]) -> dict[str, OrderStatistics]:
            rows = 0
            for batch in self.read([self.locate(name, True) for name in samples]):
                rows += batch.size
                for sample, array in zip(samples.values(), batch.arrays, strict=True):
                    sample.add(as_numbers(array).values)
            found = each(lambda n: samples[n].order_statistics(partial(choose, n)), rows, samples)
            return dict(zip(samples, found, strict=True))

        def one_by_one(names: Sequence[str]) -> dict[str, OrderStatistics]:
            buffer = np.empty(MOST_VALUES // _SORTERS)
            samples = ({n: Sample(spool, special[n], len(buffer), buffer)} for n in names)
            return dict(ChainMap(*map(ranked, samples)))

        with _spool() as spool:
            room = MOST_VALUES // len(special)
            if not self.outgrows(room):
                return ranked({name: Sample(spool, its, room) for name, its in special.items()})
            with ThreadPoolExecutor(_SORTERS) as pool:
                shares = ([*special][first::_SORTERS] for first in range(_SORTERS))
                return dict(ChainMap(*pool.map(one_by_one, shares)))

    def extremes(self, special: Mapping[str, Collection[float]]) -> Extremes:
        found: Extremes = {}
        for batch in self.read([self.locate(name, True) for name in special]):
            groups, keys, _ = _group(batch, None)
            for (name, codes), array in zip(special.items(), batch.arrays, strict=True):
                ends = extremes_by_group(as_numbers(array).values, codes, groups)
                for (period, _), (low, high) in zip(keys, ends, strict=False):
                    least, most = found.get((period, name), (low, high))
                    found[period, name] = min(least, low), max(most, high)
        return {key: (low, high) for key, (low, high) in found.items() if low <= high}

    def frequencies(
        self, known: Mapping[str, Collection[str]]
    ) -> dict[tuple[int, str], Counter[str]]:
        found: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
        skip = {name: {None, *codes} for name, codes in known.items()}
        for batch in self.read([self.locate(name, False) for name in known]) if known else ():
            for name, array in zip(known, batch.arrays, strict=True) if batch.size else ():
                _, keys, sizes = _group(batch, as_codes(array))
                for (period, value), rows in zip(keys, sizes.tolist(), strict=True):
                    if value not in skip[name]:
                        found[period, name][str(value)] += rows
            for key, counts in found.items():
                if len(counts) > 2 * MAX_DISTINCT_VALUES:
                    found[key] = Counter(dict(counts.most_common(MAX_DISTINCT_VALUES + 1)))
        return dict(found)


def _count_batch(tally: Tally, batch: Batch, caller: Caller) -> None:
    features = batch.arrays[: len(tally.features)]
    segments = dict(zip(tally.segments, map(as_codes, batch.arrays[len(features) :]), strict=True))
    by: list[tuple[str | None, Coded | None]] = [*segments.items()] or [(None, None)]
    splits = {column: _group(batch, coded) for column, coded in by}
    for column, (_, keys, _) in splits.items():
        tally.refuse_many_values(str(column), len({value for _, value in keys}))
    groupings = [groups for groups, _, _ in splits.values()]

    def count(name: str, array: Any) -> list[Counts]:
        bins = tally.bins[name]
        if isinstance(bins, CategoryBins):
            return count_categories(as_codes(array), bins, groupings)
        values, unreadable = as_numbers(array)
        if unreadable is not None:
            _report_text(tally, name, array, batch, unreadable, caller)
        return count_numbers(values, bins, groupings)

    answers = each(count, batch.size, tally.features, features)
    for i, (column, (_, keys, sizes)) in enumerate(splits.items()):
        vectors = np.hstack([sizes[:, None], *(feature[i] for feature in answers)])
        for (period, value), vector in zip(keys, vectors, strict=True):
            tally.add(period, column, value, vector)


def _group(batch: Batch, coded: Coded | None) -> tuple[Groups, list[_Key], Counts]:
    """Rows grouped by period and value: the groups, their keys and their sizes."""
    if batch.period is None and coded is None:
        return Groups(None, 1), [(0, None)], np.array([batch.size])
    names = coded.names if coded else [None]
    cells = np.zeros(batch.size, np.intp) if coded is None else coded.indices.astype(np.intp)
    if batch.period is not None:
        cells += to_numpy(batch.period, 0).astype(np.intp) * len(names)
    sizes = np.bincount(cells)
    used = np.flatnonzero(sizes)
    keys = [(cell // len(names), names[cell % len(names)]) for cell in used.tolist()]
    ids = (np.cumsum(sizes > 0) - 1).take(cells) if len(used) > 1 else None
    return Groups(ids, len(used)), keys, sizes[used]


def _report_text(
    tally: Tally, name: str, array: Any, batch: Batch, rows: Indices, caller: Caller
) -> None:
    """Text in a numeric column fails that feature, in the periods that hold it."""
    periods = np.zeros_like(rows) if batch.period is None else to_numpy(batch.period, 0)[rows]
    for period, first in zip(*np.unique(periods, return_index=True), strict=True):
        text = str(array[rows[first]].as_py())
        tally.fail(int(period), name, caller.text_in_numbers(name, text))


def each(work: Callable[..., Any], rows: int, *columns: Collection[Any]) -> list[Any]:
    """`map`, on several threads when the columns are long."""
    if rows < _ROWS_WORTH_A_THREAD:
        return list(map(work, *columns))
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(work, *columns))


@contextmanager
def _spool() -> Iterator[Spool]:
    try:
        with closing(Spool()) as spool:
            yield spool
    except OSError as error:
        raise PsiError(
            f"Cannot use a temporary file to sort: {cause(error)}. Point TMPDIR at free space."
        ) from None
