"""Sheets written a row at a time, within Excel's limits, in which text is never a formula."""

import math
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

MAX_ROWS = 1_048_576
#: Half of Excel's limit, which counts a character beyond U+FFFF twice.
MAX_TEXT = 16_383
_PROSE = (
    *("explanation", "detail", "summary", "ending", "reason", "note", "expectation"),
    *("ack_note", "silenced"),
)


class Sheet:
    """A table under one header row. When it fills a sheet, it goes on in 'Name 2', and so on."""

    def __init__(self, book: Any, name: str, columns: Sequence[str]) -> None:
        self._book, self._name, self._columns = book, name, columns
        self._heading = book.add_format({"bold": True, "bg_color": "#E2E5EA", "bottom": 1})
        self._instant = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss", "align": "left"})
        self._parts = 0
        self._begin()

    def extend(self, rows: Iterable[Sequence[object]]) -> None:
        for row in rows:
            self.append(row)

    def append(self, values: Sequence[object]) -> None:
        """Text too long for a cell goes on in the cells below it, in rows of its own."""
        if self._row == MAX_ROWS:
            self.finish()
            self._begin()
        sheet, row = self._sheet, self._row
        rest: list[str | None] = []
        for column, value in enumerate(values):
            if isinstance(value, str):
                if len(value) > MAX_TEXT:
                    rest += [*[None] * (column - len(rest)), value[MAX_TEXT:]]
                self._write_text(column, value[:MAX_TEXT])
            elif isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif isinstance(value, int | float) and math.isfinite(value):
                sheet.write_number(row, column, value)
            elif isinstance(value, datetime):
                naive = value.astimezone(UTC).replace(tzinfo=None)
                sheet.write_datetime(row, column, naive, self._instant)
            elif value is not None:
                self._write_text(column, str(value))
        self._row += 1
        if rest:
            self.append(rest)

    def finish(self) -> None:
        self._sheet.autofilter(0, 0, self._row - 1, len(self._columns) - 1)

    def _write_text(self, column: int, text: str) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and copy it into the file unescaped.
            self._sheet.write_rich_string(self._row, column, text[0], text[1], text[2:])
        elif text:
            self._sheet.write_string(self._row, column, text)

    def _begin(self) -> None:
        self._parts += 1
        name = self._name if self._parts == 1 else f"{self._name} {self._parts}"
        self._sheet = self._book.add_worksheet(name)
        self._sheet.freeze_panes(1, 0)
        self._sheet.repeat_rows(0)
        self._sheet.set_landscape()
        self._sheet.fit_to_pages(1, 0)
        for column, heading in enumerate(self._columns):
            self._sheet.set_column(column, column, _width(heading))
            self._sheet.write_string(0, column, heading, self._heading)
        self._row = 1


def _width(heading: str) -> int:
    if heading in ("value", "sql"):
        return 130
    if heading == "item":
        return 42
    if heading in _PROSE:
        return 70
    roomy = heading in ("feature", "segment", "label", "source", "checks", "changed")
    return 26 if roomy or heading.endswith(("_utc", "digest")) else max(len(heading) + 4, 12)
