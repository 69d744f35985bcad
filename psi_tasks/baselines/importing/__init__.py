"""Bins made elsewhere: a team's spreadsheet, and the exports of toad and optbinning."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from psi_tasks.baselines.importing.exports import read_export
from psi_tasks.baselines.importing.old_bins import OldBin, OldFeature
from psi_tasks.baselines.importing.spreadsheets import Hints, read_table
from psi_tasks.config.source import FileOptions
from psi_tasks.core.errors import ConfigError


def read(paths: Sequence[Path], options: FileOptions, hints: Hints) -> dict[str, OldFeature]:
    """By the monitor's name for each feature, or the file's if the monitor does not watch it."""
    features: dict[str, OldFeature] = {}
    for old in _each(paths, options, hints):
        if not (name := old.name or hints.feature):
            raise ConfigError(f"{old.file} does not name its feature. Pass --feature.")
        if watched := hints.watched(name):
            features[watched] = _joined(features[watched], old) if watched in features else old
        else:
            features[name] = old
    return features


def rounding_matters(old: OldFeature) -> bool:
    """Whether rounded edges could have moved a tenth of some bin."""
    edges = sorted(b.range.high for b in old.bins if b.range)[:-1]
    widths = [b - a for a, b in pairwise(edges)] or [abs(edge) for edge in edges]
    return any(width < 5.5 * (old.rounded_to or 0) for width in widths)


def _each(paths: Sequence[Path], options: FileOptions, hints: Hints) -> Iterator[OldFeature]:
    for path in paths:
        if not path.is_file():
            raise ConfigError(f"There is no file {path}. Check the path.")
        is_json = path.suffix.lower() == ".json"
        yield from read_export(path) if is_json else read_table(path, options, hints)


def _joined(one: OldFeature, other: OldFeature) -> OldFeature:
    """optbinning's exact edges are in one export, and its points in another."""
    one_is_exact, other_is_exact = (f.file.lower().endswith(".json") for f in (one, other))
    if other_is_exact and not one_is_exact:
        one, other = other, one
    unit = other.rounded_to or 0.01
    if len(one.bins) != len(other.bins) or not all(
        _alike(a, b, unit) for a, b in zip(one.bins, other.bins, strict=True)
    ):
        raise ConfigError(
            f"{one.file} and {other.file} give different bins for {one.name or other.name}. "
            "Import one of them."
        )
    bins = [
        replace(
            a,
            count=b.count if a.count is None else a.count,
            share=b.share if a.share is None else a.share,
            points=b.points if a.points is None else a.points,
        )
        for a, b in zip(one.bins, other.bins, strict=True)
    ]
    return replace(one, bins=bins, total=one.total or other.total)


def _alike(a: OldBin, b: OldBin, unit: float) -> bool:
    if a.range and b.range:
        return math.isclose(a.range.high, b.range.high, abs_tol=unit * 0.51)
    same = (a.range, a.codes, a.categories, a.missing) == (
        b.range,
        b.codes,
        b.categories,
        b.missing,
    )
    return same or (b.unnamed_codes and not (a.range or a.missing))
