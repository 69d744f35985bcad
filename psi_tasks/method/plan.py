"""Plan: a monitor joined with one baseline version. It says what to count and how to judge it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from psi_tasks.config import Monitor
from psi_tasks.core import digests
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.bins import Bins, NumericBins
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import WHOLE, Profile, segment_key
from psi_tasks.method.judge import Points, Standard, points_by_bin


@dataclass(frozen=True)
class Plan:
    monitor: Monitor
    baseline: Baseline
    #: What `expectations.describe` gives: the rules, for the record.
    expectations: object = None

    @cached_property
    def bins(self) -> dict[str, Bins]:
        frozen = self.baseline.bins
        if not any(name in frozen for name in self.monitor.feature_names):
            raise ConfigError(f"None of the monitor's features is {self._in_baseline}")
        return {name: frozen[name] for name in self.monitor.feature_names if name in frozen}

    @property
    def segments(self) -> list[str]:
        return [c for c in self.monitor.segments if c in self.baseline.segment_columns]

    @cached_property
    def unfrozen(self) -> tuple[dict[str, str], dict[str, str]]:
        """Errors for the features, and the segment columns, that the baseline lacks.

        An older version is expected to lack what was added later, so only the last has any.
        """
        if not self._is_latest:
            return {}, {}
        features = (n for n in self.monitor.feature_names if n not in self.bins)
        columns = (c for c in self.monitor.segments if c not in self.segments)
        return (
            {name: f"Feature {name!r} is not {self._in_baseline}" for name in features},
            {name: f"Segment column {name!r} is not {self._in_baseline}" for name in columns},
        )

    def complete(self, counted: Profile) -> Profile:
        """The counted profile, with an error for all that could not be asked for."""
        features, columns = self.unfrozen
        return replace(
            counted,
            errors={**counted.errors, **features},
            segment_errors={**counted.segment_errors, **columns},
        )

    def standard(self, uncounted_segments: Collection[str] = ()) -> Standard:
        """A segment column that could not be counted is left out of the reference too."""
        prefixes = tuple(segment_key(c, "") for c in self.segments if c not in uncounted_segments)
        profile = self.baseline.profile
        rows = {k: n for k, n in profile.rows.items() if k == WHOLE or k.startswith(prefixes)}
        return replace(self._standard, reference=replace(profile, rows=rows))

    @cached_property
    def _standard(self) -> Standard:
        names = [n for n in self.monitor.feature_names if n in self.bins or n in self.unfrozen[0]]
        rules = {name: self.monitor.rules(name) for name in names}
        points: dict[str, Points] = dict(self.baseline.points)
        for name, bins in self.bins.items():
            if given := rules[name].points:
                try:
                    points[name] = points_by_bin(name, bins, given)
                except ConfigError:
                    if self._is_latest:  # Else they describe a later version's bins.
                        raise
        return Standard(self.bins, self.baseline.profile, rules, self.monitor.significance, points)

    @cached_property
    def reference_rows(self) -> dict[Period, int]:
        """Rows in each period of the baseline's window, if those are this monitor's periods."""
        try:
            return {self.monitor.parse_period(p): n for p, n in self.baseline.period_rows.items()}
        except ConfigError:
            return {}

    @cached_property
    def scope_digest(self) -> str:
        segments = [*self.segments, *self.unfrozen[1]]
        return digests.scope_digest(
            self.monitor.selection, self.baseline.digest, self._standard.rules, segments
        )

    @cached_property
    def rules(self) -> dict[str, Any]:
        """All that decides the verdicts, given the counts. It is stored with each run."""
        volume = self.monitor.volume
        features = {
            name: {
                "warn": r.thresholds.warn,
                "alert": r.thresholds.alert,
                "smoothing": r.smoothing.method,
                "epsilon": r.smoothing.epsilon,
                "strength": r.smoothing.strength,
                "missing_rate": r.checks.missing_rate,
                "out_of_range": r.checks.out_of_range,
                "unseen_categories": r.checks.unseen_categories,
                "points": self._standard.points.get(name),
            }
            for name, r in self._standard.rules.items()
        }
        return {
            "significance": self.monitor.significance,
            "volume": [volume.low, volume.high] if volume else None,
            "expectations": self.expectations,
            "features": features,
        }

    @cached_property
    def rules_digest(self) -> str:
        return digests.rules_digest(self.rules)

    def ignored_settings(self) -> Iterator[str]:
        """Bins are frozen, so a later change to them in the monitor file does nothing."""
        for name, bins in self.bins.items():
            feature = self.monitor.feature(name)
            if isinstance(bins, NumericBins):
                differs = (
                    feature.type == "categorical"
                    or feature.edges not in (None, bins.edges)
                    or ("closed" in feature.model_fields_set and feature.closed != bins.closed)
                    or not set(feature.special) <= {c for group in bins.special for c in group}
                )
            else:
                differs = feature.stated_type == "numeric"
            if differs:
                yield (
                    f"{name}: its bin settings differ from baseline {self.baseline.version}, which "
                    "governs. Create a new version to apply them."
                )

    @property
    def _is_latest(self) -> bool:
        """A draft, which the monitor does not list yet, counts as the latest."""
        *earlier, last = (use.version for use in self.monitor.baselines)
        return self.baseline.version == last or self.baseline.version not in earlier

    @property
    def _in_baseline(self) -> str:
        return (
            f"in baseline {self.baseline.version}. "
            "Create a new version, and list it under `baselines`."
        )
