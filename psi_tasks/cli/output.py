"""Printing. Data goes to stdout and progress to stderr, and users' text stays text in both."""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import compress
from typing import Any

from rich.cells import cell_len

_STYLES = {
    "ok": "green",
    "inconclusive": "dim",
    "pending": "dim",
    "warn": "yellow",
    "alert": "bold red",
    "no_data": "bold magenta",
    "error": "bold magenta",
}
_WORDS = (str, list)
#: A spreadsheet would run text that starts with one of these.
_FORMULA = frozenset("=+-@\t\r\n")


def note(text: str) -> None:
    print(text, file=sys.stderr)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal, and a line for each step in a log."""
    if not (sys.stderr.isatty() and sys.stdout.isatty()):
        yield note
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Starting") as status:
        yield lambda step: status.update(Text(step))


def number(value: float | None, form: str = ".3f") -> str:
    return "" if value is None else format(value, form)


def print_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A header that starts with '>' is aligned right. Columns with nothing in them are dropped."""
    cells = [[_printable(cell) for cell in row] for row in rows]
    kept = [i for i in range(len(headers)) if any(row[i] for row in cells)]
    right = [headers[i].startswith(">") for i in kept]
    lines = [[headers[i].lstrip(">") for i in kept], *([row[i] for i in kept] for row in cells)]
    if title:
        print(_printable(title), flush=True)
    if not cells:
        return
    if sys.stdout.isatty():
        _print_for_terminal(lines, right)
        return
    # For a pipe or a log: never wrapped, and quick however long.
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        pads = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        padded = (p + c if r else c + p for c, p, r in zip(line, pads, right, strict=True))
        print("  " + "  ".join(padded).rstrip())
    print()


def _print_for_terminal(lines: Sequence[Sequence[str]], right: Sequence[bool]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, show_edge=False)
    for header, is_right, *column in zip(lines[0], right, *lines[1:], strict=True):
        short = max(map(cell_len, column)) <= 24
        justify: Any = "right" if is_right else "left"
        table.add_column(Text(header), justify=justify, no_wrap=short, overflow="fold")
    for line in lines[1:]:
        table.add_row(*(Text(cell, _STYLES.get(cell, "")) for cell in line))
    Console().print(table, "")


def print_records(records: Iterable[Mapping[str, Any]], as_json: bool) -> int:
    """Streams a JSON list, or CSV without nested lists. Returns how many there were."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    count = 0
    for count, record in enumerate(records, 1):
        if getattr(sys.stdout, "error", None):  # Nobody reads the rest, as after `| head`.
            break
        if as_json:
            text = json.dumps(record, allow_nan=False, default=str)
            sys.stdout.write(f"{'[' if count == 1 else ','}\n{text}")
            continue
        if count == 1:
            flat = [name not in ("bins", "bands") for name in record]
            writer.writerow(compress(record, flat))
        values = compress(record.values(), flat)
        writer.writerow([_csv_cell(v) if isinstance(v, _WORDS) else v for v in values])
    if as_json:
        print("\n]" if count else "[]")
    return count


def _csv_cell(value: str | list[Any]) -> str:
    text = value if isinstance(value, str) else ",".join(map(str, value))
    return "'" + text if text.lstrip(" ")[:1] in _FORMULA else text


def _printable(cell: object) -> str:
    text = "" if cell is None else str(cell)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
