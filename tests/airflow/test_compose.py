import os
import shutil
import subprocess
import sys

import pytest

from scripts.local_airflow import ROOT, SERVICES, Stack


def test_every_published_port_is_on_loopback():
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert {port.split(":")[0] for port in ports} == {"127.0.0.1"}


def test_every_lasting_service_has_a_health_check():
    assert [name for name, s in SERVICES.items() if "healthcheck" not in s] == ["secrets", "init"]


def test_secrets_are_private_differ_between_installations_and_survive_a_restart(tmp_path):
    def generate(name):
        environment = Stack(tmp_path / name, 1, {"PSI_POSTGRES": "db:1"}).environment
        script = ROOT / "deploy/prepare.py"
        subprocess.run([sys.executable, script, "secrets"], env=environment, check=True)
        files = [path for path in (tmp_path / name).rglob("*") if path.is_file()]
        assert {path.stat().st_mode & 0o777 for path in files} == {0o600}
        return {path.read_text() for path in files}

    first = generate("one")
    assert generate("one") == first
    assert not generate("two") & first


def test_the_local_stack_ignores_the_variables_of_another_airflow(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", "postgresql://production")
    assert "postgresql://production" not in Stack(tmp_path, 1).environment.values()


@pytest.mark.integration
@pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not on PATH")
def test_compose_accepts_the_file_with_nothing_set():
    command = ["docker-compose", "--profile", "celery", "config", "--services"]
    listed = subprocess.check_output(command, cwd=ROOT, env={"PATH": os.environ["PATH"]}, text=True)
    assert set(listed.split()) == set(SERVICES)
