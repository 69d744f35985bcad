"""Asks a source what `fit` needs to know, for many features at once."""

from collections.abc import Mapping

from psi_tasks.config import Feature
from psi_tasks.core.bins import Bins
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.limits import MAX_DISTINCT_VALUES
from psi_tasks.core.profile import WHOLE
from psi_tasks.method import fit
from psi_tasks.sources.features import is_numeric
from psi_tasks.sources.rows import Rows


def fit_bins(rows: Rows, features: Mapping[str, Feature]) -> tuple[dict[str, Bins], dict[str, str]]:
    """The bins of each feature that can be fitted, and why each other one cannot."""
    errors: dict[str, str] = {}

    def sorted_out(values: Mapping[str, Mapping[str, int]]) -> dict[str, bool]:
        as_number = {}
        for name, feature in features.items():
            try:
                column = rows.columns.find(name)
                wanted = is_numeric(column, feature.stated_type, values.get(name, {}))
                as_number[name] = rows.locate(name, wanted).as_number
            except ConfigError as error:
                errors[name] = str(error)
        return as_number

    # Text is counted by value first, as all of its values tell whether they are numbers.
    frequencies = rows.frequencies({n: () for n, number in sorted_out({}).items() if not number})
    values = {name: counts for (_, name), counts in frequencies.items()}
    as_number = sorted_out(values)
    numeric = {name: features[name] for name in as_number if as_number[name]}
    bins: dict[str, Bins] = {}
    if numeric:
        samples = rows.order_statistics(
            {name: feature.special for name, feature in numeric.items()},
            lambda name, size: fit.ranks_needed(numeric[name], size),
        )
        fitted = {name: fit.numeric_bins(numeric[name], samples[name]) for name in numeric}
        probes = {name: fit.surroundings(each) for name, each in fitted.items() if each.near}
        around = rows.count(probes).profile().histograms[WHOLE] if probes else {}
        bins |= fitted | {name: fit.kept_apart(fitted[name], around[name]) for name in around}
    for name in (name for name in as_number if name not in numeric):
        counts: Mapping[str, int] = values.get(name, {})
        if len(counts) > MAX_DISTINCT_VALUES:
            errors[name] = (
                f"Column {name!r} has over {MAX_DISTINCT_VALUES:,} distinct values, like an "
                "identifier. Leave it out."
            )
        else:
            bins[name] = fit.category_bins(features[name], counts)
    return {name: bins[name] for name in features if name in bins}, errors
