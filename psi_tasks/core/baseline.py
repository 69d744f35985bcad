"""Baseline: frozen bins and the reference Profile, with provenance and a digest."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

from psi_tasks.core.bins import Bins, CategoryBins, Histogram, Kind, NumericBins
from psi_tasks.core.days import Days
from psi_tasks.core.fingerprint import fingerprint
from psi_tasks.core.learned import Learned
from psi_tasks.core.outcomes import OutcomeReference
from psi_tasks.core.profile import WHOLE, Profile, Scores, pack, unpack
from psi_tasks.core.redaction import redact

FORMAT = 2
#: In a provenance's source, this parts what was counted from the files that gave the bins.
IMPORTED_BINS = ", in the bins of "


@dataclass(frozen=True)
class Provenance:
    created_at: str
    author: str
    reason: str
    product_version: str
    #: The table, query or files that were counted or imported. Never a credential.
    source: str
    first_period: str | None = None
    last_period: str | None = None
    #: The version that it was made from, and what was added to that.
    extends: str | None = None


class ReferenceBin(NamedTuple):
    label: str
    kind: Kind
    count: float  # type: ignore[assignment]
    share: float
    points: float | None


@dataclass(frozen=True)
class Baseline:
    monitor: str
    version: str
    provenance: Provenance
    bins: Mapping[str, Bins]
    profile: Profile
    segment_columns: tuple[str, ...] = ()
    #: Rows in each period of the reference window, for the volume check.
    period_rows: Mapping[str, int] = field(default_factory=dict)
    #: Imported scorecard points, one for each bin.
    points: Mapping[str, tuple[float | None, ...]] = field(default_factory=dict)
    #: Rows on each day of the window's last periods, for the coverage check.
    day_rows: Mapping[str, Days] = field(default_factory=dict)
    #: The source's rows with no usable time, when it was made.
    undated: int | None = None
    #: For a development sample: the `source` keys that find it again. They hold no secret.
    sample: Mapping[str, Any] = field(default_factory=dict)
    #: By feature or segment column. Empty if its window had too few periods.
    learned: Mapping[str, Learned] = field(default_factory=dict)
    #: The mean score in each bin of each input.
    mean_scores: Mapping[str, tuple[float | None, ...]] = field(default_factory=dict)
    #: The whole population's, at `cutoff`.
    scores: Scores | None = None
    cutoff: float | None = None
    outcomes: OutcomeReference | None = None

    @cached_property
    def digest(self) -> str:
        return fingerprint(self.document)

    def reference_bins(self, name: str) -> list[ReferenceBin]:
        """A feature's bins, with the whole population's counts."""
        histogram = self.profile.histograms[WHOLE][name]
        points = self.points.get(name) or (None,) * len(histogram.counts)
        return [
            ReferenceBin(*b, count, count / histogram.rows, its_points)
            for b, count, its_points in zip(
                self.bins[name].bins, histogram.counts, points, strict=True
            )
        ]

    @cached_property
    def document(self) -> Mapping[str, Any]:
        """Plain data, as in the file but without the digest."""
        later = {
            "day_rows": {period: list(days) for period, days in self.day_rows.items()},
            "undated": self.undated,
            "sample": dict(self.sample),
            "learned": {name: its.document for name, its in self.learned.items()},
            "scores": self.scores and self.scores._asdict() | {"cutoff": self.cutoff},
        }
        return {
            "format": FORMAT,
            "monitor": self.monitor,
            "version": self.version,
            "provenance": asdict(self.provenance),
            "rows": self.profile.rows[WHOLE],
            "period_rows": dict(self.period_rows),
            **{key: value for key, value in later.items() if value not in (None, {})},
            "features": {name: self._feature_document(name) for name in self.bins},
            "segment_columns": list(self.segment_columns),
            "segments": {
                key: {name: pack(histogram) for name, histogram in histograms.items()}
                for key, histograms in sorted(self.profile.histograms.items())
                if key != WHOLE
            },
            **({"outcomes": self.outcomes.document} if self.outcomes else {}),
        }

    def _feature_document(self, name: str) -> dict[str, Any]:
        bins, histogram = self.bins[name], self.profile.histograms[WHOLE][name]
        document: dict[str, Any]
        if isinstance(bins, NumericBins):
            document = {"type": "numeric", "closed": bins.closed, "edges": list(bins.edges)}
            optional = {
                "heavy": list(bins.heavy),
                "near": list(bins.near),
                "special": _ungroup(bins.special),
                "limits": bins.limits and list(bins.limits),
                "beyond_limits": bins.limits and [histogram.below, histogram.above],
            }
            document |= {key: value for key, value in optional.items() if value}
        else:
            document = {"type": "categorical", "categories": _ungroup(bins.groups)}
        if bins.missing_in is not None:
            document["missing_in"] = bins.missing_in
        if histogram.rows != self.profile.rows[WHOLE]:
            document["rows"] = histogram.rows
        document["counts"] = list(histogram.counts)
        if name in self.points:
            document["points"] = list(self.points[name])
        if name in self.mean_scores:
            document["mean_scores"] = list(self.mean_scores[name])
        return document

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> Self:
        features, made = document["features"], document["provenance"]
        histograms = {
            WHOLE: {
                name: Histogram(f.get("rows", document["rows"]), tuple(f["counts"]), below, above)
                for name, f in features.items()
                for below, above in [f.get("beyond_limits", (0, 0))]
            }
        }
        rows = {WHOLE: document["rows"]}
        for key, packed in document["segments"].items():
            histograms[key] = {name: unpack(text) for name, text in packed.items()}
            rows[key] = histograms[key][next(name for name in features if name in packed)].rows
        scores, outcomes = dict(document.get("scores", {})), document.get("outcomes")
        cutoff = scores.pop("cutoff", None)
        baseline = cls(
            document["monitor"],
            document["version"],
            Provenance(**made | {"source": redact(made["source"])}),
            {name: _bins(f, document["format"]) for name, f in features.items()},
            Profile(rows, histograms),
            tuple(document["segment_columns"]),
            document["period_rows"],
            {name: tuple(f["points"]) for name, f in features.items() if "points" in f},
            {period: tuple(days) for period, days in document.get("day_rows", {}).items()},
            document.get("undated"),
            document.get("sample", {}),
            {name: Learned.from_document(its) for name, its in document.get("learned", {}).items()},
            {name: tuple(f["mean_scores"]) for name, f in features.items() if "mean_scores" in f},
            Scores(**scores) if scores else None,
            cutoff,
            outcomes and OutcomeReference.from_document(outcomes),
        )
        # It keeps the document that it was written as, and so its digest, in every later format.
        object.__setattr__(baseline, "document", document)
        return baseline


def _bins(feature: Mapping[str, Any], version: int) -> Bins:
    if feature["type"] == "categorical":
        return CategoryBins(_group(feature["categories"]), feature.get("missing_in"))
    bins = NumericBins(
        tuple(feature["edges"]),
        feature["closed"],
        tuple(feature.get("heavy", ())),
        _group(feature.get("special", ())),
        tuple(feature["limits"]) if "limits" in feature else None,
        feature.get("missing_in"),
        tuple(feature.get("near", ())),
    )
    is_older = version == 1 and not bins.near
    return bins.tolerating_lone_values(feature["counts"]) if is_older else bins


def _ungroup(groups: tuple[tuple[Any, ...], ...]) -> list[Any]:
    return [group[0] if len(group) == 1 else list(group) for group in groups]


def _group(items: list[Any]) -> tuple[tuple[Any, ...], ...]:
    return tuple(tuple(item) if isinstance(item, list) else (item,) for item in items)
