"""What differs between two baselines."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import NamedTuple

from psi_tasks.core.baseline import Baseline
from psi_tasks.core.bins import NumericBins, code
from psi_tasks.core.profile import WHOLE


class Difference(NamedTuple):
    #: Empty for a fact about the whole baseline.
    feature: str
    what: str
    old: str
    new: str


def differences(old: Baseline, new: Baseline) -> Iterator[Difference]:
    yield from _unequal("", _facts(old), _facts(new))
    for name in {**old.bins, **new.bins}:
        if name not in old.bins or name not in new.bins:
            sides = ("present" if name in side.bins else "absent" for side in (old, new))
            yield Difference(name, "feature", *sides)
            continue
        # Ranges with other edges share no bin, so the edges say it all.
        by_bin = not any(isinstance(side.bins[name], NumericBins) for side in (old, new))
        by_bin |= old.bins[name].bins == new.bins[name].bins
        yield from _unequal(name, _feature(old, name, by_bin), _feature(new, name, by_bin))


def _unequal(feature: str, old: dict[str, str], new: dict[str, str]) -> Iterator[Difference]:
    for what in old | new:
        if old.get(what) != new.get(what):
            yield Difference(feature, what, old.get(what, "none"), new.get(what, "none"))


def _facts(baseline: Baseline) -> dict[str, str]:
    facts = asdict(baseline.provenance) | {
        "rows": f"{baseline.profile.rows[WHOLE]:,}",
        "outcomes": baseline.outcomes and f"{sum(baseline.outcomes.counts[WHOLE].bads):,} bads",
        "segments": ", ".join(sorted(baseline.profile.rows.keys() - {WHOLE})),
    }
    return {what: value for what, value in facts.items() if value}


def _feature(baseline: Baseline, name: str, by_bin: bool) -> dict[str, str]:
    bins = baseline.bins[name]
    facts = {"type": "categorical"}
    if isinstance(bins, NumericBins):
        numbers = {
            "edges": bins.edges,
            "heavy values": bins.heavy,
            "special": list(bins.codes),
            "limits": bins.limits or (),
        }
        facts = {"type": "numeric", "closed": bins.closed}
        facts |= {what: ", ".join(map(code, values)) for what, values in numbers.items() if values}
    if learned := baseline.learned.get(name):
        facts |= {f"learned {what}": f"{limit:.3f}" for what, limit in learned.limits.items()}
    for b in baseline.reference_bins(name):
        if by_bin or b.kind == "missing":
            points = "" if b.points is None else f", {b.points:g} points"
            facts[f"share of {b.label}"] = f"{b.share:.2%}{points}"
    return facts
