"""Turns a notification into requests to one channel, and makes one of them through Apprise."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from apprise import Apprise, NotifyBase, NotifyFormat, NotifyType
from apprise.conversion import convert_between
from apprise.plugins.custom_json import NotifyJSON
from apprise.plugins.email import NotifyEmail
from apprise.plugins.pagerduty import NotifyPagerDuty
from apprise.plugins.slack import NotifySlack

from psi_tasks.alerts import answers, apprise1, sizing, wire
from psi_tasks.alerts.answers import Failure
from psi_tasks.alerts.messages import Level, Notification
from psi_tasks.alerts.services import service_of
from psi_tasks.config import Channel
from psi_tasks.connections import channel_url
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.fingerprint import fingerprint
from psi_tasks.core.patience import NoAnswerError, within

_TYPES: dict[Level, NotifyType] = {
    "alert": NotifyType.FAILURE,
    "warn": NotifyType.WARNING,
    "eased": NotifyType.INFO,
    "resolved": NotifyType.SUCCESS,
    "test": NotifyType.INFO,
}
#: Where a service's own limit is higher, or is not known.
_MOST_BYTES = 18_000
#: For what Apprise puts between a title and a body that travel as one text.
_JOINT_BYTES = 20


@dataclass(frozen=True, repr=False)
class Sender:
    name: str
    plugin: NotifyBase
    seconds: float
    #: Changes with the URL, and is too short to tell anything of it.
    mark: str


class Part(NamedTuple):
    """One request of those that a notification takes."""

    #: A mail address, a Slack channel or a pager's alert. Each gets its messages in order.
    target: str
    plugin: NotifyBase
    #: How an error names it, as its address is part of the URL.
    label: str = ""


def check(name: str, channel: Channel) -> Sender:
    """The channel, ready to use. Nothing is sent."""
    try:
        url = channel_url(channel)
    except ConfigError as error:
        raise ConfigError(f"Channel {name!r}: {error}") from None
    with wire.listening():
        found = Apprise()
        known = found.add(url)
    if not known or len(found) != 1:
        raise ConfigError(
            f"Channel {name!r} needs one URL that Apprise knows, such as slack://..., "
            "pagerduty://..., mailto://... or json://host/path. Correct it in settings.yaml."
        )
    plugin = apprise1.modernised(found[0], url)
    return Sender(name, plugin, channel.timeout.total_seconds(), fingerprint(url)[-4:])


def parts(sender: Sender, notification: Notification) -> Iterator[Part]:
    plugin = sender.plugin

    def changed(**settings: Any) -> NotifyBase:
        one = copy.copy(plugin)
        # With Apprise's 4 s, a slow receiver would get the message again on every retry.
        vars(one).update(settings, socket_read_timeout=sender.seconds + 1)
        return one

    if isinstance(plugin, NotifyPagerDuty):
        # The URL's own key is only a prefix, or one monitor would resolve another's incident.
        prefix = f"{plugin.dedup or 'psi-tasks'}/{notification.told_as or notification.monitor}"
        for alert, triggered in notification.alerts.items():
            key = f"{prefix}/{alert}".rstrip("/")
            yield Part(key, changed(dedup=key, action="trigger" if triggered else "resolve"))
    elif isinstance(plugin, NotifyEmail) and plugin.targets:
        named = {address: (name, address) for name, address in plugin.targets}
        everyone = dict.fromkeys([*named, *sorted(plugin.cc), *sorted(plugin.bcc)])
        for number, address in enumerate(everyone, 1):
            label = f" (recipient {number} of {len(everyone)})" if len(everyone) > 1 else ""
            yield Part(address, changed(targets=[named.get(address, plugin.targets[0])]), label)
    elif isinstance(plugin, NotifySlack) and len(plugin.channels) > 1:
        for number, room in enumerate(plugin.channels, 1):
            label = f" (recipient {number} of {len(plugin.channels)})"
            yield Part(room, changed(channels=[room]), label)
    elif isinstance(plugin, NotifyJSON):
        facts = {name: getattr(notification, name) for name in ("id", "monitor", "period", "level")}
        yield Part("", changed(payload_extras=plugin.payload_extras | facts))
    else:
        yield Part("", changed())


def attempt(sender: Sender, notification: Notification, part: Part) -> Failure | None:
    """It takes at most `sender.seconds`."""

    def request() -> Failure | None:
        with wire.listening(part.target) as heard:
            body, kind = _body(part.plugin, notification), _TYPES[notification.level]
            taken = part.plugin.notify(
                body, notification.title, kind, body_format=NotifyFormat.TEXT
            )
            return answers.failure(service_of(part.plugin), heard, bool(taken))

    try:
        return within(sender.seconds, request)
    except NoAnswerError:
        return Failure(f"did not answer in {sender.seconds:g} s", "silence")
    except Exception as error:
        return Failure(f"failed with {type(error).__name__}")


def _body(plugin: NotifyBase, notification: Notification) -> str:
    """Sizes are taken after escaping, and in bytes, which some services count and none exceeds."""
    form, service = plugin.resolve_format(NotifyFormat.TEXT), service_of(plugin)

    def size(text: str) -> int:
        escaped = convert_between(NotifyFormat.TEXT, form, text)  # type: ignore[no-untyped-call]
        return service.size(plugin.dialect_convert(escaped, form))

    room = service.room or min(plugin.body_maxlen or _MOST_BYTES, _MOST_BYTES)
    if service.room or plugin.title_maxlen <= 0 or plugin.overflow_amalgamate_title:
        room -= size(notification.title) + _JOINT_BYTES
    # Markdown runs lines together unless a blank one parts them.
    gap = "\n\n" if form == NotifyFormat.MARKDOWN else "\n"
    return sizing.body(notification, lambda text: size(text) <= room, gap)
