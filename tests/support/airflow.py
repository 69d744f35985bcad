import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Airflow:
    """A metadata database on SQLite. Airflow is imported only in the processes it starts."""

    home: Path
    variables: dict[str, str]
    executable: str = sys.executable

    def python(self, *arguments, status=0):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("AIRFLOW")}
        environment |= {
            "AIRFLOW_HOME": str(self.home),
            "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "dags"),
            "AIRFLOW__CORE__FERNET_KEY": "",
            "AIRFLOW__CORE__HOSTNAME_CALLABLE": "socket.gethostname",
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "PATH": os.pathsep.join([str(Path(self.executable).parent), os.environ["PATH"]]),
            **self.variables,
        }
        command = [self.executable, *map(str, arguments)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=240)
        assert done.returncode == status, done.stdout[-6000:] + done.stderr[-3000:]
        return done

    def __call__(self, *arguments, status=0):
        done = self.python("-m", "airflow", *arguments, status=status)
        return done.stdout + done.stderr
