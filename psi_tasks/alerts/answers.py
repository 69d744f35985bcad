"""Whether an answer means delivery, and if not, what was refused. Its text is never repeated."""

import re
import smtplib
from contextlib import suppress
from typing import Literal, NamedTuple

from requests import Response
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from psi_tasks.alerts.services import Service
from psi_tasks.alerts.wire import Heard

#: `message`: this one will never be taken. `channel`: it may be, later or once that is mended.
#: `either`: a firewall's 403 and a revoked token's look alike. `silence`: ask for nothing more.
Fault = Literal["message", "channel", "either", "silence"]

_OF_THE_MESSAGE = (400, 413, 422)
_OF_THE_CHANNEL = (401, 407, 408, 425, 429)
_MAIL_LOGIN = (530, 534, 535, 538)
_WEB_PAGE = re.compile(rb'[^{\["]*?<(!doctype html|html|head|body|form)\b', re.IGNORECASE)
_STRANGER = "was answered by something other than its service, such as a proxy or a login page"


class Failure(NamedTuple):
    #: Follows the channel's name.
    words: str
    fault: Fault = "channel"
    #: The seconds that the service asked to be left alone for.
    retry_after: float = 0


def failure(service: Service, heard: Heard, taken: bool) -> Failure | None:
    """`taken` is Apprise's own view, which is too trusting."""
    if heard.response is not None and (found := _of_http(service, heard.response, taken)):
        return found
    if taken:
        return None
    if heard.mail_error:
        return _of_mail(heard.mail_error)
    said = "\n".join(heard.warnings)
    if code := re.search(r"\b(?:error|code)=(-?\d{1,6})\b", said):
        return _refusal(int(code[1]), "channel")
    if "connection error" in said.lower():
        return Failure("could not be reached", "silence")
    return Failure("refused the message")


def _of_http(service: Service, response: Response, taken: bool) -> Failure | None:
    status, first = response.status_code, [*response.history, response][0]
    if first.request.body and not response.request.body:
        return Failure(f"answered with a redirect ({first.status_code}) that drops the message")
    if status >= 300:
        fault = _fault(status, _OF_THE_MESSAGE, status // 100 != 4 or status in _OF_THE_CHANNEL)
        return None if taken else _refusal(status, fault, _retry_after(response))
    if service.is_api and _WEB_PAGE.match(response.content[:2000]):
        return Failure(_STRANGER)
    if not service.code_field:
        return None
    try:
        code = int(response.json()[service.code_field])
    except (ValueError, LookupError, TypeError, OverflowError):
        return Failure(_STRANGER)
    fault = _fault(code, service.message_codes, code in service.busy_codes)
    return _refusal(code, fault, _retry_after(response)) if code else None


def _fault(code: int, of_the_message: tuple[int, ...], is_the_channels: bool) -> Fault:
    if code in of_the_message:
        return "message"
    return "channel" if is_the_channels else "either"


def _retry_after(response: Response) -> float:
    with suppress(InvalidHeader, ValueError, OverflowError):
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    return 0


def _of_mail(error: smtplib.SMTPException) -> Failure:
    fault: Fault
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        # An unknown address, or a server that relays for nobody.
        code, fault = min(code for code, _ in error.recipients.values()), "either"
    elif isinstance(error, smtplib.SMTPResponseException):
        code = error.smtp_code
        too_large = code == 552
        fault = "message" if isinstance(error, smtplib.SMTPDataError) or too_large else "channel"
    else:
        return Failure("could not be reached", "silence")
    return _refusal(code, fault if code >= 500 and code not in _MAIL_LOGIN else "channel")


def _refusal(code: int, fault: Fault, retry_after: float = 0) -> Failure:
    words = f"refused the message with code {code}"
    if retry_after:
        return Failure(f"{words}, and asked for {retry_after:.0f} s", "silence", retry_after)
    return Failure(words, fault)
