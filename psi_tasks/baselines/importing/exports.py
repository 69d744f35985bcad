"""JSON that toad and optbinning export. Both close their bins on the left."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from psi_tasks.baselines.importing import labels
from psi_tasks.baselines.importing.old_bins import OldBin, OldFeature, Range
from psi_tasks.core.bins import MISSING, code
from psi_tasks.core.errors import ConfigError, cause

TOAD_MISSING_AS = -1.0


def read_export(path: Path) -> list[OldFeature]:
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise ConfigError(f"Cannot read {path} as JSON: {cause(error)}.") from None
    try:
        if isinstance(document, list):
            return [_optbinning(each["name"], path.name, each) for each in document]
        if "splits" in document and "dtype" in document:
            return [_optbinning(document["name"], path.name, document)]
        return [_feature(name, path.name, rule) for name, rule in document.items()]
    except (AttributeError, LookupError, TypeError, ValueError):
        raise ConfigError(
            f"{path} is not what toad's Combiner or ScoreCard, or optbinning's to_json, exports. "
            "Export it again, or list the bins in a CSV file."
        ) from None


def toad_labels(texts: Sequence[str]) -> list[OldBin]:
    """Bins from toad's labels, which join categories with bare commas."""
    if any("-inf ~ " in text for text in texts):
        found = [labels.numeric_bin(text) for text in texts]
        if all(found):
            return [old for old in found if old]
    return [labels.toad_bin(text, re.split(",(?! )", text)) for text in texts]


def _feature(name: str, file: str, rule: Any) -> OldFeature:
    if isinstance(rule, Mapping) and "splits" in rule:
        return _optbinning(name, file, rule)
    if isinstance(rule, Mapping):
        pairs = zip(toad_labels(list(rule)), rule.values(), strict=True)
        bins = [replace(old, points=float(points)) for old, points in pairs]
    elif not isinstance(rule, list):
        raise TypeError
    elif rule and all(isinstance(item, str) for item in rule):
        bins = toad_labels(rule)
    elif any(isinstance(item, list) for item in rule):
        groups = [[*map(code, item)] if isinstance(item, list) else [item] for item in rule]
        bins = [labels.toad_bin(",".join(group), group) for group in groups]
    else:
        edges = [edge for edge in rule if edge is not None and not math.isnan(edge)]
        bins = _ranges(edges) + [OldBin("nan", missing=True)] * (len(edges) < len(rule))
    return OldFeature(name, file, bins, missing_as=TOAD_MISSING_AS)


def _optbinning(name: str, file: str, export: Mapping[str, Any]) -> OldFeature:
    special = export["special_codes"] or []
    groups = list(special.values()) if isinstance(special, Mapping) else [special]
    groups = [group if isinstance(group, list) else [group] for group in groups]
    limits = None
    if export["dtype"] == "categorical":
        bins = [OldBin(str(g), categories=labels.category_names(g)) for g in _categories(export)]
        bins += [OldBin("Special", categories=labels.category_names(g)) for g in groups]
    else:
        bins = _ranges(export["splits"])
        bins += [OldBin("Special", codes=tuple(map(float, group))) for group in groups]
        if export.get("min_x") is not None:
            limits = float(export["min_x"]), float(export["max_x"])
    bins.append(OldBin(MISSING.label, missing=True))
    counted = [replace(old, count=float(n)) for old, n in zip(bins, _counts(export), strict=True)]
    return OldFeature(name, file, counted, limits=limits)


def _ranges(edges: Sequence[float]) -> list[OldBin]:
    if not all(math.isfinite(float(edge)) for edge in edges):
        raise ValueError
    ends = pairwise([-math.inf, *map(float, edges), math.inf])
    return [OldBin(f"[{code(a)}, {code(b)})", Range(a, b, True, False)) for a, b in ends]


def _categories(export: Mapping[str, Any]) -> list[list[object]]:
    """Its splits are positions in its list of categories."""
    listed, cuts = export["categories"], [math.ceil(split) for split in export["splits"]]
    groups = [listed[a:b] for a, b in pairwise([0, *cuts, len(listed)])]
    return [*groups, export["cat_others"]] if export["cat_others"] else groups


def _counts(export: Mapping[str, Any]) -> list[float]:
    """For a continuous or a binary target."""
    if "n_records" in export:
        return list(export["n_records"])
    return [int(a) + int(b) for a, b in zip(export["n_nonevent"], export["n_event"], strict=True)]
