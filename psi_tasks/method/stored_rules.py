"""A feature's rules as a run stores them, and back."""

from collections.abc import Mapping, Sequence
from typing import Any

from psi_tasks.config import Checks, Feature, Rules, Smoothing, Thresholds, reference
from psi_tasks.core.references import Reference


def of_feature(
    rules: Rules, points: Sequence[float | None] | None = None, blind: bool = False
) -> dict[str, Any]:
    return {
        "warn": rules.thresholds.warn,
        "alert": rules.thresholds.alert,
        "smoothing": rules.smoothing.method,
        "epsilon": rules.smoothing.epsilon,
        "strength": rules.smoothing.strength,
        "missing_rate": rules.checks.missing_rate,
        "out_of_range": rules.checks.out_of_range,
        "unseen_categories": rules.checks.unseen_categories,
        "points": points,
        "blind": blind,
        "reference": rules.reference.name,
    }


def of_finding(rules: Mapping[str, Any], feature: str) -> Mapping[str, Any]:
    """From a run's rules. What is not one of its features is a segment column's mix."""
    own: Mapping[str, Any] = rules["features"].get(feature) or rules["mix"][feature]
    return own


def smoothing(own: Mapping[str, Any]) -> Smoothing:
    return Smoothing(method=own["smoothing"], epsilon=own["epsilon"], strength=own["strength"])


def as_feature(own: Mapping[str, Any]) -> Feature:
    """Settings under which `of_feature` gives these rules again."""
    return Feature.model_construct(
        type=None if own["blind"] else "categorical",  # With frozen bins, it decides only that.
        thresholds=Thresholds(warn=own["warn"], alert=own["alert"], learned=False),
        reference=reference.write(Reference.named(own["reference"])),
        smoothing=smoothing(own),
        checks=Checks(**{name: own[name] for name in Checks.model_fields}),
        points=own["points"] and tuple(own["points"]),
    )
