"""The set-up steps of docker-compose.yaml and `make airflow`. Both may be repeated.

    prepare.py secrets   generates every password and key, and Airflow's config file
    prepare.py init      creates the databases, the Connections and the demo

All goes into the folder $PSI_STATE. $PSI_POSTGRES, $PSI_REDIS and $PSI_MAIL are host:port.
With no PostgreSQL, the databases are SQLite files; with no mail server, there are no channels.
"""

import base64
import json
import os
import secrets
import shutil
import subprocess
import sys
from configparser import RawConfigParser
from datetime import UTC, datetime
from pathlib import Path

STATE = Path(os.environ["PSI_STATE"])
POSTGRES, REDIS, MAIL = (os.environ.get(f"PSI_{name}") for name in ("POSTGRES", "REDIS", "MAIL"))
DATABASES = ("airflow", "warehouse", "store")


def secret(name: str) -> str:
    path = STATE / "secrets" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(secrets.token_hex(32 if name == "jwt" else 16))
    return path.read_text()


def database_url(name: str, scheme: str = "postgresql") -> str:
    if not POSTGRES:
        return f"sqlite:///{STATE / name}.db"
    return f"{scheme}://{name}:{secret(name)}@{POSTGRES}/{name}"


def write_secrets() -> None:
    config = RawConfigParser()
    config.read(STATE / "airflow.cfg")
    sections = {
        "core": {"fernet_key": base64.urlsafe_b64encode(secret("fernet").encode()).decode()},
        "api": {"secret_key": secret("api")},
        "api_auth": {"jwt_secret": secret("jwt")},
        "database": {"sql_alchemy_conn": database_url("airflow", "postgresql+psycopg")},
    }
    if POSTGRES:
        secret("postgres")
    if REDIS:
        sections["celery"] = {
            "broker_url": f"redis://:{secret('redis')}@{REDIS}/0",
            "result_backend": database_url("airflow", "db+postgresql+psycopg"),
        }
    config.read_dict(sections)
    with (STATE / "airflow.cfg").open("w") as file:
        config.write(file)
    # Left to Airflow, these would be printed in its log.
    if not (STATE / "passwords.json").exists():
        passwords = {user: secrets.token_urlsafe(12) for user in ("admin", "viewer")}
        (STATE / "passwords.json").write_text(json.dumps(passwords) + "\n")


def create_databases() -> None:
    import psycopg

    url = f"postgresql://psi:{secret('postgres')}@{POSTGRES}/postgres"
    with psycopg.connect(url, autocommit=True) as server:
        roles = {name for (name,) in server.execute("SELECT rolname FROM pg_roles")}
        databases = {name for (name,) in server.execute("SELECT datname FROM pg_database")}
        for name in DATABASES:
            if name not in roles:
                server.execute(f"CREATE ROLE {name} LOGIN PASSWORD '{secret(name)}'")
            if name not in databases:
                server.execute(f"CREATE DATABASE {name} OWNER {name}")


def add_connections() -> None:
    connections: dict[str, object] = {
        f"psi_{name}": database_url(name) for name in ("warehouse", "store")
    }
    for name in ("oncall", "risk") if MAIL else ():
        url = f"mailto://{MAIL}?from=psi@example.com&to={name}@example.com"
        connections[f"psi_{name}"] = {"conn_type": "generic", "password": url}
    path = STATE / "secrets" / "connections.json"
    path.write_text(json.dumps(connections))
    airflow("connections", "import", "--overwrite", str(path))
    path.unlink()


def load_demo() -> None:
    """The warehouse is filled up to last month, which is left for the scheduler to evaluate."""
    from psi_tasks import demo
    from psi_tasks.config import Project
    from psi_tasks.core.periods import Period
    from psi_tasks.pipeline import run
    from psi_tasks.pipeline.job import Job

    last = Period.last_complete(datetime.now(UTC), "monthly", UTC)
    os.environ["PSI_DEMO_WAREHOUSE"] = database_url("warehouse")
    built = demo.build(STATE / "demo", "${PSI_DEMO_WAREHOUSE}", through=last)
    project = Project(STATE / "config")
    if not project.folder.exists():
        draft = shutil.copytree(built.project.folder, STATE / "config.draft", dirs_exist_ok=True)
        use_connections(Project(draft).monitor_path(demo.MONITOR), draft / "settings.yaml")
        draft.rename(project.folder)
    loaded = STATE / "demo" / "history-loaded"
    if not loaded.exists():
        list(run.backfill(Job(project, demo.MONITOR), demo.MONTHS[0].through(last.shift(-1))))
        loaded.touch()


def use_connections(monitor_path: Path, settings_path: Path) -> None:
    from ruamel.yaml import YAML

    from psi_tasks.demo.warehouse import PLANTED

    yaml = YAML()
    monitor = yaml.load(monitor_path)
    del monitor["source"]["url"]
    monitor["source"].insert(0, "connection", "psi_warehouse")
    planted = "".join(f"\n- {drift}" for drift in PLANTED)
    monitor["airflow"] = {"docs": f"A demo on made-up data. Its drift is planted:\n{planted}"}
    settings: dict[str, object] = {"store": {"connection": "psi_store"}}
    settings["link"] = os.environ["AIRFLOW__API__BASE_URL"]
    if MAIL:
        settings["channels"] = {name: {"connection": f"psi_{name}"} for name in ("oncall", "risk")}
        monitor["notify"] = {"page": ["oncall"], "digest": ["risk"]}
    yaml.dump(monitor, monitor_path)
    yaml.dump(settings, settings_path)


def airflow(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "airflow", *arguments], check=True)


def init() -> None:
    if POSTGRES:
        create_databases()
    airflow("db", "migrate")
    add_connections()
    if Path(os.environ["PSI_CONFIG"]) == STATE / "config":
        load_demo()


if __name__ == "__main__":
    os.umask(0o077)
    {"secrets": write_secrets, "init": init}[sys.argv[1]]()
