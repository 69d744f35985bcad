"""What today's monitor file means for a period that is already stored."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Literal

from psi_tasks.core.digests import rules_differ
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import Profile, column_of
from psi_tasks.core.runs import Evaluation, History, Holding, Run
from psi_tasks.method import moving, stored_rules
from psi_tasks.method.evaluation import Counted, Scan, evaluation_of
from psi_tasks.method.plan import Plan
from psi_tasks.method.usual import is_shut

Need = Literal["count", "judge", "nothing"]


def keeping(plan: Plan, stored: Run, held: Holding) -> Plan:
    """With the features and segments that a stored run counted, and the monitor has dropped."""
    monitor, baseline = plan.monitor, plan.baseline
    dropped = {
        name: stored_rules.as_feature(own)
        for name, own in stored.rules["features"].items()
        if name in held.features and name in baseline.bins and name not in monitor.feature_names
    }
    columns = [c for c in baseline.segment_columns if c in held.segments - {*monitor.segments}]
    if not (dropped or columns):
        return plan
    wider = {"features": monitor.features | dropped, "segments": (*monitor.segments, *columns)}
    return replace(plan, monitor=monitor.model_copy(update=wider))


def need(plan: Plan, stored: Run, held: Holding) -> Need:
    """What a backfill must do. A period that was incomplete may have been loaded since."""
    unsettled = held.errors or stored.evidence.incomplete or not stored.rows
    if unsettled or stored.scope_digest != plan.scope_digest:
        return "count"
    if not rules_differ(stored.rules, plan.rules):
        return "nothing"
    return "judge" if _counts_suffice(plan, stored) else "count"


def reference_changed(
    plan: Plan, period: Period, history: History, recounted: Collection[Period]
) -> bool:
    """Whether a period of its moving references was counted after it, or is about to be."""
    closed, entries = partial(is_shut, plan.monitor, history.closed_weekdays), history.entries
    return any(
        p in recounted or (p in entries and entries[p].scanned_at > entries[period].confirmed_at)
        for reference in plan.references
        for p in moving.periods_of(reference, period, closed)
    )


def _counts_suffice(plan: Plan, stored: Run) -> bool:
    old, new = stored.rules, plan.rules
    # A run of schema 0001 did not keep how many rows were beyond the limits.
    knows_limits = stored.evidence.selection or all(
        old["features"][name]["out_of_range"] == own["out_of_range"]
        for name, own in new["features"].items()
    )
    ran_expectations = all(old["expectations"].get(n) == r for n, r in plan.expectations.items())
    counted = {
        own["reference"] for own in [*old["features"].values(), *(old["mix"] or {}).values()]
    }
    has_references = all(
        reference.name in counted
        and all(old["features"][name]["reference"] == reference.name for name in names)
        for reference, names in plan.references.items()
    )
    same = all(old[key] == new[key] for key in ("calendar", "cutoff"))
    return bool(knows_limits) and ran_expectations and has_references and same


def can_judge_again(plan: Plan, stored: Run) -> bool:
    """Whether the rules or a reference may have changed, for counts in the plan's bins."""
    changed = rules_differ(stored.rules, plan.rules) or bool(plan.references)
    return stored.baseline_digest == plan.baseline.digest and changed


def judged_again(plan: Plan, stored: Evaluation, profile: Profile, now: datetime) -> Evaluation:
    """A stored run's counts under today's rules. It keeps its statements and its scope."""
    run = stored.run
    plan = _confined(plan, run, profile)
    in_use = {reference.name for reference in plan.references}
    references = {name: its for name, its in profile.references.items() if name in in_use}
    profile = replace(profile, references=references)
    results = [result for result in stored.expectations if result.name in plan.expectations]
    scan = Scan(run.sql, now, 0)
    counted = Counted(run.period, profile, results, run.usual_rows, run.evidence, scan)
    again = evaluation_of(run.monitor, plan, counted)
    return replace(again, run=replace(again.run, scope_digest=run.scope_digest))


def _confined(plan: Plan, stored: Run, counted: Profile) -> Plan:
    """Without what the monitor has gained since the run, which its counts cannot answer."""
    monitor, had = plan.monitor, stored.rules["features"]
    columns = {*map(column_of, counted.rows), *counted.segment_errors}
    narrower = {
        "cutoff": stored.rules["cutoff"],
        "score": monitor.score if monitor.score in had else None,
        "features": {name: own for name, own in monitor.features.items() if name in had},
        "segments": tuple(column for column in monitor.segments if column in columns),
    }
    ran = {name: r for name, r in stored.rules["expectations"].items() if name in plan.expectations}
    return replace(plan, monitor=monitor.model_copy(update=narrower), expectations=ran)
