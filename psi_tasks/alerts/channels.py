"""Sends one notification to one channel, through Apprise.

A channel's token can be anywhere in its URL, and Apprise and urllib3 quote URLs in their logs.
So nothing that they say while working for us is logged or repeated, bar a status code.
"""

import copy
import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from apprise import Apprise, NotifyBase, NotifyFormat, NotifyType
from apprise.conversion import convert_between
from apprise.plugins.custom_json import NotifyJSON
from apprise.plugins.pagerduty import NotifyPagerDuty

from psi_tasks.alerts import sizing
from psi_tasks.alerts.messages import Level, Notification
from psi_tasks.config import Channel
from psi_tasks.connections import channel_url
from psi_tasks.core.errors import ConfigError, PsiError

_TYPES: dict[Level, NotifyType] = {
    "alert": NotifyType.FAILURE,
    "warn": NotifyType.WARNING,
    "eased": NotifyType.INFO,
    "resolved": NotifyType.SUCCESS,
    "test": NotifyType.INFO,
}
#: Under the 20,000 that DingTalk and Feishu allow, with room for the JSON around the text.
_MOST_BYTES = 18_000
#: For what Apprise puts between a title and a body that travel as one text.
_JOINT_BYTES = 20

_overheard: ContextVar[list[str] | None] = ContextVar("overheard", default=None)


@dataclass(frozen=True, repr=False)
class Sender:
    name: str
    plugin: NotifyBase
    seconds: float


def check(name: str, channel: Channel) -> Sender:
    """The channel, ready to use. Nothing is sent."""
    try:
        url = channel_url(channel)
    except ConfigError as error:
        raise ConfigError(f"Channel {name!r}: {error}") from None
    with _unlogged():
        found = Apprise()
        known = found.add(url)
    if not known or len(found) != 1:
        raise ConfigError(
            f"Channel {name!r} needs one URL that Apprise knows, such as slack://..., "
            "pagerduty://..., mailto://... or json://host/path. Correct it in settings.yaml."
        )
    return Sender(name, found[0], channel.timeout.total_seconds())


def send(sender: Sender, notification: Notification) -> None:
    """One attempt, of at most `sender.seconds`. Raises PsiError if the channel did not take it."""
    outcome: list[str | None] = []
    # Socket timeouts do not bound a server that trickles, and an executor is waited for at exit.
    worker = threading.Thread(
        target=lambda: outcome.append(_attempt(sender, notification)), daemon=True
    )
    worker.start()
    worker.join(sender.seconds)
    problem = outcome[0] if outcome else f"did not answer in {sender.seconds:g} s"
    if problem:
        raise PsiError(f"Channel {sender.name!r} {problem}.")


def _attempt(sender: Sender, notification: Notification) -> str | None:
    """Returns what went wrong, in our own words."""
    with _unlogged() as warnings:
        try:
            body, kind = _body(sender.plugin, notification), _TYPES[notification.level]
            if all(
                plugin.notify(body, notification.title, kind, body_format=NotifyFormat.TEXT)
                for plugin in _addressed(sender, notification)
            ):
                return None
        except Exception as error:
            return f"failed with {type(error).__name__}"
    said = "\n".join(warnings)
    if code := re.search(r"\b(?:error|code)=(-?\d{1,6})\b", said):
        return f"refused the message with code {code[1]}"
    return "could not be reached" if "connection error" in said.lower() else "refused the message"


def _addressed(sender: Sender, notification: Notification) -> Iterator[NotifyBase]:
    """The plugin, set up for each request that the notification takes."""
    plugin = copy.copy(sender.plugin)
    # With Apprise's 4 s, a slow receiver would get the message again on every retry.
    plugin.socket_read_timeout = sender.seconds + 1
    if isinstance(plugin, NotifyPagerDuty):
        # The URL's own key is only a prefix, or one monitor would resolve another's incident.
        prefix = plugin.dedup or "psi-tasks"
        for alert, triggered in notification.alerts.items():
            plugin.dedup = (
                f"{prefix}/{notification.told_as or notification.monitor}/{alert}".rstrip("/")
            )
            plugin.action = "trigger" if triggered else "resolve"
            yield plugin
        return
    if isinstance(plugin, NotifyJSON):
        facts = {name: getattr(notification, name) for name in ("id", "monitor", "period", "level")}
        plugin.payload_extras = plugin.payload_extras | facts
    yield plugin


def _body(plugin: NotifyBase, notification: Notification) -> str:
    """Sizes are taken after escaping, and in bytes, which some services count and none exceeds."""
    form = plugin.resolve_format(NotifyFormat.TEXT)

    def size(text: str) -> int:
        escaped = convert_between(NotifyFormat.TEXT, form, text)  # type: ignore[no-untyped-call]
        return len(plugin.dialect_convert(escaped, form).encode())

    room = min(plugin.body_maxlen or _MOST_BYTES, _MOST_BYTES)
    if plugin.title_maxlen <= 0 or plugin.overflow_amalgamate_title:
        room -= size(notification.title) + _JOINT_BYTES
    # Markdown runs lines together unless a blank one parts them.
    gap = "\n\n" if form == NotifyFormat.MARKDOWN else "\n"
    return sizing.body(notification, lambda text: size(text) <= room, gap)


@contextmanager
def _unlogged() -> Iterator[list[str]]:
    """Diverts the libraries' logs in this thread alone, and yields their warnings."""
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] in ("apprise", "urllib3"):
            logging.getLogger(name).addFilter(_divert)
    warnings: list[str] = []
    token = _overheard.set(warnings)
    try:
        yield warnings
    finally:
        _overheard.reset(token)


def _divert(record: logging.LogRecord) -> bool:
    warnings = _overheard.get()
    if warnings is not None and record.levelno >= logging.WARNING:
        warnings.append(record.getMessage())
    return warnings is None
