"""Joins streamed rows to streamed labels, through temporary files, so that memory stays flat."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa

from psi_tasks.core.errors import ConfigError, PsiError, cause
from psi_tasks.core.words import counted
from psi_tasks.sources.arrays import as_codes, to_numpy
from psi_tasks.sources.database import Select, Term
from psi_tasks.sources.dialects import quoted
from psi_tasks.sources.outcomes.marks import UNLABELLED
from psi_tasks.sources.rows import Batch

_MEMORY = "200MB"


def refuse_repeats(
    fetch: Callable[[str], Sequence[Sequence[Any]]],
    keys: Sequence[str],
    rest: str,
    names: Sequence[str],
) -> None:
    """A key with two rows of labels would count its scored row twice."""
    listed = ", ".join(f"{sql} AS psi_key{i}" for i, sql in enumerate(keys))
    columns = [f"k.psi_key{i}" for i in range(len(keys))]
    present = " AND ".join(f"{column} IS NOT NULL" for column in columns)
    for repeated, rows in fetch(
        f"SELECT COUNT(*), SUM(g.psi_rows) FROM (SELECT COUNT(*) AS psi_rows "
        f"FROM (SELECT {listed} {rest}) k WHERE {present} "
        f"GROUP BY {', '.join(columns)} HAVING COUNT(*) > 1) g"
    ):
        if repeated:
            raise ConfigError(
                f"outcome.join: the labels repeat {counted(int(repeated), 'value')} of the key "
                f"{', '.join(names)}, in {int(rows):,} rows. Keep one row for each, with a `query`."
            )


def spooled_join(
    rows: Iterator[Batch], labels: Iterator[Batch], key: Sequence[str], unmatched: int
) -> Iterator[Batch]:
    """`rows` end with the key, and `labels` are the key and the marks. Marks replace the key."""
    try:
        with TemporaryDirectory(prefix="psi-") as folder:
            yield from _join(rows, labels, key, unmatched, Path(folder))
    except OSError as error:
        raise PsiError(
            f"Cannot use a temporary file to join: {cause(error)}. Point TMPDIR at free space."
        ) from None


def _join(
    rows: Iterator[Batch], labels: Iterator[Batch], key: Sequence[str], unmatched: int, folder: Path
) -> Iterator[Batch]:
    from psi_tasks.sources.duck import Duck, connect

    if (first := next(rows, None)) is None:
        return
    width, dated = len(first.arrays) - len(key), first.period is not None
    left = (
        [*b.arrays[:width], *map(_key_text, b.arrays[width:]), *([b.period] if dated else [])]
        for b in chain([first], rows)
    )
    # A row that matches nothing comes first, so that even no labels at all make a file.
    nothing = [*(pa.nulls(1, pa.string()) for _ in key), pa.array([UNLABELLED], pa.int64())]
    right = ([*map(_key_text, b.arrays[:-1]), pa.array(b.arrays[-1], pa.int64())] for b in labels)
    scored, known = (
        _spool(left, folder / "rows"),
        _spool(chain([nothing], right), folder / "labels"),
    )
    ours, theirs = (
        [f"{s}.c{at + i}" for i in range(len(key))] for s, at in (("s", width), ("o", 0))
    )
    mark = (
        f"CASE WHEN {' OR '.join(f'{k} IS NULL' for k in ours)} THEN {UNLABELLED} "
        f"ELSE coalesce(o.c{len(key)}, {unmatched}) END"
    )
    matched = " AND ".join(f"{a} = {b}" for a, b in zip(ours, theirs, strict=True))
    with closing(Duck(connect(ZoneInfo("UTC")), "", "the labels")) as scratch:
        scratch.fetch(f"SET GLOBAL memory_limit = '{_MEMORY}'")
        scratch.fetch("SET GLOBAL threads = 2")  # Each one needs memory of its own.
        scratch.fetch(f"SET GLOBAL temp_directory = {quoted(str(folder / 'spill'))}")
        refuse_repeats(scratch.fetch, theirs, f"FROM {known[0]} o", key)
        terms = [Term(sql, False, sql) for sql in [*(f"s.c{i}" for i in range(width)), mark]]
        period = f"s.c{width + len(key)}" if dated else "0"
        for part in scored:
            select = Select(period, terms, f"FROM {part} s LEFT JOIN {known[0]} o ON {matched}")
            for batch in scratch.stream(select):
                *arrays, marks = batch.columns[1:]
                marks = to_numpy(marks, UNLABELLED).astype("intp")
                yield Batch(batch.num_rows, batch.column(0) if dated else None, [*arrays, marks])


def _spool(batches: Iterator[list[Any]], stem: Path) -> list[str]:
    """What to select from. A new file starts where a SQLite column turns from numbers to text."""
    import pyarrow.parquet as pq

    paths: list[str] = []
    writer = None
    try:
        for arrays in batches:
            batch = pa.record_batch(arrays, [f"c{i}" for i in range(len(arrays))])
            if writer is None or batch.schema != writer.schema:
                if writer:
                    writer.close()
                paths.append(f"{stem}{len(paths)}")
                writer = pq.ParquetWriter(paths[-1], batch.schema, use_dictionary=False)
            writer.write_batch(batch)
    finally:
        if writer:
            writer.close()
    return [f"read_parquet({quoted(path)})" for path in paths]


def _key_text(keys: Any) -> Any:
    """7, 7.0 and "7" are one key, as they are one category."""
    if pa.types.is_floating(keys.type) or pa.types.is_decimal(keys.type):
        with suppress(pa.ArrowInvalid):
            return keys.cast(pa.int64()).cast(pa.string())
        indices, names = as_codes(keys)
        return pa.array(names, pa.string()).take(indices)
    return keys.cast(pa.string())
