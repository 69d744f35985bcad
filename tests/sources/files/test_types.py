"""Marks for missing values, headers of two rows, and what Spark and Impala write."""

import json
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from pytest import approx

from psi_tasks.core.errors import PsiError
from tests.sources.files.loans import column, opened
from tests.support.workspace import psi

MOVED = np.linspace(500, 600, 2000).tolist(), np.linspace(1500, 1600, 2000).tolist()


def saved(folder, suffix, *columns):
    paths = [folder / f"{i}.{suffix}" for i in range(len(columns))]
    for path, values in zip(paths, columns, strict=True):
        getattr(pd.DataFrame({"x": values, "day": "2024-01-05"}), f"to_{suffix}")(path, index=False)
    return paths


def compared(*arguments):
    return {r["feature"]: r for r in psi("compare", *arguments, "--format", "json").json}


@pytest.mark.parametrize("spell", [str, lambda x: str(x).encode()], ids=["text", "bytes"])
def test_numbers_as_text_in_parquet_are_numbers(tmp_path, spell):
    paths = saved(tmp_path, "parquet", *([*map(spell, side)] for side in MOVED))
    assert compared(*paths)["x"]["psi"] == approx(8.283089)


def test_bytes_in_parquet_are_text_unless_they_cannot_be(tmp_path):
    path = tmp_path / "impala.parquet"
    pq.write_table(pa.table({"city": ["北京".encode(), b"Rome"], "hash": [b"\xff", b"\0"]}), path)
    found = compared(path, path)
    assert [b["label"] for b in found["city"]["bins"]] == ["Rome", "北京"]
    assert found["hash"]["explanation"].endswith("neither numbers nor text. Convert it in the file")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("marks", [500, 3000])
@pytest.mark.parametrize("mark", [".", "?", "-"])
def test_a_dot_is_missing_and_other_marks_are_once_they_are_named(tmp_path, suffix, marks, mark):
    paths = saved(tmp_path, suffix, *([mark] * marks + [*map(str, side)] for side in MOVED))
    if mark != ".":
        said = psi("compare", *paths, status=2).err
        assert "--missing" in said
        assert "`" not in said
        paths += ["--missing", mark, "--missing", "other"]
    found = compared(*paths)["x"]
    assert (found["status"], found["bins"][-1]["actual_count"]) == ("alert", marks)


def test_a_monitor_keeps_its_marks_and_its_filter_sees_them_as_null(workspace):
    (path,) = saved(workspace.root, "csv", ["?", " - ", "."] * 100 + MOVED[0])
    marks = ["--missing", "?", "--missing", "-"]
    workspace.psi("init", "m", "--path", path, "--time-column", "day", *marks)
    source = workspace.job().monitor.source
    assert source.later_selection == {"missing": ["-", "?"]}
    workspace.monitor(
        source=json.loads(source.model_dump_json(exclude_unset=True)) | {"where": "x IS NULL"},
        score="x",
    )
    assert "300 rows" in workspace.baseline("2024-01").out


def test_a_dot_among_categories_is_still_a_category(tmp_path):
    (path,) = saved(tmp_path, "csv", [".", ".", ".", "1.50", "2"])
    found = compared(path, path, "--categorical", "x")["x"]
    assert [b["label"] for b in found["bins"]] == [".", "1.50", "2"]


def test_init_leaves_out_a_column_whose_bins_would_see_few_of_its_rows(workspace):
    amounts = [f"USD {520_110.91 + i % 150:,.2f}" for i in range(2000)]
    (path,) = saved(workspace.root, "csv", amounts)
    said = workspace.psi("init", "m", "--path", path, "--time-column", "day", status=2).err
    assert "Left out x: most values differ" in said


def test_init_is_not_stopped_by_a_stray_word_among_numbers(workspace):
    (path,) = saved(workspace.root, "csv", ["#DIV/0!", *MOVED[0]])
    workspace.psi("init", "m", "--path", path, "--time-column", "day")
    assert workspace.job().monitor.feature_names == ["x"]


HEADERS = {
    "one name": ({"A1:A2": "a"}, {"B2": "b", "C2": "c"}),
    "a middle name": ({"B1:B2": "b"}, {"A2": "a", "C2": "c"}),
    "a group": ({"A1:A2": "a", "B1:C1": "applicant"}, {"B2": "b", "C2": "c"}),
    "most names": ({"A1:A2": "a", "B1:B2": "b"}, {"C1": "applicant", "C2": "c"}),
    "all names": ({"A1:A2": "a", "B1:B2": "b", "C1:C2": "c"}, {}),
    "a title": ({"B3:D3": "Loans", "B4:B5": "a"}, {"C5": "b", "D5": "c"}),
}


@pytest.mark.parametrize("layout", HEADERS)
def test_a_name_merged_over_two_rows_keeps_its_column(tmp_path, layout):
    merged, plain = HEADERS[layout]
    path, start = tmp_path / "loans.xlsx", (5, 1) if layout == "a title" else (2, 0)
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        for cells, name in merged.items():
            sheet.merge_range(cells, name)
        for cell, name in plain.items():
            sheet.write(cell, name)
        for i in range(20):
            sheet.write_row(start[0] + i, start[1], [i, i + 0.5, -i])
    found = compared(path, path)
    assert {name: r["rows"] for name, r in found.items()} == {"a": 20, "b": 20, "c": 20}


def test_such_a_header_saved_as_text_keeps_it_too(save):
    path = save("a,applicant,\n,b,c\n1,2,3\n4,5,6\n")
    assert list(compared(path, path)) == ["a", "b", "c"]


def test_int96_timestamps_are_instants_even_beside_other_files(tmp_path):
    # Midnight on 1 February in Shanghai is 16:00 UTC.
    times = [datetime(2024, 1, 31, hour, tzinfo=UTC) for hour in (15, 16, 17)]
    for name, old in (("spark", True), ("newer", False)):
        table = pa.table({"day": times, "x": [1, 2, 3]})
        pq.write_table(table, tmp_path / f"{name}.parquet", use_deprecated_int96_timestamps=old)
    bounds = [date(2024, month, 1) for month in (1, 2, 3)]
    for path, rows in ((tmp_path / "spark.parquet", [1, 2]), (tmp_path, [2, 4])):
        with opened(path, "day", zone="Asia/Shanghai") as table:
            assert table.row_counts(bounds) == rows


def test_a_frozen_baseline_takes_its_rates_as_float32(workspace):
    rates = np.repeat([0.0599, 0.0799, 0.1099, 0.1375], 500)
    workspace.load("2024-01", score=rates)
    workspace.load("2024-02", score=rates.astype("float32").astype(float))
    workspace.monitor()
    workspace.baseline("2024-01")
    (found,) = workspace.psi("run", "m", "--period", "2024-02", "--format", "json").json
    assert (found["psi"], found["status"]) == (0, "ok")


def test_full_width_digits_are_numbers(save):
    assert column(save("x\n１２．５\n－３\n７\n4\n")) == {12.5: 1, -3: 1, 7: 1, 4: 1}
    assert column(save("x\n０１０\n０２０\n")) == {"０１０": 1, "０２０": 1}


@pytest.mark.parametrize("small", ["593.39\n12.5", "593\n12"])
def test_points_that_may_mark_thousands_in_some_rows_are_refused(save, small):
    path = save(f"x\n78.659\n1.250\n{small}\n")
    with pytest.raises(PsiError, match="decimal or for thousands"):
        column(path)
    assert column(path, decimal=".")[78.659] == 1


@pytest.mark.parametrize("rates", ["3.125\n3.25\n3.5\n4", "3.125\n3.250\n0", "3.250\n0.125\n4\n5"])
def test_rates_in_eighths_are_in_no_doubt(save, rates):
    assert column(save(f"x\n{rates}\n")) == dict.fromkeys(map(float, rates.split()), 1)


def test_a_row_of_units_is_no_record(save):
    path = save("kind,x,y\ntext,USD,%\n" + "a,1,2\n" * 9)
    with pytest.raises(PsiError, match="row of units"):
        column(path, "kind")
    assert column(path, "x", missing=["USD", "%"]) == {1: 9, None: 1}


def test_decimal_commas_in_another_column_settle_that_points_mark_thousands(save):
    path = save("x;y\n78.659;0,5\n1.250;1,25\n593;2\n12;3\n")
    assert column(path) == {78_659: 1, 1250: 1, 593: 1, 12: 1}
