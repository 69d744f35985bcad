"""Files on an S3 server, beyond what the contract suite asks of it."""

import io
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from psi_tasks.config import Source
from psi_tasks.core.errors import ConfigError, PsiError
from tests.sources.files.loans import read, truth, written
from tests.sources.files.test_formats import RECORDS, lines
from tests.sources.warehouses.oracle import opened
from tests.sources.warehouses.servers import running

on_s3 = pytest.mark.parametrize(
    "bucket", [pytest.param("s3", marks=[pytest.mark.heavy, pytest.mark.isolated])], indirect=True
)


@pytest.fixture(scope="module")
def bucket(request):
    with running(request.param) as engine:
        yield engine.execute


def parquet(records):
    pq.write_table(pa.Table.from_pylist(records), content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize("path", ["s3://id:hunter2@lake/a", "s3://lake/a?secret_key=hunter2"])
def test_a_credential_in_the_path_is_refused_and_not_shown(path):
    with pytest.raises(ValueError, match="AWS_PROFILE") as refusal:
        Source(path=path, time_column="day")
    assert "hunter2" not in str(refusal.value)


@on_s3
def test_a_file_a_folder_and_a_glob_of_each_kind(bucket):
    bucket("csv/a [1].csv", written().encode())
    bucket("csv/_SUCCESS", b"")
    bucket("csv/_temporary/b.csv", written().encode())
    bucket("json/a.jsonl", lines(RECORDS).encode())
    bucket("athena/000 [a]", parquet(RECORDS[:9]))
    bucket("athena/001", parquet(RECORDS[9:]))
    for path in ("csv/a [1].csv", "csv/", "csv/*.csv", "json/**/*.jsonl", "athena"):
        assert read(f"s3://lake/{path}") == truth(), path


@on_s3
def test_other_months_folders_are_not_scanned(bucket):
    whole = parquet([{"x": 1.0}, {"x": 2.0}])
    bucket("hive/year=2024/month=3/a.parquet", whole)
    # Only its footer can be read.
    bucket("hive/year=2024/month=4/a.parquet", b"PAR1" + b"\xff" * 30 + whole[34:])
    with opened({"path": "s3://lake/hive", "time_column": ["year", "month"]}) as table:
        assert table.rows([date(2024, 3, 1), date(2024, 4, 1)]).count({}).rows(0) == 2
        assert table.database.fetch(f"SELECT sum(x) {table.from_where('month = 3')}") == [(3,)]
        with pytest.raises(PsiError):
            table.database.fetch(f"SELECT sum(x) {table.from_where()}")


@on_s3
def test_mistakes_name_the_object(bucket):
    bucket("empty/a.csv", b"")
    bucket("delta/_delta_log/0.json", b"{}")
    with pytest.raises(PsiError, match=r"s3://lake/empty/a\.csv is empty"):
        read("s3://lake/empty")
    for path, says in [("lake/none", "No data file"), ("lake/delta", "Delta"), ("pond/a", "pond")]:
        with pytest.raises(ConfigError, match=says):
            read(f"s3://{path}")


@on_s3
def test_init_keeps_the_path_as_it_is(bucket, workspace):
    bucket("init/a.csv", written().encode())
    workspace.psi("init", "m", "--path", "s3://lake/init", "--time-column", "day")
    assert workspace.job().monitor.source.path == "s3://lake/init"
