"""The store as a bank runs it: behind PgBouncer, in a schema, with tables that a DBA made."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import pytest
import sqlglot

from psi_tasks.store.schema import VERSION_TABLE, metadata
from tests.support.postgres import free_port

SCHEMA = 'Risk "PSI" 100%'
QUOTED = '"Risk ""PSI"" 100%"'
CATALOG = [
    "SELECT table_name, column_name, data_type, is_nullable, column_default "
    "FROM information_schema.columns WHERE table_schema = current_schema()",
    "SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema()",
    "SELECT viewname, definition FROM pg_views WHERE schemaname = current_schema()",
    "SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint "
    "WHERE connamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())",
    f"SELECT * FROM {VERSION_TABLE}",
]


def execute(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"SET search_path TO {QUOTED}")
        cursors = map(connection.execute, statements)
        return [set(cursor.fetchall()) for cursor in cursors if cursor.description]


@pytest.fixture
def pgbouncer(postgres):
    """In transaction mode. Gives a database's URL through it."""
    port = free_port()
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "PgBouncer is not installed; .ci/run shows how."
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "users").write_text(f'"psi" "{postgres.password}"\n')
        Path(folder, "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\n"
            "pool_mode = transaction\nserver_round_robin = 1\n"
        )
        if user:
            shutil.chown(folder, user)
        server = subprocess.Popen([program, "-q", "ini"], cwd=folder, user=user)
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.05)
            yield lambda url: url.replace(f":{postgres.port}/", f":{port}/")
        finally:
            server.kill()
            server.wait()


def test_the_ddl_needs_no_connection_and_has_every_table(workspace):
    workspace.settings(store={"url": "${NOT_SET}", "schema": SCHEMA})
    script = workspace.psi("store", "ddl").out
    statements = sqlglot.parse(script, read="postgres")
    made = [s.find(sqlglot.exp.Table).name for s in statements if s.args.get("kind") == "TABLE"]
    assert set(made) == {VERSION_TABLE, *metadata.tables}
    assert f"search_path TO {QUOTED}" in script


def test_sqlite_has_no_schemas(workspace):
    workspace.settings(store={"url": "sqlite:///a.db", "schema": "psi"})
    assert "is for PostgreSQL" in workspace.psi("store", "upgrade", status=2).err


@pytest.mark.integration
def test_runs_are_stored_in_their_schema_behind_pgbouncer(drifted, postgres, pgbouncer, webhook):
    url = postgres.new_database()
    store = {"url": pgbouncer(url), "schema": SCHEMA}
    drifted.settings(store=store, channels={"oncall": webhook.url()})
    drifted.monitor(notify={"page": ["oncall"]})
    assert drifted.results() == []
    for _ in range(4):
        drifted.psi("run", "m", "--period", "2025-02")
    assert [result["status"] for result in drifted.results()] == ["alert"]
    assert len(webhook.received) == 1
    places = "SELECT DISTINCT schemaname FROM pg_tables WHERE tablename LIKE 'psi%'"
    assert execute(url, places) == [{(SCHEMA,)}]


@pytest.mark.integration
def test_the_ddl_makes_what_migrating_makes_and_serves_an_account_without_ddl(drifted, postgres):
    drifted.monitor()
    migrated, scripted = postgres.new_database(), postgres.new_database()
    drifted.settings(store={"url": migrated, "schema": SCHEMA})
    drifted.psi("store", "upgrade")
    execute(scripted, drifted.psi("store", "ddl").out)
    assert execute(scripted, *CATALOG) == execute(migrated, *CATALOG)

    role = scripted.rpartition("/")[2]
    execute(scripted, f"CREATE ROLE {role} LOGIN PASSWORD '{postgres.password}'")
    drifted.settings(store={"url": scripted.replace("//psi:", f"//{role}:"), "schema": SCHEMA})
    assert "Grant it USAGE" in drifted.psi("results", "m", status=2).err
    execute(
        scripted,
        f"GRANT USAGE ON SCHEMA {QUOTED} TO {role}",
        f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {QUOTED} TO {role}",
        f"GRANT USAGE ON ALL SEQUENCES IN SCHEMA {QUOTED} TO {role}",
    )
    drifted.psi("run", "m", "--period", "2025-02")
    assert [result["status"] for result in drifted.results()] == ["alert"]


@pytest.mark.integration
def test_a_wrong_password_is_a_config_error(drifted, postgres):
    drifted.monitor()
    drifted.settings(store=postgres.url().replace(postgres.password, "not-the-one"))
    error = drifted.psi("results", "m", status=2).err
    assert "password authentication failed" in error and "not-the-one" not in error
