import logging

import pytest
from sqlalchemy import make_url

from psi_tasks.core import redaction
from psi_tasks.store.schema import metadata
from tests.support.postgres import free_port
from tests.support.scenario import ALERT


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
def test_a_secret_is_hidden_where_a_driver_quotes_it_alone(url, quoted, monkeypatch):
    monkeypatch.setattr(redaction, "_known", set())
    redaction.remember_url(url)
    assert redaction.redact(f"login with {quoted} failed") == "login with *** failed"
