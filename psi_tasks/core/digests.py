"""What each digest covers. Stored runs are compared with these, so none may ever change.

Every field is picked by name. What a later release adds is left out while it has the value that
means "as before", so an upgrade restates no period. tests/core/test_digests.py pins each digest.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from psi_tasks.core.findings import ExpectationResult, Finding
from psi_tasks.core.fingerprint import fingerprint
from psi_tasks.core.profile import WHOLE, Profile

#: Rules that some stored runs lack, with the value that stands in: a monitor's, then a feature's.
LATER_RULES: dict[str, Any] = {
    "coverage": 0.1,
    "undated": 0.03,
    "stale": True,
    "calendar": None,
    "mix": None,
    "cutoff": None,
}
LATER_FEATURE_RULES: dict[str, Any] = {"blind": False, "reference": "baseline"}


def with_later_rules(rules: Mapping[str, Any]) -> dict[str, Any]:
    """A stored run's rules, with every key that this release reads."""
    features = {name: LATER_FEATURE_RULES | own for name, own in rules["features"].items()}
    return {**LATER_RULES, **rules, "features": features}


def rules_digest(rules: Mapping[str, Any]) -> str:
    features = {name: _changed(own, LATER_FEATURE_RULES) for name, own in rules["features"].items()}
    return fingerprint(_changed(rules, LATER_RULES) | {"features": features})


def rules_differ(stored: Mapping[str, Any], now: Mapping[str, Any]) -> bool:
    """A run that did not judge its segments' mix has no rules for it that could have changed."""
    return rules_digest(stored) != rules_digest(now if stored["mix"] else {**now, "mix": None})


def scope_digest(
    selection: Mapping[str, Any],
    baseline_digest: str,
    features: Iterable[str],
    segments: Iterable[str],
) -> str:
    """Of what is counted. `selection` is the monitor's own account of its rows."""
    counted = {"features": sorted(features), "segments": sorted(segments)}
    return fingerprint({**selection, "baseline": baseline_digest, **counted})


def result_digest(
    baseline_digest: str,
    profile: Profile,
    findings: Iterable[Finding],
    expectations: Iterable[ExpectationResult],
) -> str:
    """Of the counts and the verdicts. A check, or a segment column's mix, adds only by failing."""
    features = {*profile.histograms[WHOLE], *profile.errors}
    findings = (f for f in findings if f.feature in features or f.is_news)
    references = {name: _counts(its.counts) for name, its in profile.references.items()}
    return fingerprint(
        {
            "baseline": baseline_digest,
            "counts": _counts(profile),
            **({"references": references} if references else {}),
            "verdicts": sorted((f.segment, f.feature, f.status, f.failed_checks) for f in findings),
            "expectations": sorted((e.name, e.critical, e.passed, e.detail) for e in expectations),
        }
    )


def _counts(profile: Profile) -> dict[str, Any]:
    return {
        segment: {name: [h.rows, h.counts, h.below, h.above] for name, h in histograms.items()}
        for segment, histograms in profile.histograms.items()
    }


def _changed(rules: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in rules.items() if key not in later or value != later[key]}
