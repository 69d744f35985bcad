"""The clouds' Connections, through their real Airflow providers, in an environment of their own."""

import json
import os
from pathlib import Path

import pytest

from tests.sources.warehouses.processes import PROGRAMS
from tests.sources.warehouses.servers import running
from tests.support.airflow import ROOT, Airflow

pytestmark = [pytest.mark.heavy, pytest.mark.isolated]

COUNT = """
import json, sys
from pathlib import Path
from zoneinfo import ZoneInfo
from psi_tasks.config import Source
from psi_tasks.sources import open_table
for source in json.loads(sys.argv[1]):
    with open_table(Source(**source), ZoneInfo("UTC"), Path()) as table:
        print(table.rows().count({}).rows(0))
"""
RESOLVE = """
import sys
from pathlib import Path
from psi_tasks.config import Source
from psi_tasks.connections.sign_in import sign_in
from psi_tasks.core.redaction import redact
for name in sys.argv[1:]:
    login = sign_in(Source(connection=name, table="t", time_column="day"), Path())
    url = login.engine({}).url
    print(login.backend, url.host, url.query.get("http_path"), redact(url.password))
"""


def run(tmp_path, script, arguments, **connections):
    variables = {f"AIRFLOW_CONN_{name.upper()}": json.dumps(c) for name, c in connections.items()}
    python = str(PROGRAMS / "providers/bin/python")
    airflow = Airflow(tmp_path, variables | {"PYTHONPATH": str(ROOT)}, python)
    return airflow.python("-c", script, *arguments).stdout.splitlines()


def counted(tmp_path, source, **connections):
    rest = {key: value for key, value in source.items() if key != "url"}
    sources = json.dumps([rest | {"connection": name} for name in connections])
    return run(tmp_path, COUNT, [sources], **connections)


def test_snowflake_signs_in_with_the_connections_key(tmp_path):
    with running("snowflake") as engine:
        source = engine.load({"x": ("double", [1.0, 2.0])})
        place = {k: v for k, v in source["connect_args"].items() if k != "private_key_file"}
        extra = {
            "account": "test",
            "database": "db",
            "private_key_file": os.environ["TEST_KEY_FILE"],
        }
        keyed = {"conn_type": "snowflake", "login": "psi", "schema": "risk", "extra": extra}
        assert counted(tmp_path, source | {"connect_args": place}, keyed=keyed) == ["2"]


def test_bigquery_signs_in_with_the_key_of_either_type_of_connection(tmp_path):
    with running("bigquery") as engine:
        source, key = engine.load({"x": ("double", [1.0, 2.0])}), engine.url.partition("=")[2]
        by_path = {"conn_type": "gcpbigquery", "extra": {"key_path": key}}
        whole = {"keyfile_dict": Path(key).read_text()}
        inline = {"conn_type": "google_cloud_platform", "extra": whole}
        assert counted(tmp_path, source, by_path=by_path, inline=inline) == ["2", "2"]


def test_redshift_and_databricks_get_their_own_dialects(tmp_path):
    """Their engines are made, and not connected."""
    fields = {"host": "127.0.0.1", "password": "a-fake-token"}
    redshift = {"conn_type": "redshift", "login": "psi", "schema": "db", **fields}
    databricks = {"conn_type": "databricks", "extra": {"http_path": "/sql/1"}, **fields}
    assert run(tmp_path, RESOLVE, ["a", "b"], a=redshift, b=databricks) == [
        "redshift 127.0.0.1 None ***",
        "databricks 127.0.0.1 /sql/1 ***",
    ]
