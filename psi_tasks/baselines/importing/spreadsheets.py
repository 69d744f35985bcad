"""A table with a row for each bin: a team's own spreadsheet, or toad's or optbinning's."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from psi_tasks.baselines.importing import labels
from psi_tasks.baselines.importing.exports import TOAD_MISSING_AS, toad_labels
from psi_tasks.baselines.importing.old_bins import OldBin, OldFeature, Range
from psi_tasks.config.source import FileOptions
from psi_tasks.core.errors import ConfigError
from psi_tasks.sources.files.small import Cell, read_small_table

_BASE = r"((expected|baseline|base|reference|ref|dev|development|train|training) )?"
_END = r"( (bound|edge|limit|value|score))?"
#: What each column may be called, in lower case, with spaces between words. The first wins.
_HEADERS = {
    "feature": (
        "feature( name)?",
        "variable( name)?",
        "characteristic",
        "var|column|name|变量|特征",
    ),
    "bin": (
        "(bin )?label",
        "range|interval|categor(y|ies)|attribute|(score )?band",
        "bins?|value|分箱",
    ),
    "lower": (rf"(bin )?(lower|low|min|from|left|start){_END}|下限",),
    "upper": (rf"(bin )?(upper|high|max|to|right|end){_END}|上限", "edges?|cut( ?(off|point))?"),
    "count": (rf"{_BASE}(counts?|n|rows|records|freq|frequency)|count e|样本数", "expected"),
    "share": (rf"{_BASE}(shares?|pct|percent(age)?|proportion|%)|count (e )?%|count distr|占比",),
    "total": (rf"{_BASE}total( (rows|count))?",),
    "points": ("points?|分数", "score"),
}
_TOTALS = re.compile(r"(grand )?totals?|合计|总计", re.IGNORECASE)
_NO_FEATURE = re.compile(rf"{_TOTALS.pattern}|base.?(points?|score)|\(?intercept\)?", re.IGNORECASE)
_BLANK = ("", "-", "nan", "na", "n/a")

Row = Mapping[str, Cell]


@dataclass(frozen=True)
class Hints:
    """What the monitor and the command line say about the table."""

    #: The monitor's name for a feature, or None if it does not watch it.
    watched: Callable[[str], str | None]
    types: Mapping[str, str | None]
    #: For a file that names no feature.
    feature: str | None = None
    #: What stands between the categories of one bin. "" for nothing.
    separator: str | None = None


def read_table(path: Path, options: FileOptions, hints: Hints) -> list[OldFeature]:
    """Features that the monitor does not watch come back with no bins."""
    table = read_small_table(path, options)
    roles = _roles(list(table), hints)
    if not roles.keys() & {"bin", "lower", "upper"}:
        raise ConfigError(
            f"{path} has no column `bin`, `lower` or `upper`, only: {', '.join(list(table)[:20])}. "
            "Give it a row for each bin, with the columns feature, bin and count."
        )
    words = {_words(name) for name in table}
    name = hints.watched(roles.get("bin", "")) or hints.feature or ""
    by_feature: dict[str, list[Row]] = {}
    for cells in zip(*(table[column] for column in roles.values()), strict=True):
        row = dict(zip(roles, cells, strict=True))
        if any(cell.text for cell in cells):
            name = _text(row, "feature") or name  # A merged cell names only its first row.
            by_feature.setdefault(hints.watched(name) or name, []).append(row)
    _refuse_strays(path, by_feature, hints)
    features = []
    for name, rows in by_feature.items():
        watched = hints.watched(name)
        try:
            found = OldFeature(name, path.name, [])
            if watched or not name:
                found = _feature(
                    found, rows, words, hints.types.get(watched or ""), hints.separator
                )
        except ConfigError as error:
            raise ConfigError(f"{path}: {name or 'the feature'}: {error}.") from None
        features.append(found)
    return features


def _refuse_strays(path: Path, by_feature: Mapping[str, Sequence[Row]], hints: Hints) -> None:
    """Rows under a mistyped name would be left out, and their feature imported without them."""
    watched = [name for name in by_feature if hints.watched(name)]
    for name, rows in by_feature.items() if watched else ():
        labels = [_text(row, "bin") or _text(row, "lower") or _text(row, "upper") for row in rows]
        if not name or name in watched or _NO_FEATURE.fullmatch(name) or not any(labels):
            continue
        like = get_close_matches(name, watched, n=1, cutoff=0.6)
        # A feature of its own has several bins, and as many records as its namesake.
        if len(rows) == 1 or (like and _is_part(rows, by_feature[like[0]])):
            remedy = f"Did you mean {like[0]!r}?" if like else "Correct its name, or delete it."
            raise ConfigError(
                f"{path}: the bin {labels[0]!r} is under {name!r}, which the monitor does not "
                f"watch, and which has too few bins to be a feature. {remedy}"
            )


def _is_part(rows: Sequence[Row], namesake: Sequence[Row]) -> bool:
    def records(part: Sequence[Row]) -> float:
        return math.fsum(_number(row, "count") or _number(row, "share") or 0 for row in part)

    return not math.isclose(records(rows), records(namesake), rel_tol=0.03)


def _words(header: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|%", header.lower()))


def _roles(headers: Sequence[str], hints: Hints) -> dict[str, str]:
    roles: dict[str, str] = {}
    for role, patterns in _HEADERS.items():
        named = [h for pattern in patterns for h in headers if re.fullmatch(pattern, _words(h))]
        unplaced = role == "count" and not roles.keys() & {"bin", "lower", "upper"}
        if unplaced and hints.watched(headers[0]):  # The bins stand under the feature's own name.
            roles["bin"] = headers[0]
        if free := [header for header in named if header not in roles.values()]:
            roles[role] = free[0]
    return roles


def _feature(
    blank: OldFeature, rows: list[Row], headers: set[str], kind: str | None, separator: str | None
) -> OldFeature:
    is_toad = {"name", "value", "score"} <= headers or any(
        "-inf ~ " in _text(row, "bin") for row in rows
    )
    texts = [_text(row, "bin") for row in rows]
    is_optbinning = {"Special", "Missing"} <= set(texts) or bool({"js", "count e"} & headers)
    # optbinning's last row has no label: "Totals" is in the frame's index.
    sums = [
        row
        for row, text in zip(rows, texts, strict=True)
        if _TOTALS.fullmatch(text or _text(row, "lower")) or (is_optbinning and not text)
    ]
    rows = [row for row in rows if not any(row is other for other in sums)]
    texts = [_text(row, "bin") for row in rows]
    if not rows:
        raise ConfigError("it has no bins")
    if {"name", "value", "score"} <= headers:
        bins = toad_labels(texts)
    else:
        bins = _numeric(rows, kind) or _categorical(texts, separator, is_optbinning)
    if any(old.missing and not old.label for old in bins):
        raise ConfigError("a row has no bin. Label it, as `missing` or `Total` if it is one")
    totals = {_number(row, "total") for row in rows} - {None}
    total_is_count = "count" not in rows[0] and ("share" not in rows[0] or len(totals) > 1)
    count = "total" if total_is_count else "count"
    total = _number(sums[-1], count) if sums else None
    if len(totals) == 1 and not total_is_count and "share" in rows[0] and count not in rows[0]:
        total = totals.pop()
    bins = [
        replace(
            old,
            count=_number(row, count),
            share=_number(row, "share"),
            points=_number(row, "points"),
        )
        for old, row in zip(bins, rows, strict=True)
    ]
    unit = _rounding(bins) if is_optbinning else None
    if "count e" in headers and "variable" not in headers:
        bins = [_as_monitored(old, unit or 0) for old in bins]
    return replace(
        blank,
        bins=bins,
        total=total,
        rounded_to=unit,
        missing_as=TOAD_MISSING_AS if is_toad else None,
    )


def _numeric(rows: Sequence[Row], kind: str | None) -> list[OldBin] | None:
    """None if the bins are categories."""
    found = [_numeric_bin(rows, i) for i in range(len(rows))]
    ranges = sum(bool(old and old.range) for old in found)
    # 18-25 may name a category, and [1, 2] two of them, but (1, 2] can only be a range.
    is_certain = any(old and old.range and re.match(r"\(|\[.*\)", old.label) for old in found)
    if kind == "categorical" or not ranges:
        return None
    for row, old in zip(rows, found, strict=True):
        if old is None:
            if kind is None and not is_certain and ranges <= len(rows) / 2:
                return None
            raise ConfigError(
                f"the bin {_label(row)!r} is no range. Write it as (600, 700], missing or "
                "special -999. If these are categories, set `type: categorical`"
            )
    return [old for old in found if old]


def _numeric_bin(rows: Sequence[Row], i: int) -> OldBin | None:
    row = rows[i]
    labelled = labels.numeric_bin(_label(row))
    if not row.keys() & {"lower", "upper"} or (labelled and labelled.range and _is_told(labelled)):
        return labelled
    if labelled and _text(row, "bin") and not (labelled.codes or labelled.range):
        return labelled
    low, high = _end(row, "lower"), _end(row, "upper")
    if low is None and high is None and (_text(row, "lower") or _text(row, "upper")):
        return labelled
    if "lower" in row and "upper" in row:
        if low is None and high is None:
            return labelled
        unread = (_text(row, end) for end in ("lower", "upper") if _end(row, end) is None)
        if any(text.lower() not in _BLANK for text in unread):
            return None
    elif "upper" in row:
        low = next((x for other in rows[:i][::-1] if (x := _end(other, "upper")) is not None), None)
    else:
        high = next((x for other in rows[i + 1 :] if (x := _end(other, "lower")) is not None), None)
    span = Range(-math.inf if low is None else low, math.inf if high is None else high)
    return OldBin(f"{span.low:g} to {span.high:g}", span)


def _is_told(old: OldBin) -> bool:
    return bool(old.range and (old.range.has_low, old.range.has_high) != (None, None))


def _categorical(texts: Sequence[str], separator: str | None, is_optbinning: bool) -> list[OldBin]:
    pattern = separator and re.escape(separator)
    return [
        OldBin(text, unnamed_codes=True)
        if is_optbinning and text == "Special"
        else labels.category_bin(text, pattern, texts)
        for text in texts
    ]


def _as_monitored(old: OldBin, unit: float) -> OldBin:
    """ScorecardMonitoring closes the score's bins on the right, whatever its labels say.

    Its edges are scores that rows hold, so each is moved past any score that rounds to it.
    """
    if not old.range:
        return old
    low, high = (round(end + unit / 2, 12) for end in old.range[:2])
    return replace(old, range=Range(low, high, False, True))


def _rounding(bins: Sequence[OldBin]) -> float | None:
    """Splits of whole numbers end in .00 or .50, and lose nothing."""
    decimals = [d for old in bins if old.range for d in re.findall(r"\.(\d+)", old.label)]
    if all(re.fullmatch("[05]0+", digits) for digits in decimals) and not any(
        old.range and 0 in old.range[:2] for old in bins
    ):
        return None
    return 10.0 ** -max(map(len, decimals)) if decimals else None


def _label(row: Row) -> str:
    return _text(row, "bin") or _text(row, "lower") or _text(row, "upper")


def _text(row: Row, role: str) -> str:
    return row[role].text if role in row else ""


def _end(row: Row, role: str) -> float | None:
    return labels.number(row[role].digits()) if role in row else None


def _number(row: Row, role: str) -> float | None:
    if _text(row, role).lower() in _BLANK:
        return None
    try:
        value = _end(row, role)
    except ConfigError:
        if role not in ("count", "total"):
            raise
        # Rows are whole, so a mark that is in doubt stands between thousands.
        value = labels.number(row[role].text.replace(".", ","))
    if value is None or not math.isfinite(value):
        raise ConfigError(
            f"the {role} of the bin {_label(row)!r} is {row[role].text[:40]!r}. Write a number"
        )
    return value
