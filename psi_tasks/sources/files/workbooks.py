"""A workbook's sheet, written out as CSV so that both are read by the same rules."""

import csv
from pathlib import Path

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


def write_csv(path: Path, name: str | None, target: Path) -> None:
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            sheet = _named(workbook, path, name) if name else _only_table(workbook, path)
    except CalamineError as error:
        raise PsiError(f"Cannot read {path} as a workbook: {cause(error)}.") from None
    with target.open("w", encoding="utf-8", newline="") as file:
        if sheet.start:
            rows = sheet.iter_rows(preserve_errors=True)
            csv.writer(file, lineterminator="\n").writerows(map(_text, row) for row in rows)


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
