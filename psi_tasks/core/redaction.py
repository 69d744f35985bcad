"""Keeps passwords and tokens out of every text that is printed, stored or sent."""

import re
from urllib.parse import quote, quote_plus, unquote

MASK = "***"
SECRET_KEY = r"[\w.-]*(?:pass|pwd|secret|token|key|sig|credential)[\w.-]*"

_URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)(\S+)(@)")
_URL_OPTION = re.compile(rf"([?&;]{SECRET_KEY}=)([^&;\s]+)", re.IGNORECASE)
# A channel's URL, typed where a name belongs, and quoted back in the error.
_MISPLACED_URL = re.compile(r"(\b(?:key|channel) '\w+://)[^']+")
_known: set[str] = set()


def remember(secret: str) -> None:
    """Hide `secret` from now on, in any of its URL spellings."""
    plain = unquote(secret)
    _known.update(s for s in (secret, plain, quote(plain, safe=""), quote_plus(plain)) if s)


def remember_url(url: str) -> None:
    """Hide the URL's password and secret options, even where a driver quotes them alone."""
    for match in (*_URL_PASSWORD.finditer(url), *_URL_OPTION.finditer(url)):
        remember(match[2])
    # An option may hold an '@' too, as in a mail address, so the password may end at the first.
    if shortest := re.search(r"://[^/:@\s]*:([^@/?]+)@", url):
        remember(shortest[1])


def redact(text: str) -> str:
    text = _URL_OPTION.sub(rf"\1{MASK}", _URL_PASSWORD.sub(rf"\1{MASK}\3", text))
    text = _MISPLACED_URL.sub(rf"\1{MASK}", text)
    for secret in sorted(_known, key=len, reverse=True):
        # A short password such as "psi" is hidden as a word, not inside every other word.
        pattern = re.escape(secret) if len(secret) >= 8 else rf"\b{re.escape(secret)}\b"
        text = re.sub(pattern, MASK, text)
    return text
