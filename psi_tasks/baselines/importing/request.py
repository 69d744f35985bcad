"""Matches imported bins with a monitor's features, and says what their user should know."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from psi_tasks.baselines import importing
from psi_tasks.baselines.importing.assemble import Imported, assemble, folded, histogram
from psi_tasks.baselines.importing.old_bins import OldFeature
from psi_tasks.baselines.importing.spreadsheets import Hints
from psi_tasks.config import Monitor
from psi_tasks.config.source import FileOptions
from psi_tasks.core.bins import Bins, Histogram, Side
from psi_tasks.core.errors import ConfigError, suggest
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import WHOLE, Profile
from psi_tasks.core.words import few
from psi_tasks.method.standard import points_by_bin

_COUNT_THEM = "pass --from and --to to count the reference rows in the source"


@dataclass(frozen=True)
class Request:
    paths: Sequence[Path]
    options: FileOptions
    version: str
    author: str
    reason: str
    #: If there are any, the bins are counted on their rows, and the files' counts are not used.
    periods: Sequence[Period] = ()
    feature: str | None = None
    closed: Side | None = None
    rows: int | None = None
    separator: str | None = None
    fold_missing: bool = False


@dataclass(frozen=True)
class Matched:
    bins: Mapping[str, Bins]
    points: Mapping[str, tuple[float | None, ...]]
    #: The files' own counts. None if the request names periods to count instead.
    profile: Profile | None
    notes: Sequence[str]


def match(name: str, monitor: Monitor, request: Request) -> Matched:
    found = importing.read(request.paths, request.options, _hints(monitor, request))
    old = {feature: found[feature] for feature in monitor.feature_names if feature in found}
    if not old:
        raise ConfigError(
            f"{name} watches none of the imported features ({_some(list(found))}), "
            f"but: {_some(monitor.feature_names)}. List them under `features`."
        )
    imported = {feature: _assemble(monitor, feature, old[feature], request) for feature in old}
    profile = None
    if not request.periods:
        _refuse_uncovered(monitor, old)
        histograms = {f: _counts(f, old[f], imported[f], request) for f in old}
        profile = Profile({WHOLE: max(h.rows for h in histograms.values())}, {WHOLE: histograms})
    return Matched(
        {feature: each.bins for feature, each in imported.items()},
        {feature: each.points for feature, each in imported.items() if each.points},
        profile,
        list(_notes(monitor, found, imported)),
    )


def _hints(monitor: Monitor, request: Request) -> Hints:
    names = monitor.feature_names
    loose = {name.strip().casefold(): name for name in names}

    def watched(name: str) -> str | None:
        return name if name in names else loose.get(name.strip().casefold())

    if request.feature and not watched(request.feature):
        hint = suggest(request.feature, names)
        raise ConfigError(f"--feature: the monitor does not watch {request.feature!r}. {hint}")
    types = {name: monitor.feature(name).stated_type for name in names}
    only = names[0] if len(names) == 1 else None
    return Hints(watched, types, request.feature or only, request.separator)


def _assemble(monitor: Monitor, name: str, old: OldFeature, request: Request) -> Imported:
    feature = monitor.feature(name)
    stated = feature.closed if "closed" in feature.model_fields_set else None
    with _about(name, old):
        imported = assemble(old, request.closed or stated, feature.special)
        imported = folded(imported) if request.fold_missing else imported
    if given := monitor.rules(name).points:
        points_by_bin(name, imported.bins, given)
    return imported


def _counts(name: str, old: OldFeature, imported: Imported, request: Request) -> Histogram:
    with _about(name, old):
        if not (counts := histogram(imported, old.total or request.rows)):
            raise ConfigError(f"it has no counts. Add a column `count`, or {_COUNT_THEM}")
        if importing.rounding_matters(old):
            raise ConfigError(
                f"its edges are rounded to {old.rounded_to:g}, too coarse for its counts. Import "
                f"optbinning's JSON, or a table built with show_digits=8, or {_COUNT_THEM}"
            )
    return counts


def _refuse_uncovered(monitor: Monitor, old: Mapping[str, OldFeature]) -> None:
    """Every run would otherwise report them as errors."""
    if absent := [name for name in monitor.feature_names if name not in old]:
        raise ConfigError(
            f"There are no bins for {_some(absent)}. Add them, take them out of the monitor, "
            f"or {_COUNT_THEM}, which also fits them."
        )
    if monitor.segments:
        raise ConfigError(
            "The monitor has `segments`, which imported counts lack. "
            f"Take them out, or {_COUNT_THEM}."
        )


def _notes(
    monitor: Monitor, found: Mapping[str, OldFeature], imported: Mapping[str, Imported]
) -> Iterator[str]:
    if ignored := [name for name in found if name not in imported]:
        yield f"Left out, as the monitor does not watch them: {_some(ignored)}."
    if fitted := [name for name in monitor.feature_names if name not in imported]:
        yield f"Fitted here, as no file has their bins: {_some(fitted)}."
    if shared := [name for name, each in imported.items() if each.bins.missing_in is not None]:
        yield (
            f"Missing values share a bin with others in {_some(shared)}. "
            "The PSI sees a change in them, but the `missing_rate` check cannot."
        )
    if rounded := [name for name in imported if (found[name].rounded_to or 0) > 1e-6]:
        yield (
            f"optbinning rounds the edges in its tables, so the PSI of {_some(rounded)} may "
            "differ a little from its own. Its JSON export has the exact edges."
        )


@contextmanager
def _about(name: str, old: OldFeature) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{old.file}: {name}: {error}.") from None


def _some(names: Sequence[str]) -> str:
    return few(names, 10) or "it has none"
