"""Reads bins' labels: (600, 700], [1.5 ~ inf), <= 30, 700+, 600-699, ['A' 'B'], Missing."""

import ast
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from psi_tasks.baselines.importing.old_bins import OldBin, Range
from psi_tasks.core.bins import MISSING, OTHER, code
from psi_tasks.core.errors import ConfigError

_NUMBER = r"[-+]?(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?(?:e[-+]?\d+)?%?|\.\d+|inf(?:inity)?|∞)"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_MISSING = (MISSING.label, "missing", "nan", "", "缺失", "缺失值")
_MISSING_NUMBER = (*_MISSING, "null", "na", "n/a", "none", "(blank)")
_OTHER = ("other", "others", "else", "all other", "all others", "其他")
#: Between the parts of one bin, as scorecardpy and people write it.
_AND = re.compile(r"%,%| or (?=missing$)", re.IGNORECASE)
#: toad numbers its labels, and so do people, to make them sort.
_POSITION = re.compile(r"^\d+(\.\s*(?=[\[(<>≤≥]|nan$)|[.:)]\s+)")


def number(text: str) -> float | None:
    text = text.strip().replace("−", "-")
    if not re.fullmatch(_NUMBER, text, re.IGNORECASE):
        return None
    try:
        return float(text.replace(",", "").replace("∞", "inf").replace("%", "e-2"))
    except ValueError:
        return None


def numeric_bin(label: str) -> OldBin | None:
    """None if the label is no range, code or word for missing."""
    found = OldBin(label)
    for part in _AND.split(_POSITION.sub("", label)):
        text = part.strip().lower()
        if text in _MISSING_NUMBER:
            found = replace(found, missing=True)
        elif text == "special":
            found = replace(found, unnamed_codes=True)
        elif codes := _codes(text):
            found = replace(found, codes=found.codes + codes)
        elif (span := _range(text)) and not found.range:
            found = replace(found, range=span)
        else:
            return None
    return None if found.range and found.codes else found


def category_bin(label: str, separator: str | None, labels: Sequence[str]) -> OldBin:
    """`separator` is a pattern, or "" if a label is never a group. `labels` are the feature's."""
    if (listed := _listed(label)) is not None:
        return OldBin(label, categories=category_names(listed))
    # With a bin marked (other), a bare "other" is a category like any.
    if label == OTHER.label or (label.lower() in _OTHER and OTHER.label not in labels):
        return OldBin(label, other=True)
    parts = _AND.split(label)
    if len(parts) == 1 and separator:
        parts = re.split(separator, label)
    elif len(parts) == 1 and separator is None and re.search("[,;|]", label):
        raise ConfigError(
            f"{label!r} may be one category or several. Pass --separator with what stands "
            "between categories, or --separator none"
        )
    words = (MISSING.label,) if MISSING.label in labels else _MISSING
    named = [part.strip() for part in parts if part.strip().lower() not in words]
    return OldBin(label, categories=category_names(named), missing=len(named) < len(parts))


def toad_bin(label: str, names: Sequence[str]) -> OldBin:
    """toad turns every category into text, and so a missing one into "nan"."""
    if list(names) == ["else"]:
        return OldBin(label, other=True)
    named = [name for name in names if name not in ("nan", "<NA>")]
    return OldBin(label, categories=category_names(named), missing=len(named) < len(names))


def category_names(values: Iterable[object]) -> tuple[str, ...]:
    """As the counter names them: 1.0 is 1, and True may be a flag or a word."""
    names = [re.sub(r"^(-?(0|[1-9]\d*))\.0+$", r"\1", code(value)) for value in values]
    flags = [name.lower() for name in names if name.lower() in ("true", "false")]
    return tuple(dict.fromkeys([*names, *flags]))


def _codes(text: str) -> tuple[float, ...]:
    listed = re.sub(r"^special\b[ :]*|^=\s*", "", text)
    codes = [number(part) for part in re.split(r", |[;|]|,(?=-)", listed)]
    finite = tuple(c for c in codes if c is not None and math.isfinite(c))
    return finite if len(finite) == len(codes) else ()


def _range(text: str) -> Range | None:
    for sign, plain in (("≤", "<="), ("≥", ">="), ("−", "-"), ("–", "-"), ("，", ",")):
        text = text.replace(sign, plain)
    if match := re.fullmatch(r"([\[(])(.*)([\])])", text):
        ends = _ends(match[2])
        return Range(ends[0], ends[1], match[1] == "[", match[3] == "]") if ends else None
    n, name = f"({_NUMBER})", r"(?:[^\W\d][\w ]*?)?"
    if match := re.fullmatch(rf"{n}\s*(<=?)\s*{name}\s*(<=?)\s*{n}", text):
        return _between(match[1], match[4], match[2] == "<=", match[3] == "<=")
    if match := re.fullmatch(rf"{name}\s*(<=?)\s*{n}", text):
        return _between("-inf", match[2], None, match[1] == "<=")
    if match := re.fullmatch(rf"{name}\s*(>=?)\s*{n}", text):
        return _between(match[2], "inf", match[1] == ">=", None)
    if match := re.fullmatch(rf"{n}\s*\+", text):
        return _between(match[1], "inf", True, None)
    if match := re.fullmatch(rf"({_NUMBER}|low)\s*(-<|-|~|to|\.\.)\s*({_NUMBER}|high)", text):
        low, high = match[1].replace("low", "-inf"), match[3].replace("high", "inf")
        return _between(low, high, None, False if match[2] == "-<" else None)
    return None


def _ends(inner: str) -> tuple[float, float] | None:
    """The first mark that splits it in two is the separator. After ; a comma is a decimal one."""
    for mark in ("~", ";", ", ", ","):
        if len(parts := inner.split(mark)) == 2:
            low, high = (number(p.replace(",", ".") if mark == ";" else p) for p in parts)
            return None if low is None or high is None else (low, high)
    return None


def _between(low: str, high: str, has_low: bool | None, has_high: bool | None) -> Range | None:
    first, last = number(low), number(high)
    return None if first is None or last is None else Range(first, last, has_low, has_high)


def _listed(label: str) -> list[object] | None:
    """The items of a list as Python, NumPy or pandas prints one."""
    item = rf"{_QUOTED}|-?\d+\.?\d*(?:e[-+]?\d+)?|True|False"
    bare = re.sub(rf"np\.\w+\(({item})\)", r"\1", label)
    match = re.fullmatch(
        r"(?:<\w+>\s*|Index\()?\[(.*?)\](\s*(Length|Categories|, *dtype).*)?", bare, re.S
    )
    if not match:
        return None
    if rest := re.sub(rf"{item}|[,\s]", "", match[1]):
        if rest == "...":
            raise ConfigError("a list of categories is cut short by '...'. Import the JSON export")
        return None
    try:
        items = re.findall(item, match[1])
        return [x if re.fullmatch(r"-?\d+", x) else ast.literal_eval(x) for x in items]
    except (SyntaxError, ValueError):
        return None
