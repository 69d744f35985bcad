"""Whether the score moved, and which inputs moved it."""

from collections.abc import Sequence
from itertools import accumulate

from psi_tasks.core.baseline import Baseline
from psi_tasks.core.findings import Finding, worst, worst_first
from psi_tasks.core.profile import WHOLE, Scores
from psi_tasks.core.references import IN_WORDS
from psi_tasks.core.runs import Evaluation, Run
from psi_tasks.core.words import clipped, counted, few
from psi_tasks.report.dossier import Dossier
from psi_tasks.report.questions.answer import LONGEST, MOST, Answer, Item
from psi_tasks.report.wording import (
    address,
    is_learned,
    is_mix,
    moves,
    psi_of,
    reference_of,
    score_decimals,
    signed,
    why,
)

#: Under this, a score that moved is no likelier to have risen than to have fallen.
_SLIGHT_LEAN = 0.02

_RANKED = "The order is only a ranking: it also blames inputs that are correlated with the cause."
_UNRANKED = "A shift alone does not show what moved the score."


def of_score(dossier: Dossier, latest: Evaluation) -> Answer:
    name, period = dossier.monitor.score, str(latest.run.period)
    score = next((f for f in latest.findings if (f.segment, f.feature) == (WHOLE, name)), None)
    if not score:
        return Answer(None, f"No score was watched in {period}.")
    if score.psi is None:
        return Answer("blind", f"Not known: {score.note}")
    if score.drifted:
        said = f"Yes, {_direction(score)}a {score.band} shift"
    elif score.band == "stable" and not score.note:
        said = "Not as far as its warning level"
    else:
        said = "Cannot tell"
    if score.reference != "baseline":
        said += f", against {IN_WORDS[score.reference]}"
    baseline = dossier.baselines[latest.run.baseline]
    learned = "learned: " if is_learned(baseline, score) else ""
    limits = f"{learned}warning at {score.warn_at:.3g}, alert at {score.alert_at:.3g}"
    facts = f"{psi_of(score)} ({limits}). {reference_of(score)} {why(score)}"
    item = Item(
        score.feature, " ".join(facts.split()), address(feature=score.feature, period=period)
    )
    return Answer(score.status, f"{said}.{_level(score, baseline, latest.run)}", [item])


def _level(score: Finding, baseline: Baseline, run: Run) -> str:
    """The mean score and the share at the cut-off, beside the baseline's where it has them."""
    if score.mean_score is None:
        return ""
    before, form = baseline.scores or Scores(), f".{score_decimals(baseline)}f"
    said = f" The mean is {score.mean_score:{form}}"
    if before.mean_score is not None:
        said += f" (baseline {before.mean_score:{form}})"
    if score.share_at_cutoff is not None:
        said += f", and {score.share_at_cutoff:.1%} are at or above {run.rules['cutoff']:g}"
        if before.share_at_cutoff is not None and baseline.cutoff == run.rules["cutoff"]:
            said += f" (baseline {before.share_at_cutoff:.1%})"
    return f"{said}."


def _direction(score: Finding) -> str:
    """By the chance that a row now outranks one of the reference. Categories have no order."""
    ranges = [b for b in score.bins if b.kind == "range"]
    before, after = sum(b.expected_count for b in ranges), sum(b.actual_count for b in ranges)
    if not (before and after):
        return ""
    up_to = accumulate(b.expected_count for b in ranges)
    beaten = (
        b.actual_count * (n - b.expected_count / 2) for b, n in zip(ranges, up_to, strict=True)
    )
    lean = sum(beaten) / before / after - 0.5
    if abs(lean) < _SLIGHT_LEAN:
        return "in shape more than in level: "
    return "up: " if lean > 0 else "down: "


def of_inputs(dossier: Dossier, latest: Evaluation) -> Answer:
    inputs = [
        f
        for f in latest.findings
        if not (f.segment or f.feature == dossier.monitor.score or is_mix(latest.run, f.feature))
    ]
    if not inputs:
        return Answer(None, "This monitor watches no inputs.")
    moved = worst_first(f for f in inputs if f.drifted)
    text = f"{len(moved) or 'None'} of {counted(len(inputs), 'input')} shifted."
    if unsure := [f for f in inputs if not f.drifted and (f.band != "stable" or f.note)]:
        text += f" Cannot tell for {few([f.feature for f in unsure])}."
    if failed := [f.feature for f in inputs if f.is_news and f.psi is not None and not f.drifted]:
        text += f" A data check failed for {few(failed)}."
    if ranks := any(f.associated_shift is not None for f in inputs):
        moved = _by_associated_shift(inputs, latest, dossier.monitor.score)
    if moved:
        text += f" {_RANKED if ranks else _UNRANKED}"
    decimals, period = score_decimals(dossier.baselines[latest.run.baseline]), latest.run.period
    items = [
        Item(f.feature, _of_input(f, decimals), address(feature=f.feature, period=str(period)))
        for f in moved[:MOST]
    ]
    return Answer(worst(f.status for f in inputs), text, items)


def _by_associated_shift(
    inputs: Sequence[Finding], latest: Evaluation, score: str | None
) -> list[Finding]:
    """An input can move the score without crossing a threshold of its own."""
    has_moved = any(f.drifted for f in latest.findings if (f.segment, f.feature) == (WHOLE, score))
    level = latest.run.rules["significance"] if has_moved else -1
    real = (f for f in inputs if f.psi and (f.drifted or (f.adjusted_p_value or 0) <= level))
    return sorted(worst_first(real), key=lambda f: -abs(f.associated_shift or 0))


def _of_input(finding: Finding, decimals: int) -> str:
    facts = [psi_of(finding)]
    if finding.associated_shift is not None:
        facts.insert(0, f"goes with {signed(finding.associated_shift, decimals)} in the score")
    if finding.score_shift is not None:
        facts.append(f"{signed(finding.score_shift)} scorecard points")
    return clipped(f"{'; '.join(facts)}. {moves(finding, 1)}", LONGEST)
