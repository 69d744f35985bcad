"""Edges as short text. Fitted ones have up to 17 digits, and are stored in full."""

from collections.abc import Iterable, Sequence

from psi_tasks.core.bins import Kind, code

_DIGITS = range(6, 18)
#: A number with no more decimals than this was probably typed, and is left alone.
_TYPED_DECIMALS = 4


def short_edges(edges: Iterable[float]) -> dict[float, str]:
    """Six digits, or as many more as keep the edges apart. Whole digits are never rounded."""
    distinct = set(edges)
    attempts = ({edge: _rounded(edge, digits) for edge in distinct} for digits in _DIGITS)
    return next(texts for texts in attempts if len(set(texts.values())) == len(distinct))


def short_labels(bins: Sequence[tuple[str, Kind]]) -> list[str]:
    """One feature's bin labels, as people read them."""
    ends = {
        label: [float(end) for end in label[1:-1].split(", ")]
        for label, kind in bins
        if kind == "range"
    }
    texts = short_edges(end for pair in ends.values() for end in pair)

    def short(label: str) -> str:
        return label[0] + ", ".join(texts[end] for end in ends[label]) + label[-1]

    return [short(label) if kind == "range" else label or "(empty text)" for label, kind in bins]


def _rounded(edge: float, digits: int) -> str:
    whole, _, decimals = code(abs(edge)).partition(".")
    if len(decimals) <= _TYPED_DECIMALS:
        return code(edge)
    return code(float(f"{edge:.{max(digits, len(whole))}g}"))
