"""However a file was saved, the same rows are read from it."""

import bz2
import csv
import gzip
import io
import lzma
import tempfile
import unicodedata
import zipfile
from collections import Counter

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from psi_tasks.core.errors import ConfigError, PsiError
from tests.sources.files.loans import HEADER, column, loans, opened, read, truth, values, written

CLEAN = written()
LINES = CLEAN.splitlines(keepends=True)


def german(text):
    return text.translate(str.maketrans(",.", ".,"))


def inserted(line):
    return "".join([*LINES[:5], line, *LINES[5:]])


FORMS = {
    "clean": CLEAN,
    "bom": "\ufeff" + written(quoting=csv.QUOTE_ALL),
    "crlf": written(lineterminator="\r\n"),
    "cr": written(lineterminator="\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 7),
    "no last line end": CLEAN.rstrip(),
    "tabs": written(delimiter="\t"),
    "bars": written(delimiter="|"),
    "decimal commas": written(delimiter=";", amount=lambda a: german(str(a))),
    "quoted decimal commas": written(amount=lambda a: german(str(a))),
    "thousands points": written(delimiter=";", amount=lambda a: german(f"{a:,.2f}")),
    "thousands commas": written(amount="{:,.2f}".format),
    "accounts": written(amount=lambda a: f"${a:,}" if a >= 0 else f"(${-a:,})"),
    "minus sign": written(amount=lambda a: str(a).replace("-", "−")),
    "title": "Loans, second quarter\n\n" + CLEAN,
    "padded title": "Loans,,,,,\n,,,,,\nExported,2018-07-01,,,,\n" + CLEAN,
    "title of two lines": '"Loans\n2018"\n' + CLEAN,
    "title and semicolons": "Loans, all\n"
    + written(delimiter=";", amount=lambda a: german(str(a))),
    "two header rows": "When,Model,,,,\n" + CLEAN,
    "sep line": "sep=,\n" + CLEAN,
    "blank lines": "\n" + inserted("\n  \n") + "\n\n",
    "empty rows": inserted(",,,,,\n") + ",,,,,\n" * 30,
    "header case and spaces": written(header=[f" {name.upper()} " for name in HEADER]),
    "spaces around values": CLEAN.replace(",NA,", ", NA ,").replace(",010,", ", 010,"),
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "index": "".join(f"{i or ''},{line}" for i, line in enumerate(LINES)),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN).replace(" Paulo", "\xa0Paulo"),
    "flags in capitals": CLEAN.replace("True", "TRUE"),
    "2018/5/1": written(day=lambda d: f"{d.year}/{d.month}/{d.day}"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_text_file_gives_the_clean_rows_with_no_option(save, form):
    path = save(FORMS[form])
    assert read(path) == truth()
    assert column(path, "score") == Counter(row[1] for row in loans())


def zipped(data, *more):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("loans.csv", *more):
            archive.writestr(name, data)
    return packed.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "GZ": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zip": zipped,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_compressed_file_is_read_whole_or_not_at_all(save, suffix):
    assert read(save(PACKERS[suffix](CLEAN.encode()), f"a.csv.{suffix}")) == truth()
    cut = PACKERS[suffix](written(loans(6000)).encode())[:-40]
    with pytest.raises(PsiError, match="Cannot read"):
        read(save(cut, f"b.csv.{suffix}"))


def test_an_archive_of_several_files_is_refused(save):
    with pytest.raises(ConfigError, match="must hold one text file"):
        read(save(zipped(CLEAN, "more.csv"), "a.zip"))


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_asked_for_and_then_read(save, encoding):
    word = "café" if encoding == "cp1252" else "北京"
    path = save(f"x,y\n{word},1\n{word},2\n".encode(encoding))
    with pytest.raises(ConfigError, match=r"not UTF-8 text.*source.encoding.*--encoding"):
        column(path)
    assert column(path, encoding=encoding) == {word: 2}


def test_another_encoding_is_noticed_far_down_the_file(save):
    path = save(("x,y\n" + "abc,1\n" * 9000 + "北京,2\n").encode("gbk"))
    with pytest.raises(ConfigError, match="--encoding"):
        column(path)


@pytest.mark.parametrize("above", [1, 5000])
@pytest.mark.parametrize(
    ("line", "problem"), [("a\n", "fewer cells"), ("a,1,2\n", "more cells"), ('"a,1\n', "quote")]
)
def test_a_ragged_row_is_an_error_and_is_never_skipped(save, above, line, problem):
    path = save("x,y\n" + "a,1\n" * above + line + "b,2\n" * 50)
    with pytest.raises(PsiError, match=f"data.csv: row {above + 1} below the header.*{problem}"):
        column(path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x,y\n#1,2\nb,3\n", {"#1": 1, "b": 1}),
        ("x,,z\na,b,c\na,d,e\n", {"a": 2}),
        ("x,2019,2020,y,z\na,1,2,3,4\n", {"a": 1}),
        ("x\n1,5\n2,5\n", {1.5: 1, 2.5: 1}),
        ("x\n1\n\n2\n\n\n", {1: 1, None: 1, 2: 1}),
        ('x\n1\n""\n', {1: 1, None: 1}),
        ("x,y\n", {}),
    ],
)
def test_the_first_rows_are_never_taken_for_a_title(save, text, expected):
    assert column(save(text)) == expected


def test_a_file_without_a_header_is_refused_unless_its_line_is_named(save):
    path = save("2018,2019\n1,2\n")
    with pytest.raises(ConfigError, match="--header-row"):
        column(path, "2018")
    assert column(path, "2018", header_row=1) == {1: 1}


def test_the_header_row_and_the_delimiter_can_be_named(save):
    path = save("Source^Model\nx^y\n1^2\n")
    assert column(path, header_row=2, delimiter="^") == {1: 1}


def test_an_empty_file_is_an_error(save):
    with pytest.raises(PsiError, match="is empty"):
        column(save("\n"))


def test_two_columns_of_one_name_matter_only_when_used(save):
    path = save("x,y,Y,y\n1,2,3,4\n")
    assert column(path) == {1: 1}
    with pytest.raises(ConfigError, match="More than one column"):
        column(path, "Y")


def test_names_and_paths_are_never_sql_or_patterns(save):
    name = 'it\'s "x"; {0} %s \\1'
    save("a,b\n9,9\n", "it's 1.csv")
    path = save(written([], [name, "y"]) + "1,2\n", "it's [1].csv")
    assert column(path, name) == {1: 1}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_is_read_past_its_notes_title_and_margins(tmp_path):
    rows = [[], [None, "Loans"], *([None, *row] for row in [HEADER, [], *loans()])]
    path = workbook(tmp_path / "a.XLSX", notes=[["Read me"], ["first"]], data=rows)
    assert read(path) == read(path, header_row=3) == truth()


def test_a_workbook_of_several_tables_needs_the_sheet(tmp_path):
    path = workbook(tmp_path / "a.xlsx", a=[["x", "y"], [1, 1]], b=[["x", "y"], [1.234, "1,5"]])
    with pytest.raises(ConfigError, match=r"'a', 'b'.*--sheet"):
        column(path)
    with pytest.raises(ConfigError, match="no sheet 'c'"):
        column(path, sheet="c")
    assert column(path, sheet="b", decimal=",") == {1.234: 1}


def test_a_spreadsheet_error_is_text_and_not_a_missing_value(tmp_path):
    path = workbook(tmp_path / "a.xlsx", a=[["x"], ["a"], ["#DIV/0!"]])
    assert column(path) == {"a": 1, "#DIV/0!": 1}


def test_temporary_copies_are_removed_even_on_an_error(save, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with opened(save("Title\n" + CLEAN)):
        assert list(scratch.rglob("*.csv"))
    with pytest.raises(PsiError):
        column(save("Title\nx,y\n1,2\n3\n4,5\n"))
    assert not list(scratch.iterdir())


def frame():
    return pd.DataFrame(loans(), columns=HEADER)


def test_parquet_is_read_as_a_file_a_glob_or_a_partitioned_folder(tmp_path, save):
    frame().to_parquet(tmp_path / "no_suffix")
    frame().to_parquet(tmp_path / "parts", partition_cols=["branch"])
    save("", "parts/_SUCCESS")
    for name in ("no_suffix", "parts", "parts/*/*.parquet", "parts/**/*.parquet", "parts/*"):
        assert read(tmp_path / name) == truth()


def test_text_files_of_different_forms_and_partitions_are_one_table(tmp_path):
    for i, (branch, rows) in enumerate(frame().groupby("branch")):
        (folder := tmp_path / f"branch={branch}").mkdir()
        rows = rows.drop(columns="branch").iloc[:, :: 1 if i else -1]
        form = {"sep": ";", "decimal": ","} if i == 1 else {}
        rows.rename(columns=str.upper if i else str).to_csv(folder / "a.csv", index=False, **form)
    assert read(tmp_path) == truth()


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_column_that_some_files_lack_is_missing_there(tmp_path, kind):
    for name, columns in (("a", {"y": [1], "z": [1]}), ("b", {"x": [2.5], "y": [1.5]})):
        getattr(pd.DataFrame(columns), f"to_{kind}")(tmp_path / f"{name}.{kind}", index=False)
    with opened(tmp_path) as table:
        assert values(table, ["x", "y"]) == {(0, None, 1): 1, (0, 2.5, 1.5): 1}


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_file_whose_time_column_was_renamed_is_refused(tmp_path, kind):
    for name, rows in (("a", frame()), ("b", frame().rename(columns={"day": "date"}))):
        getattr(rows, f"to_{kind}")(tmp_path / f"{name}.{kind}", index=False)
    with pytest.raises(ConfigError, match=f"b.{kind} has no column 'day'"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("files", "path", "message"),
    [
        ([], "none*.csv", "No data file matches"),
        (["a.csv", "b.parquet"], "", "both Parquet and other files"),
        (["a.parquet", "_delta_log/0.json"], "", "Delta table"),
        (["a.parquet"], "a.parquet", "Cannot read"),
        (["a.xlsx"], "a.xlsx", "as a workbook"),
    ],
)
def test_a_path_that_cannot_be_read_says_why(tmp_path, save, files, path, message):
    for name in files:
        save("x\n1\n", name)
    with pytest.raises(PsiError, match=message):
        column(tmp_path / path)
