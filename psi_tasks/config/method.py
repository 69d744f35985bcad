"""How features are binned and judged. Monitors and `compare` share these settings."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from psi_tasks.config import reference as references
from psi_tasks.config.reference import WrittenReference
from psi_tasks.config.strict import M, Strict, Text, one_or_many
from psi_tasks.core.bins import Side
from psi_tasks.core.limits import MAX_BINS, MAX_CATEGORIES, MAX_FEATURES
from psi_tasks.core.references import BASELINE, Reference

Numbers = Annotated[
    tuple[float, ...], BeforeValidator(one_or_many, json_schema_input_type=list[float] | float)
]
Share = Annotated[float, Field(gt=0, le=1)]


class Binning(Strict):
    """How bins are fitted. It takes effect when a baseline is created."""

    method: Literal["quantile", "uniform"] = "quantile"
    """Equal frequency or equal width."""
    bins: int | None = Field(None, ge=2, le=MAX_BINS)
    """Unset: 10, or fewer so that a bin holds 50 rows."""
    closed: Side = "right"
    """The side of a bin that includes its edge."""
    truncate: tuple[float, float] | None = (0.01, 0.99)
    """The quantiles kept as limits, or null for no limits."""
    max_categories: int = Field(50, ge=1, le=MAX_CATEGORIES)
    """How many of the commonest categories keep a bin."""

    @field_validator("truncate")
    @classmethod
    def _two_quantiles(cls, value: tuple[float, float] | None) -> tuple[float, float] | None:
        if value and not 0 <= value[0] < value[1] <= 1:
            raise ValueError("give two ascending quantiles from 0 to 1, such as [0.01, 0.99]")
        return value


class Smoothing(Strict):
    """What an empty bin counts as. The method's name alone will do."""

    method: Literal["epsilon", "laplace", "bayesian"] = "epsilon"
    """See the method page."""
    epsilon: float = Field(1e-4, gt=0, lt=1)
    """Under `epsilon`, the share that replaces a share of zero."""
    strength: float = Field(10.0, gt=0)
    """Under `bayesian`, the prior's weight in rows."""


class Thresholds(Strict):
    """A PSI at a threshold crosses it. The word `learned` alone will do."""

    warn: float = Field(0.1, gt=0)
    """The start of the `moderate` band."""
    alert: float = Field(0.25, gt=0)
    """The start of the `major` band."""
    learned: bool = False
    """Take both, and the checks' limits, from the baseline file. A number that is typed wins."""


def _learned_by_name(value: object) -> object:
    if isinstance(value, str) and value != "learned":
        raise ValueError("give `learned`, or numbers such as {warn: 0.1, alert: 0.25}")
    return {"learned": True} if value == "learned" else value


ThresholdsOrName = Annotated[
    Thresholds,
    BeforeValidator(_learned_by_name, json_schema_input_type=Thresholds | Literal["learned"]),
]


class Checks(Strict):
    """The least change in share that fails each data check. null turns the check off."""

    missing_rate: Share | None = 0.03
    """A rise or fall in missing values."""
    out_of_range: Share | None = 0.03
    """A rise in values beyond the baseline's limits."""
    unseen_categories: Share | None = 0.03
    """A rise in categories that have no bin."""


def _smoothing_by_name(value: object) -> object:
    return {"method": value} if isinstance(value, str) else value


SmoothingOrName = Annotated[
    Smoothing, BeforeValidator(_smoothing_by_name, json_schema_input_type=Smoothing | str)
]


class Feature(Binning):
    """One column. What it does not set, it takes from the monitor."""

    type: Literal["numeric", "categorical"] | None = None
    """Unset: numeric columns are numeric, and others categorical."""
    edges: tuple[float, ...] | None = Field(None, min_length=1, max_length=MAX_BINS - 1)
    """Interior cut points, ascending: n edges make n + 1 bins."""
    special: Numbers = Field((), max_length=100)
    """Codes, such as -999, that each get a bin and stay out of the ranges."""
    points: tuple[float, ...] | dict[str, float] | None = None
    """Scorecard points: a list in the order of the bins, or a mapping by bin label."""
    thresholds: ThresholdsOrName = Field(default_factory=Thresholds)
    """This feature's own thresholds."""
    reference: WrittenReference = "baseline"
    """This feature's own reference. Unset: the monitor's."""
    smoothing: SmoothingOrName = Field(default_factory=Smoothing)
    """This feature's own smoothing."""
    checks: Checks = Field(default_factory=Checks)
    """This feature's own data checks."""

    @field_validator("edges", mode="before")
    @classmethod
    def _interior(cls, edges: object) -> object:
        """The outer bins are open-ended anyway, so -inf and inf may be written or not."""
        if not isinstance(edges, list | tuple):
            return edges
        return [edge for edge in edges if edge not in (-math.inf, math.inf)]

    @field_validator("edges")
    @classmethod
    def _ascending(cls, edges: tuple[float, ...] | None) -> tuple[float, ...] | None:
        for low, high in pairwise(edges or ()):
            if low >= high:
                raise ValueError(f"must ascend without repeats, but {high:g} follows {low:g}")
        return edges

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.type == "categorical" and (self.edges or self.special):
            raise ValueError("a categorical feature takes no `edges` or `special`")
        return self

    @property
    def stated_type(self) -> Literal["numeric", "categorical"] | None:
        return self.type or ("numeric" if self.edges or self.special else None)


@dataclass(frozen=True)
class Rules:
    """All that decides one feature's verdict, given its counts."""

    thresholds: Thresholds
    smoothing: Smoothing
    checks: Checks
    points: tuple[float, ...] | dict[str, float] | None
    reference: Reference = BASELINE


def _features_by_name(value: object) -> object:
    if not isinstance(value, list | tuple):
        return value
    features: dict[Any, Any] = {}
    for item in value:
        named: dict[Any, Any] = item if isinstance(item, dict) else {str(item): {}}
        for name, feature in named.items():
            if name in features:
                raise ValueError(f"{name!r} is listed twice")
            features[name] = feature
    return features


class Method(Strict):
    """The settings that a monitor and `compare` have in common."""

    features: Annotated[
        dict[Text, Feature],
        BeforeValidator(
            _features_by_name, json_schema_input_type=dict[str, Feature | None] | list[str]
        ),
    ] = Field(default_factory=dict, max_length=MAX_FEATURES)
    """Column names, as a list or as a mapping to each one's settings."""
    binning: Binning = Field(default_factory=Binning)
    """Defaults for fitting bins."""
    smoothing: SmoothingOrName = Field(default_factory=Smoothing)
    """Default smoothing."""
    thresholds: ThresholdsOrName = Field(default_factory=Thresholds)
    """Default thresholds."""
    reference: WrittenReference = "baseline"
    """The rows that each period is judged against, in the baseline's bins."""
    checks: Checks = Field(default_factory=Checks)
    """Default data checks."""
    significance: float = Field(0.01, gt=0, le=1)
    """The false discovery rate allowed across features. 1 gives the plain threshold rule."""

    @model_validator(mode="after")
    def _thresholds_ascend(self) -> Self:
        for name in ["", *self.features]:
            at = self.rules(name).thresholds
            if at.warn > at.alert and not (at.learned and len(at.model_fields_set) < 3):
                place = f"features.{name}." if name else ""
                raise ValueError(
                    f"{place}thresholds: warn ({at.warn:g}) is above alert ({at.alert:g})"
                )
        return self

    def feature(self, name: str) -> Feature:
        """The feature's settings, with the binning defaults filled in."""
        own = self.features.get(name) or Feature()
        return own.model_copy(update=self.binning.given() | own.given())

    def rules(self, name: str, learned: Mapping[str, float] | None = None) -> Rules:
        """`learned` are the feature's limits in the baseline, which it may not ask for."""
        own = self.features.get(name) or Feature()
        shared = {} if own.thresholds.learned else self.thresholds.given()
        thresholds = _overlaid(Thresholds(), shared, own.thresholds.given())
        checks = _overlaid(self.checks, own.checks.given())
        if thresholds.learned and learned is not None:
            typed = thresholds.given()
            warn, alert = (
                learned.get(key, getattr(Thresholds(), key)) for key in ("warn", "alert")
            )
            warn = typed.get("warn", min(warn, typed.get("alert", warn)))
            thresholds = Thresholds(warn=warn, alert=typed.get("alert", max(warn, alert)))
            limits = {key: learned[key] for key in Checks.model_fields if key in learned}
            checks = _overlaid(Checks(), limits, checks.given())
        smoothing = _overlaid(self.smoothing, own.smoothing.given())
        reference = references.read(own.given().get("reference", self.reference))
        return Rules(thresholds, smoothing, checks, own.points, reference)


def _overlaid(model: M, *layers: Mapping[str, Any]) -> M:
    return model.model_copy(update={key: value for layer in layers for key, value in layer.items()})
