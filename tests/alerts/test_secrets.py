import logging
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sqlalchemy import make_url

from psi_tasks.config import Endpoint
from psi_tasks.connections import database_url, shown
from psi_tasks.core import redaction
from psi_tasks.core.errors import ConfigError
from psi_tasks.store.schema import metadata
from tests.support.postgres import free_port
from tests.support.scenario import ALERT


@pytest.fixture(autouse=True)
def _nothing_is_remembered(monkeypatch):
    monkeypatch.setattr(redaction, "_known", set())
    monkeypatch.setattr(redaction, "_stray", set())


def test_no_secret_reaches_output_logs_tables_or_messages(
    scenario, service, mailbox, caplog, monkeypatch
):
    caplog.set_level(logging.CRITICAL, "mail.log")  # The test's own server.
    caplog.set_level(1)
    closed = f"127.0.0.1:{free_port()}"
    monkeypatch.setenv("HOOK", f"{scenario.webhook.url('path-S3CRET')}?+Auth=header-S3CRET")
    channels = {
        "good": "${HOOK}",
        "refusing": f"json://me:basic-S3CRET@127.0.0.1:{service.server_port}/other-S3CRET",
        "closed": f"json://{closed}/closed-S3CRET?-k=option-S3CRET",
        "unknown": "nosuch://host-S3CRET",
        "mail": mailbox.url(),
    }
    service.status, service.reply = 401, b"wrong token other-S3CRET"
    scenario.channels(**channels)
    scenario.monitor(notify={"page": list(channels)})
    printed = [scenario.month("2025-02", score=ALERT, status=1)]
    url = f"postgresql://me:warehouse%40S3CRET@{closed}/db?sslpassword=key-S3CRET"
    source = {"url": url, "table": "t", "time_column": "day"}
    scenario.monitor(notify={"page": list(channels)}, source=source)
    printed.append(scenario.run("2025-03", status=1))
    for command in (
        "alerts test",
        "alerts deliver",
        "alerts list",
        "alerts log",
        "status",
        "validate",
    ):
        printed.append(scenario.psi(*command.split(), status=None))
    tables = [scenario.query(f"SELECT * FROM {name}") for name in metadata.tables]
    scenario.workspace.settings(store=url, channels=channels)
    printed.append(scenario.run("2025-03", status=1))

    hooked = [body for path, body in scenario.webhook.received if "S3CRET" in path]
    mailed = [(mail.items(), mail.get_content()) for mail in mailbox.received]
    assert len(hooked) == len(mailed) == 4
    everything = repr([printed, caplog.text, tables, hooked, mailed, service.received])
    for secret in ("S3CRET", mailbox.password, make_url(scenario.store_url).password):
        assert not secret or secret not in everything


@pytest.mark.parametrize(
    "settings",
    [
        "channels: {a: {url: 'slack://S3CRET', timeout: never}}",
        "channels: {a: {url: 'slack://S3CRET', timeout: 0s}}",
        "channels: {a: {ulr: 'slack://S3CRET'}}",
        "channels: ['slack://S3CRET']",
        "channels: {a: 'slack://S3CRET}",
        "channels:\n  a: slack://S3CRET\n  a: slack://S3CRET/b",
        "channels: {a: {'slack://S3CRET'}}",
    ],
)
def test_a_mistake_in_the_settings_is_reported_without_the_token(workspace, settings):
    workspace.write("settings.yaml", settings)
    refused = workspace.psi("alerts", "test", status=2)
    assert "settings.yaml" in refused.err and "S3CRET" not in refused.err


def test_a_url_in_place_of_a_channels_name_is_not_quoted(workspace):
    workspace.monitor(notify={"page": ["slack://S3CRET"]})
    assert "no channel 'slack://***'" in workspace.psi("run", "m", status=2).err


@pytest.mark.parametrize(
    ("url", "quoted"),
    [
        ("postgresql://me:p%40ss-word@host/db", "p@ss-word"),
        ("mailto://me:hunter-two@host?from=a@example.com", "hunter-two"),
        ("trino://host/db?access_token=abc.def", "abc.def"),
    ],
)
def test_a_secret_is_hidden_where_a_driver_quotes_it_alone(url, quoted):
    redaction.remember_url(url)
    assert redaction.redact(f"login with {quoted} failed") == "login with *** failed"


@pytest.mark.parametrize(
    "sql",
    [
        "dblink('host=h password=Qx1', 'select 1')",
        "dblink('host=h password = Qx1 dbname=d', 'select 1')",
        "dblink('password=''Qx1 Qx2'' host=h', 'select 1')",
        r"dblink(E'password=\'Qx1 Qx2\'', 'select 1')",
        "dblink($c$host=h password='Qx1 Qx2'$c$, $$select 1$$)",
        "-- the bank's\nSELECT * FROM dblink('sslpassword=Qx1', 'select 1')",
        "dblink('postgresql://me@corp:Qx1@Qx2/Qx3 Qx4#Qx5&Qx6@h/d', 'select 1')",
        "dblink('postgresql://h/d?password=Qx1&Qx2=Qx3', 'select 1')",
        "OPENROWSET('SQLNCLI', 'Server=h;Uid=u;Pwd={Qx1; Qx2};', 'select 1')",
        "CREDENTIALS 'aws_access_key_id=Qx1;aws_secret_access_key=Qx2/Qx3'",
        "CREDENTIALS = (AWS_KEY_ID = 'Qx1' AWS_SECRET_KEY='Qx2' AWS_TOKEN='Qx3')",
        "OPTIONS (user 'u', PASSWORD 'Qx1''Qx2')",
        r"PASSWORD 'Qx1\'",
        "ACCESS_KEY_ID 'Qx1' SECRET_ACCESS_KEY 'Qx2'",
        "IDENTIFIED BY 'Qx1'",
        "read_files('s3://b/k', api_key => \"Qx1\")",
        """f('{"user": "u", "password": "Qx1"}')""",
        "mysql('h:3306', 'db', 't', 'u', 'Qx1')",
        "pgp_sym_decrypt(score, 'Qx1)Qx2')",
        'Unable to connect at "host=h password=Qx1": refused',
        "the monitor's query has host=h password=Qx1",
    ],
)
def test_a_secret_inside_sql_is_hidden(sql):
    hidden = redaction.redact(sql)
    assert "Qx" not in hidden and "***" in hidden
    assert redaction.redact(hidden) == hidden


@pytest.mark.parametrize(
    "sql",
    [
        "token_count > 3 AND sort_key = 3 AND sort_key = 'a' AND token_type = 'visa'",
        "a.token=b.token AND has_password=1 AND password_reset = 'Y' AND passed = 'N'",
        "SELECT token, secret AS \"s\" FROM t WHERE pass = 'x' AND design='y' AND key = 'k'",
        "kind IN ('password', 'token', 'top secret') AND site = 'http://a:80/b' AND m = 'a@b.c'",
        "dblink('service=risk', 'select 1 from a, b where a.token = b.token and sort_key=3')",
        "unexpected token 'FROM'; unknown key 'tabel'",
    ],
)
def test_ordinary_sql_is_left_as_it_is(sql):
    assert redaction.redact(sql) == sql


def test_a_secret_in_where_reaches_no_baseline_table_or_output(on_sqlite):
    source = {"url": "sqlite:///../warehouse.db", "table": "scores", "time_column": "day"}
    on_sqlite.monitor(source=source | {"where": "length('host=h password=Qx1') > 0"})
    (on_sqlite.workspace.config / "baselines/m/v1.yaml").unlink()
    on_sqlite.workspace.baseline("2025-01")
    printed = [on_sqlite.month("2025-02", score=ALERT), on_sqlite.psi("validate", "--sql")]
    tables = [on_sqlite.query(f"SELECT * FROM {name}") for name in metadata.tables]
    baseline = (on_sqlite.workspace.config / "baselines/m/v1.yaml").read_text()
    for text in (repr(tables), baseline):
        assert "password=***" in text
    assert "Qx1" not in repr([printed, tables, baseline, on_sqlite.webhook.received])


@example(list("@/?="), "me:{}@h")
@given(
    st.lists(st.sampled_from("@/&# ?:=;'"), min_size=1, max_size=5),
    st.sampled_from(["me:{}@h/db", "me@corp:{}@h:5432/db", "me:{}@h", "me@h:5432/db?password={}"]),
)
def test_a_url_is_refused_or_shown_with_no_part_of_its_password(marks, form):
    password = "Qx" + "".join(f"{mark}Qx" for mark in marks)
    try:
        said = shown(database_url(Endpoint(url=f"postgresql://{form.format(password)}"), Path()))
    except ConfigError as error:
        said = str(error)
    assert "Qx" not in said


@pytest.mark.parametrize(
    "tail",
    [
        "me:Qx1@Qx2/Qx3@{}/db",
        "me:Qx1@{}/Qx2?Qx3=Qx4@localhost",
        "me:Qx1 Qx2#Qx3&Qx4/Qx5@{}/db",
        "me@{}/db?password=Qx1&Qx2=Qx3",
        "me@{}/db?password=Qx1&Qx2 Qx3=Qx4",
    ],
)
def test_no_part_of_an_awkward_password_is_printed_sent_or_stored(on_sqlite, tail):
    url = "postgresql://" + tail.format(f"127.0.0.1:{free_port()}")
    on_sqlite.monitor(source={"url": url, "table": "t", "time_column": "day"})
    failed = on_sqlite.run("2025-02", status=None)
    tables = [on_sqlite.query(f"SELECT * FROM {name}") for name in metadata.tables]
    assert failed.status and on_sqlite.levels("page") == ["alert"]
    assert "Qx" not in repr([failed, tables, on_sqlite.webhook.received])


@pytest.mark.parametrize(
    "reason",
    [
        "failed to resolve host 'Qx2': Name or service not known",
        'could not translate host name "Qx2" to address',
        "Can't connect to MySQL server on 'Qx2'",
        "connect() got an unexpected keyword argument 'Qx4'",
    ],
)
def test_a_password_that_reads_as_a_host_and_options_is_not_quoted_back(reason):
    database_url(Endpoint(url="postgresql://me:Qx1@Qx2/Qx3?Qx4=Qx5@h"), Path())
    assert redaction.redact(reason) == reason.replace("Qx2", "***").replace("Qx4", "***")


def test_an_option_may_hold_a_mail_address():
    url = database_url(Endpoint(url="postgresql://me:pw-1@h/db?application_name=a@b.c"), Path())
    assert (url.host, url.query["application_name"]) == ("h", "a@b.c")
