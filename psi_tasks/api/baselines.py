"""`load_baseline`: frozen bins, for a notebook."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from psi_tasks.api.comparison import Comparison
from psi_tasks.api.judging import Actual, judged, method_from
from psi_tasks.api.samples import by_name
from psi_tasks.baselines import file as baseline_file
from psi_tasks.core.baseline import Baseline, ReferenceBin
from psi_tasks.core.errors import ConfigError, suggest
from psi_tasks.core.profile import WHOLE, Profile
from psi_tasks.method.standard import Standard

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class FrozenBaseline:
    frozen: Baseline

    @property
    def version(self) -> str:
        return self.frozen.version

    @property
    def features(self) -> list[str]:
        return list(self.frozen.bins)

    @property
    def bins(self) -> "pd.DataFrame":
        """A row per feature and bin, as `psi baseline show` gives."""
        import pandas as pd

        rows = [(name, *b) for name in self.features for b in self.frozen.reference_bins(name)]
        return pd.DataFrame(rows, columns=["feature", *ReferenceBin._fields])

    def compare(
        self, actual: Any, *, by: str | None = None, features: Any = None, **rules: Any
    ) -> Comparison:
        """Judge a sample against these bins and counts.

        `by` and `features` are as in `compare`. `rules` are a monitor's `thresholds`, `smoothing`,
        `checks` and `significance`.
        """
        from psi_tasks.sources.frames import rows_of

        frozen, chosen = self.frozen, by_name(features or self.features)
        for name in chosen.keys() - frozen.bins.keys():
            raise ConfigError(f"It has no feature {name!r}. {suggest(name, frozen.bins)}")
        learned = {n: its.limits for n, its in frozen.learned.items() if not its.reference.moves}
        method = method_from({**rules, "features": chosen}, learned.keys() >= chosen.keys())
        histograms = {WHOLE: frozen.profile.histograms[WHOLE]}
        whole = Profile({WHOLE: frozen.profile.rows[WHOLE]}, histograms)
        standard = Standard.of(method, {name: frozen.bins[name] for name in chosen}, whole)
        standard = replace(
            standard,
            rules={name: method.rules(name, learned.get(name)) for name in chosen},
            points={**frozen.points, **standard.points},
            mean_scores=frozen.mean_scores,
        )
        return judged(standard, Actual.of(rows_of(actual, list(chosen)), actual, by), {}, {})

    def __repr__(self) -> str:
        frozen, size = self.frozen, len(self.features)
        rows = frozen.profile.rows[WHOLE]
        return f"<Baseline {frozen.version} of {frozen.monitor}: {size} features, {rows:,} rows>"


def load_baseline(path: str | os.PathLike[str]) -> FrozenBaseline:
    """Read a baseline file. It needs no config folder, and refuses a file that was edited."""
    return FrozenBaseline(baseline_file.read(Path(path).expanduser()))
