"""Text files' needed cells, parsed once into a temporary Parquet file for every statement."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from psi_tasks.sources.dialects import DUCKDB, quoted
from psi_tasks.sources.files.paths import literal
from psi_tasks.sources.files.readings import Reading
from psi_tasks.sources.files.sql import is_missing, trimmed
from psi_tasks.sources.number_text import NO_NUMBER

#: The view of the copy, which has the columns of `cells`.
COPY = "kept_cells"
# It is read back at once, so nothing is spent on making it small.
_OPTIONS = "compression uncompressed, dictionary_size_limit 0, write_bloom_filter false"
_CELLS_PER_GROUP = 1_000_000

Fetch = Callable[[str], Sequence[Sequence[Any]]]


def keep(
    fetch: Fetch,
    path: Path,
    readings: Mapping[str, Reading],
    times: Collection[str],
    needed: Collection[str],
    rows: str,
) -> list[Reading]:
    """Writes the copy, and returns how to read each column from it.

    `readings` are by column of `cells`. `rows` is a condition on the columns `times`.
    """
    dated = {cell: r for cell, r in readings.items() if r.column.name in times}
    kept = {cell: r for cell, r in readings.items() if r.column.name in needed}
    plain = {cell: r for cell, r in kept.items() if r.plain and cell not in dated}
    # A number is its own text. Only in a row where one is not are their cells kept too.
    numbers = [cell for cell, reading in plain.items() if reading.plain == cell]
    inner = [f"{cell} AS psi_text_{cell}" for cell in kept]
    inner += [f"{r.plain} AS psi_plain_{cell}" for cell, r in plain.items()]
    inner += [f"{r.typed} AS {DUCKDB.identifier(r.column.name)}" for r in dated.values()]
    written = [f"src.{DUCKDB.identifier(r.column.name)} AS psi_value_{c}" for c, r in dated.items()]
    written += [f"TRY_CAST(psi_plain_{cell} AS DOUBLE) AS psi_value_{cell}" for cell in plain]
    written += [f"psi_text_{cell}" for cell in kept if cell not in numbers]
    odd = " OR ".join(_says_more(cell, plain[cell]) for cell in numbers)
    listed = ", ".join(f"psi_text_{cell}" for cell in numbers)
    written += [f"CASE WHEN {odd} THEN [{listed}] END AS psi_cells"] if numbers else []
    group = max(4096, _CELLS_PER_GROUP // len(written))
    fetch(
        f"COPY (SELECT {', '.join(written)} FROM (SELECT {', '.join(inner)} FROM cells) src "
        f"WHERE {rows}) TO {quoted(str(path))} ({_OPTIONS}, row_group_size {group})"
    )
    texts = dict.fromkeys(readings, "CAST(error('this column was not kept') AS VARCHAR)")
    texts |= {cell: f"psi_text_{cell}" for cell in kept}
    for position, cell in enumerate(numbers, 1):
        texts[cell] = f"coalesce(psi_cells[{position}], CAST(psi_value_{cell} AS VARCHAR))"
    fetch(
        f"CREATE VIEW {COPY} AS SELECT *, {', '.join(f'{t} AS {c}' for c, t in texts.items())} "
        f"FROM read_parquet({quoted(literal(path))}, hive_partitioning = false)"
    )
    clean = _only_numbers(fetch, plain)
    return [_from_copy(cell, r, cell in dated, cell in clean) for cell, r in readings.items()]


def _says_more(cell: str, reading: Reading) -> str:
    """Whether the text is no number, or a code that is too long for one or has a leading zero."""
    text = f"psi_text_{cell}"
    odd = f"(psi_value_{cell} IS NULL AND {text} IS NOT NULL)"
    is_code = f" OR strlen({text}) > 15 OR ({text} >= '00' AND {text} < '1')"
    return odd + (is_code if reading.column.kind == "integer" else "")


def _only_numbers(fetch: Fetch, plain: Mapping[str, Reading]) -> set[str]:
    """The columns in which every cell was a plain number, or missing."""
    if not plain:
        return set()
    lacking = ", ".join(f"count(psi_value_{cell}) < count(*)" for cell in plain)
    (found,) = fetch(f"SELECT {lacking} FROM {COPY}")
    return {
        cell
        for (cell, reading), lacks in zip(plain.items(), found, strict=True)
        if not lacks
        or not fetch(
            f"SELECT 1 FROM {COPY} WHERE CASE WHEN psi_value_{cell} IS NULL "
            f"THEN NOT {is_missing(trimmed(str(reading.plain)), NO_NUMBER)} END LIMIT 1"
        )
    }


def _from_copy(cell: str, reading: Reading, is_time: bool, is_clean: bool) -> Reading:
    value = f"psi_value_{cell}"
    if is_time:
        return replace(reading, typed=value)
    if is_clean:
        typed = f"CASE WHEN NOT isnan({value}) THEN {value} END"
        return replace(reading, typed=typed, number=value, is_parsed=True)
    return reading
