"""Snowflake, BigQuery and S3, emulated on loopback and reached through their real drivers.

Those drivers look for metadata servers by default, so they run only where there is no network.
"""

import json
import os
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock

from tests.sources.warehouses import engines
from tests.sources.warehouses.engines import Engine, _create, _parquet_file, _quoted
from tests.sources.warehouses.processes import PROGRAMS, process
from tests.support.postgres import free_port

_HERE = Path(__file__).parent


@contextmanager
def _emulator(name, folder, port, arguments, **environment):
    command = [PROGRAMS / name / "bin/python", *arguments]

    def ready():
        socket.create_connection(("127.0.0.1", port)).close()

    environment |= {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    with mock.patch.dict(os.environ, environment), process(command, folder, ready, TZ="UTC"):
        yield


def _private_key():
    from cryptography.hazmat.primitives import serialization as form
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, 2048)
    return key.private_bytes(form.Encoding.PEM, form.PrivateFormat.PKCS8, form.NoEncryption())


@contextmanager
def snowflake(folder):
    port, key = free_port(), folder / "key.p8"
    key.write_bytes(_private_key())
    place = {"host": "127.0.0.1", "port": port, "protocol": "http"}
    types = "FLOAT;FLOAT;NUMBER(38,18);BIGINT;BOOLEAN;VARCHAR;DATE;TIMESTAMP_NTZ;TIMESTAMP_TZ"

    def execute(sql):
        from snowflake.connector import connect

        login = {"account": "test", "user": "psi", "private_key_file": str(key)}
        with connect(**login, **place, database="db", schema="risk") as connection:
            return connection.cursor().execute(sql).fetchall()

    def store(name, columns):
        path = _parquet_file(folder, {f"c{i}": c for i, c in enumerate(columns.values())})
        execute(_create(name, engines.folded(columns), types.split(";")))
        execute(f"INSERT INTO {_quoted(name)} SELECT * FROM read_parquet('{path}')")
        return _quoted(name)

    environment = {"SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true", "TEST_KEY_FILE": str(key)}
    with _emulator("fakesnow", folder, port, [_HERE / "serve_snowflake.py", port], **environment):
        settings = {"connect_args": place | {"private_key_file": "${TEST_KEY_FILE}"}}
        url = "snowflake://psi@test/db/risk"
        lacks = "timeouts", "odd names"
        yield Engine("snowflake", url, store, execute, lacks=lacks, settings=settings)


class _Tokens(BaseHTTPRequestHandler):
    """Google's token service: it accepts any key at /token, and none elsewhere."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        refusal = {"error": "invalid_grant", "error_description": "Invalid JWT Signature."}
        accepted = self.path == "/token"
        self.send_response(200 if accepted else 400)
        self.end_headers()
        answer = {"access_token": "fake", "expires_in": 3600} if accepted else refusal
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@contextmanager
def bigquery(folder):
    port, key = free_port(), folder / "key.json"
    types = "FLOAT64;FLOAT64;BIGNUMERIC(38,18);INT64;BOOL;STRING;DATE;DATETIME;TIMESTAMP"

    def client():
        from google.cloud.bigquery import Client

        return Client.from_service_account_json(str(key))

    def execute(sql):
        return [tuple(row) for row in client().query(sql).result()]

    def store(name, columns):
        from google.cloud.bigquery import LoadJobConfig

        execute(_create(name, columns, types.split(";"), "`").replace("`", "`test.risk.", 1))
        with _parquet_file(folder, columns).open("rb") as file:
            job = LoadJobConfig(source_format="PARQUET")
            client().load_table_from_file(file, f"test.risk.{name}", job_config=job).result()
        return f"test.risk.{name}"

    arguments = [_HERE / "serve_bigquery.py", "start", "--rest-port", port, "--grpc-port", 0]
    environment = {
        "BIGQUERY_EMULATOR_HOST": f"http://127.0.0.1:{port}",
        "BQEMU_ENABLE_FORMAT_EXTENSIONS": "false",
        "NO_GCE_CHECK": "true",
    }
    with (
        _emulator("bqemulator", folder, port, arguments, **environment),
        ThreadingHTTPServer(("127.0.0.1", 0), _Tokens) as tokens,
    ):
        threading.Thread(target=tokens.serve_forever, daemon=True).start()
        account = {"type": "service_account", "project_id": "test", "client_email": "psi@test"}
        account["token_uri"] = f"http://127.0.0.1:{tokens.server_port}/token"
        key.write_text(json.dumps(account | {"private_key": _private_key().decode()}))
        client().create_dataset("test.risk")
        url = f"bigquery://test/risk?credentials_path={key}"
        yield Engine("bigquery", url, store, execute, "`", lacks=("timeouts", "odd names"))
        tokens.shutdown()


@contextmanager
def s3(folder):
    from pyarrow import fs

    port = free_port()
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "fake-id",
        "AWS_SECRET_ACCESS_KEY": "fake-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    arguments = ["-m", "moto.server", "-H", "127.0.0.1", "-p", port]
    with _emulator("moto", folder, port, arguments, **environment):
        endpoint = environment["AWS_ENDPOINT_URL"]
        bucket = fs.S3FileSystem(endpoint_override=endpoint, allow_bucket_creation=True)
        bucket.create_dir("lake")

        def put(key, content):
            with bucket.open_output_stream(f"lake/{key}", compression=None) as stream:
                stream.write(content)

        def store(name, columns):
            put(f"{name}/part.parquet", _parquet_file(folder, columns).read_bytes())
            return f"s3://lake/{name}"

        yield Engine("s3", None, store, put)
