"""Keeps passwords and tokens out of every text that is printed, stored or sent."""

import re
from collections.abc import Iterator
from urllib.parse import quote, quote_plus, unquote, unquote_plus

MASK = "***"
#: `${NAME}`, which stands for a secret in the environment.
VARIABLE = re.compile(r"\$\{(\w+)\}")
#: In a URL's options, anything like it is taken for a secret.
SECRET_KEY = r"[\w.-]*(?:pass|pwd|secret|token|key|sig|credential)[\w.-]*"
#: In SQL, only a name that ends so: not `token_count`, and not `sort_key`.
_PASSWORD = r"(?:pass(?:word|wd|phrase)|pwd)"
_NAME = (
    rf"(?:{_PASSWORD}|secret|token|credentials?|signature"
    r"|(?:access|account|api|aws|encryption|master|private|secret|symmetric)[_-]?key(?:_id)?)"
)
_SINGLE = r"'(?:[^'\\]|\\.|'')*+'"
_QUOTED = rf"""(?:{_SINGLE}|'(?:[^']|'')*+'|"(?:[^"\\]|\\.)*+"|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$)"""


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.DOTALL)


_USER = r"://[^/:\s']*:"
# What follows may be the rest of a password that holds '&'.
_OPTION = _pattern(rf"[?&;]{SECRET_KEY}=(?P<secret>[^&;\s'](?:[^\s']|'(?=[\w'])'?)*)")
_IN_URLS = [
    _pattern(rf"{_USER}(?P<secret>\S+)@"),
    _pattern(rf"""['"][\w+:]+{_USER}(?P<secret>(?:[^'"\n]|'')+)@"""),
    _OPTION,
    # A channel's URL, typed where a name belongs, and quoted back in the error.
    _pattern(r"\b(?:key|channel) '\w+://(?P<secret>[^']+)"),
]
_END = r"""(?:['"]|\$\w*\$)?[,):]*(?:\s|$)"""
_IN_SQL = [
    # password = 'x', PASSWORD 'x', "password": "x", IDENTIFIED BY 'x'
    _pattern(
        rf"""(?:(?<!unexpected ){_NAME}(?:["`']?\s*(?:=>|:?=)\s*|["']\s*:\s*|\s+(?=e?['$]))"""
        rf"|identified\s+by\s+)[en]?(?P<quoted>{_QUOTED})"
    ),
    _pattern(rf"(?<![\w.]){_PASSWORD}=(?P<secret>[^\s'\"&;]\S*?)(?={_END})"),
]
# An apostrophe in a word, or in a comment, opens no string.
_STRINGS = _pattern(rf"--[^\n]*|/\*.*?\*/|(?<!\w)[enr]?(?P<quoted>{_QUOTED})")
# Within a string, where nothing says how far the value goes: 'host=h password=p'.
_SETTING = _pattern(rf"(?:(?<![\w.-])[\w-]*{_NAME}=|{_PASSWORD}(?:\s*=|\s+(?='')))\s*(.+)")
# These take a password or a key by position, somewhere after their first argument.
_CALLS = _pattern(
    r"\b(?:mysql|postgresql|mongodb|remote(?:secure)?|s3(?:cluster)?|gcs|azureblobstorage"
    rf"|\w*(?:de|en)crypt\w*|hmac)\s*\((?:{_SINGLE}|[^,'])*+,((?:{_SINGLE}|[^)'])*+)"
)
_HINT = re.compile(rf"{_NAME}\b|identified")
_POSITIONAL_HINT = re.compile("sql|mongodb|remote|s3|gcs|azure|crypt|hmac")

_known: set[str] = set()
#: Words that are secret only where a driver takes them for an option or a host.
_stray: set[str] = set()
_TAKEN_FOR = r"(?i:option|argument|parameter|setting|after|host(?: name)?|server (?:on|at))s?"


def remember(secret: str) -> None:
    """Hide `secret` from now on, in any of its URL spellings."""
    plain = unquote(secret)
    spellings = (secret, plain, unquote_plus(secret), quote(plain, safe=""), quote_plus(plain))
    _known.update(filter(str.strip, spellings))


def remember_url(url: str) -> None:
    """Hide the URL's password and secret options, even where a driver quotes them alone."""
    # An option may hold an '@' too, as in a mail address, so the password may end at the first.
    for password in (".+", "[^@/?]+"):
        if found := re.search(rf"{_USER}({password})@", url):
            remember(found[1])
            # If it ends at the last, a driver reads its tail as a host, a database and options.
            _stray.update(re.findall(r"[^@/?=&:\s]+", found[1].partition("@")[2]))
    for option in re.finditer(rf"(?i)[?&;]{SECRET_KEY}=(?=(([^&;]+)[^&]*)(.*))", url):
        remember(option[1])
        remember(option[2])
        for name in re.findall(r"&([^&=]+)", option[3]):
            _stray.update([unquote_plus(name), *unquote_plus(name).split()])


def redact(text: str) -> str:
    pieces: list[str] = []
    shown_from = 0
    for start, end in sorted(span for span in _secrets(text) if span[0] < span[1]):
        if start > shown_from or not pieces:
            pieces += [text[shown_from:start], MASK]
        shown_from = max(shown_from, end)
    return "".join(pieces) + text[shown_from:]


def _secrets(text: str) -> Iterator[tuple[int, int]]:
    """Where they are. All are found before any is hidden, as one may overlap another."""
    for secret in tuple(_known):
        # A short password such as "psi" is hidden as a word, not inside every other word.
        if secret in text:
            escaped = re.escape(secret)
            pattern = escaped if len(secret) >= 8 else rf"(?<!\w){escaped}(?!\w)"
            yield from (found.span() for found in re.finditer(pattern, text))
    for word in tuple(_stray):
        if word in text:
            named = rf"{_TAKEN_FOR}\W+({re.escape(word)})(?!\w)"
            yield from (found.span(1) for found in re.finditer(named, text))
    yield from _matches(_IN_URLS if "://" in text else [_OPTION], text)
    # A wide monitor's SQL runs to megabytes, and seldom has a word that makes it worth reading.
    lowered = text.lower()
    if _HINT.search(lowered):
        yield from _named_secrets(text)
    if _POSITIONAL_HINT.search(lowered):
        for call in _CALLS.finditer(text):
            yield from map(_inside, _strings(text, *call.span(1)))


def _matches(patterns: list[re.Pattern[str]], text: str) -> Iterator[tuple[int, int]]:
    for pattern in patterns:
        for found in pattern.finditer(text):
            yield found.span("secret") if "secret" in pattern.groupindex else _inside(found)


def _named_secrets(text: str) -> Iterator[tuple[int, int]]:
    yield from _matches(_IN_SQL, text)
    for string in _strings(text, 0, len(text)):
        if setting := _SETTING.search(text, *_inside(string)):
            yield setting.span(1)


def _strings(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    return (found for found in _STRINGS.finditer(text, start, end) if found["quoted"])


def _inside(string: re.Match[str]) -> tuple[int, int]:
    mark = 1 if string["tag"] is None else len(string["tag"]) + 2
    return string.start("quoted") + mark, string.end("quoted") - mark
