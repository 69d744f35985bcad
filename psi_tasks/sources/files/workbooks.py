"""A workbook's sheet, written out as CSV so that both are read by the same rules."""

import csv
from collections.abc import Iterable, Sequence
from itertools import chain, islice, pairwise, takewhile
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from psi_tasks.config.source import how_to_set
from psi_tasks.core.bins import code
from psi_tasks.core.errors import ConfigError, PsiError, cause, suggest
from psi_tasks.sources.files.numbers import AMBIGUOUS
from psi_tasks.sources.files.sheets import TOP_ROWS

#: A merged cell's first and last row and column.
_Merge = tuple[tuple[int, int], tuple[int, int]]


def write_csv(path: Path, name: str | None, target: Path) -> None:
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            sheet = _named(workbook, path, name) if name else _only_table(workbook, path)
            rows: Iterable[list[Any]] = (
                sheet.iter_rows(preserve_errors=True) if sheet.start else iter(())
            )
            top = list(islice(rows, TOP_ROWS))
            # Finding merged cells takes a second pass over the sheet. An ODS file does not tell.
            if (
                sheet.start
                and _may_be_merged(top)
                and path.suffix.lower() in (".xlsx", ".xlsm", ".xls")
            ):
                merged = workbook.get_sheet_by_name(sheet.name, load_merged_cells=True)
                _flatten_header(top, merged.merged_cell_ranges)
    except CalamineError as error:
        raise PsiError(f"Cannot read {path} as a workbook: {cause(error)}.") from None
    with target.open("w", encoding="utf-8", newline="") as file:
        lines = (map(_text, row) for row in chain(top, rows))
        csv.writer(file, lineterminator="\n").writerows(lines)


def _words_alone(top: Iterable[list[Any]]) -> list[list[Any]]:
    """The rows above the first that could be a record: it spans columns, and has more than text."""

    def is_heading(row: list[Any]) -> bool:
        filled = [cell for cell in row if cell != ""]
        return len(filled) <= min(2, len(row) / 2) or all(isinstance(c, str) for c in filled)

    return list(takewhile(is_heading, top))


def _may_be_merged(top: Sequence[list[Any]]) -> bool:
    stacked = (zip(upper, lower, strict=True) for upper, lower in pairwise(_words_alone(top)))
    return any(above != "" and below == "" for cells in stacked for above, below in cells)


def _flatten_header(top: list[list[Any]], merges: Iterable[_Merge]) -> None:
    """A header of several rows becomes its last, with each column's lowest name."""
    tall = sorted((start[0], end[0]) for start, end in merges if start[0] < end[0])
    for first, last in tall:
        band = _words_alone(top)[first : last + 1]
        names = [
            next((cell for cell in reversed(c) if cell != ""), "") for c in zip(*band, strict=True)
        ]
        filled = sum(name != "" for name in names)
        if any(sum(cell != "" for cell in row) >= filled for row in top[:first]):
            continue  # The header is above: these are records.
        if len(band) == last - first + 1 and any(band[-1]):
            top[first : last + 1] = [*([""] * len(names) for _ in band[1:]), names]
            return


def _named(workbook: CalamineWorkbook, path: Path, name: str) -> CalamineSheet:
    if name not in workbook.sheet_names:
        raise ConfigError(f"{path} has no sheet {name!r}. {suggest(name, workbook.sheet_names)}")
    return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _only_table(workbook: CalamineWorkbook, path: Path) -> CalamineSheet:
    """Smaller sheets of one row or one column are notes."""
    sheets = [
        workbook.get_sheet_by_name(about.name, load_merged_cells=False)
        for about in workbook.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]
    cells = [sheet.height * sheet.width for sheet in sheets]
    tables = [
        sheet
        for sheet, size in zip(sheets, cells, strict=True)
        if size == max(cells) or min(sheet.height, sheet.width) > 1
    ]
    if len(tables) != 1:
        names = ", ".join(repr(sheet.name) for sheet in tables[:20])
        raise ConfigError(f"{path} has the sheets {names}. Choose one: {how_to_set('sheet')}.")
    return tables[0]


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    text = code(cell)
    # A number is not open to the doubt that the text 1.234 is.
    return f"{text}0" if isinstance(cell, float) and AMBIGUOUS.fullmatch(text) else text
