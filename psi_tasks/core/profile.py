"""Profile: one period's histograms, for every segment and feature."""

from collections.abc import Mapping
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

    @property
    def document(self) -> dict[str, Any]:
        """Plain data, for the store."""
        histograms = {
            key: {name: pack(histogram) for name, histogram in found.items()}
            for key, found in self.histograms.items()
        }
        return vars(self) | {"histograms": histograms}

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> Self:
        histograms = {
            key: {name: unpack(text) for name, text in found.items()}
            for key, found in document["histograms"].items()
        }
        return cls(**{**document, "histograms": histograms})


class Ranked(NamedTuple):
    """A value at some rank of a sorted sample, and how many rows hold that value."""

    value: float
    ties: int


class OrderStatistics(NamedTuple):
    """Of a feature's finite, non-special values: how many, and those at chosen 1-based ranks."""

    size: int
    at: Mapping[int, Ranked]


def segment_key(column: str, value: str | None) -> str:
    if value is None:
        return f"{column}={MISSING.label}"
    return f'{column}="{value}"' if value == MISSING.label else f"{column}={value}"


def column_of(segment: str) -> str:
    return segment.partition("=")[0]


# Stored counts are one line of text: a YAML list would load ten times slower.
def pack(histogram: Histogram) -> str:
    return f"{' '.join(map(str, histogram.counts))} | {histogram.below} {histogram.above}"


def unpack(text: str) -> Histogram:
    counts, (below, above) = (tuple(map(int, part.split())) for part in text.split("|"))
    return Histogram(sum(counts), counts, below, above)
