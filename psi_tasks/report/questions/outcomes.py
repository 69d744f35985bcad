"""Whether the model still works, by the newest cohort whose outcomes have matured."""

from psi_tasks.core.checks import kind_of
from psi_tasks.core.outcome_results import OutcomeResult
from psi_tasks.core.periods import Period
from psi_tasks.core.words import clipped, counted
from psi_tasks.report.cohorts import figures, reasons
from psi_tasks.report.dossier import Dossier
from psi_tasks.report.questions.answer import LONGEST, MOST, Answer, Item
from psi_tasks.report.wording import address

_SAID = {"ok": "Yes", "warn": "In doubt", "alert": "No", "inconclusive": "Cannot tell"}
_FAILING = ("alert", "warn")


def of_outcomes(dossier: Dossier) -> Answer:
    if not dossier.matured:
        return _unanswered(dossier)
    newest = dossier.matured[-1].run
    cohort, (whole, *parts) = newest.period, newest.results
    failing = [result for result in parts if result.status in _FAILING]
    failing.sort(key=lambda result: (_FAILING.index(result.status), -result.rows))
    status: str = whole.status if whole.status in _SAID else "blind"
    said = _SAID.get(status, "Not known")
    if failing and status in ("ok", "inconclusive"):
        status, said = failing[0].status, "Not everywhere"
    text = f"{said}, by the cohort of {cohort}."
    if failing:
        text += f" It fails in {counted(len(failing), 'segment')}."
    if unsure := [r for r in parts if r.rows and r.status not in ("ok", *_FAILING)]:
        text += f" Cannot tell in {counted(len(unsure), 'segment')}."
    if stale := _staleness(dossier, cohort):
        status, text = "alert" if status == "alert" else "blind", f"{text} {stale}"
    items = [_item("All rows", whole, figures(whole))]
    items += [_item(r.segment, r, f"{r.rows / whole.rows:.1%} of rows.") for r in failing]
    return Answer(status, text, items[:MOST])


def _item(name: str, result: OutcomeResult, facts: str) -> Item:
    failed = ", ".join(kind_of(check).label for check in result.checks)
    why = f"Failed: {failed}." if failed else clipped(reasons(result), LONGEST)
    link = address(segment=result.segment, cohort=result.period)
    return Item(name, f"{facts} {why}".strip(), link, "outcomes")


def _staleness(dossier: Dossier, cohort: Period) -> str:
    if not dossier.monitor.outcome:
        return "This is out of date: outcomes are no longer counted."
    if (due := _due(dossier)) and due > cohort:
        return f"This is out of date: cohorts up to {due} have matured, and have no result."
    return ""


def _unanswered(dossier: Dossier) -> Answer:
    if not (outcome := dossier.monitor.outcome):
        return Answer(None, "Not measured: this monitor has no outcomes, and PSI cannot tell.")
    if due := _due(dossier):
        return Answer("blind", f"Not known: cohorts up to {due} have matured, and have no result.")
    first = [f" The first will on {outcome.wait.matures_on(p)}." for p in dossier.periods[:1]]
    return Answer("pending", f"Not known yet: no cohort has matured.{''.join(first)}")


def _due(dossier: Dossier) -> Period | None:
    """The newest of the report's periods that had matured when its last one ended."""
    if not ((outcome := dossier.monitor.outcome) and dossier.current):
        return None
    periods = [revision.run.period for revision in dossier.current if revision.run.rows]
    end = dossier.current[-1].run.period.end
    return max((p for p in periods if not outcome.wait.is_pending(p, end)), default=None)
