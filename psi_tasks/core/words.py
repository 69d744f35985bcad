"""Small phrases that messages, tables and reports share."""

from collections.abc import Sequence

from psi_tasks.core.periods import Period


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def few(names: Sequence[str], most: int = 3) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def spans(periods: Sequence[Period]) -> list[str]:
    """Ascending periods, with each unbroken stretch as 'first to last'."""
    have = set(periods)
    firsts = (p for p in periods if p.shift(-1) not in have)
    lasts = (p for p in periods if p.shift(1) not in have)
    return [str(a) if a == b else f"{a} to {b}" for a, b in zip(firsts, lasts, strict=True)]


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
