import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, make_url

from psi_tasks.core.errors import ConfigError, PsiError
from psi_tasks.pipeline import run
from psi_tasks.store import Store, findings, migrations, runs, schema, transactions
from tests.support.scenario import ALERT, Scenario


@pytest.fixture
def store(workspace, store_url):
    workspace.settings(store=store_url)
    return workspace.job().store


def test_reading_creates_nothing(store, workspace):
    workspace.monitor()
    assert workspace.results() == []
    assert workspace.psi("alerts", "list", "--format", "json").json == []
    assert not (workspace.root / "psi.db").exists()
    with store.read() as connection:
        assert inspect(connection).get_table_names() == []


def test_the_migrations_make_the_schema_that_the_code_expects(store):
    with store.write("m") as connection:
        options = {"version_table": schema.VERSION_TABLE, "compare_type": True}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, schema.metadata) == []
        assert set(inspect(connection).get_view_names()) == {
            "psi_results",
            "psi_bins",
            "psi_outcomes",
            "psi_outcome_bands",
        }
        assert context.get_current_revision() == schema.HEAD
    assert ScriptDirectory(migrations.__path__[0]).get_current_head() == schema.HEAD


def test_a_schema_from_a_newer_release_is_refused(store):
    with store.write("m") as connection:
        connection.exec_driver_sql(f"UPDATE {schema.VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(ConfigError, match="schema 9999, from a newer release"):
        Store(store.url)


def test_another_kind_of_database_is_refused():
    with pytest.raises(ConfigError, match="must be SQLite or PostgreSQL"):
        Store(make_url("duckdb:///results.duckdb"))


def test_a_named_lock_keeps_out_only_those_who_want_the_same_name(store, monkeypatch):
    monkeypatch.setattr(transactions, "LOCK_SECONDS", 0.1)
    with store.exclusive("a"), store.exclusive("b"), store.write("m"):
        refusal = pytest.raises(PsiError, match="Another process held it")
        with refusal, store.exclusive("a"):
            pass
    with store.exclusive("a"):
        pass


def test_an_evaluation_is_read_back_exactly(workspace, store_url, webhook):
    awkward = ["tab\there", "line\nbreak", "back\\slash", "\\N", "", "年收入", "100%", "it's", None]
    scenario = Scenario(workspace, store_url, webhook, patterns={"kind": awkward})
    scenario.start(features=["income", "kind"], segments=["kind"])
    scenario.load("2025-02", score=ALERT)
    job = workspace.job()
    evaluation = run.store(job, job.period("2025-02"))[0].evaluation
    with job.store.read() as connection:
        loaded = findings.load(connection, runs.last_stored(connection, "m"))
    assert len(loaded.findings) == 3 * (1 + len(awkward))
    assert (loaded.run, loaded.findings) == (evaluation.run, evaluation.findings)
