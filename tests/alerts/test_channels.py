"""One contract for every channel, on what each real Apprise plugin puts on the wire."""

import json
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from psi_tasks.alerts import channels, courier, messages, sizing
from psi_tasks.alerts.letters import Letter
from psi_tasks.alerts.messages import Notification
from psi_tasks.config import Channel
from psi_tasks.core.errors import ConfigError, PsiError
from tests.support.scenario import ALERT, Scenario
from tests.support.services import divert_requests

TOKEN = "Zq7t0kenZq7t0kenZq7t0ken"
HOSTILE = "<!channel> @all <at>x</at> <@U1> [a](http://b) <b>\nOwner: x@everyone"


@dataclass(frozen=True)
class Kind:
    url: str
    text: Callable[[dict], str]
    #: In bytes: of the text, or of the request for those in WHOLE_REQUEST.
    limit: int
    accepts: bytes = b"ok"
    refuses: tuple[int, bytes] = (500, b"")


def _slack_block(payload):
    return payload["attachments"][0]["blocks"][1]["text"]["text"]


KINDS = {
    "slack": Kind(f"slack://T1/B1/{TOKEN}", lambda p: p["attachments"][0]["text"], 8000),
    "slack blocks": Kind(f"slack://T1/B1/{TOKEN}?blocks=yes", _slack_block, 3000),
    "teams": Kind(
        f"workflows://127.0.0.1/flow/{TOKEN}",
        lambda p: p["attachments"][0]["content"]["body"][-1]["text"],
        28_672,
    ),
    "pagerduty": Kind(f"pagerduty://{TOKEN}@{TOKEN}", lambda p: p["payload"]["summary"], 1024),
    "dingtalk": Kind(
        f"dingtalk://{TOKEN}",
        lambda p: p["text"]["content"],
        20_000,
        b'{"errcode": 0}',
        (200, b'{"errcode": 310000}'),
    ),
    "feishu": Kind(
        f"feishu://{TOKEN}",
        lambda p: p["content"]["text"],
        20_000,
        b'{"code": 0}',
        (200, b'{"code": 19001, "msg": "bad token %s"}' % TOKEN.encode()),
    ),
    "wecom": Kind(
        f"wecombot://{TOKEN}",
        lambda p: p["text"]["content"],
        2048,
        b'{"errcode": 0}',
        (200, b'{"errcode": 93000}'),
    ),
    "json": Kind(f"json://127.0.0.1/{TOKEN}", lambda p: p["message"], 18_000),
    "mail": Kind("", lambda p: p["body"], 18_000),
}
WHOLE_REQUEST = [KINDS[name] for name in ("teams", "dingtalk", "feishu")]


def send(sender, message):
    (letter,) = courier.carry(sender, [Letter(message)], lambda _: None, lambda _: None)
    if not letter.delivered:
        raise PsiError(letter.error)


@dataclass
class Line:
    """A channel, and the server at its far end."""

    kind: Kind
    url: str
    payloads: Callable[[], list[dict]]
    refuse: Callable[[], None]

    def send(self, notification):
        send(channels.check("c", Channel(url=self.url)), notification)

    def text(self):
        (payload,) = self.payloads()
        return self.kind.text(payload)


@pytest.fixture(autouse=True)
def _nothing_leaves_loopback(monkeypatch, service):
    divert_requests(monkeypatch, service)


@pytest.fixture(params=KINDS)
def line(request, service):
    kind = KINDS[request.param]
    if request.param == "mail":
        box = request.getfixturevalue("mailbox")
        box.password = TOKEN

        def mails():
            assert {mail.get_content_type() for mail in box.received} == {"text/plain"}
            return [{"subject": m["Subject"], "body": m.get_content()} for m in box.received]

        return Line(kind, box.url(), mails, lambda: box.refusals.append("554 No"))
    service.reply = kind.accepts

    def refuse():
        service.status, service.reply = kind.refuses

    return Line(kind, kind.url, lambda: service.received, refuse)


def notification(items=("NEW alert score",), level="alert", monitor="m"):
    return Notification("id1", monitor, "2025-02", level, "Title", ["Head"], items, ["Foot"])


def test_a_short_message_arrives_whole(line):
    line.send(notification())
    assert re.search(r"Head\s+NEW alert score\s+Foot", line.text())
    assert "Title" in json.dumps(line.payloads())


@pytest.mark.parametrize("words", ["年收入 & (a_b] > 5", "plain", '"\\😀"'])
def test_a_long_message_fits_and_keeps_its_head_its_foot_and_the_count(line, service, words):
    line.send(notification([f"item{i} {words}" for i in range(3000)]))
    text = line.text()
    shown = [int(i) for i in re.findall(r"item(\d+)", text)]
    size = service.sizes[0] if line.kind in WHOLE_REQUEST else len(text.encode())
    # A mail's lines end in two bytes.
    assert line.kind.limit * 0.85 < size - text.count("\r") <= line.kind.limit
    assert shown == list(range(len(shown)))
    assert re.search(rf"(?s)Head.*and {3000 - len(shown):,} more.*Foot", text)


def test_users_text_mentions_nobody_and_is_no_markup(line, workspace, webhook):
    scenario = Scenario(workspace, "sqlite:///../psi.db", webhook, ("score", HOSTILE))
    scenario.start(notify={"digest": "digest"}, owner="@here")
    scenario.channels(digest=line.url)
    scenario.month("2025-02", **{HOSTILE: ALERT})
    text = line.text().replace("\\", "")
    assert "channel" in text and "PSI 0.300" in text
    assert not re.search(r"@|<[^\s\d=]|&lt;[^\s\d=]|\]\(", text)
    assert len(re.findall(r"(?m)^Owner", text)) == 1
    assert '"mention"' not in json.dumps(line.payloads())


def test_a_refusal_is_a_failure_and_no_token_is_logged_or_quoted(line, caplog):
    caplog.set_level(1)
    caplog.set_level(logging.CRITICAL, "mail.log")  # The test's own server.
    caplog.handler.setLevel(1)
    line.send(notification())
    line.refuse()
    with pytest.raises(PsiError, match="Channel 'c' refused the message") as refusal:
        line.send(notification())
    assert TOKEN not in f"{refusal.value} {caplog.text}"
    assert TOKEN not in line.kind.text(line.payloads()[0])


@pytest.mark.parametrize("name", [name for name in KINDS if name != "mail"])
def test_a_web_page_is_no_services_answer(name, service):
    service.reply = b"\n<!DOCTYPE html><html><body>Blocked. Press OK.</body></html>"
    with pytest.raises(PsiError, match="other than its service"):
        send(channels.check("c", Channel(url=KINDS[name].url)), notification())


@pytest.mark.parametrize("name", ["slack", "dingtalk", "feishu", "wecom"])
@pytest.mark.parametrize("reply", [b"", b"{}", b"[]", b'{"login": true}', b"Access denied"])
def test_a_service_that_says_yes_in_its_own_way_must_say_so(name, reply, service):
    service.reply = reply
    with pytest.raises(PsiError, match="Channel 'c'"):
        send(channels.check("c", Channel(url=KINDS[name].url)), notification())


@pytest.mark.parametrize("reply", [b"", b"1", b"<ok/>", b'{"echo": "<html>"}'])
def test_a_webhook_may_answer_as_it_likes(reply, service):
    service.reply = reply
    send(channels.check("c", Channel(url=service.url())), notification())
    assert len(service.received) == 1


@pytest.mark.parametrize("status", [301, 302, 303])
def test_a_redirect_that_drops_the_message_is_no_delivery(status, service):
    service.answer = lambda _: (status, {"Location": "/login"})
    with pytest.raises(PsiError, match=rf"redirect \({status}\)"):
        send(channels.check("c", Channel(url=service.url())), notification())


@pytest.mark.parametrize("status", [307, 308])
def test_a_redirect_that_keeps_the_message_is_followed(status, service):
    service.answer = lambda _: len(service.received) == 1 and (status, {"Location": "/moved"})
    send(channels.check("c", Channel(url=service.url())), notification())
    assert [body["id"] for body in service.taken] == ["id1"]


def test_other_users_of_the_libraries_keep_their_logs(caplog):
    channels.check("c", Channel(url=KINDS["slack"].url))
    logging.getLogger("apprise").warning("theirs")
    assert caplog.messages == ["theirs"]


def test_an_optional_channel_that_refuses_has_still_failed(service):
    service.status = 503
    sender = channels.check("c", Channel(url=f"{service.url()}?optional=yes"))
    with pytest.raises(PsiError, match="code 503"):
        send(sender, notification())


@pytest.mark.parametrize("url", [f"slak://{TOKEN}", TOKEN, f"feishu://{TOKEN}, wecombot://{TOKEN}"])
def test_a_wrong_url_is_refused_without_being_quoted(url, caplog):
    with pytest.raises(ConfigError, match="needs one URL") as refusal:
        channels.check("c", Channel(url=url))
    assert TOKEN not in f"{refusal.value} {caplog.text}"


def test_the_webhook_carries_the_message_id_beside_the_urls_own_fields(service):
    send(channels.check("c", Channel(url=f"{service.url()}?:env=prod")), notification())
    (body,) = service.received
    wanted = {"id": "id1", "monitor": "m", "period": "2025-02", "level": "alert", "env": "prod"}
    assert wanted.items() <= body.items()


def test_pagerduty_resolves_only_when_all_it_was_told_of_has_closed(on_sqlite, service):
    on_sqlite.channels(digest=KINDS["pagerduty"].url)
    on_sqlite.monitor(notify={"digest": "digest"})
    on_sqlite.month("2025-02", score=ALERT, income=ALERT)
    on_sqlite.month("2025-03", income=ALERT)
    assert len(service.received) == 1
    on_sqlite.psi("alerts", "test", "m")
    on_sqlite.month("2025-04")
    assert [(e["event_action"], e["dedup_key"]) for e in service.received] == [
        ("trigger", "psi-tasks/m"),
        ("trigger", "psi-tasks/m/test"),
        ("resolve", "psi-tasks/m"),
    ]


def test_an_outage_is_a_pagerduty_alert_apart_from_open_drift(on_sqlite, service):
    on_sqlite.channels(page=KINDS["pagerduty"].url)
    on_sqlite.monitor(notify={"page": "page"})
    on_sqlite.month("2025-02", score=ALERT)
    on_sqlite.psi("run", "m", "--period", "2025-03")
    on_sqlite.month("2025-04", score=ALERT)
    on_sqlite.month("2025-05")
    assert [(e["event_action"], e["dedup_key"]) for e in service.received] == [
        ("trigger", "psi-tasks/m"),
        ("trigger", "psi-tasks/m/data"),
        ("resolve", "psi-tasks/m/data"),
        ("resolve", "psi-tasks/m"),
    ]


def test_worse_drift_and_a_missing_score_are_pagerduty_alerts_apart_even_after_a_rename(
    feed, service
):
    feed.start()
    feed.workspace.settings(channels={"page": KINDS["pagerduty"].url})
    feed.edit(notify={"digest": []})
    feed.live("2025-04", shift=0.6)
    feed.live("2025-05", score=None)
    feed.psi("monitor", "rename", "m", "n")
    feed.load("2025-06")
    feed.after("2025-06")
    feed.run("2025-06", name="n")
    for action in ("trigger", "resolve"):
        keys = {e["dedup_key"] for e in service.received if e["event_action"] == action}
        assert keys == {"psi-tasks/m", "psi-tasks/m/missing", "psi-tasks/m/worse"}


def test_monitors_never_share_a_pagerduty_key(service):
    url = KINDS["pagerduty"].url + "?dedup=prod&action=resolve"
    sender = channels.check("c", Channel(url=url))
    for monitor in "ab":
        send(sender, notification(monitor=monitor))
    events = [(e["event_action"], e["dedup_key"]) for e in service.received]
    assert events == [("trigger", "prod/a"), ("trigger", "prod/b")]


@given(st.lists(st.text(min_size=1, max_size=80), max_size=12), st.integers(3, 400))
def test_a_body_fits_any_limit_and_keeps_head_and_foot_if_it_can(items, limit):
    text = sizing.body(notification(items), lambda text: len(text.encode()) <= limit)
    assert 0 < len(text.encode()) <= limit
    assert limit < 50 or (text.startswith("Head\n") and text.endswith("\nFoot"))


def test_an_item_too_long_for_the_channel_is_cut_and_not_dropped():
    long = replace(notification(), items=["x" * 100])
    assert sizing.body(long, lambda text: len(text) <= 20) == "Head\nxxxxxxxxx…\nFoot"


@pytest.mark.parametrize(
    "text", ["risk@example.com", "https://example.com/@a", "< 5", "<=5", "年收入"]
)
def test_ordinary_text_is_left_as_it_is(text):
    assert messages.inert(text) == text
