"""The errors users see. Each message names the cause and the remedy, and holds no secret.

A message may quote a cell of the user's table for the terminal, through `cell` or `source_cause`.
`reason` gives the same message without it, for the store and the channels.
"""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from psi_tasks.core.redaction import redact

# Text for the terminal, then what stands in for it elsewhere.
_EITHER = re.compile("\x02([^\x1f]*)\x1f([^\x03]*)\x03")
_CELL_LENGTH = 40

# Engines have no common way to mark a value in a message, so these go by what it is about.
_BEFORE_ANY_ROW = re.compile(r"(compilation|binder|catalog|parser) error", re.IGNORECASE)
_ABOUT_A_VALUE = re.compile(
    r"\bcast|conver|pars(e|ing)|invalid|illegal|incorrect|malformed|\bvalue|range|overflow|decode",
    re.IGNORECASE,
)
_ABOUT_THE_SURROUNDINGS = re.compile(
    r"time.?out|timed out|no answer|cancel|interrupt|connect|server|locked|denied|permission"
    r"|not exist|no such|unknown (column|table)|syntax error|memory|disk|i/?o error|errno",
    re.IGNORECASE,
)
# Labels such as "Code: 6. DB::Exception: ", then plain words up to where a value could start.
_OPENING = re.compile(
    r"(?P<labels>(\(\d+, .|\d+ (\(\w+\): )?|Code: \d+\. |[\w: ]{0,30}?(Error|Exception): )*)"
    r"(?P<words>[A-Za-z]?[a-z/,-]*( [a-z/,-]+)*(?=[ :]|$))?"
)


class PsiError(Exception):
    """Could not evaluate, store or deliver. Trying again may help."""

    exit_status = 1

    def __init__(self, message: str) -> None:
        super().__init__(redact(_EITHER.sub(r"\1", message)))
        self.unquoted = redact(_EITHER.sub(r"\2", message))


class ConfigError(PsiError, ValueError):
    """Wrong usage or config. Trying again will not help."""

    exit_status = 2


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or lists the first few."""
    names = list(valid)
    if close := get_close_matches(name, names, n=1, cutoff=0.55):
        return f"Did you mean {close[0]!r}?"
    if not names:
        return "There are none."
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."


def cause(error: BaseException) -> str:
    """The first line of what a library said, without SQLAlchemy's echo of the statement."""
    lines = str(getattr(error, "orig", None) or error).strip().splitlines()
    if not lines:
        return type(error).__name__
    goes_on = re.search(r"(:|compilation error: error line .*)\s*$", lines[0])
    return redact(" ".join(map(str.strip, lines[: 2 if goes_on else 1])))[:300].rstrip(".")


def reason(error: BaseException) -> str:
    """Why a run failed, fit to store and send: it quotes no cell."""
    if isinstance(error, PsiError):
        return error.unquoted
    said = cause(error)
    if _BEFORE_ANY_ROW.search(re.split(r"""['"]""", said)[0]):
        return said
    on_a_value = _ABOUT_A_VALUE.search(said)
    if not on_a_value and _ABOUT_THE_SURROUNDINGS.search(re.sub(r"""['"].*['"]""", "", said)):
        return said
    labels, words = next(_OPENING.finditer(said)).group("labels", "words")
    # After a label, other words may be a cell, as from SQL's error().
    kept = labels + (words if words and (not labels or _ABOUT_A_VALUE.search(words)) else "")
    if kept == said:
        return said
    kind = type(getattr(error, "orig", None) or error).__name__
    return f"{kept.rstrip(' :,') or kind} (the rest may quote a cell, so only a terminal shows it)"


def source_cause(error: BaseException) -> str:
    """`cause`, for a PsiError about a statement that read rows."""
    return only_shown(cause(error), reason(error))


def cell(value: object) -> str:
    """A cell, for a PsiError's message. What is stored or sent has its shape instead."""
    return only_shown(repr(str(value)[:_CELL_LENGTH]), shape(value))


def shape(value: object) -> str:
    """A cell with 9 for each digit and x for each letter."""
    text = str(value)[:_CELL_LENGTH]
    masked = re.sub(r"[^\d -/:-@\[-`{-~]", "x", re.sub(r"\d", "9", text))
    return f"a value shaped like {masked!r}"


def only_shown(text: str, instead: str) -> str:
    """For a PsiError's message: `text` on the terminal, and `instead` in its `reason`."""
    shown, kept = (re.sub("[\x02\x03\x1f]", " ", part) for part in (text, instead))
    return f"\x02{shown}\x1f{kept}\x03"
