"""A small table, such as a list of bins, read whole and in order by the same rules as data."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from psi_tasks.config.source import FileOptions
from psi_tasks.core.errors import ConfigError, PsiError
from psi_tasks.sources.duck import connect
from psi_tasks.sources.files.paths import CONVERTED, is_parquet
from psi_tasks.sources.files.readings import normalised
from psi_tasks.sources.files.text import TextFiles

MAX_ROWS = 200_000


class Cell(NamedTuple):
    text: str
    #: Its number in plain digits, or else its text. It raises if its column's marks are in doubt.
    digits: Callable[[], str]


def read_small_table(path: Path, options: FileOptions) -> dict[str, list[Cell]]:
    """The cells of each named column."""
    if is_parquet(path) or path.suffix.lower() in CONVERTED:
        kind = "Parquet" if is_parquet(path) else f"a {path.suffix} file"
        raise ConfigError(f"{path} is {kind}. Save it as CSV or xlsx.")
    with closing(TextFiles(connect(ZoneInfo("UTC")), "files", str(path))) as files:
        files.fetch("SET GLOBAL preserve_insertion_order = true")

        def column(sql: str) -> list[str]:
            rows = files.fetch(f"SELECT {sql} FROM cells LIMIT {MAX_ROWS + 1}")
            if len(rows) > MAX_ROWS:
                raise ConfigError(f"{path} has over {MAX_ROWS:,} rows. Is it the right file?")
            return [(value or "").strip() for (value,) in rows]

        table: dict[str, list[Cell]] = {}
        for cells, reading in zip(files.load([path], options, ()), files.readings, strict=True):
            texts = column(normalised(cells.sql))
            digits: list[str] | PsiError
            try:
                digits = column(reading.number)
            except ConfigError as error:
                digits = error
            found = [Cell(text, partial(_at, digits, i)) for i, text in enumerate(texts)]
            table.setdefault(cells.name, found)
        return table


def _at(digits: list[str] | PsiError, position: int) -> str:
    if isinstance(digits, PsiError):
        raise digits
    return digits[position]
