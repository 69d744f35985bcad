"""`compare_outcomes` and `outcomes_from_counts`, on the same code as a monitor's cohorts."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from psi_tasks.config import Feature
from psi_tasks.config.outcome import Outcome
from psi_tasks.config.strict import build
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.outcome_results import OutcomeBand, OutcomeResult, OutcomeStatus
from psi_tasks.method.outcomes import figures
from psi_tasks.method.outcomes.judge import judge_cohort
from psi_tasks.method.outcomes.reference import freeze

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class OutcomeComparison:
    """What `compare_outcomes` returns. A figure is None if `actual` lacks goods or bads."""

    status: OutcomeStatus
    #: The names of the checks that failed.
    checks: list[str]
    explanation: str
    rows: int
    labelled_rows: int
    bads: int
    expected_bads: float | None
    auc: float | None
    auc_se: float | None
    gini: float | None
    ks: float | None
    iv: float | None
    hosmer_lemeshow: float | None
    baseline_gini: float | None
    expected_gini: float | None
    result: OutcomeResult

    @cached_property
    def bands(self) -> "pd.DataFrame":
        """A row per band, safest first."""
        import pandas as pd

        frame = pd.DataFrame(list(self.result.bands), columns=OutcomeBand._fields)
        return frame.astype(dict.fromkeys(["lift", "p_value", "binomial_p_value"], float))

    def __repr__(self) -> str:
        gini = "" if self.gini is None else f", Gini {self.gini:.3f}"
        headline = f"{self.status}{gini} (baseline {self.baseline_gini:.3f}). {self.explanation}"
        table = self.bands.to_string(index=False, float_format="{:.4g}".format)
        return f"{headline.rstrip()}\n{table}" if self.result.bands else headline


def compare_outcomes(
    expected: Any,
    actual: Any,
    *,
    score: str,
    outcome: str,
    higher_score: Literal["riskier", "safer"],
    probability: bool = False,
    bins: int | None = None,
    edges: Iterable[float] | None = None,
    special: Sequence[float] | float = (),
) -> OutcomeComparison:
    """Freeze the score's cuts and bad rates on `expected`, and judge the model on `actual`.

    Each is a table, from pandas, Polars or Arrow, or a dict of columns. `bins`, `edges` and
    `special` choose the bands, as they choose bins in `compare`.
    """
    import numpy as np

    from psi_tasks.sources.fitting import fit_bins
    from psi_tasks.sources.frames import paired_rows
    from psi_tasks.sources.outcomes.cohorts import count_frame, fit_scale

    given = {"column": outcome, "higher_score": higher_score, "probability": probability}
    how = build(Outcome, given | {"horizon": "0 days"}, "compare_outcomes")
    bands = {"bins": bins, "edges": None if edges is None else list(edges), "type": "numeric"}
    feature = build(Feature, bands | {"special": np.ravel(special).tolist()}, "compare_outcomes")
    if (score := str(score)) == how.column:
        raise ConfigError("`score` and `outcome` name the same column.")
    before, now = paired_rows(expected, actual, [score, how.column])
    fitted, errors = fit_bins(before, {score: feature})
    if errors:
        raise ConfigError(errors[score])
    scale = fit_scale(before, score, fitted[score], how)
    reference = freeze(scale, [count_frame(before, score, scale, how)], how.definition)
    cohort = count_frame(now, score, scale, how)
    (result,) = judge_cohort(reference, cohort)
    plain: dict[str, Any] = result.as_dict() | {"result": result}
    return OutcomeComparison(**{name: plain[name] for name in OutcomeComparison.__annotations__})


@dataclass(frozen=True)
class OutcomeFigures:
    """What `outcomes_from_counts` returns. The last three are None without `pd`."""

    auc: float
    #: None with just one good or one bad.
    auc_se: float | None
    gini: float
    ks: float
    iv: float | None
    #: A p-value for each bin, small when it has too many bads. NaN for an empty bin.
    jeffreys: list[float] | None = None
    binomial: list[float] | None = None
    hosmer_lemeshow: float | None = None


def outcomes_from_counts(
    goods: Iterable[float], bads: Iterable[float], pd: Iterable[float] | None = None
) -> OutcomeFigures:
    """One entry for each bin, in the order given, safest first. `pd` is its predicted rate."""
    g = _numbers("goods", goods)
    b = _numbers("bads", bads, len(g))
    if not (found := figures.separation(g, b)):
        raise ConfigError("There must be both goods and bads.")
    separation = found.auc, found.auc_se, found.gini, found.ks, figures.information_value(g, b)
    if pd is None:
        return OutcomeFigures(*separation)
    rates, rows = _numbers("pd", pd, len(g)), [x + y for x, y in zip(g, b, strict=True)]
    if max(rates) > 1:
        raise ConfigError("pd holds a value above 1. Give probabilities, not percentages.")
    jeffreys, binomial = (
        [test(*tested) if tested[1] else math.nan for tested in zip(b, rows, rates, strict=True)]
        for test in (figures.jeffreys, figures.binomial)
    )
    return OutcomeFigures(*separation, jeffreys, binomial, figures.hosmer_lemeshow(b, rows, rates))


def _numbers(name: str, given: Any, size: int | None = None) -> list[float]:
    try:
        numbers = [float(x) for x in (given.values() if isinstance(given, Mapping) else given)]
    except (TypeError, ValueError):
        raise ConfigError(f"{name} must be numbers, one for each bin.") from None
    if not all(0 <= x < math.inf for x in numbers):
        raise ConfigError(f"{name} holds a number that is negative, infinite or NaN.")
    if size is not None and len(numbers) != size:
        raise ConfigError(f"goods has {size} bins but {name} has {len(numbers)}.")
    return numbers
