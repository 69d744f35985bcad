"""The verdict in plain words. How bad each thing is, `alerts.health` says."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from psi_tasks.alerts.health import LEVELS, Level, level_of
from psi_tasks.alerts.incidents import Condition, Key
from psi_tasks.alerts.observing import observe_cohort
from psi_tasks.core.checks import EXPECTATION, kind_of
from psi_tasks.core.findings import Finding, worst_first
from psi_tasks.core.profile import WHOLE
from psi_tasks.core.references import IN_WORDS
from psi_tasks.core.runs import Evaluation, Run
from psi_tasks.core.words import counted, few
from psi_tasks.report.dossier import Dossier
from psi_tasks.report.wording import is_mix, psi_of

_Wrong = Mapping[Key, Condition]


class Point(NamedTuple):
    """One thing to say: in a few words, as a headline, and then in detail."""

    level: Level
    headline: str
    detail: str


class Verdict(NamedTuple):
    level: Level
    headline: str
    #: Worst first.
    points: Sequence[Point]

    @classmethod
    def of(cls, points: Sequence[Point]) -> Self:
        ranked = sorted(points, key=lambda point: LEVELS.index(point.level))
        return cls(ranked[0].level, ranked[0].headline, ranked)


def verdict(dossier: Dossier, latest: Evaluation | None, wrong: _Wrong) -> Verdict:
    """`wrong` is what the latest period shows."""
    # An open incident's severity stands, as a run of schema 0001 did not store how grave it was.
    wrong = {key: dossier.health.wrong.get(key, condition) for key, condition in wrong.items()}
    how = "No result is stored. Use `psi run` or `psi backfill`."
    points = (
        list(_of_period(dossier, latest, wrong)) if latest else [Point("blind", "No results", how)]
    )
    earlier = {key: c for key, c in dossier.health.wrong.items() if key not in wrong}
    if dossier.matured and dossier.monitor.outcome:
        cohort = dossier.matured[-1].run
        judged = observe_cohort(cohort).wrong
        failed = {key: c for key, c in judged.items() if not kind_of(key.check).blinds}
        points[:0] = _of_outcomes(failed, str(cohort.period))
        earlier = {key: c for key, c in {**judged, **earlier}.items() if key not in failed}
    problems = replace(dossier.health, wrong=earlier).problems
    points += [Point("blind", problem.headline, problem.detail) for problem in problems]
    if still := {key: c for key, c in earlier.items() if not kind_of(key.check).blinds}:
        many = counted(len(still), "incident")
        detail = f"{many} not yet seen to recover."
        points.append(Point(level_of(still), f"{many} still open", detail))
    return Verdict.of(points)


def _of_outcomes(failed: _Wrong, cohort: str) -> Iterator[Point]:
    if failed:
        segments = counted(len({key.segment for key in failed} - {WHOLE}), "segment")
        overall = [kind_of(key.check).label for key in failed if not key.segment]
        where = "" if overall else f", in {segments}"
        what = overall or list(dict.fromkeys(kind_of(key.check).label for key in failed))
        headline = f"Outcomes are not as expected for {cohort}{where}"
        yield Point(level_of(failed), headline, f"Outcomes of {cohort}{where}: {few(what, 4)}.")


def _of_period(dossier: Dossier, latest: Evaluation, wrong: _Wrong) -> Iterator[Point]:
    period = str(latest.run.period)
    if latest.run.evidence.closed:
        yield Point("ok", f"{period} was closed", "Its rows move no incident.")
        return
    if not latest.run.rows:
        detail = f"The source had no rows for {period}, so nothing is known about drift."
        yield Point(level_of(wrong), f"No data for {period}", detail)
        return
    whole = worst_first(f for f in latest.findings if not f.segment)
    yield from _of_drift(whole, dossier.monitor.score, latest.run)
    yield from _of_references(whole, period)
    if broken := [f for f in whole if f.psi is None]:
        many = counted(len(broken), "feature")
        detail = f"Not measured: {few([f.feature for f in broken])}. {broken[0].note}"
        yield Point("blind", f"{many} could not be measured in {period}", detail)
    yield from _of_data({key: c for key, c in wrong.items() if not key.segment}, period)
    yield from _of_segments({key: c for key, c in wrong.items() if key.segment}, period)


def _of_drift(whole: Sequence[Finding], score: str | None, run: Run) -> Iterator[Point]:
    period = str(run.period)
    sizes: dict[Level, str] = {"alert": "major", "warn": "moderate"}
    for level, size in sizes.items():
        if found := [f for f in whole if f.drifted and f.status == level]:
            found.sort(key=lambda f: f.feature != score)
            mixes = [f.feature for f in found if is_mix(run, f.feature)]
            others = [f.feature for f in found if f.feature not in (score, *mixes)]
            named = ["the score"] if found[0].feature == score else []
            named += [counted(len(others), "feature")] if len(others) > 1 else others
            named += [f"the mix of {few(mixes, 2)}"] if mixes else []
            headline = f"A {size} shift in {' and '.join(named)} in {period}"
            yield Point(level, headline, f"{size.title()} shift: {_with_psi(found)}.")
    if unsure := [f for f in whole if f.band in ("moderate", "major") and not f.drifted]:
        detail = f"Over a threshold, but within sampling noise: {_with_psi(unsure)}."
        yield Point("inconclusive", f"Too few rows to tell in {period}", detail)
    if blind := [f for f in whole if f.note and f.psi is not None]:
        detail = f"Cannot be judged: {few([f.feature for f in blind])}. {blind[0].note}"
        yield Point("inconclusive", f"{counted(len(blind), 'feature')} cannot be judged", detail)
    if stable := [f for f in whole if f.band == "stable" and not f.note]:
        part = f"{len(stable):,} of {counted(len(whole), 'feature')}"
        among = ", including the score" if any(f.feature == score for f in stable) else ""
        detail = f"PSI below the warning level{_against(stable)}: {part}{among}."
        yield Point("ok", f"Stable in {period}", detail)


def _against(findings: Sequence[Finding]) -> str:
    kinds = sorted({f.reference for f in findings})
    return "" if kinds == ["baseline"] else f" against {' or '.join(IN_WORDS[k] for k in kinds)}"


def _of_references(whole: Sequence[Finding], period: str) -> Iterator[Point]:
    """A moving reference hides slow drift, so what it calls stable is set beside the baseline."""
    calm = [f for f in whole if f.band == "stable" and (f.psi_vs_baseline or 0) >= f.warn_at]
    if calm:
        calm.sort(key=lambda f: -(f.psi_vs_baseline or 0))
        detail = f"Stable, but away from the baseline: {_with_psi(calm, 2)}."
        yield Point("ok", f"Stable in {period}", detail)


def _of_data(wrong: _Wrong, period: str) -> Iterator[Point]:
    by_check: dict[str, dict[Key, Condition]] = defaultdict(dict)
    for key, condition in wrong.items():
        if key.check not in ("psi", "error"):
            by_check[kind_of(key.check).name][key] = condition
    for name, found in by_check.items():
        if name == "expectations":
            names = [key.check.removeprefix(EXPECTATION) for key in found]
            detail = f"Failed expectations: {few(names, 2)}."
        else:
            what = few([key.feature or condition.summary for key, condition in found.items()], 4)
            detail = f"Data check failed ({kind_of(name).label}): {what}."
        yield Point(level_of(found), f"The data needs a look in {period}", detail)


def _of_segments(wrong: _Wrong, period: str) -> Iterator[Point]:
    if broken := {key: c for key, c in wrong.items() if key.check == "error"}:
        detail = f"Segments not measured: {few([key.segment for key in broken])}."
        yield Point(level_of(broken), f"Segments could not be measured in {period}", detail)
    changed = {key: c for key, c in wrong.items() if key not in broken}
    keys: dict[str, list[Key]] = defaultdict(list)
    for key in sorted(changed, key=lambda key: changed[key].severity != "alert"):
        keys[key.segment].append(key)
    if names := [f"{segment} ({_extent(its)})" for segment, its in keys.items()]:
        headline = f"A change in {counted(len(names), 'segment')} in {period}"
        yield Point(level_of(changed), headline, f"Segments that need a look: {few(names)}.")


def _extent(keys: Sequence[Key]) -> str:
    features = {key.feature for key in keys if key.feature}
    return counted(len(features), "feature") if features else kind_of(keys[0].check).label


def _with_psi(findings: Sequence[Finding], most: int = 4) -> str:
    return few([f"{f.feature} ({psi_of(f)})" for f in findings], most)
