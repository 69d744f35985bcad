"""The verdict in plain words. It is `ok` only when nothing is wrong, unknown, missing or late."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from psi_tasks.alerts.incidents import RUN_FAILED
from psi_tasks.core.findings import Finding, worst_first
from psi_tasks.core.runs import Evaluation
from psi_tasks.report.dossier import Dossier, Survey, spans

#: `blind`: drift could be going unseen or untold.
Level = Literal["alert", "blind", "warn", "inconclusive", "ok"]
LEVELS: tuple[Level, ...] = ("alert", "blind", "warn", "inconclusive", "ok")

#: Each status's symbol and name. The shapes differ, so that no reader depends on colour.
MARKS = {
    "alert": ("▲", "Alert"),
    "warn": ("◆", "Warning"),
    "inconclusive": ("○", "Inconclusive"),
    "ok": ("✓", "Stable"),
    "no_data": ("∅", "No data"),
    "error": ("✕", "Error"),
    "missing": ("?", "Not run"),
    "blind": ("?", "Not known"),
}
CHECKS = {
    "missing_rate": "missing values",
    "out_of_range": "values out of range",
    "unseen_categories": "new categories",
    "volume": "row count",
    "expectations": "expectations",
    "unseen_segment": "new segment",
    "absent_segment": "absent segment",
}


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


def verdict(dossier: Dossier, latest: Evaluation | None, survey: Survey) -> Verdict:
    points = [*(_of_period(dossier, latest, survey) if latest else ()), *_of_monitoring(dossier)]
    if not latest:
        how = "Use `psi run` or `psi backfill`."
        points.insert(0, Point("blind", "No results", f"No result is stored. {how}"))
    elif all(point.level == "ok" for point in points) and (still := dossier.open_incidents):
        many = counted(len(still), "incident")
        points.append(Point("warn", f"{many} still open", f"{many} not yet seen to recover."))
    points.sort(key=lambda point: LEVELS.index(point.level))
    return Verdict(points[0].level, points[0].headline, points)


def _of_period(dossier: Dossier, latest: Evaluation, survey: Survey) -> Iterator[Point]:
    period = latest.run.period
    if not latest.run.rows:
        detail = f"The source had no rows for {period}, so nothing is known about drift."
        yield Point("blind", f"No data for {period}", detail)
        return
    whole = worst_first(f for f in latest.findings if not f.segment)
    yield from _of_drift(whole, dossier.monitor.score, str(period))
    if broken := [f for f in whole if f.psi is None]:
        many = counted(len(broken), "feature")
        detail = f"Not measured: {_few([f.feature for f in broken])}. {broken[0].note}"
        yield Point("blind", f"{many} could not be measured in {period}", detail)
    yield from _of_data(latest, whole)
    yield from _of_segments(latest, survey)


def _of_drift(whole: Sequence[Finding], score: str | None, period: str) -> Iterator[Point]:
    sizes: dict[Level, str] = {"alert": "major", "warn": "moderate"}
    for level, size in sizes.items():
        if found := [f for f in whole if f.drifted and f.status == level]:
            found.sort(key=lambda f: f.feature != score)
            others = [f.feature for f in found if f.feature != score]
            named = ["the score"] * (len(found) - len(others))
            named += [counted(len(others), "feature")] if len(others) > 1 else others
            headline = f"A {size} shift in {' and '.join(named)} in {period}"
            yield Point(level, headline, f"{size.title()} shift: {_with_psi(found)}.")
    if unsure := [f for f in whole if f.band in ("moderate", "major") and not f.drifted]:
        detail = f"Over a threshold, but within sampling noise: {_with_psi(unsure)}."
        yield Point("inconclusive", f"Too few rows to tell in {period}", detail)
    if stable := [f for f in whole if f.band == "stable"]:
        part = f"{len(stable):,} of {counted(len(whole), 'feature')}"
        among = ", including the score" if any(f.feature == score for f in stable) else ""
        yield Point("ok", f"Stable in {period}", f"PSI below the warning level: {part}{among}.")


def _of_data(latest: Evaluation, whole: Sequence[Finding]) -> Iterator[Point]:
    headline = f"The data needs a look in {latest.run.period}"
    failed: dict[str, list[tuple[str, str]]] = {}
    for finding in whole:
        for check in finding.checks:
            if check.failed and check.name != "expectations":
                failed.setdefault(check.name, []).append((finding.feature, check.detail))
    for name, found in failed.items():
        features, details = zip(*found, strict=True)
        what = details[0] if name == "volume" else _few(features, 4)
        yield Point("warn", headline, f"Data check failed ({CHECKS.get(name, name)}): {what}.")
    if names := [outcome.name for outcome in latest.outcomes if not outcome.passed]:
        yield Point("warn", headline, f"Failed expectations: {_few(names, 2)}.")


def _of_segments(latest: Evaluation, survey: Survey) -> Iterator[Point]:
    period = latest.run.period
    flagged = {
        name: summary
        for name, by_period in survey.segments.items()
        if (summary := by_period.get(period)) and summary.flagged
    }
    if broken := [name for name, s in flagged.items() if not s.rows and s.status == "error"]:
        detail = f"Segments not measured: {_few(broken)}."
        yield Point("blind", f"Segments could not be measured in {period}", detail)
    ranked = sorted(flagged.items(), key=lambda s: (s[1].status != "alert", -s[1].flagged))
    if names := [f"{n} ({counted(s.flagged, 'feature')})" for n, s in ranked if n not in broken]:
        headline = f"A change in {counted(len(names), 'segment')} in {period}"
        yield Point("warn", headline, f"Segments that need a look: {_few(names)}.")


def _of_monitoring(dossier: Dossier) -> Iterator[Point]:
    if any(incident.key == RUN_FAILED for incident in dossier.open_incidents):
        detail = "The last run failed. The incidents say why."
        yield Point("blind", "The last run failed", detail)
    if late := dossier.overdue:
        many = counted(len(late), "period")
        detail = f"Out of date: no result yet for {_few(spans(late))} ({many})."
        yield Point("blind", f"Out of date: {many} overdue", detail)
    if gaps := dossier.gaps:
        many = counted(len(gaps), "period")
        detail = f"Never evaluated: {_few(spans(gaps))} ({many})."
        yield Point("blind", f"Incomplete: {many} never evaluated", detail)
    if dossier.undelivered:
        many = counted(dossier.undelivered, "message")
        yield Point("blind", f"{many} not delivered", f"{many} did not reach a channel.")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _with_psi(findings: Sequence[Finding]) -> str:
    return _few([f"{f.feature} (PSI {f.psi:.3f})" for f in findings], 4)


def _few(names: Sequence[str], most: int = 3) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
