"""Decides what each column of text holds, and writes the SQL that reads it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from psi_tasks.config.source import COUNTED_TIMES, FileOptions
from psi_tasks.sources.columns import Column, ColumnKind
from psi_tasks.sources.date_text import spells_dates
from psi_tasks.sources.files import dates, numbers
from psi_tasks.sources.files.sheets import Sheet
from psi_tasks.sources.files.sql import is_missing, matches, refusal, replaced, trimmed, without
from psi_tasks.sources.number_text import NO_NUMBER


@dataclass(frozen=True)
class Cells:
    """One column as it is in the files."""

    name: str
    sql: str
    #: Its trimmed values in the first rows.
    sample: Counter[str]


@dataclass(frozen=True)
class Reading:
    column: Column
    #: With the type that a warehouse would give it, for periods, `where` and expectations.
    typed: str
    #: As text for the counter, to which a stray word is one feature's error in one period.
    number: str
    category: str
    #: The cell, if its column's first numbers need no more than a cast.
    plain: str | None = None
    #: Whether `number` is a float64 already.
    is_parsed: bool = False


#: Given a condition for each of some columns, a few values from all the rows that meet it.
Search = Callable[[Mapping[str, str]], Mapping[str, Iterable[str]]]


def read_columns(
    columns: Sequence[Cells],
    sheets: Sequence[Sheet],
    options: FileOptions,
    time_column: str | None,
    search: Search,
) -> list[Reading]:
    """The first rows decide. All rows are searched only for what those leave open."""
    columns = [_unmarked(cells, options.missing) for cells in columns]
    blank = [c.sql for c in columns if not numbers.present(numbers.undotted(c.sample))]
    _add(columns, search({sql: f"NOT {is_missing(trimmed(sql), NO_NUMBER)}" for sql in blank}))
    numeric = [c for c in columns if numbers.spells_numbers(numbers.undotted(c.sample))]
    marks = _marks(numeric, sheets, options)
    doubts = {
        c.sql: numbers.tells_mark(c.sql)
        for c in numeric
        if not marks(c) and any(map(numbers.AMBIGUOUS.fullmatch, c.sample))
    }
    doubts |= {
        c.sql: dates.tells_order(c.sql)
        for c in columns
        if c.name == time_column and not options.date_format and dates.orders(c.sample) == set()
    }
    if doubts:
        _add(columns, search(doubts))
        marks = _marks(numeric, sheets, options)
    names = {cells.sql for cells in numeric}
    return [_reading(c, c.sql in names, marks(c), options, c.name == time_column) for c in columns]


def _unmarked(cells: Cells, marks: Sequence[str]) -> Cells:
    sample = Counter({value: n for value, n in cells.sample.items() if value not in marks})
    return replace(cells, sql=without(cells.sql, marks), sample=sample)


def _add(columns: Sequence[Cells], found: Mapping[str, Iterable[str]]) -> None:
    for cells in columns:
        cells.sample.update(value.strip() for value in found.get(cells.sql, ()))


def _marks(
    numeric: Sequence[Cells], sheets: Sequence[Sheet], options: FileOptions
) -> Callable[[Cells], str | None]:
    """A column's decimal mark: its own values tell, else the other columns', else the delimiter."""
    if options.decimal:
        return lambda _: options.decimal
    own = {cells.sql: numbers.decimal_marks(cells.sample) for cells in numeric}
    # A workbook's true numbers say nothing about how its text was typed.
    shared = set() if any(s.is_workbook for s in sheets) else set().union(*own.values())
    mixed = {cells.sql for cells in numeric if numbers.mixes_marks(cells.sample)}
    commas_may_be_lists = any(s.delimiter == "," for s in sheets)
    if shared and commas_may_be_lists:  # Then other columns' commas leave this one in doubt.
        shared.add(".")
    points_usual = all(s.delimiter != ";" and not s.is_workbook for s in sheets)

    def mark(cells: Cells) -> str | None:
        found = own.get(cells.sql) or shared
        if cells.sql in mixed and found != {","}:
            return None
        if not found and points_usual and not any("," in value for value in cells.sample):
            return "."
        return next(iter(found)) if len(found) == 1 else None

    return mark


def _reading(
    cells: Cells, is_numeric: bool, mark: str | None, options: FileOptions, is_time: bool
) -> Reading:
    name, text, values = cells.name, trimmed(cells.sql), numbers.present(cells.sample)
    number = numbers.as_plain_text(name, cells.sql, mark, values if is_numeric else ())
    is_code = is_numeric and ("." not in values or numbers.spells_numbers(values))
    category = _code(text, mark) if is_code else _category(text)
    if is_time:
        kind, typed = time_reading(cells, options.date_format)
        return Reading(Column(name, kind), typed, number, category)
    # A column with no values is numeric, as it is in a frame.
    if is_numeric or not cells.sample:
        whole = all(value.lstrip("-").isdigit() for value in numbers.undotted(values))
        kind = "integer" if whole else "float"
        plain = cells.sql if numbers.are_plain(mark, values) else None
        return Reading(Column(name, kind), numbers.as_double(name, number), number, category, plain)
    if values and {value.lower() for value in values} <= {"true", "false"}:
        is_flag = matches(text, "true|false")
        stray = refusal(name, text, "which is neither true nor false. Correct the data")
        typed = (
            f"CASE WHEN {is_flag} THEN lower({text}) = 'true' "
            f"WHEN NOT {is_missing(text)} THEN {stray} END"
        )
        number = f"CASE lower({text}) WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE {text} END"
        category = f"CASE WHEN {is_flag} THEN lower({text}) ELSE {category} END"
        return Reading(Column(name, "boolean"), typed, number, category)
    if spells_dates(values):
        return Reading(Column(name, "date"), _other_date(cells, options), number, category)
    return Reading(Column(name, "text"), normalised(text), number, category)


def time_reading(cells: Cells, date_format: str | None) -> tuple[ColumnKind, str]:
    """Months and years stay so, so that periods shorter than one are refused."""
    text = trimmed(cells.sql)
    order = _order(cells)
    kind: ColumnKind
    if date_format in COUNTED_TIMES:
        kind, parsed = "float", dates.as_count(text)
    elif date_format == "%Y":
        kind, parsed = "integer", dates.as_digits(text, date_format)
    elif not date_format and (form := dates.digits_format(cells.sample)):
        kind, parsed = "integer", dates.as_digits(text, form)
    elif dates.are_months(cells.sample, date_format):
        kind, parsed = (
            "text",
            f"strftime({dates.as_timestamp(text, date_format, order, True)}, '%Y-%m')",
        )
    else:
        kind, parsed = "timestamp", dates.as_timestamp(text, date_format, order, False)
        parsed = parsed if date_format else f"coalesce({dates.as_usual(cells.sql)}, {parsed})"
    error = dates.unreadable(cells.name, text, date_format, order)
    # SAS writes a missing number as a dot.
    filled = f"{text} <> '.'" if date_format == "sas" else f"{text} IS NOT NULL"
    return kind, f"coalesce({parsed}, CASE WHEN {filled} THEN {error} END)"


def _other_date(cells: Cells, options: FileOptions) -> str:
    text, order = trimmed(cells.sql), _order(cells)
    if dates.are_months(cells.sample, None):
        return text
    forms = [
        form for form in dict.fromkeys([options.date_format, None]) if form not in COUNTED_TIMES
    ]
    parsed = ", ".join(dates.as_timestamp(text, form, order, False) for form in forms)
    error = dates.unreadable(cells.name, text, None, order)
    return f"coalesce({parsed}, CASE WHEN NOT {is_missing(text)} THEN {error} END)"


def _order(cells: Cells) -> str | None:
    proven = dates.orders(cells.sample) or set()
    return next(iter(proven)) if len(proven) == 1 else None


def _code(text: str, mark: str | None) -> str:
    """A number as a category, named as it would be if it came from a database."""
    plain = replaced(text, r"^(-?\d+),(\d+)$", r"\1.\2") if mark == "," else text
    short = replaced(plain, r"^-?(0)\.0+$|^(-?\d+)(?:\.0+|(\.\d*[1-9])0+)$", r"\1\2\3")
    return f"CASE WHEN NOT {is_missing(text)} THEN {short} END"


def _category(text: str) -> str:
    """1 and 1.0 are one code."""
    whole = replaced(text, r"^(-?(0|[1-9]\d*))\.0+$", r"\1")
    return (
        f"CASE WHEN strlen({text}) <> length({text}) THEN {normalised(text)} "
        f"WHEN suffix({text}, '0') THEN {whole} ELSE {text} END"
    )


def normalised(text: str) -> str:
    """An accent is the same however it is stored, and a no-break space is a space."""
    return f"replace(nfc_normalize({text}), chr(160), ' ')"
