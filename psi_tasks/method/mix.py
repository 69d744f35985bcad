"""A segment column's values: how the rows fall on them, as if it were a feature."""

from collections.abc import Iterable
from dataclasses import replace

from psi_tasks.core.bins import Bins, CategoryBins, Histogram
from psi_tasks.core.profile import WHOLE, Profile, column_of, segment_key
from psi_tasks.core.rounding import other_spellings


def mixes(
    columns: Iterable[str], baseline: Profile, actual: Profile
) -> tuple[dict[str, Bins], Profile, Profile]:
    """The columns' bins, and each side's counts in them. The segments' rows are all it needs."""
    bins = {column: _bins(column, baseline) for column in columns}

    def counted(side: Profile) -> Profile:
        histograms = {column: _histogram(column, its, side) for column, its in bins.items()}
        references = {n: r._replace(counts=counted(r.counts)) for n, r in side.references.items()}
        return Profile({WHOLE: side.rows[WHOLE]}, {WHOLE: histograms}, references=references)

    return dict(bins), counted(baseline), counted(actual)


def respelled(counted: Profile, baseline: Profile) -> Profile:
    """With segments named as in the baseline, where a flag has become 1 or a float a float32."""
    if not (unknown := counted.rows.keys() - baseline.rows.keys()):
        return counted
    names = {
        segment_key(column, spelling): segment_key(column, value)
        for column in set(map(column_of, unknown))
        for value, spellings in other_spellings(_bins(column, baseline).codes).items()
        for spelling in spellings
    }
    renamed = Profile.total(
        Profile({names.get(key, key): rows}, {names.get(key, key): counted.histograms[key]})
        for key, rows in counted.rows.items()
    )
    scores = {names.get(key, key): its for key, its in counted.scores.items()}
    return replace(counted, rows=renamed.rows, histograms=renamed.histograms, scores=scores)


def _bins(column: str, baseline: Profile) -> CategoryBins:
    prefix, missing = segment_key(column, ""), segment_key(column, None)
    keys = (key for key in baseline.rows if key.startswith(prefix) and key != missing)
    return CategoryBins(tuple((key.removeprefix(prefix),) for key in sorted(keys)))


def _histogram(column: str, bins: CategoryBins, side: Profile) -> Histogram:
    prefix = segment_key(column, "")
    rows = sum(count for key, count in side.rows.items() if key.startswith(prefix))
    named = [side.rows.get(prefix + value, 0) for value in bins.codes]
    missing = side.rows.get(segment_key(column, None), 0)
    return Histogram(rows, (*named, rows - sum(named) - missing, missing))
