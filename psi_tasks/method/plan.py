"""Plan: a monitor joined with one baseline version. It says what to count and how to judge it."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from psi_tasks.config import Monitor, Rules
from psi_tasks.core import digests
from psi_tasks.core.baseline import IMPORTED_BINS, Baseline
from psi_tasks.core.bins import Bins, NumericBins
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.fingerprint import fingerprint
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import WHOLE, Profile, segment_key
from psi_tasks.core.redaction import redact
from psi_tasks.core.references import Reference
from psi_tasks.method import stored_rules
from psi_tasks.method.learning import FEWEST_PERIODS
from psi_tasks.method.mix import respelled
from psi_tasks.method.standard import Points, Standard, blind_features, points_by_bin


@dataclass(frozen=True)
class Plan:
    monitor: Monitor
    baseline: Baseline
    #: What `expectations.describe` gives: the rules, for the record.
    expectations: Mapping[str, Any] = field(default_factory=dict)
    #: The baseline is still being made, and has learned nothing yet.
    is_new: bool = False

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
            respelled(counted, self.baseline.profile),
            errors={**counted.errors, **features},
            segment_errors={**counted.segment_errors, **columns},
        )

    def standard(self, uncounted_segments: Collection[str] = ()) -> Standard:
        """A segment column that could not be counted is left out of the reference too."""
        prefixes = tuple(segment_key(c, "") for c in self.segments if c not in uncounted_segments)
        profile = self.baseline.profile
        rows = {k: n for k, n in profile.rows.items() if k == WHOLE or k.startswith(prefixes)}
        return replace(self._standard, baseline=replace(profile, rows=rows))

    @cached_property
    def _standard(self) -> Standard:
        names = [n for n in self.monitor.feature_names if n in self.bins or n in self.unfrozen[0]]
        rules = {name: self._rules(name) for name in names}
        points: dict[str, Points] = dict(self.baseline.points)
        for name, bins in self.bins.items():
            if given := rules[name].points:
                try:
                    points[name] = points_by_bin(name, bins, given)
                except ConfigError:
                    if self._is_latest:  # Else they describe a later version's bins.
                        raise
        monitor, profile = self.monitor, self.baseline.profile
        return Standard(
            self.bins,
            profile,
            rules,
            monitor.significance,
            points,
            blind_features(monitor, self.bins, profile),
            monitor.score,
            {column: self._mix_rules(column) for column in self.segments if column not in rules},
            self.baseline.mean_scores,
        )

    @cached_property
    def references(self) -> dict[Reference, list[str]]:
        """The moving references, each with the features that use it."""
        found: dict[Reference, list[str]] = {}
        for name, rules in {**self._standard.rules, **self._standard.mixed}.items():
            if rules.reference.moves:
                found.setdefault(rules.reference, []).extend({name} & self.bins.keys())
        return found

    @property
    def moving_features(self) -> list[str]:
        return [name for names in self.references.values() for name in names]

    def _rules(self, name: str) -> Rules:
        """An older version that cannot give learned thresholds gives the fixed ones."""
        rules, learned = self.monitor.rules(name), self.baseline.learned.get(name)
        is_frozen = name in self.bins or name in self.segments
        fits = learned and learned.reference == rules.reference
        if rules.thresholds.learned and is_frozen and self._is_latest and not (fits or self.is_new):
            version = self.baseline.version
            raise ConfigError(
                f"thresholds: learned: baseline {version} has none for {name!r} against "
                f"`{rules.reference.name}`. They need a window of at least {FEWEST_PERIODS} "
                f"periods that have rows. Learn them with `psi baseline extend "
                f"{self.baseline.monitor} {version} --version NEW`, or type the thresholds."
            )
        return self.monitor.rules(name, learned.limits if learned and fits else {})

    def _mix_rules(self, column: str) -> Rules:
        """A value that has no bin is `unseen_segment`'s to report."""
        rules = self._rules(column)
        return replace(rules, checks=rules.checks.model_copy(update={"unseen_categories": None}))

    @cached_property
    def fits_baseline(self) -> bool:
        """Whether the monitor still chooses the rows that the baseline counted, if it has any."""
        return not self.baseline.period_rows or self._counted == self.monitor.source.described

    @cached_property
    def same_filter(self) -> bool:
        source = self.monitor.source
        where = self._counted.partition(" where ")[2]
        return not source.query and where == redact(source.where or "")

    @property
    def _counted(self) -> str:
        return self.baseline.provenance.source.partition(IMPORTED_BINS)[0]

    @cached_property
    def selection_digest(self) -> str:
        return fingerprint(self.monitor.selection)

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
        monitor, standard = self.monitor, self._standard
        features = {
            name: stored_rules.of_feature(rules, standard.points.get(name), name in standard.blind)
            for name, rules in standard.rules.items()
        }
        return {
            "significance": monitor.significance,
            "volume": [monitor.volume.low, monitor.volume.high] if monitor.volume else None,
            **monitor.completeness.model_dump(),
            "calendar": monitor.calendar.model_dump(mode="json", exclude_defaults=True) or None,
            "expectations": self.expectations,
            "features": features,
            "mix": {c: stored_rules.of_feature(its) for c, its in standard.mixed.items()} or None,
            "cutoff": monitor.cutoff,
        }

    @cached_property
    def rules_digest(self) -> str:
        return digests.rules_digest(self.rules)

    def ignored_settings(self) -> Iterator[str]:
        """Bins are frozen, so a later change to them in the monitor file does nothing."""
        if not self.fits_baseline:
            yield (
                f"`source` (its table, path, query or `where`) differs from what baseline "
                f"{self.baseline.version} counted: {self._counted}. "
                "Create a new version, unless other rows are meant to be compared with it."
            )
        for name, bins in self.bins.items():
            feature = self.monitor.feature(name)
            if isinstance(bins, NumericBins):
                differs = (
                    feature.type == "categorical"
                    or feature.edges not in (None, bins.edges)
                    or ("closed" in feature.model_fields_set and feature.closed != bins.closed)
                    or not set(feature.special) <= set(bins.codes)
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
            "Add it with `psi baseline extend`, and list the new version under `baselines`."
        )
