"""Findings and runs, laid out for reading."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from psi_tasks.cli.output import number, print_table
from psi_tasks.core.checks import CHECKS
from psi_tasks.core.findings import Finding, worst_first
from psi_tasks.core.runs import Evaluation

if TYPE_CHECKING:
    from psi_tasks.method.results import Result

_MOST_SEGMENT_ROWS = 20
_PERIOD_HEADERS = (
    *("feature", "segment", ">PSI", ">vs baseline", ">last", ">vs last", ">points"),
    *(">score moves", "status", "why"),
)


def print_period(evaluation: Evaluation, results: Sequence["Result"], everything: bool) -> None:
    """The whole population's findings, then the segments' that need attention, or all of them."""
    run = evaluation.run
    by_finding = {id(result.finding): result for result in results}
    findings = worst_first(result.finding for result in results)
    whole, parts = [f for f in findings if not f.segment], [f for f in findings if f.segment]
    shown = parts if everything else _segment_news(parts)[:_MOST_SEGMENT_ROWS]
    usual = f" (usual {run.usual_rows:,.0f})" if run.usual_rows else ""
    revision = results[0].revision if results else None
    print_table(
        f"{run.monitor} {run.period}: {run.status}. {run.rows:,} rows{usual}, "
        f"baseline {run.baseline}, {f'revision {revision}' if revision else 'not stored'}",
        _PERIOD_HEADERS,
        (
            [
                f.feature,
                f.segment,
                number(f.psi),
                number(f.psi_vs_baseline if f.reference != "baseline" else None),
                number(by_finding[id(f)].last_psi),
                number(by_finding[id(f)].psi_vs_previous),
                number(f.score_shift, "+.1f"),
                number(None if f.band == "stable" else f.associated_shift, "+.3g"),
                f.status,
                f.explain(movers=2),
            ]
            for f in (*whole, *shown)
        ),
    )
    for line in filter(None, (f.describe_scores(run.rules["cutoff"]) for f in whole)):
        print(f"{line}\n")
    if len(shown) < len(parts):
        print(
            f"{len(parts) - len(shown):,} more segment results: `psi results --all` shows them.\n"
        )
    if failed := [outcome for outcome in evaluation.expectations if not outcome.passed]:
        print_table(
            "Failed expectations",
            ["expectation", "severity", "why"],
            ([o.name, "critical" if o.critical else "warning", o.detail] for o in failed),
        )


def print_side_by_side(in_force: Evaluation, draft: Evaluation) -> None:
    sides = [{f.feature: f for f in e.findings if not f.segment} for e in (in_force, draft)]
    rows = []
    for name in sides[0] | sides[1]:
        cells = [(number(s[name].psi), s[name].status) if name in s else ("", "") for s in sides]
        rows.append([name, *cells[0], *cells[1]])
    run, old, new = in_force.run, in_force.run.baseline, draft.run.baseline
    print_table(
        f"{run.monitor} {run.period}: {old} (in force) beside {new} (draft), not stored",
        ["feature", f">{old} PSI", "status", f">{new} PSI", "status"],
        rows,
    )


def print_findings(title: str, findings: Iterable[Finding]) -> None:
    print_table(
        title,
        ["feature", ">PSI", "band", "status", ">p-value", "why"],
        (
            [f.feature, number(f.psi), f.band, f.status, number(f.p_value, ".2g"), f.explain(2)]
            for f in worst_first(findings)
        ),
    )


def print_bins(finding: Finding) -> None:
    print_table(
        f"{finding.feature} {finding.segment}".strip(),
        ["bin", ">expected", ">actual", ">expected share", ">actual share", ">contribution"],
        (
            [
                b.label,
                f"{b.expected_count:,.10g}",
                f"{b.actual_count:,}",
                f"{b.expected_share:.2%}",
                f"{b.actual_share:.2%}",
                f"{b.contribution:.6f}",
            ]
            for b in finding.bins
        ),
    )


HISTORY_HEADERS = ["period", ">rows", "baseline", "status", ">top PSI", "needs attention"]


def history_row(evaluation: Evaluation, feature: str | None = None) -> list[object]:
    """A period in one line: all of it, or one feature's part."""
    run = evaluation.run
    findings = [f for f in evaluation.findings if feature in (None, f.feature)]
    whole = worst_first(f for f in findings if not f.segment)
    shared = [name for f in whole[:1] for name in f.failed_checks if CHECKS[name].scope == "period"]
    names = _few([*shared, *(f.feature for f in whole if f.is_news)])
    if in_segments := len(_segment_news(findings)):
        names.append(f"{in_segments} in segments")
    top = max((f.psi for f in whole if f.psi is not None), default=None)
    status = whole[0].status if whole else ""
    return [run.period, f"{run.rows:,}", run.baseline, status, number(top), ", ".join(names)]


def _few(names: list[str]) -> list[str]:
    return names if len(names) <= 4 else [*names[:3], f"{len(names) - 3} more"]


def _segment_news(findings: Iterable[Finding]) -> list[Finding]:
    """A segment with no PSI at all says the same of every feature, so it is listed once."""
    news: dict[tuple[str, str | None], Finding] = {}
    for f in findings:
        if f.segment and f.is_news:
            news.setdefault((f.segment, f.note or f.feature), f)
    return list(news.values())
