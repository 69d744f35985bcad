"""What one period shows to be wrong, and how badly, by the table of checks."""

from collections.abc import Iterator, Sequence

from psi_tasks.alerts.incidents import (
    NO_DATA,
    NO_LABELS,
    OUTCOME_ERROR,
    RUN_FAILED,
    Condition,
    Key,
    Observation,
)
from psi_tasks.config import Monitor
from psi_tasks.core.checks import CHECKS, EXPECTATION, Severity, kind_of
from psi_tasks.core.findings import Check, ExpectationResult, Finding
from psi_tasks.core.outcome_results import CohortRun
from psi_tasks.core.profile import WHOLE, column_of
from psi_tasks.core.references import IN_WORDS
from psi_tasks.core.runs import Evaluation

#: A segment with fewer rows goes to the digest.
_FEWEST_TO_PAGE = 100
_ON_THE_MODEL = [k.name for k in CHECKS.values() if k.scope == "cohort" and not k.blinds]


def observe(
    findings: Sequence[Finding],
    expectations: Sequence[ExpectationResult] = (),
    score: str | None = None,
    baseline: str = "",
) -> Observation:
    if not any(f.rows for f in findings):
        empty = {NO_DATA: _condition(Check(NO_DATA.check, "The period has no rows."))}
        return Observation(empty, distrusted=True, baseline=baseline)
    wrong: dict[Key, Condition] = {}
    unsure: set[Key] = set()
    broken = {f.feature for f in findings if f.segment == WHOLE and f.status == "error"}
    for f in (f for f in findings if f.checks or f.band != "stable"):
        for key, check in _measured(f, f.feature in broken):
            if check.failed:
                condition = _condition(check, is_score=score in (None, f.feature))
                if key.segment and f.rows < _FEWEST_TO_PAGE:
                    condition = condition._replace(pages=False)
                wrong[key] = condition._replace(psi=f.psi) if key.check == "psi" else condition
            else:
                unsure.add(key)
    for result in expectations:
        if not result.passed:
            check = Check(EXPECTATION + result.name, result.detail, grave=result.critical)
            wrong[Key(WHOLE, "", check.name)] = _condition(check)
    return Observation(
        wrong,
        unsure,
        unmeasured={(f.segment, f.feature) for f in findings if f.psi is None},
        distrusted=any(CHECKS[name].distrusts for name in findings[0].failed_checks),
        features={f.feature for f in findings},
        segments={f.segment for f in findings},
        expectations={EXPECTATION + result.name for result in expectations},
        baseline=baseline,
    )


def observe_run(evaluation: Evaluation, monitor: Monitor) -> Observation:
    """Of what the monitor watches today. A closed day shows nothing, whatever rows it has."""
    run = evaluation.run
    if run.evidence.closed:
        return Observation({}, distrusted=True, baseline=run.baseline)
    names, columns = {*monitor.feature_names, *monitor.segments}, {WHOLE, *monitor.segments}
    found = evaluation.findings
    watched = [f for f in found if f.feature in names and column_of(f.segment) in columns]
    return observe(watched or found, evaluation.expectations, monitor.score, run.baseline)


def observe_failure(reason: str) -> Observation:
    return Observation({RUN_FAILED: _condition(Check(RUN_FAILED.check, reason))}, distrusted=True)


def observe_cohort(cohort: CohortRun) -> Observation:
    """A result that is not `ok`, `warn` or `alert` is no evidence that any check now passes."""
    whole = cohort.whole
    if whole.status == "error":
        return observe_outcome_failure(whole.note or "")
    wrong: dict[Key, Condition] = {}
    unsure: set[Key] = set()
    if whole.status == "no_data":
        wrong[NO_LABELS] = _condition(Check(NO_LABELS.check, whole.note or ""))
    for result in cohort.results:
        keys = {name: Key(result.segment, "", name) for name in _ON_THE_MODEL}
        if result.status not in ("ok", "warn", "alert"):
            unsure.update(keys.values())
        unsure.update(keys[check.name] for check in result.material)
        wrong |= {keys[check.name]: _condition(check) for check in result.material if check.failed}
    segments = {result.segment for result in cohort.results}
    return Observation(
        wrong, unsure, features={"outcome"}, segments=segments, baseline=cohort.baseline
    )


def observe_outcome_failure(reason: str) -> Observation:
    return Observation({OUTCOME_ERROR: _condition(Check(OUTCOME_ERROR.check, reason))})


def _measured(f: Finding, broken: bool) -> Iterator[tuple[Key, Check]]:
    """All that is material in a finding, its drift and its error included, by incident."""
    if f.status == "error" and f.segment == WHOLE:
        yield Key(WHOLE, f.feature, "error"), Check("error", f.note or "", grave=True)
    elif f.status == "error" and not broken:
        yield Key(f.segment, "", "error"), Check("error", f.note or "")
    if f.band != "stable":
        major = f.band == "major"
        summary = f"PSI {f.psi or 0:.3f}, at or over {f.alert_at if major else f.warn_at:.4g}"
        if f.reference != "baseline":
            summary += (
                f", against {IN_WORDS[f.reference]} ({f.psi_vs_baseline:.3f} against baseline)"
            )
        elif f.reference_note:
            summary += f"; {f.reference_note}"
        yield Key(f.segment, f.feature, "psi"), Check("psi", summary, f.drifted, major)
    for check in f.checks:
        if check.name != "expectations":  # Each of them is an incident by itself.
            scope = CHECKS[check.name].scope
            segment = WHOLE if scope == "period" else f.segment
            yield Key(segment, f.feature if scope == "feature" else "", check.name), check


def _condition(check: Check, is_score: bool = False) -> Condition:
    kind = kind_of(check.name)
    severity: Severity = "alert" if check.grave else kind.severity
    wakes = kind.pages == "always" or (kind.pages == "score" and is_score)
    return Condition(severity, wakes and severity == "alert", check.detail)
