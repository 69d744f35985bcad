"""Which counts may stand as a baseline's outcomes, and which cohorts may be compared with them."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from psi_tasks.config.outcome import Outcome
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.outcomes import Cohort, OutcomeCounts, OutcomeReference, Scale
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import WHOLE
from psi_tasks.method.outcomes.expectation import separation_of

#: Bads with no date are left unlabelled. From this share of all bads, the rest mislead.
_UNDATED_SHARE = 0.05


def freeze(
    scale: Scale, cohorts: Sequence[Cohort], definition: Mapping[str, Any]
) -> OutcomeReference:
    """The sum of the baseline's cohorts, or a ConfigError that says why it would mislead."""
    for cohort in cohorts:
        if problem := cohort.error or next(iter(cohort.segment_errors.values()), None):
            raise ConfigError(problem)
    counts = {
        key: OutcomeCounts.total(c.counts[key] for c in cohorts if key in c.counts)._replace(
            sums=()
        )
        for key in sorted({key for cohort in cohorts for key in cohort.counts})
    }
    whole = counts[WHOLE]
    if problem := too_many_undated(whole):
        raise ConfigError(f"In the baseline, {problem}. Fill them in, or leave out `known_at`.")
    if not (found := separation_of(scale, whole)):
        raise ConfigError(
            "The baseline needs both goods and bads with a score, but has "
            f"{sum(whole.goods[:-1]):,} goods and {sum(whole.bads[:-1]):,} bads in "
            f"{whole.rows:,} rows. Check the outcome column, or choose more rows."
        )
    if round(found.auc, 9) < 0.5:
        other = "safer" if scale.higher_is_riskier else "riskier"
        raise ConfigError(
            f"The baseline's AUC is {found.auc:.3f}, which is under 0.5, so the score runs the "
            f"other way. Set higher_score to {other}, or check that 1 means bad."
        )
    return OutcomeReference(scale, counts, definition)


def too_many_undated(counts: OutcomeCounts) -> str | None:
    bads = sum(counts.bads) + counts.undated
    if counts.undated and counts.undated >= _UNDATED_SHARE * bads:
        return f"{counts.undated:,} of {bads:,} bads have no `known_at`"
    return None


def refuse_immature(outcome: Outcome, periods: Sequence[Period], today: date) -> None:
    """A young baseline has too few bads, and every cohort would then look worse."""
    if periods and outcome.wait.is_pending(last := periods[-1], today):
        raise ConfigError(
            f"The outcomes of {last} mature only on {outcome.wait.matures_on(last)}. "
            f"End the baseline at {outcome.wait.newest_matured(last, today)} or earlier. Or "
            "leave `outcome` out for now, and add it then with `psi baseline extend`."
        )


def serving(outcome: Outcome, score: str, versions: Sequence[Baseline]) -> Baseline | None:
    """The version whose outcomes a cohort is judged against.

    `versions` are the one that governs it, then those listed later. One that extends it serves
    too. None if its model has been replaced, and never had outcomes.
    """
    own, last = versions[0], versions[-1]
    for baseline in versions:
        if (its := baseline.outcomes) and its.definition == outcome.definition:
            is_alike = _score_of(baseline, its.score) == _score_of(own, its.score)
            if is_alike and (its.score == score or baseline is not last):
                return baseline
    if _score_of(own, score) != _score_of(last, score):
        return None
    problem = f"Baseline {last.version} has no outcomes"
    if last.outcomes:
        before = last.outcomes.definition
        key = next((key for key, now in outcome.definition.items() if before[key] != now), "score")
        changed = "`horizon` or `known_at`" if key == "horizon" else f"`{key}`"
        problem = f"outcome: {changed} has changed since baseline {last.version} counted outcomes"
    raise ConfigError(
        f"{problem}. Count them with `psi baseline extend {last.monitor} {last.version} "
        "--version NEW`, and list the new version under `baselines`."
    )


def _score_of(baseline: Baseline, score: str) -> tuple[object, object]:
    return baseline.bins.get(score), baseline.profile.histograms[WHOLE].get(score)
