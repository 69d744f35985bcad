"""What a server answered, which Apprise keeps to itself, and what Apprise said, which is secret.

A channel's token can be anywhere in its URL, and Apprise and urllib3 quote URLs in their logs.
All that is here acts only inside `listening`, so other users of these libraries are left alone.
"""

import json
import logging
import smtplib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from requests import PreparedRequest, Response, Session


@dataclass(repr=False)
class Heard:
    #: The one address that mail goes to, whoever its headers name.
    recipient: str = ""
    #: If given, each request's JSON is written anew, in UTF-8, with these set.
    fields: dict[str, str] | None = None
    warnings: list[str] = field(default_factory=list)
    #: The last one, after any redirects.
    response: Response | None = None
    mail_error: smtplib.SMTPException | None = None


_heard: ContextVar[Heard | None] = ContextVar("heard", default=None)


@contextmanager
def listening(recipient: str = "") -> Iterator[Heard]:
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] in ("apprise", "urllib3"):
            logging.getLogger(name).addFilter(_divert)
    heard = Heard(recipient)
    token = _heard.set(heard)
    try:
        yield heard
    finally:
        _heard.reset(token)


def rewrite_json(**fields: str) -> None:
    if heard := _heard.get():
        heard.fields = fields


def _divert(record: logging.LogRecord) -> bool:
    heard = _heard.get()
    if heard and record.levelno >= logging.WARNING:
        heard.warnings.append(record.getMessage())
    return heard is None


def _send(session: Session, request: PreparedRequest, **options: Any) -> Response:
    heard = _heard.get()
    if heard and heard.fields is not None and isinstance(request.body, str | bytes):
        payload = json.loads(request.body) | heard.fields
        request.prepare_body(json.dumps(payload, ensure_ascii=False).encode(), None)
    response = _plain_send(session, request, **options)
    if heard:
        heard.response = response
    return response


def _sendmail(smtp: smtplib.SMTP, *arguments: Any, **options: Any) -> Any:
    if not (heard := _heard.get()):
        return _plain_sendmail(smtp, *arguments, **options)
    sender, everyone, message = arguments
    try:
        return _plain_sendmail(smtp, sender, heard.recipient or everyone, message)
    except smtplib.SMTPException as error:
        heard.mail_error = error
        raise


# Apprise's plugins call these directly, and take no session or hook.
_plain_send, _plain_sendmail = Session.send, smtplib.SMTP.sendmail
Session.send = _send  # type: ignore[method-assign, assignment]
smtplib.SMTP.sendmail = _sendmail  # type: ignore[method-assign, assignment]
