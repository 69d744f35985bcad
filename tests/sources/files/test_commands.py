"""Files through `psi compare` and through a monitor."""

import subprocess
import sys

import pandas as pd
import pytest

from tests.sources.files.loans import HEADER, loans, written
from tests.support.workspace import psi


def compared(*arguments):
    return {r["feature"]: r for r in psi("compare", *arguments, "--format", "json").json}


def test_compare_gives_the_textbook_psi_and_leaves_out_dates_and_an_index(save):
    def rows(*counts):
        grades = "".join(grade * n for grade, n in zip("ABC", counts, strict=True))
        lines = (f"{i},1/2/2024,2024-01,{grade}\n" for i, grade in enumerate(grades))
        return ",when,month,grade\n" + "".join(lines)

    one, other = save(rows(50, 30, 20), "a.csv"), save(rows(60, 40, 0), "b.csv")
    assert {n: round(r["psi"], 6) for n, r in compared(one, other).items()} == {"grade": 1.566421}
    psi("compare", one, other, "--fail-on", "alert", status=3)


def test_compare_leaves_out_text_dates_a_saved_index_and_the_folder_that_was_named(tmp_path):
    for i, split in enumerate(("train", "test")):
        (tmp_path / f"split={split}").mkdir()
        frame = pd.DataFrame({"day": f"2024-0{i + 1}-01", "x": [1, 2, 3]}, index=[i, 7, 5])
        frame.to_parquet(tmp_path / f"split={split}/a.parquet")
    assert list(compared(tmp_path / "split=train", tmp_path / "split=test")) == ["x"]


def test_one_and_one_point_zero_are_one_code(save):
    one = save("x\n0\n0.1\n1\n20\n\n1\n", "a.csv")
    other = save("x\n-0.0\n0.10\n1.0\n20.00\nNaN\n1\n", "b.csv")
    found = {
        b["label"]: b["actual_count"]
        for b in compared(one, other, "--categorical", "x")["x"]["bins"]
    }
    assert found == {"0": 1, "0.1": 1, "1": 2, "20": 1, "(missing)": 1}


@pytest.mark.parametrize("cell", ["{}", "{}.5 kg"])
def test_text_in_a_numeric_column_fails_that_feature_alone(save, cell):
    text = "x,y\n" + "".join(f"{cell.format(i)},1\n" for i in range(3000)) + "unknown,1\n"
    found = compared(save(text), save(text))
    assert (found["x"]["status"], found["y"]["status"]) == ("error", "ok")
    assert "holds the text" in found["x"]["explanation"]


def test_an_option_given_twice_sets_each_file(save):
    text = "x,y\n北京,1\n"
    one, other = save(text.encode("gbk"), "a.csv"), save(text, "b.csv")
    assert compared(one, other, "--encoding", "gbk", "--encoding", "utf8")["x"]["psi"] == 0


@pytest.mark.parametrize(
    "option",
    [("--encoding", "zip"), ("--delimiter", "ab"), ("--decimal", ";"), ("--header-row", 0)],
)
def test_a_wrong_option_is_a_usage_error(save, option):
    path = save("x\n1\n")
    assert option[0][2:8] in psi("compare", path, path, *option, status=2).err


def test_many_empty_rows_may_be_an_outage_so_they_are_asked_about(save):
    one, other = save("x,y\n" + "1,2\n" * 100, "a.csv"), save("x,y\n" + "1,2\n,\n" * 50, "b.csv")
    assert "--empty-rows" in psi("compare", one, other, status=2).err
    assert compared(one, other, "--empty-rows", "missing")["x"]["status"] == "alert"
    assert compared(one, other, "--empty-rows", "skip")["x"]["rows"] == 50


def test_a_row_of_totals_is_refused(save):
    path = save("name,x\na,1\nb,2\nTotal,3\n")
    assert "row of totals" in psi("compare", path, path, status=2).err


def test_a_monitor_on_a_german_csv_runs_expectations_and_fails_only_the_dirty_month(workspace):
    rows = loans(300)
    rows[2][2] = "unbekannt"
    workspace.write(
        "a.csv", written(rows, delimiter=";", amount=lambda a: str(a).replace(".", ","))
    )
    rule = {"type": "expect_column_values_to_be_between", "column": "score"}
    workspace.monitor(
        source={"path": "*.csv", "time_column": "day", "where": "score > 99"},
        features=["amount"],
        segments=["flag"],
        expectations=[rule | {"min_value": 99, "max_value": 1000}],
    )
    workspace.baseline("2018-04")
    workspace.psi("backfill", "m", "--from", "2018-04", "--to", "2018-06", status=None)
    whole = {(r["period"], r["feature"]): r for r in workspace.results() if not r["segment"]}
    assert [key for key, r in whole.items() if r["status"] == "error"] == [("2018-06", "amount")]
    assert (whole["2018-04", "score"]["status"], whole["2018-04", "score"]["rows"]) == ("ok", 100)


def test_file_options_are_only_for_files(workspace):
    workspace.monitor(source={"url": "sqlite:///a", "table": "t", "time_column": "d", "sheet": "a"})
    assert "only for `path`" in workspace.psi("validate", "m", status=2).err


def test_parquet_loads_none_of_the_text_readers(tmp_path):
    pd.DataFrame(loans(), columns=HEADER).to_parquet(path := tmp_path / "a.parquet")
    code = (
        "import sys\nfrom psi_tasks.cli import main\n"
        f"try: main(['compare', {str(path)!r}, {str(path)!r}])\n"
        "finally: print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"psi_tasks.sources.files.text", "python_calamine", "pandas"} & {
        *done.stdout.split()
    }


def test_real_loans_give_the_same_results_from_csv_and_parquet(workspace, real_data):
    csv, parquet = real_data / "lendingclub.csv.gz", workspace.root / "loans.parquet"
    frame = pd.read_csv(csv, keep_default_na=False, na_values=[""])
    frame.to_parquet(parquet)
    found = []
    for name, path in (("a", csv), ("b", parquet)):
        workspace.psi("init", name, "--path", path, "--time-column", "issue_d")
        workspace.baseline("2010-01", "2010-12", name=name)
        run = workspace.psi("run", name, "--period", "2011-03", "--format", "json").json
        found.append([(r["feature"], r["psi"], r["checks"], r["bins"]) for r in run])
    assert len(found[0]) == 25
    assert found[0] == found[1]


@pytest.mark.parametrize("twin", ["rent", "ＲＥＮＴ", "RENT."])
def test_another_spelling_of_a_category_is_counted_apart_and_named(save, twin):
    one = save("x\n" + "RENT\nOWN\n" * 200, "a.csv")
    other = save("x\n" + "RENT\nOWN\n" * 100 + f"{twin}\nOWN\n" * 100, "b.csv")
    said = f"{twin!r} is 'RENT' but for its spelling"
    assert said in psi("compare", one, other, "--format", "csv").out
