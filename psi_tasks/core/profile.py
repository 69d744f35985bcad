"""Profile: one period's histograms, for every segment and feature."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from psi_tasks.core.bins import MISSING, Histogram

#: The whole population's segment key. Not NULL, because NULL defeats unique keys in tables.
WHOLE = ""


@dataclass(frozen=True)
class Profile:
    #: Rows by segment key. WHOLE is always there; a segment with no rows is not.
    rows: Mapping[str, int]
    #: Segment key, then feature.
    histograms: Mapping[str, Mapping[str, Histogram]]
    #: Why a feature could not be counted.
    errors: Mapping[str, str] = field(default_factory=dict)
    #: Why a segment column could not be counted.
    segment_errors: Mapping[str, str] = field(default_factory=dict)
    #: For some features, the whole population's rows by category in the (other) bin.
    unbinned: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    #: For features that are out of range, bounds on the whole population's ordinary values.
    reach: Mapping[str, Sequence[float]] = field(default_factory=dict)
    #: The moving references that the period is judged against, by name.
    references: Mapping[str, "Referred"] = field(default_factory=dict)
    #: By segment key, for a monitor with an `outcome` or a `cutoff`.
    scores: Mapping[str, "Scores"] = field(default_factory=dict)

    @classmethod
    def total(cls, parts: Iterable["Profile"]) -> Self:
        """The sum of their counts. Each histogram covers the parts that have it."""
        rows = {WHOLE: 0}
        histograms: dict[str, dict[str, Histogram]] = {WHOLE: {}}
        errors: dict[str, str] = {}
        segment_errors: dict[str, str] = {}
        for part in parts:
            errors, segment_errors = {**part.errors, **errors}, {**part.segment_errors}
            for key, found in part.histograms.items():
                rows[key] = rows.get(key, 0) + part.rows[key]
                so_far = histograms.setdefault(key, {})
                so_far |= {n: _sum(so_far[n], h) if n in so_far else h for n, h in found.items()}
        return cls(rows, histograms, errors, segment_errors)

    @property
    def document(self) -> dict[str, Any]:
        """Plain data, for the store."""
        histograms = {
            key: {name: pack(histogram) for name, histogram in found.items()}
            for key, found in self.histograms.items()
        }
        references = {
            name: referred._asdict() | {"counts": referred.counts.document}
            for name, referred in self.references.items()
        }
        return vars(self) | {"histograms": histograms, "references": references}

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> Self:
        histograms = {
            key: {name: unpack(text) for name, text in found.items()}
            for key, found in document["histograms"].items()
        }
        references = {
            name: Referred(cls.from_document(its["counts"]), tuple(its["periods"]), its["lacks"])
            for name, its in document["references"].items()
        }
        scores = {key: Scores(*its) for key, its in document["scores"].items()}
        parsed = {"histograms": histograms, "references": references, "scores": scores}
        return cls(**{**document, **parsed})


class Referred(NamedTuple):
    """A moving reference's counts, in the baseline's bins."""

    counts: Profile
    #: Those that were summed, oldest first.
    periods: tuple[str, ...] = ()
    #: Why any other was left out.
    lacks: str = ""


class Scores(NamedTuple):
    """Of the scores that are finite and not special."""

    mean_score: float | None = None
    share_at_cutoff: float | None = None


class Ranked(NamedTuple):
    """A value at some rank of a sorted sample, and how many rows hold that value."""

    value: float
    ties: int


class OrderStatistics(NamedTuple):
    """Of a feature's finite, non-special values: how many, and those at chosen 1-based ranks."""

    size: int
    at: Mapping[int, Ranked]


def rounded_mean(mean: float) -> float:
    """To far fewer digits than a sum has, so that every engine gives the same."""
    return float(f"{mean:.9g}")


def segment_key(column: str, value: str | None) -> str:
    if value is None:
        return f"{column}={MISSING.label}"
    return f'{column}="{value}"' if value == MISSING.label else f"{column}={value}"


def column_of(segment: str) -> str:
    return segment.partition("=")[0]


def _sum(one: Histogram, other: Histogram) -> Histogram:
    counts = tuple(map(sum, zip(one.counts, other.counts, strict=True)))
    return Histogram(
        one.rows + other.rows, counts, one.below + other.below, one.above + other.above
    )


# Stored counts are one line of text: a YAML list would load ten times slower.
def pack(histogram: Histogram) -> str:
    return f"{' '.join(map(str, histogram.counts))} | {histogram.below} {histogram.above}"


def unpack(text: str) -> Histogram:
    *counts, below, above = map(int, text.replace("|", " ").split())
    return Histogram(sum(counts), tuple(counts), below, above)
