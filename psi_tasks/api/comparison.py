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
_MOST_PANELS = 6


@dataclass(frozen=True, repr=False)
class Comparison:
    findings: Sequence[Finding]
    fitted: Mapping[str, Bins]
    #: The columns that were not compared, each with the reason.
    left_out: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row per feature."""
        import pandas as pd

        records = [finding.as_dict() for finding in self.findings]
        names = dict.fromkeys(["feature", "psi", "band", "status", *records[0]])
        columns: dict[str, Any] = {name: [r[name] for r in records] for name in names}
        del columns["bins"]
        # As floats, so that a figure that is unknown for every feature is NaN and not None.
        return pd.DataFrame(columns | {name: np.array(columns[name], float) for name in _FIGURES})

    @cached_property
    def bins(self) -> "pd.DataFrame":
        """A row per feature and bin."""
        import pandas as pd

        rows = [(finding.feature, *b) for finding in self.findings for b in finding.bins]
        return pd.DataFrame(rows, columns=["feature", *BinResult._fields])

    @property
    def psi(self) -> float | None:
        """The PSI of the only feature. None if `actual` has no rows."""
        if len(self.findings) != 1:
            raise ConfigError(f"There are {len(self.findings)} features. Read `summary.psi`.")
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
        """Expected against actual shares, for one feature or for the six worst."""
        from matplotlib import pyplot

        measured = {f.feature: f for f in worst_first(self.findings) if f.bins}
        if feature is not None and feature not in measured:
            raise ConfigError(f"Feature {feature!r} has no PSI. {suggest(feature, measured)}")
        shown = [measured[feature]] if feature else list(measured.values())[:_MOST_PANELS]
        if not shown:
            raise ConfigError("No feature has a PSI, so there is nothing to plot.")
        heights = [1.0 + 0.28 * len(_occupied(finding)) for finding in shown]
        figure = pyplot.figure(figsize=(8, sum(heights)), layout="constrained")
        panels = figure.subplots(len(shown), squeeze=False, height_ratios=heights)[:, 0]
        for axes, finding in zip(panels, shown, strict=True):
            _draw(axes, finding)
        panels[0].legend(frameon=False)
        pyplot.close(figure)  # Or a notebook would show it twice.
        return figure

    def __repr__(self) -> str:
        table = self.summary[_SHOWN[:-1]].to_string(index=False, float_format="{:.4g}".format)
        return "\n".join([table, *omissions(self.left_out)])

    def _repr_html_(self) -> str:
        table = self.summary[_SHOWN].sort_values("psi", ascending=False, na_position="first")
        html = table.to_html(index=False, na_rep="", float_format="{:.4g}".format, border=0)
        notes = "".join(f"<p>{escape(line)}</p>" for line in omissions(self.left_out))
        return f"<p>Status: <strong>{self.status}</strong></p>{html}{notes}"


def _occupied(finding: Finding) -> list[BinResult]:
    return [b for b in finding.bins if b.expected_count or b.actual_count]


def _draw(axes: Any, finding: Finding) -> None:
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
    title = f"{finding.feature}: PSI {finding.psi:.3f}, {finding.status}"
    axes.set_title(title, loc="left", parse_math=False)
