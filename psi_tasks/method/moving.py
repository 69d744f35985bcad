"""Moving references: which periods one sums, and when the baseline stands in."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import islice

from psi_tasks.core.bins import Histogram
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import WHOLE, Profile, Referred, column_of
from psi_tasks.core.references import IN_WORDS, Reference, ReferenceKind
from psi_tasks.core.words import few, spans

#: Closed periods are passed over, but no more than this many in all.
_MOST_CLOSED = 700


def periods_of(
    reference: Reference, period: Period, is_closed: Callable[[Period], bool]
) -> list[Period]:
    """Oldest first."""
    if reference.kind != "previous":
        return [period.last_year] if reference.moves else []
    earlier = (period.shift(-back) for back in range(1, reference.periods + _MOST_CLOSED))
    return sorted(islice((p for p in earlier if not is_closed(p)), reference.periods))


def summed(found: Mapping[Period, Profile | str], names: Collection[str]) -> Referred:
    """Each period has its counts, or why they cannot serve. Only the named features are kept."""
    usable = {period: its for period, its in found.items() if isinstance(its, Profile)}
    total = Profile.total(confined(profile, names) for profile in usable.values())
    lacks = few([f"{period} {why}" for period, why in found.items() if period not in usable])
    return Referred(total, tuple(map(str, usable)), lacks)


def confined(profile: Profile, names: Collection[str]) -> Profile:
    """Its rows, and the histograms of these features."""
    histograms = {
        key: {name: histogram for name, histogram in found.items() if name in names}
        for key, found in profile.histograms.items()
    }
    return Profile(profile.rows, histograms)


def suffices(stored: Profile, features: Collection[str], segments: Collection[str]) -> bool:
    columns = set(map(column_of, stored.rows))
    return stored.histograms[WHOLE].keys() >= set(features) and columns >= set(segments)


def was_purged(before: Referred, now: Referred, stored: Collection[Period]) -> bool:
    """Whether it has lost periods that only the source could tell of."""
    lost = set(before.periods) - set(now.periods)
    return bool(lost) and not any(Period.named(label) in stored for label in lost)


def filled_in(stored: Profile, counted: Profile) -> Profile:
    """Stored counts come first. The source gives the features and segments that they lack."""
    keys = {*counted.rows, *stored.rows}
    histograms = {
        k: {**counted.histograms.get(k, {}), **stored.histograms.get(k, {})} for k in keys
    }
    return replace(stored, rows={**counted.rows, **stored.rows}, histograms=histograms)


def chosen_reference(
    wanted: Reference, actual: Profile, key: str, name: str, baseline: Histogram
) -> tuple[ReferenceKind, Histogram, str | None]:
    """What decides a finding: its kind, its counts, and for a moving one what to say of it."""
    if not wanted.moves:
        return "baseline", baseline, None
    referred = actual.references.get(wanted.name)
    found = referred and referred.counts.histograms.get(key, {}).get(name)
    if referred and found and found.rows:
        said = f"against {few(spans(list(map(Period.named, referred.periods))))}"
        return wanted.kind, found, said + (f", as {referred.lacks}" if referred.lacks else "")
    if referred and referred.periods and key != WHOLE:
        why = "it has no rows in this segment"
    else:
        why = referred.lacks if referred and not referred.periods else "it was not counted"
    return "baseline", baseline, f"the baseline stands in for {IN_WORDS[wanted.kind]}, as {why}"
