"""Starts each engine on loopback, in a time zone that no test's monitor uses."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from tests.sources.warehouses import emulators, engines, firebird
from tests.sources.warehouses.processes import PROGRAMS, ZONE, process
from tests.support.postgres import free_port, running_postgres

EMBEDDED = {
    "sqlite": engines.sqlite,
    "duckdb": engines.duck,
    "parquet": engines.parquet,
    "csv": engines.csv_file,
}


@contextmanager
def running(name):
    with tempfile.TemporaryDirectory(prefix=f"psi-{name}-") as folder:
        if name in EMBEDDED:
            yield EMBEDDED[name](Path(folder))
        else:
            with SERVERS[name](Path(folder)) as engine:
                yield engine


@contextmanager
def _postgresql(_):
    with running_postgres() as server:
        yield engines.postgresql(server.new_database())


@contextmanager
def _mysql_family(name, folder, program, install, *options):
    port, password = free_port(), "pw-" + secrets.token_hex(8)
    common = ["--no-defaults", f"--datadir={folder}/data", *["--user=root"] * (os.geteuid() == 0)]
    subprocess.run([install[0], *common, *install[1:]], check=True, capture_output=True)
    (folder / "init.sql").write_text(
        f"CREATE DATABASE psi;\nCREATE USER psi@'127.0.0.1' IDENTIFIED BY '{password}';\n"
        "GRANT ALL ON psi.* TO psi@'127.0.0.1';\n"
    )
    command = [program, *common, "--bind-address=127.0.0.1", f"--port={port}", *options]
    command += [f"--socket={folder}/socket", f"--init-file={folder}/init.sql"]
    command += ["--skip-name-resolve", "--innodb-buffer-pool-size=1G"]
    command += ["--character-set-server=utf8mb4", "--innodb-flush-log-at-trx-commit=0"]
    engine = engines.mysql(name, port, password)
    with process(command, folder, lambda: engine.execute("SELECT 1")):
        yield engine


def _mariadb(folder):
    program = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
    return _mysql_family("mariadb", folder, program, ["mariadb-install-db", "--skip-test-db"])


def _mysql(folder):
    program = PROGRAMS / "mysql/bin/mysqld"
    install = [program, "--initialize-insecure"]
    return _mysql_family("mysql", folder, program, install, "--mysqlx=OFF", "--skip-log-bin")


@contextmanager
def _clickhouse(folder):
    import clickhouse_connect

    client = clickhouse_connect.get_client(interface="chdb", path=str(folder / "data"))
    with closing(client):
        yield engines.clickhouse(folder, client)


@contextmanager
def _trino(folder):
    home, port = PROGRAMS / "trino", free_port()
    server = home / "opt/trino-server"
    (folder / "etc/catalog").mkdir(parents=True)
    (folder / "etc/catalog/memory.properties").write_text(
        "connector.name=memory\nmemory.max-data-per-node=1GB\n"
    )
    # Loading the other forty plugins would take most of a minute.
    (folder / "plugin").mkdir()
    (folder / "plugin/memory").symlink_to(server / "plugin/memory")
    settings = {
        "node.environment": "test",
        "node.bind-ip": "127.0.0.1",
        "node.internal-address": "127.0.0.1",
        "http-server.http.port": port,
        "discovery.uri": f"http://127.0.0.1:{port}",
        "web-ui.enabled": "false",
        "query.max-length": 10_000_000,
    }
    (folder / "etc/config.properties").write_text(
        "".join(f"{key}={value}\n" for key, value in settings.items())
    )
    command = [home / "lib/jvm/bin/java", "-Xmx4G", "-Djdk.attach.allowAttachSelf=true"]
    command += ["-Dconfig=etc/config.properties", "-cp", f"{server}/lib/*"]
    engine = engines.trino(port)

    def ready():
        engine.execute("CREATE TABLE IF NOT EXISTS ready AS SELECT 1 AS x")
        # It answers a few seconds before its catalog has a node to read from.
        engine.execute("SELECT x, COUNT(*) FROM ready GROUP BY x")

    with process([*command, "io.trino.server.TrinoServer"], folder, ready):
        yield engine


@contextmanager
def _spark(folder):
    import pyspark

    home, port = Path(pyspark.__file__).parent, free_port()
    # Executors keep their work under Spark's home, so they get one that is thrown away.
    (folder / "jars").symlink_to(home / "jars")
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.local.dir": folder,
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.session.timeZone": ZONE,
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.cores.max": 2,
    }
    command = [home / "bin/spark-submit", "--master", "local-cluster[2,1,1024]"]
    command += [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]
    command += ["--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2"]
    command += ["spark-internal", "--hiveconf", f"hive.server2.thrift.port={port}"]
    command += ["--hiveconf", "hive.server2.thrift.bind.host=127.0.0.1"]
    (folder / "bin").symlink_to(home / "bin")
    engine = engines.spark(folder, port)
    environment = {
        "SPARK_HOME": str(folder),
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
    }

    def ready():
        socket.create_connection(("127.0.0.1", port)).close()  # The driver logs each refusal.
        engine.execute("SELECT 1")

    with process(command, folder, ready, **environment):
        yield engine


EMULATED = {"snowflake": emulators.snowflake, "bigquery": emulators.bigquery, "s3": emulators.s3}
SERVERS = {
    "firebird": firebird.embedded,
    "postgresql": _postgresql,
    "mariadb": _mariadb,
    "mysql": _mysql,
    "clickhouse": _clickhouse,
    "trino": _trino,
    "spark": _spark,
    **EMULATED,
}
