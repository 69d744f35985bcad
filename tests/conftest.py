import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from psi_tasks.pipeline.job import Clock
from tests.support.airflow import Airflow
from tests.support.feed import Feed
from tests.support.mail import serving_mail
from tests.support.months import month
from tests.support.scenario import Scenario
from tests.support.services import serving_service
from tests.support.webhook import Webhook, serving
from tests.support.workspace import FakeClock, Workspace, psi

settings.register_profile(
    "quick",
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _no_outside_config(monkeypatch):
    for name in ("PSI_CONFIG", "PSI_DEBUG", "PSI_USER"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture
def webhook():
    with serving(Webhook()) as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    """Mark the tests that use it `integration`."""
    from tests.support.postgres import running_postgres

    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.integration)])
def store_url(request, tmp_path):
    """An empty store of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/psi.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture(scope="session")
def real_data():
    """The folder with lendingclub.csv.gz and published.json, which the project does not hold."""
    if not os.environ.get("PSI_TEST_DATA"):
        pytest.skip("PSI_TEST_DATA does not name the folder of real data")
    return Path(os.environ["PSI_TEST_DATA"]).resolve()


class Demo(NamedTuple):
    workspace: Workspace
    printed: str


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo, run once. Copy its folder before you change anything in it."""
    folder = tmp_path_factory.mktemp("demo")
    return Demo(Workspace(folder), psi("demo", folder).out)


@pytest.fixture
def clock(monkeypatch):
    """Every command in this process runs on it."""
    fake = FakeClock()
    monkeypatch.setattr(Clock, "now", lambda _: fake.now())
    monkeypatch.setattr(Clock, "sleep", lambda _, seconds: fake.sleep(seconds))
    return fake


@pytest.fixture
def scenario(workspace, store_url, webhook, clock):
    """On each kind of store."""
    return Scenario(workspace, store_url, webhook).start()


@pytest.fixture
def on_sqlite(workspace, webhook, clock):
    """For what does not depend on the store."""
    return Scenario(workspace, "sqlite:///../psi.db", webhook).start()


@pytest.fixture
def mailbox():
    with serving_mail() as server:
        yield server


@pytest.fixture
def service():
    with serving_service() as server:
        yield server


@pytest.fixture
def steady(workspace):
    """Three like months, and a baseline on the first."""
    for number in (1, 2, 3):
        workspace.load(f"2024-0{number}", **month(number))
    workspace.monitor(features=["income", "channel"], segments=["channel"])
    workspace.baseline("2024-01")
    return workspace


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


@pytest.fixture
def feed(workspace, webhook, clock):
    return Feed(workspace, webhook, clock)


@pytest.fixture
def feed_on_each_store(workspace, webhook, clock, store_url):
    return Feed(workspace, webhook, clock, store_url)


def pytest_runtest_setup(item):
    if item.get_closest_marker("isolated"):
        routes = Path("/proc/self/net/route").read_text().splitlines()[1:]
        if routes:
            pytest.skip("there is a network; `make test-warehouses` runs this without one")
