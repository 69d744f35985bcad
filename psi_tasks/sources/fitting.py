"""Asks a source what `fit` needs to know, for many features at once."""

from collections.abc import Mapping

from psi_tasks.config import Feature
from psi_tasks.core.bins import Bins
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.limits import MAX_DISTINCT_VALUES
from psi_tasks.method import fit
from psi_tasks.sources.features import is_numeric
from psi_tasks.sources.rows import Rows


def fit_bins(rows: Rows, features: Mapping[str, Feature]) -> tuple[dict[str, Bins], dict[str, str]]:
    """The bins of each feature that can be fitted, and why each other one cannot."""
    numeric: dict[str, Feature] = {}
    categorical: dict[str, Feature] = {}
    errors: dict[str, str] = {}
    for name, feature in features.items():
        try:
            as_number = is_numeric(rows, name, feature.stated_type)
            rows.locate(name, as_number)
            (numeric if as_number else categorical)[name] = feature
        except ConfigError as error:
            errors[name] = str(error)

    bins: dict[str, Bins] = {}
    if numeric:
        samples = rows.order_statistics(
            {name: feature.special for name, feature in numeric.items()},
            lambda name, size: fit.ranks_needed(numeric[name], size),
        )
        bins |= {name: fit.numeric_bins(numeric[name], samples[name]) for name in numeric}
    frequencies = rows.frequencies(dict.fromkeys(categorical, ()))
    for name, feature in categorical.items():
        counts: Mapping[str, int] = frequencies.get((0, name), {})
        if len(counts) > MAX_DISTINCT_VALUES:
            errors[name] = (
                f"Column {name!r} has over {MAX_DISTINCT_VALUES:,} distinct values, like an "
                "identifier. Leave it out, or set `type: numeric` if it holds numbers."
            )
        else:
            bins[name] = fit.category_bins(feature, counts)
    return {name: bins[name] for name in features if name in bins}, errors
