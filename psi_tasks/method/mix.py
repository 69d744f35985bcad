"""A segment column's mix: how the rows fall on its values, as if it were a feature."""

from collections.abc import Iterable

from psi_tasks.core.bins import Bins, CategoryBins, Histogram
from psi_tasks.core.profile import WHOLE, Profile, segment_key


def mixes(
    columns: Iterable[str], reference: Profile, actual: Profile
) -> tuple[dict[str, Bins], Profile, Profile]:
    """The columns' bins, and each side's counts in them. The segments' rows are all it needs."""
    bins = {column: _bins(column, reference) for column in columns}

    def counted(side: Profile) -> Profile:
        histograms = {column: _histogram(column, its, side) for column, its in bins.items()}
        return Profile({WHOLE: side.rows[WHOLE]}, {WHOLE: histograms})

    return dict(bins), counted(reference), counted(actual)


def _bins(column: str, reference: Profile) -> CategoryBins:
    prefix, missing = segment_key(column, ""), segment_key(column, None)
    keys = (key for key in reference.rows if key.startswith(prefix) and key != missing)
    return CategoryBins(tuple((key.removeprefix(prefix),) for key in sorted(keys)))


def _histogram(column: str, bins: CategoryBins, side: Profile) -> Histogram:
    rows = side.rows[WHOLE]
    named = [side.rows.get(segment_key(column, "") + value, 0) for value in bins.codes]
    missing = side.rows.get(segment_key(column, None), 0)
    return Histogram(rows, (*named, rows - sum(named) - missing, missing))
