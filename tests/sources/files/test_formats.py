"""SAS data sets, Feather and JSON Lines give the rows that were written."""

import gzip
import json
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.feather as feather
import pytest

from psi_tasks.core.errors import PsiError
from psi_tasks.sources.files import converted
from tests.sources.files.loans import HEADER, MONTHS, column, loans, opened, read, truth, values

# Four made-up rows, written by ReadStat. `day` has the format DATE, and `days` is its bare number.
SAS = Path(__file__).with_name("loans.sas7bdat")
IN_SAS = [
    (0, 612, 1200.5, "São Paulo"),
    (0, 580, None, "信用卡"),
    (1, 705, -0.1, None),
    (2, 650, 3000, "010"),
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in loans()]


def lines(records):
    return "".join(json.dumps(record, default=str) + "\n" for record in records)


@pytest.mark.parametrize(("time", "form"), [("day", None), ("days", "sas"), ("day", "sas")])
def test_a_sas_data_set_is_read_with_its_dates_and_its_encoding(time, form, monkeypatch):
    monkeypatch.setattr(converted, "_CELLS_PER_BATCH", 5)  # A row at a time.
    with opened(SAS, time, date_format=form) as table:
        assert values(table, ["score", "amount", "region"], MONTHS) == Counter(IN_SAS)


def test_feather_files_are_read_with_their_folders(tmp_path):
    for name, records in (("a", RECORDS[:25]), ("b", RECORDS[25:])):
        (tmp_path / f"part={name}").mkdir()
        table = pa.Table.from_pylist(records)
        table = table.set_column(3, "region", table["region"].dictionary_encode())
        feather.write_feather(table, tmp_path / f"part={name}/rows.feather", chunksize=10)
    assert read(tmp_path) == truth()
    assert column(tmp_path, "part") == {"a": 25, "b": 35}


@pytest.mark.parametrize("name", ["a.jsonl", "a.ndjson", "a.json", "a.jsonl.gz"])
def test_json_lines_may_leave_out_what_is_missing(save, name):
    text = lines({k: v for k, v in record.items() if v is not None} for record in RECORDS).encode()
    assert read(save(gzip.compress(text) if name.endswith("gz") else text, name)) == truth()


def test_a_key_that_first_comes_late_is_a_column(save):
    path = save(lines([*[{"id": 1}] * 30_000, {"id": 2, "x": 0.1 + 0.2}]), "a.jsonl")
    assert column(path) == {None: 30_000, 0.1 + 0.2: 1}


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("a.sas7bdat", SAS.read_bytes()[:-4096], "as a SAS data set"),
        ("a.sas7bdat", b"day,x\n", "as a SAS data set"),
        ("a.feather", b"day,x\n", "as Feather"),
        ("a.jsonl", lines(RECORDS)[:-9], "as JSON Lines"),
        ("a.jsonl", lines([*RECORDS, [1]]), "as JSON Lines"),
        ("a.jsonl", "", "no JSON object"),
    ],
    ids=["cut", "not SAS", "not Feather", "cut JSON", "not an object", "empty"],
)
def test_a_damaged_file_is_refused_by_name(save, name, content, says):
    with pytest.raises(PsiError, match=f"{name}.* {says}"):
        read(save(content, name))
