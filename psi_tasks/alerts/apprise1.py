"""Gives a plugin of Apprise 1, which Airflow 3.2 and 3.3 pin, what we use of Apprise 2."""

from html import escape
from typing import Any
from urllib.parse import parse_qsl

from apprise import NotifyBase, NotifyFormat, NotifyType
from apprise.conversion import convert_between

from psi_tasks.alerts import wire

#: Limits that Apprise 1 does not know.
_BODY_BYTES = {"NotifyPagerDuty": 1024, "NotifyWeComBot": 2048}
_SLACK_BLOCK_BYTES = 3000


class _Plugin(NotifyBase):
    def resolve_format(self, body_format: Any = None) -> NotifyFormat:
        return NotifyFormat(self.notify_format)

    def dialect_convert(self, body: str, *_: Any, **__: Any) -> str:
        return escape(body, quote=False) if type(self).__name__ == "NotifySlack" else body

    def notify(self, body: str, title: str, kind: NotifyType, body_format: NotifyFormat) -> bool:
        """Apprise 1 leaves it to the caller to turn text into the service's format."""

        def converted(text: str) -> str:
            text = convert_between(body_format, self.notify_format, text)  # type: ignore[no-untyped-call]
            return self.dialect_convert(text)

        name, settings = type(self).__name__, vars(self)
        if name == "NotifyPagerDuty":  # By itself it only triggers, each time another incident.
            wire.rewrite_json(event_action=settings["action"], dedup_key=settings["dedup"])
        elif name == "NotifyFeishu":  # Its size is reckoned in UTF-8, and not as \uXXXX.
            wire.rewrite_json()
        title = converted(title) if self.title_maxlen <= 0 else title
        return super().notify(
            body=converted(body), title=title, notify_type=kind, body_format=body_format
        )


def modernised(plugin: NotifyBase, url: str) -> NotifyBase:
    kind, options = type(plugin), dict(parse_qsl(url.partition("?")[2]))
    if hasattr(kind, "resolve_format"):
        return plugin
    name = kind.__name__
    limit = _SLACK_BLOCK_BYTES if getattr(plugin, "use_blocks", False) else _BODY_BYTES.get(name)
    plugin.__class__ = type(name, (_Plugin, kind), {"body_maxlen": limit} if limit else {})
    vars(plugin).setdefault("dedup", options.get("dedup"))
    # In Slack's Markdown, it would make a mention out of "!channel>" in a category's name.
    if name == "NotifySlack" or (name == "NotifyEmail" and "format" not in options):
        plugin.notify_format = NotifyFormat.TEXT
    return plugin
