import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Airflow:
    """A metadata database on SQLite. Airflow is imported only in the processes it starts."""

    home: Path
    variables: dict[str, str]

    def python(self, *arguments, status=0):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("AIRFLOW")}
        environment |= {
            "AIRFLOW_HOME": str(self.home),
            "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "dags"),
            "AIRFLOW__CORE__FERNET_KEY": "",
            "AIRFLOW__CORE__HOSTNAME_CALLABLE": "socket.gethostname",
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            **self.variables,
        }
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=240)
        assert done.returncode == status, done.stdout[-6000:] + done.stderr[-3000:]
        return done

    def __call__(self, *arguments, status=0):
        done = self.python("-m", "airflow", *arguments, status=status)
        return done.stdout + done.stderr


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    home = tmp_path_factory.mktemp("airflow")
    Airflow(home, {})("db", "migrate")
    return home / "airflow.db"


@pytest.fixture
def airflow(migrated, workspace):
    home = workspace.root / "airflow"
    home.mkdir()
    shutil.copy(migrated, home)
    return Airflow(home, {"PSI_CONFIG": str(workspace.config)})


@pytest.fixture
def drifted(workspace, webhook):
    """Monitor `m`, with 2025-01 as its baseline, drift in 2025-02 and no later rows."""
    workspace.load("2025-01", score=range(1000))
    workspace.load("2025-02", score=range(500, 1500))
    workspace.settings(channels={"oncall": webhook.url()})
    workspace.monitor(notify={"page": ["oncall"]})
    workspace.baseline("2025-01")
    return workspace
