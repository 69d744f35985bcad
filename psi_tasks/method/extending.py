"""A baseline's bins and counts, plus what its monitor has gained since."""

from dataclasses import replace

from psi_tasks.core.baseline import Baseline
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.profile import WHOLE, Profile, column_of
from psi_tasks.core.words import few


def extended(old: Baseline, fresh: Baseline) -> Baseline:
    """`fresh` was just counted, in the old bins where there are any. It fills the gaps alone."""
    counted = fresh.profile
    for name in fresh.bins.keys() - old.bins.keys():
        if counted.histograms[WHOLE][name].counts[-1] == counted.rows[WHOLE]:
            raise ConfigError(
                f"Feature {name!r} has no values in {fresh.provenance.source}. Give rows that "
                "have: --from and --to, or a development sample."
            )
    columns = tuple(c for c in fresh.segment_columns if c not in old.segment_columns)
    rows = {key: n for key, n in counted.rows.items() if column_of(key) in columns}
    rows |= old.profile.rows
    histograms = {
        key: {**counted.histograms.get(key, {}), **old.profile.histograms.get(key, {})}
        for key in rows
    }
    summary = old if old.scores and old.cutoff == fresh.cutoff else fresh
    return replace(
        old,
        monitor=fresh.monitor,
        version=fresh.version,
        bins={**old.bins, **fresh.bins},
        profile=Profile(rows, histograms),
        segment_columns=(*old.segment_columns, *columns),
        mean_scores={**fresh.mean_scores, **old.mean_scores},
        scores=summary.scores,
        cutoff=summary.cutoff,
    )


def additions(old: Baseline, new: Baseline) -> str:
    """In words. Empty if there are none."""
    features = [name for name in new.bins if name not in old.bins]
    columns = [f"segments of {c}" for c in new.segment_columns if c not in old.segment_columns]
    others = {
        "learned thresholds": any(
            old.learned.get(name) != its for name, its in new.learned.items() if name in old.bins
        ),
        "mean scores": bool(new.mean_scores and not old.mean_scores),
        "outcomes": new.outcomes != old.outcomes,
    }
    return few([*features, *columns, *(what for what, added in others.items() if added)], 20)
