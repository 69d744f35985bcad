import json
import sys
from pathlib import Path

import pytest

from psi_tasks import connections
from psi_tasks.config import Endpoint

RESOLVE = """
import sys
from pathlib import Path
from psi_tasks.config import Channel, Endpoint
from psi_tasks.connections import channel_url, database_url
from psi_tasks.core.redaction import redact
for name in sys.argv[1:]:
    if name.startswith("channel"):
        print(channel_url(Channel(connection=name)))
    else:
        url = database_url(Endpoint(connection=name), Path("/config"))
        print(url.drivername, url.password, url.host, url.database, url.query.get("sslmode"))
print(redact("p@ss/word and slack://Aa/Bb/Cc"))
"""


@pytest.mark.parametrize(
    ("given", "driver"),
    [
        ("postgres", "postgresql+psycopg"),
        ("mysql", "mysql+pymysql"),
        ("mariadb", "mariadb+pymysql"),
        ("clickhouse", "clickhousedb"),
        ("mysql+mysqldb", "mysql+mysqldb"),
    ],
)
def test_a_plain_url_gets_the_driver_that_the_extra_installs(given, driver):
    url = connections.database_url(Endpoint(url=f"{given}://127.0.0.1/db"), Path())
    assert url.drivername == driver


def test_a_connection_without_airflow_says_what_to_do(workspace, monkeypatch):
    monkeypatch.setitem(sys.modules, "airflow", None)
    monkeypatch.setitem(sys.modules, "airflow.sdk", None)
    workspace.settings(store={"connection": "results"})
    workspace.monitor()
    printed = workspace.psi("results", "m", status=2)
    assert "Airflow is not installed here" in printed.err


@pytest.mark.integration
def test_each_kind_of_connection_becomes_its_url(airflow):
    fields = {"host": "127.0.0.1", "login": "me", "password": "p@ss/word", "schema": "db"}
    postgres = {"conn_type": "postgres", **fields, "extra": {"sslmode": "require", "cursor": "x"}}
    cases = {
        "postgres": (postgres, "postgresql+psycopg p@ss/word 127.0.0.1 db require"),
        "no_provider": (
            {"conn_type": "mariadb", **fields},
            "mariadb+pymysql p@ss/word 127.0.0.1 db None",
        ),
        "whole": (
            {"conn_type": "generic", "password": "trino://me:pw@127.0.0.1/hive"},
            "trino pw 127.0.0.1 hive None",
        ),
        "file": ("sqlite:////data/a.db", "sqlite None None /data/a.db None"),
        "relative": ({"conn_type": "sqlite", "host": "a.db"}, "sqlite None None /config/a.db None"),
        "channel_uri": ("json://127.0.0.1:9/a/b?method=put", "json://127.0.0.1:9/a/b?method=put"),
        "channel": ({"conn_type": "generic", "password": "slack://Aa/Bb/Cc"}, "slack://Aa/Bb/Cc"),
    }
    for name, (given, _) in cases.items():
        text = given if isinstance(given, str) else json.dumps(given)
        airflow.variables[f"AIRFLOW_CONN_{name.upper()}"] = text
    printed = airflow.python("-c", RESOLVE, *cases).stdout.splitlines()
    assert printed == [*(wanted for _, wanted in cases.values()), "*** and ***"]


@pytest.mark.integration
def test_the_command_line_reads_connections_from_airflows_database(
    airflow, drifted, webhook, postgres
):
    stored = {"scores": f"sqlite:///{drifted.warehouse}", "results": postgres.new_database()}
    file = drifted.write("../connections.json", stored | {"hook": webhook.url()})
    drifted.settings(store={"connection": "results"}, channels={"oncall": {"connection": "hook"}})
    source = {"connection": "scores", "table": "scores", "time_column": "day"}
    drifted.monitor(source=source, notify={"page": ["oncall"]})
    command = ["-m", "psi_tasks", "run", "m", "--period", "2025-02", "--format", "json"]

    refused = airflow.python(*command, status=2).stderr
    assert "Airflow has no Connection" in refused and "Traceback" not in refused

    airflow("connections", "import", file)
    assert [r["status"] for r in json.loads(airflow.python(*command).stdout)] == ["alert"]
    assert len(webhook.received) == 1
