"""Comparison: what `compare` returns, as tables, as HTML in a notebook, and as a plot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from psi_tasks.core.bins import Bins, NumericBins
from psi_tasks.core.errors import ConfigError, suggest
from psi_tasks.core.findings import BinResult, Finding, Status, worst, worst_first
from psi_tasks.sources.features import omissions

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_SHOWN = ["feature", "psi", "band", "status", "p_value", "explanation"]
_FIGURES = ["psi", "p_value", "adjusted_p_value", "critical_value", "score_shift"]
_FIGURES += ["associated_shift", "mean_score", "share_at_cutoff", "psi_vs_baseline"]
_MOST_PANELS = 6


@dataclass(frozen=True, repr=False)
class Comparison:
    findings: Sequence[Finding]
    fitted: Mapping[str, Bins]
    #: The columns that were not compared, each with the reason.
    left_out: Mapping[str, str] = field(default_factory=dict)
    #: The column that the sample was split by, and its value for each finding.
    by: str | None = None
    groups: Sequence[Any] = ()

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row per feature, for each value of `by`."""
        import pandas as pd

        records = [finding.as_dict() for finding in self.findings]
        names = dict.fromkeys(["feature", "psi", "band", "status", *records[0]])
        columns: dict[str, Any] = {name: [r[name] for r in records] for name in names}
        del columns["bins"]
        # As floats, so that a figure that is unknown for every feature is NaN and not None.
        figures = {name: np.array(columns[name], float) for name in _FIGURES}
        return self._with_groups(pd.DataFrame(columns | figures), [1] * len(records))

    @cached_property
    def bins(self) -> "pd.DataFrame":
        """A row per feature and bin."""
        import pandas as pd

        rows = [(finding.feature, *b) for finding in self.findings for b in finding.bins]
        frame = pd.DataFrame(rows, columns=["feature", *BinResult._fields])
        return self._with_groups(frame, [len(finding.bins) for finding in self.findings])

    def _with_groups(self, frame: "pd.DataFrame", sizes: Sequence[int]) -> "pd.DataFrame":
        if self.by in frame.columns:
            raise ConfigError(f"by: the results have a column {self.by!r} too. Rename yours.")
        if self.by is not None:
            pairs = zip(self.groups, sizes, strict=True)
            frame.insert(0, self.by, [value for value, size in pairs for _ in range(size)])
        return frame

    @property
    def _shown(self) -> list[str]:
        return _SHOWN if self.by is None else [self.by, *_SHOWN]

    @property
    def psi(self) -> float | None:
        """The PSI of the only feature. None if `actual` has no rows."""
        if len(self.findings) != 1:
            raise ConfigError(f"There are {len(self.findings)} results. Read `summary.psi`.")
        return self.findings[0].psi

    @property
    def status(self) -> Status:
        """The worst of the features' statuses."""
        return worst(finding.status for finding in self.findings)

    @property
    def edges(self) -> dict[str, tuple[float, ...]]:
        """The numeric features' cut points."""
        return {name: b.edges for name, b in self.fitted.items() if isinstance(b, NumericBins)}

    def plot(self, feature: str | None = None) -> "Figure":
        """Expected against actual shares, for one feature or for the six worst.

        With `by`, each feature is shown at its worst.
        """
        from matplotlib import pyplot

        measured: dict[str, Finding] = {}
        for finding in (f for f in worst_first(self.findings) if f.bins):
            measured.setdefault(finding.feature, finding)
        groups = {
            id(f): f" in {value}" for f, value in zip(self.findings, self.groups, strict=False)
        }
        if feature is not None and feature not in measured:
            raise ConfigError(f"Feature {feature!r} has no PSI. {suggest(feature, measured)}")
        shown = [measured[feature]] if feature else list(measured.values())[:_MOST_PANELS]
        if not shown:
            raise ConfigError("No feature has a PSI, so there is nothing to plot.")
        heights = [1.0 + 0.28 * len(_occupied(finding)) for finding in shown]
        figure = pyplot.figure(figsize=(8, sum(heights)), layout="constrained")
        panels = figure.subplots(len(shown), squeeze=False, height_ratios=heights)[:, 0]
        for axes, finding in zip(panels, shown, strict=True):
            _draw(axes, finding, "" if self.by is None else groups[id(finding)])
        panels[0].legend(frameon=False)
        pyplot.close(figure)  # Or a notebook would show it twice.
        return figure

    def __repr__(self) -> str:
        table = self.summary[self._shown[:-1]].to_string(index=False, float_format="{:.4g}".format)
        return "\n".join([table, *omissions(self.left_out)])

    def _repr_html_(self) -> str:
        table = self.summary[self._shown].sort_values("psi", ascending=False, na_position="first")
        html = table.to_html(index=False, na_rep="", float_format="{:.4g}".format, border=0)
        notes = "".join(f"<p>{escape(line)}</p>" for line in omissions(self.left_out))
        return f"<p>Status: <strong>{self.status}</strong></p>{html}{notes}"


def _occupied(finding: Finding) -> list[BinResult]:
    return [b for b in finding.bins if b.expected_count or b.actual_count]


def _draw(axes: Any, finding: Finding, group: str) -> None:
    bins = _occupied(finding)
    places = range(len(bins))
    expected, actual = [b.expected_share for b in bins], [b.actual_share for b in bins]
    axes.barh([y - 0.2 for y in places], expected, 0.4, label="expected", color="#b8bec6")
    bars = axes.barh([y + 0.2 for y in places], actual, 0.4, label="actual", color="#1f5fa8")
    terms = [f"+{b.contribution:.3f}" if b.contribution >= 0.0005 else "" for b in bins]
    axes.bar_label(bars, terms, padding=3, fontsize=8)
    axes.set_yticks(places, [b.label for b in bins], parse_math=False)
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.xaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
    axes.spines[["top", "right"]].set_visible(False)
    title = f"{finding.feature}{group}: PSI {finding.psi:.3f}, {finding.status}"
    axes.set_title(title, loc="left", parse_math=False)
