"""Turns a period's Profile into Findings."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from psi_tasks.core.bins import CategoryBins
from psi_tasks.core.findings import Check, Finding
from psi_tasks.core.profile import WHOLE, Profile, segment_key
from psi_tasks.method import drift
from psi_tasks.method.checks import commonest, is_out_of_range, other_is_large, rounded_outwards
from psi_tasks.method.measuring import Draft, draft, unmeasured
from psi_tasks.method.mix import mixes
from psi_tasks.method.standard import Standard


class LookUp(Protocol):
    """A second look at the rows, for the few features whose findings need it."""

    def categories(
        self, known: Mapping[str, Collection[str]], period: int
    ) -> Mapping[str, Mapping[str, int]]:
        """The rows of each category other than the known ones."""

    def extremes(
        self, special: Mapping[str, Collection[float]], period: int
    ) -> Mapping[str, tuple[float, float]]:
        """The least and the greatest value that is finite and not special."""


def looked_into(standard: Standard, counted: Profile, look_up: LookUp, period: int = 0) -> Profile:
    """With the commonest values in each large (other) bin, and the reach of those out of range."""
    large: dict[str, tuple[str, ...]] = {}
    stretched = {}
    for name, histogram in counted.histograms[WHOLE].items():
        bins, checks = standard.bins[name], standard.rules[name].checks
        if isinstance(bins, CategoryBins):
            large |= {name: bins.names} if other_is_large(histogram, checks) else {}
        elif (frozen := standard.baseline.histograms[WHOLE].get(name)) and is_out_of_range(
            bins, frozen, histogram, checks
        ):
            stretched[name] = bins.codes
    found, extremes = look_up.categories(large, period), look_up.extremes(stretched, period)
    return replace(
        counted,
        unbinned={name: dict(commonest(found[name])) for name in large},
        reach={name: rounded_outwards(*ends) for name, ends in extremes.items()},
    )


def judge(standard: Standard, actual: Profile, shared: Sequence[Check] = ()) -> list[Finding]:
    """`shared` are checks of the period as a whole.

    The whole population's features, the segment columns' mixes and the segments are adjusted as
    separate families, so that adding a segment changes no feature's overall verdict.
    """
    keys = sorted({*standard.baseline.rows, *actual.rows} - {WHOLE})
    parts = [draft(standard, actual, key, name) for key in keys for name in standard.rules]
    for column, error in actual.segment_errors.items():
        failed = (unmeasured(standard, name, segment_key(column, "*")) for name in standard.rules)
        parts += [Draft(finding._replace(note=error)) for finding in failed]
    level = standard.significance
    families = (*whole_drafts(standard, actual), parts)
    return [finding for family in families for finding in _decide(family, level, shared)]


def whole_drafts(standard: Standard, actual: Profile) -> tuple[list[Draft], list[Draft]]:
    """The whole population's features, and the segment columns' mixes."""
    rules = {c: its for c, its in standard.mixed.items() if c not in actual.segment_errors}
    bins, baseline, counted = mixes(rules, standard.baseline, actual)
    of_mixes = Standard(bins, baseline, rules, standard.significance)
    return (
        [draft(standard, actual, WHOLE, name) for name in standard.rules],
        [draft(of_mixes, counted, WHOLE, column) for column in rules],
    )


def _decide(family: Sequence[Draft], level: float, shared: Sequence[Check]) -> list[Finding]:
    tests = [finding.p_value for finding, _ in family if finding.p_value is not None]
    adjusted = iter(drift.benjamini_hochberg(tests))
    check_tests = [change.p_value for _, changes in family for change in changes]
    adjusted_checks = iter(drift.benjamini_hochberg(check_tests))
    findings = []
    for finding, changes in family:
        p_value = None if finding.p_value is None else next(adjusted)
        tested = zip(changes, adjusted_checks, strict=False)
        own = [Check(c.name, c.detail, p <= level, c.grave) for c, p in tested if c.detail]
        checks = (*own, *shared)
        drifted = p_value is not None and p_value <= level and finding.band != "stable"
        status = finding.status
        if drifted:
            status = "alert" if finding.band == "major" else "warn"
        elif checks and status in ("ok", "inconclusive") and any(check.failed for check in checks):
            status = "warn"
        findings.append(
            finding._replace(
                status=status, adjusted_p_value=p_value, drifted=drifted, checks=checks
            )
        )
    return findings
