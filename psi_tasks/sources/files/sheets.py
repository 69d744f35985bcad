"""Sheet: a text file's header and first rows, and a form of it that DuckDB reads strictly."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa

from psi_tasks.config.source import FileOptions, how_to_set
from psi_tasks.core.errors import ConfigError, PsiError, cause
from psi_tasks.sources.files.paths import WORKBOOKS, is_json

#: The header must be among this many first rows.
TOP_ROWS = 50
#: More empty rows than this are not just spacing.
FEW_EMPTY_ROWS = 10

#: A wide file's sample has fewer rows.
_SAMPLE_CELLS = 150_000
_DELIMITERS = "\t;,|"
#: DuckDB cannot read these, or, for zstd, does not notice that one is cut short.
_UNPACKED_FIRST = (".bz2", ".xz", ".zip", ".zst")
_VALUE = re.compile(r"[-+]?\d[\d.,:/ TZ+-]*")

Row = list[str]


@dataclass(frozen=True)
class Sheet:
    path: Path
    #: UTF-8 with the header on its first line: the file itself, or a temporary copy.
    readable: Path
    delimiter: str
    #: A column without a name, such as a frame's index, has "".
    names: tuple[str, ...]
    sample: Sequence[Row]

    @property
    def is_workbook(self) -> bool:
        return self.path.suffix.lower() in WORKBOOKS


def read_sheet(path: Path, options: FileOptions, copy: Path, sample_rows: int) -> Sheet:
    """`copy` is where a temporary copy may be written."""
    source, delimiter, encoding = path, options.delimiter, options.encoding
    if path.suffix.lower() in WORKBOOKS:
        from psi_tasks.sources.files.workbooks import write_csv

        source, delimiter, encoding = copy.with_suffix(".sheet"), ",", "utf-8"
        write_csv(path, options.sheet, source)
    elif is_json(path):
        from psi_tasks.sources.files.converted import json_as_csv

        source, delimiter, encoding = copy.with_suffix(".lines"), ",", "utf-8"
        options = options.model_copy(update={"header_row": 1})
        json_as_csv(path, source)
    with _opened(source, encoding) as stream:
        lines = list(islice(stream, (options.header_row or TOP_ROWS) + sample_rows))
        if not any(line.strip("\ufeff \t\r\n") for line in lines):
            raise PsiError(f"{path} is empty. Export it again.")
        if "\0" in lines[0]:
            raise not_text(path, encoding)
        lines[0] = lines[0].removeprefix("\ufeff")
        delimiter, header = _layout(path, lines, delimiter, options.header_row)
        body = lines[header:]
        rows = list(csv.reader(body, delimiter=delimiter))
        if header:
            rows[0] = _with_names_above(
                rows[0], next(csv.reader(lines[header - 1 : header], delimiter=delimiter))
            )
        names, *sample = _named_columns(rows)
        is_plain = (
            source.suffix.lower() not in _UNPACKED_FIRST
            and source.suffix != ".GZ"
            and (encoding, header) == ("utf-8", 0)
            and isinstance(stream.newlines, str)
            and len(names) > 1
            and not any(line.isspace() and line != "\n" for line in body)
        )
        if not is_plain:
            with copy.open("w", encoding="utf-8", newline="") as target:
                target.writelines(_without_blank_lines([body, stream], len(names) == 1))
    del sample[max(2 * TOP_ROWS, _SAMPLE_CELLS // len(names)) :]
    return Sheet(path, source if is_plain else copy, delimiter, tuple(names), sample)


def not_text(path: object, encoding: str = "utf-8") -> ConfigError:
    return ConfigError(
        f"{path} is not {encoding.upper()} text. Name its encoding, such as gbk, utf-16 or "
        f"cp1252: {how_to_set('encoding')}."
    )


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        with ExitStack() as stack:
            yield stack.enter_context(io.TextIOWrapper(_unpacked(path, stack), encoding))
    except UnicodeError:
        raise not_text(path, encoding) from None
    except (OSError, EOFError, csv.Error, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        raise PsiError(f"Cannot read {path}: {cause(error)}.") from None


def _unpacked(path: Path, stack: ExitStack) -> Any:
    suffix = path.suffix.lower()
    if suffix == ".zst":
        return pa.input_stream(path, "zstd")
    if suffix == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(path))
        members = [m for m in archive.infolist() if not re.search(r"/$|^__MACOSX", m.filename)]
        if len(members) != 1 or members[0].flag_bits & 1:
            raise ConfigError(f"{path} must hold one text file, with no password. Unpack it.")
        return archive.open(members[0])
    openers: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
    return openers.get(suffix, open)(path, "rb")


def _layout(
    path: Path, lines: Sequence[str], delimiter: str | None, header_row: int | None
) -> tuple[str, int]:
    """The delimiter, and how many lines are above the header."""
    above = header_row - 1 if header_row else 0
    top = lines[above : above + 2 * TOP_ROWS]
    # DuckDB's sniffer takes decimal commas for the delimiter, and a ragged row for a title.
    chosen = delimiter or max(_DELIMITERS, key=lambda each: _even_rows(top, each))
    reader = csv.reader(top, delimiter=chosen)
    rows, starts = [], [above]
    for row in reader:
        rows.append([cell.strip() for cell in row])
        starts.append(above + reader.line_num)
    if header_row and rows and any(rows[0]):
        return chosen, above
    if not header_row:
        if (found := _header(rows)) is not None:
            return chosen, starts[found]
        if not delimiter and len(rows[0]) == 1:  # One column, whose values hold commas.
            return _layout(path, lines, "\t", None)
    raise ConfigError(
        f"{path} has no row of column names{f' on line {header_row}' if header_row else ''}. "
        f"Add one, or name its line: {how_to_set('header_row')}."
    )


def _even_rows(lines: Sequence[str], delimiter: str) -> int:
    """How many rows have the commonest width, if that is more than one column."""
    filled = (line for line in lines if line.strip())
    widths = Counter(map(len, csv.reader(filled, delimiter=delimiter)))
    return next((rows for width, rows in widths.most_common(1) if width > 1), 0)


def _header(rows: Sequence[Row]) -> int | None:
    """The first row that spans the table. Titles and notes above it fill fewer cells."""
    filled = [sum(map(bool, row)) for row in rows]
    fullest = max(filled[:TOP_ROWS])
    if not fullest:
        return None
    # A frame's index has no name.
    spans = [n + (n > 0 and not row[0]) for n, row in zip(filled, rows, strict=True)]
    last = next(i for i, n in enumerate(spans) if n >= fullest)
    wide = [i for i in range(last + 1) if spans[i] > fullest / 2]
    if names := [i for i in wide if not _is_data(rows[i], rows[i + 1 :])]:
        return max(names, key=spans.__getitem__)
    cells = [cell for cell in rows[wide[0]] if cell]
    numbered = cells == [str(i) for i in range(len(cells))]
    values = sum(bool(_VALUE.fullmatch(cell)) for cell in cells)
    return wide[0] if numbered or values < len(cells) / 2 else None


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    return any(map(_VALUE.fullmatch, row)) or any(
        cell and cell == lower
        for other in below
        if other != row
        for cell, lower in zip(row, other, strict=False)
    )


def _with_names_above(header: Row, above: Row) -> Row:
    """Saved as text, a name that was merged over two rows is in the upper. A title is one cell."""
    words = [cell.strip() for cell in above if cell.strip()]
    if len(words) < 2 or any(word.endswith(":") or _VALUE.fullmatch(word) for word in words):
        return header
    return [
        name.strip() or upper
        for name, upper in zip(header, [*above, *[""] * len(header)], strict=False)
    ]


def _named_columns(rows: list[Row]) -> list[Row]:
    """The rows, without the empty columns that trailing delimiters make."""
    rows[0] = [" ".join(name.split()) for name in rows[0]]
    while not any("".join(row[len(rows[0]) - 1 : len(rows[0])]) for row in rows):
        rows[0].pop()
    return rows


def _without_blank_lines(parts: Iterable[Iterable[str]], one_column: bool) -> Iterator[str]:
    """In a file of one column, a blank line is a missing value, except for a few at the end."""
    blank = 0
    for part in parts:
        for line in part:
            if line.strip(" \xa0\n"):
                yield "\n" * blank + line
                blank = 0
            else:
                blank += one_column
    if blank > FEW_EMPTY_ROWS:
        yield "\n" * blank
