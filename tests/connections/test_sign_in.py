"""Credentials reach the driver and no screen, and a bad one is a config error."""

import json
from pathlib import Path

import pytest

from psi_tasks.config import Source
from psi_tasks.connections import refuses_credential
from psi_tasks.connections.sign_in import sign_in
from psi_tasks.core.errors import ConfigError, PsiError
from psi_tasks.core.redaction import redact
from tests.sources.warehouses.oracle import opened
from tests.sources.warehouses.servers import running
from tests.support.postgres import free_port

TABLE = {"table": "t", "time_column": "day"}


def test_connect_args_are_filled_in_laid_over_the_defaults_and_hidden(monkeypatch):
    monkeypatch.setenv("KEY_FILE", "/keys/service-1.p8")
    given = {"file": "${KEY_FILE}", "token": "typed-in-1", "session": {"role": "reader", "n": 3}}
    source = Source(url="postgresql://127.0.0.1/db", connect_args=given, **TABLE)
    login = sign_in(source, Path())
    made = login.__class__(login.url, login.backend, dict, login.connect_args)
    assert made.engine({"session": {"telemetry": False}})["connect_args"] == {
        "file": "/keys/service-1.p8",
        "token": "typed-in-1",
        "session": {"telemetry": False, "role": "reader", "n": 3},
    }
    assert redact("/keys/service-1.p8 typed-in-1 reader") == "*** *** reader"
    assert "typed-in-1" not in repr(source) + repr(login)


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"url": "postgresql://127.0.0.1/db", "connect_args": {"a": "${NOT_SET}"}}, "NOT_SET"),
        ({"url": "sqlite:///a.db", "connect_args": {"a": 1}}, "for a server"),
    ],
)
def test_connect_args_that_cannot_be_used_are_refused(settings, says):
    with pytest.raises(ConfigError, match=says), opened(TABLE | settings):
        pass


@pytest.mark.parametrize(
    ("said", "refused"),
    [
        ("(1045, \"Access denied for user 'psi'@'h' (using password: YES)\")", True),
        ("250001 (08001): Failed to connect to DB: a:443. JWT token is invalid.", True),
        ("ORA-01017: invalid username/password; logon denied", True),
        ("Login failed for user 'psi'.", True),
        ("error 401: b'Unauthorized'", True),
        ("250001: Could not connect to Snowflake backend after 2 attempt(s)", False),
        ('connection to server at "h", port 401 failed: Connection refused', False),
    ],
)
def test_a_refused_credential_is_told_from_an_outage(said, refused):
    assert refuses_credential(Exception(said)) == refused


@pytest.mark.integration
def test_postgresql_takes_its_password_from_connect_args(postgres, monkeypatch):
    url = postgres.url().replace(f":{postgres.password}", "")
    source = {"url": url, "query": "SELECT 1 AS day", "time_column": "day"}
    source["connect_args"] = {"password": "${PASSWORD}"}
    monkeypatch.setenv("PASSWORD", postgres.password)
    with opened(source) as table:
        assert table.rows().count({}).rows(0) == 1
    with (
        pytest.raises(ConfigError, match="invalid connection option"),
        opened(source | {"connect_args": {"pasword": "x"}}),
    ):
        pass
    with (
        pytest.raises(PsiError) as outage,
        opened(source | {"url": url.replace(str(postgres.port), str(free_port()))}),
    ):
        pass
    assert outage.value.exit_status == 1
    monkeypatch.setenv("PASSWORD", "not-the-one")
    with pytest.raises(ConfigError, match="password authentication failed"), opened(source):
        pass


@pytest.mark.heavy
@pytest.mark.isolated
def test_snowflake_takes_a_key_pair_and_gives_its_reasons(monkeypatch):
    with running("snowflake") as engine:
        source = engine.load({"x": ("double", [1.0, 2.0])})
        with opened(source) as table:
            assert table.rows().count({}).rows(0) == 2
        place = {k: v for k, v in source["connect_args"].items() if k != "private_key_file"}
        with (
            pytest.raises(ConfigError, match="Incorrect username or password"),
            opened(source | {"connect_args": place | {"password": "old-way"}}),
        ):
            pass
        with (
            pytest.raises(ConfigError, match="No such file"),
            opened(source | {"connect_args": place | {"private_key_file": "/none.p8"}}),
        ):
            pass


@pytest.mark.heavy
@pytest.mark.isolated
def test_bigquery_refuses_a_key_that_is_missing_or_revoked(tmp_path):
    with running("bigquery") as engine:
        url, _, path = engine.url.partition("=")
        key = json.loads(Path(path).read_text())
        revoked = tmp_path / "revoked.json"
        revoked.write_text(json.dumps(key | {"token_uri": key["token_uri"] + "/revoked"}))
        for file, says in ((tmp_path / "none.json", "No such file"), (revoked, "Invalid JWT")):
            with pytest.raises(ConfigError, match=says), opened(TABLE | {"url": f"{url}={file}"}):
                pass


@pytest.mark.integration
def test_init_signs_in_with_connect_args_and_writes_no_secret(postgres, workspace, monkeypatch):
    import psycopg

    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as server:
        server.execute("CREATE TABLE t AS SELECT DATE '2024-01-05' AS day, 1.5 AS score")
    command = ["init", "m", "--url", url.replace(f":{postgres.password}", ""), "--table", "t"]
    command += ["--time-column", "day", "--connect-arg"]
    refused = workspace.psi(*command, f"password={postgres.password}", status=2).err
    assert "Export it" in refused and postgres.password not in refused
    monkeypatch.setenv("PASSWORD", postgres.password)
    workspace.psi(*command, "password=${PASSWORD}")
    assert workspace.job().monitor.source.connect_args == {"password": "${PASSWORD}"}
