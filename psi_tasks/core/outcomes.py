"""What is counted to judge a model on its outcomes, and what a baseline freezes of it."""

import calendar
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

from psi_tasks.core.bins import Cut, NumericBins
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import Scores, rounded_mean


class Horizon(NamedTuple):
    """How long after a period ends its labels mature."""

    months: int = 0
    days: int = 0

    def matures_on(self, period: Period) -> date:
        end = period.end
        year, month = divmod(end.year * 12 + end.month - 1 + self.months, 12)
        day = min(end.day, calendar.monthrange(year, month + 1)[1])
        return date(year, month + 1, day) + timedelta(self.days)

    def is_pending(self, period: Period, today: date) -> bool:
        return today < self.matures_on(period)

    def newest_matured(self, period: Period, today: date) -> Period:
        """This period, or the latest before it whose labels have matured."""
        while self.is_pending(period, today):
            period = period.shift(-1)
        return period


@dataclass(frozen=True)
class Scale:
    """The score's frozen fine cuts. Rows are counted in slots: one more than there are cuts, by
    ascending score, and then a last one for missing and special scores."""

    #: Each ends a fine bin, and belongs to it.
    fine: tuple[float, ...]
    #: The score's PSI bins.
    bands: NumericBins
    higher_is_riskier: bool
    probability: bool = False

    @cached_property
    def _ranges(self) -> NumericBins:
        return NumericBins(self.bands.edges, self.bands.closed, self.bands.heavy)

    @cached_property
    def cuts(self) -> tuple[Cut, ...]:
        """For a probability, the first and last slot of scores hold what cannot be one."""
        cuts = {*(Cut(value, True) for value in self.fine), *self._ranges.questions[:-1]}
        return tuple(sorted(cuts | set(PROBABILITIES if self.probability else ())))

    @property
    def special(self) -> tuple[float, ...]:
        return self.bands.codes

    @property
    def slots(self) -> int:
        return len(self.cuts) + 2

    @cached_property
    def band_slots(self) -> dict[str, range]:
        """By label. Both the bands and their slots run safest first."""
        ends = [self.cuts.index(cut) + 1 for cut in self._ranges.questions[:-1]]
        step = 1 if self.higher_is_riskier else -1
        spans = [range(*pair)[::step] for pair in pairwise([0, *ends, self.slots - 1])]
        return dict(list(zip((b.label for b in self._ranges.bins), spans, strict=False))[::step])

    @cached_property
    def safest_first(self) -> list[int]:
        """The slots that hold scores."""
        return [slot for span in self.band_slots.values() for slot in span]


#: Between these cuts lie the values from 0 to 1.
PROBABILITIES = (Cut(0.0, False), Cut(1.0, True))


class OutcomeCounts(NamedTuple):
    """One segment's rows in each slot of a Scale."""

    goods: tuple[int, ...]
    bads: tuple[int, ...]
    unlabelled: tuple[int, ...]
    #: Of the labelled rows' scores. Empty unless the score is a probability.
    sums: tuple[float, ...] = ()
    #: Bads with no `known_at`. They are among the unlabelled rows.
    undated: int = 0

    @property
    def labelled(self) -> int:
        return sum(self.goods) + sum(self.bads)

    @property
    def rows(self) -> int:
        return self.labelled + sum(self.unlabelled)

    @classmethod
    def empty(cls, scale: Scale) -> Self:
        zeros = (0,) * scale.slots
        return cls(zeros, zeros, zeros, zeros if scale.probability else ())

    @classmethod
    def total(cls, parts: Iterable["OutcomeCounts"]) -> Self:
        *by_slot, undated = zip(*parts, strict=True)
        goods, bads, unlabelled, sums = (tuple(map(sum, zip(*x, strict=True))) for x in by_slot)
        return cls(goods, bads, unlabelled, sums, sum(undated))

    def pack(self) -> str:
        """One line of text, for a baseline file or a column of the store."""
        parts = (self.goods, self.bads, self.unlabelled, self.sums, (self.undated,))
        return " | ".join(" ".join(map(str, part)) for part in parts)

    @classmethod
    def unpack(cls, text: str) -> Self:
        *whole, sums, undated = text.split("|")
        goods, bads, unlabelled = (tuple(map(int, part.split())) for part in whole)
        return cls(goods, bads, unlabelled, tuple(map(float, sums.split())), int(undated))


@dataclass(frozen=True)
class Cohort:
    """A period's rows, or a baseline's."""

    #: By segment key. WHOLE is always there; a segment with no rows is not.
    counts: Mapping[str, OutcomeCounts]
    #: Why its counts cannot be trusted.
    error: str | None = None
    #: Why a segment column could not be counted.
    segment_errors: Mapping[str, str] = field(default_factory=dict)

    @property
    def document(self) -> dict[str, Any]:
        """Plain data, for the store."""
        return vars(self) | {"counts": {key: its.pack() for key, its in self.counts.items()}}

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> Self:
        counts = {key: OutcomeCounts.unpack(text) for key, text in document["counts"].items()}
        return cls(**{**document, "counts": counts})

    @property
    def digested(self) -> dict[str, Any]:
        """What a digest covers. Sums are left out, as their last digits differ between scans."""
        counts = {
            segment: {
                "goods": c.goods,
                "bads": c.bads,
                "unlabelled": c.unlabelled,
                "undated": c.undated,
            }
            for segment, c in self.counts.items()
        }
        return {"counts": counts, "failed": self.error is not None}


@dataclass(frozen=True)
class OutcomeReference:
    """A baseline's outcomes."""

    scale: Scale
    #: By segment key, without sums.
    counts: Mapping[str, OutcomeCounts]
    #: The settings that say what a bad is. Cohorts are comparable only under the same ones.
    definition: Mapping[str, Any] = field(default_factory=dict)
    #: The column that was the score.
    score: str = ""

    @property
    def document(self) -> dict[str, Any]:
        """Plain data. It holds no sum, so the same rows give the same digest on every engine."""
        scale, bands = self.scale, self.scale.bands
        return {
            "score": self.score,
            "definition": dict(self.definition),
            "higher_score": "riskier" if scale.higher_is_riskier else "safer",
            "probability": scale.probability,
            "cuts": list(scale.fine),
            "bands": {"closed": bands.closed, "edges": [*bands.edges], "heavy": [*bands.heavy]},
            "special": list(scale.special),
            "counts": {segment: counts.pack() for segment, counts in sorted(self.counts.items())},
        }

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> Self:
        written, special = document["bands"], tuple((code,) for code in document["special"])
        edges, heavy = tuple(written["edges"]), tuple(written["heavy"])
        scale = Scale(
            tuple(document["cuts"]),
            NumericBins(edges, written["closed"], heavy, special),
            document["higher_score"] == "riskier",
            document["probability"],
        )
        counts = {key: OutcomeCounts.unpack(text) for key, text in document["counts"].items()}
        return cls(scale, counts, document["definition"], document["score"])


class Vintage(NamedTuple):
    """When one cohort's bads became known."""

    rows: int
    labelled: int
    #: In each complete period on book, starting with the cohort's own.
    bads: tuple[int, ...]


class ScoreSummary(NamedTuple):
    """Of the rows whose score is finite and not special."""

    rows: int
    total: float
    at_or_above: int | None = None

    @property
    def mean(self) -> float | None:
        return self.total / self.rows if self.rows else None

    @property
    def share_at_or_above(self) -> float | None:
        return self.at_or_above / self.rows if self.rows and self.at_or_above is not None else None

    @property
    def scores(self) -> Scores:
        return Scores(self.mean and rounded_mean(self.mean), self.share_at_or_above)
