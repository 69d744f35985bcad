"""How each service differs: how much it takes, how it counts that, and how it says yes."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from apprise import NotifyBase


def _bytes(text: str) -> int:
    return len(text.encode())


def _json_bytes(text: str) -> int:
    return _bytes(json.dumps(text, ensure_ascii=False))


def _ascii_json_bytes(text: str) -> int:
    """Apprise writes most JSON so, with six bytes for a Chinese character."""
    return len(json.dumps(text))


@dataclass(frozen=True)
class Service:
    #: For the title and the body together. Unset: what Apprise says.
    room: int | None = None
    size: Callable[[str], int] = _bytes
    #: It is known never to answer with a web page.
    is_api: bool = True
    #: The field of its JSON answer that is 0 when it has taken a message.
    code_field: str | None = None
    #: The codes there that mean that it will never take this message.
    message_codes: tuple[int, ...] = ()
    #: Those that mean that it takes none for now.
    busy_codes: tuple[int, ...] = ()


#: For the JSON around the text, where a limit is on the whole request.
_ENVELOPE = 1_000
_SERVICES = {
    "NotifySlack": Service(8_000),
    "NotifyWorkflows": Service(28_672 - _ENVELOPE, _ascii_json_bytes),
    "NotifyDingTalk": Service(
        20_000 - _ENVELOPE,
        _ascii_json_bytes,
        code_field="errcode",
        message_codes=(101002, 460101),
        busy_codes=(-1, 130101, 410100),
    ),
    "NotifyFeishu": Service(
        20_000 - _ENVELOPE, _json_bytes, code_field="code", busy_codes=(11232,)
    ),
    "NotifyWeComBot": Service(code_field="errcode", message_codes=(40058,), busy_codes=(-1, 45009)),
    "NotifyPagerDuty": Service(),
    "NotifyJSON": Service(),
}


def service_of(plugin: NotifyBase) -> Service:
    if getattr(plugin, "use_blocks", False):  # Slack's blocks hold less, as Apprise knows.
        return Service()
    return _SERVICES.get(type(plugin).__name__, Service(is_api=False))
