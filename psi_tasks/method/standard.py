"""Standard: what a period is judged against, and by which rules."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from psi_tasks.config import Method, Rules
from psi_tasks.core.bins import Bins, CategoryBins
from psi_tasks.core.errors import ConfigError, suggest
from psi_tasks.core.profile import WHOLE, Profile
from psi_tasks.method.checks import other_share

Points = Sequence[float | None]


@dataclass(frozen=True)
class Standard:
    """The keys of `rules` are the features, in order."""

    bins: Mapping[str, Bins]
    baseline: Profile
    rules: Mapping[str, Rules]
    significance: float
    points: Mapping[str, Points] = field(default_factory=dict)
    #: Features whose bins see too few of their rows to vouch for them.
    blind: Collection[str] = ()
    score: str | None = None
    #: The segment columns that are no features, with the rules for their mix.
    mixed: Mapping[str, Rules] = field(default_factory=dict)
    #: The baseline's mean score in each bin of each input.
    mean_scores: Mapping[str, Points] = field(default_factory=dict)

    @classmethod
    def of(cls, method: Method, bins: Mapping[str, Bins], baseline: Profile) -> Self:
        """For bins that were just fitted. A feature that has none is judged as an error."""
        rules = {name: method.rules(name) for name in [*method.features, *bins]}
        points = {n: points_by_bin(n, bins[n], given) for n in bins if (given := rules[n].points)}
        blind = blind_features(method, bins, baseline)
        return cls(bins, baseline, rules, method.significance, points, blind)


def blind_features(method: Method, bins: Mapping[str, Bins], baseline: Profile) -> set[str]:
    """Those with over half of their baseline in (other), unless their `type` was chosen."""
    return {
        name
        for name, histogram in baseline.histograms[WHOLE].items()
        if isinstance(bins.get(name), CategoryBins)
        and other_share(histogram) > 0.5
        and not method.feature(name).type
    }


def points_by_bin(name: str, bins: Bins, given: tuple[float, ...] | dict[str, float]) -> Points:
    """A feature's configured points, one for each bin. A bin without any has None."""
    labels = [b.label for b in bins.bins]
    if isinstance(given, dict):
        for label in given:
            if label not in labels:
                raise ConfigError(
                    f"features.{name}.points: no bin is labelled {label!r}. "
                    + suggest(label, labels)
                )
        return [given.get(label) for label in labels]
    needed = bins.ordinary
    if not needed <= len(given) <= len(labels):
        raise ConfigError(
            f"features.{name}.points has {len(given)} values, but the bins are: "
            f"{'; '.join(labels)}. Give at least the first {needed}."
        )
    return [*given, *[None] * (len(labels) - len(given))]
