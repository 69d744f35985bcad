"""`compare`: two samples, judged by the same code as a monitor's periods."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

import numpy as np

from psi_tasks.api.comparison import Comparison
from psi_tasks.api.judging import Actual, judged, method_from
from psi_tasks.config.source import FileOptions
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.profile import WHOLE
from psi_tasks.method.standard import Standard
from psi_tasks.sources.callers import COMPARING_FILES
from psi_tasks.sources.features import left_out, omissions, seem_numeric
from psi_tasks.sources.fitting import fit_bins
from psi_tasks.sources.needs import Needs
from psi_tasks.sources.rows import Rows


def compare(
    expected: Any,
    actual: Any,
    *,
    by: str | None = None,
    features: Iterable[str] | Mapping[str, Mapping[str, Any]] | None = None,
    method: Literal["quantile", "uniform"] = "quantile",
    bins: int | None = None,
    edges: Iterable[float] | None = None,
    closed: Literal["left", "right"] = "right",
    truncate: tuple[float, float] | None = (0.01, 0.99),
    special: Sequence[float] | float = (),
    type: Literal["numeric", "categorical"] | None = None,
    max_categories: int = 50,
    points: Sequence[float] | Mapping[str, float] | None = None,
    smoothing: Literal["epsilon", "laplace", "bayesian"] = "epsilon",
    epsilon: float | None = None,
    strength: float | None = None,
    thresholds: Mapping[str, float] | None = None,
    checks: Mapping[str, float | None] | None = None,
    significance: float | None = None,
) -> Comparison:
    """Fit bins on `expected`, and judge `actual` against them.

    Each is an array, a list, a Series or a table, from NumPy, pandas, Polars or Arrow.
    `features` chooses columns, and as a mapping gives each its own settings. `by` is a column of
    `actual`, each of whose values is judged apart. The other arguments mean what they do in a
    monitor file, and apply to every feature.
    """
    from psi_tasks.sources.frames import paired_rows

    own = by_name(features)
    reference, current = paired_rows(expected, actual, own)
    for_all = _given(type=type, points=points)
    for_numbers = _given(
        edges=None if edges is None else list(edges), special=np.ravel(special).tolist() or None
    )
    own, unfit = (own, {}) if own else _default_features(reference, () if by is None else [str(by)])
    # Edges for a lone column can only mean that column.
    implied = "numeric" if for_numbers and len(reference.columns.all) == 1 else None
    chosen = {}
    seems_numeric = seem_numeric(reference, own if for_numbers else ())
    for name, its in own.items():
        stated = its.get("type", type or implied)
        numeric = stated == "numeric" if stated else seems_numeric.get(name)
        chosen[name] = {**for_all, **(for_numbers if numeric else {}), **its}
    settings = {
        "binning": {
            "method": method,
            "bins": bins,
            "closed": closed,
            "truncate": truncate,
            "max_categories": max_categories,
        },
        "smoothing": _given(method=smoothing, epsilon=epsilon, strength=strength),
    } | _given(thresholds=thresholds, checks=checks, significance=significance)
    sample = Actual.of(current, actual, by)
    return _compare_rows(reference, sample, settings | {"features": chosen}, unfit)


def compare_files(
    files: Sequence[tuple[str, FileOptions]],
    features: Sequence[str],
    categorical: Sequence[str],
    settings: dict[str, Any],
    empty_rows: Literal["skip", "missing"] | None = None,
) -> Comparison:
    """As `compare`, streaming the expected and the actual file. `settings` are a Method's keys."""
    from psi_tasks.sources.files import naming_folders, open_files

    with ExitStack() as stack:
        one, other = (
            stack.enter_context(
                open_files(
                    path, Path(), options, ZoneInfo("UTC"), empty_rows=empty_rows, needs=Needs()
                )
            )
            for path, options in files
        )
        one.columns.caller = other.columns.caller = COMPARING_FILES
        reference, current = one.rows(), other.rows()
        folders = naming_folders(files[0][0])
        names, unfit = (features, {}) if features else _default_features(reference, folders)
        find = reference.columns.find
        codes = {find(name) for name in categorical}
        chosen = {name: {"type": "categorical"} if find(name) in codes else {} for name in names}
        return _compare_rows(reference, Actual(current), settings | {"features": chosen}, unfit)


def by_name(features: Iterable[str] | Mapping[str, Any] | None) -> dict[str, Mapping[str, Any]]:
    if isinstance(features, Mapping):
        return {str(name): own or {} for name, own in features.items()}
    names = [] if features is None else [features] if isinstance(features, str) else features
    return {str(name): {} for name in names}


def _default_features(
    reference: Rows, skip: Collection[str] = ()
) -> tuple[dict[str, Mapping[str, Any]], dict[str, str]]:
    """The features, and why each other column is none."""
    unfit = left_out(reference, for_monitor=False, skip=skip)
    names = (column.name for column in reference.columns.all)
    return {name: {} for name in names if name not in unfit and name not in skip}, unfit


def _compare_rows(
    reference: Rows, actual: Actual, settings: Mapping[str, Any], unfit: Mapping[str, str]
) -> Comparison:
    method = method_from(settings, can_learn=False)
    features = {name: method.feature(name) for name in method.features}
    if not features:
        raise ConfigError(
            " ".join(["There is no column of numbers or text to compare.", *omissions(unfit)])
        )
    bins, errors = fit_bins(reference, features)
    expected = reference.count(bins).profile()
    if bins and not expected.rows[WHOLE]:
        raise ConfigError("The expected sample has no rows, so no bins can be fitted.")
    standard = Standard.of(method, bins, expected)
    return judged(standard, actual, {**expected.errors, **errors}, unfit)


def _given(**arguments: object) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}
