"""The errors users see. Each message names the cause and the remedy, and holds no secret."""

from collections.abc import Iterable
from difflib import get_close_matches

from psi_tasks.core.redaction import redact


class PsiError(Exception):
    """Could not evaluate, store or deliver. Trying again may help."""

    exit_status = 1

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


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
    return redact(lines[0])[:300].rstrip(".") if lines else type(error).__name__


def reason(error: BaseException) -> str:
    """Why a run failed, fit to store and send."""
    return str(error) if isinstance(error, PsiError) else cause(error)
