"""Timeline: what is known of a monitor's periods, from the store, the baseline and the source."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace

from psi_tasks.core.days import Census, Days
from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Entry, Evidence, History, Run
from psi_tasks.method.completeness import coverage_check, is_incomplete, volume_check
from psi_tasks.method.plan import Plan
from psi_tasks.method.usual import RECENT, Expected, Seen, Usual

#: The source is asked of at most this many earlier periods that nothing else tells of.
_LOOK_BACK, _LOOK_BACK_DAYS = 12, 28
#: A period with this share of its usual rows may be where undated rows belong.
_SHORT = 0.85


class Timeline:
    """Stored counts come first, as the source forgets.

    Counts of other rows than today's, as from before `where` was edited, are left out.
    """

    def __init__(self, plan: Plan, history: History) -> None:
        self._plan, self.history = plan, history
        self._daily = plan.monitor.period == "daily"
        self._entries = {p: e for p, e in history.entries.items() if self._chose_same_rows(e)}
        self.seen = self._known(self._entries, with_baseline=plan.fits_baseline)
        self.usual = Usual(plan.monitor, self.seen, history.accepted)
        self._undated_blamed = False
        #: The periods whose runs counted the undated rows.
        self._measured = sorted(
            p for p, e in self._entries.items() if e.evidence.undated is not None
        )

    def census_start(self, first: Period) -> Period:
        """The earliest period that the source must be asked of, to tell what is usual for this."""
        start, known = first, 0
        for back in range(1, (_LOOK_BACK_DAYS if self._daily else _LOOK_BACK) + 1):
            seen = self.seen.get(period := first.shift(-back))
            if seen and (seen.days or not seen.rows or self._daily):
                known += 1
            else:
                start = period
            if known == RECENT * (7 if self._daily else 1):
                break
        return start

    def add_census(self, census: Census, periods: Sequence[Period]) -> None:
        """Periods before the source's oldest row were purged or never were, and tell nothing."""
        begun = False
        for period in periods:
            days, known = census.days(period), self.seen.get(period)
            if known and not known.days and known.rows == sum(days):
                self.seen[period] = known._replace(days=days)
            elif not known and (begun or any(days)):
                self.seen[period] = Seen(sum(days), days, at_least=not begun)
            begun = begun or any(days)

    def expected(self, period: Period, rows: int = 0) -> Expected:
        has_past = any(seen.rows for before, seen in self.seen.items() if before < period)
        if self._plan.same_filter and not has_past:
            # The rows have moved to a table or file with no past. It is still the same population.
            others = self._known(self.history.entries, with_baseline=True)
            self.seen.update({before: seen for before, seen in others.items() if before < period})
            self.usual = Usual(self._plan.monitor, self.seen, self.history.accepted)
        return self.usual.at(period, rows)

    def evidence(
        self, period: Period, days: Days, expected: Expected, undated: int | None, is_last: bool
    ) -> Evidence:
        """`undated` is of the whole source, and `is_last` of the periods that are being counted."""
        evidence = Evidence(self._plan.selection_digest, days, expected.due, closed=expected.closed)
        if undated is None:
            return evidence
        is_newest = is_last and not any(p > period for p in self._entries)
        earlier = bisect_right(self._measured, period)
        last = self._entries[self._measured[earlier - 1]].evidence if earlier else None
        if (own := last) and self._measured[earlier - 1] == period:
            undated = undated if is_newest else min(undated, own.undated or 0)
            return replace(evidence, undated=undated, undated_before=own.undated_before)
        grown = self._share_of_undated(undated, last, sum(days), expected.rows, is_newest)
        self._undated_blamed |= grown > 0
        return replace(evidence, undated=undated, undated_before=undated - grown)

    def fault(self, period: Period, days: Days, later: "Timeline") -> str:
        """Why these rows cannot serve as a reference, if they cannot.

        Nothing comes before the source's oldest period, so `later` says which days it should have.
        """
        monitor, rows = self._plan.monitor, sum(days)
        expected = self.expected(period, rows)
        due = expected.due if expected.due.shares else later.usual.due(period)
        gap = coverage_check(monitor, period, Evidence(days=days, due=due))
        if is_incomplete(rows, expected.rows, [gap, volume_check(monitor, rows, expected.rows)]):
            return "was incomplete" if rows else "has no rows"
        return ""

    def record(self, run: Run) -> None:
        """The run that is in force for its period."""
        if run.evidence.selection in ("", self._plan.selection_digest):
            vouched = self._plan.fits_baseline and run.period in self._plan.reference_rows
            known = self.seen.get(run.period)
            if run.rows or not (known and vouched):
                self.seen[run.period] = _seen(run.rows, run.evidence, vouched)

    def previous(self, period: Period) -> Period | None:
        """The latest period before this one that has rows."""
        earlier = (period.shift(-back) for back in range(1, _LOOK_BACK + 1))
        return next((p for p in earlier if (seen := self.seen.get(p)) and seen.rows), None)

    def _share_of_undated(
        self, undated: int, last: Evidence | None, rows: int, usual: float | None, is_newest: bool
    ) -> int:
        """Undated rows do not say whose they are. Those that are new since the last count are put
        down to a period that came up short, or else to the newest.
        """
        in_baseline = self._plan.baseline.undated if self._plan.fits_baseline else None
        before = last.undated if last else in_baseline
        is_blamed = is_newest and not self._undated_blamed
        grown = undated - before if is_blamed and before is not None else 0
        if usual and rows <= _SHORT * usual:
            # A baseline may have been made after the period, so only a run's count rules any out.
            unexplained = undated - ((last and last.undated) or 0)
            grown = max(grown, min(unexplained, round(usual) - rows))
        return max(grown, 0)

    def _chose_same_rows(self, entry: Entry) -> bool:
        if entry.evidence.selection:
            return entry.evidence.selection == self._plan.selection_digest
        return self._plan.fits_baseline or entry.scope_digest == self._plan.scope_digest

    def _known(self, entries: Mapping[Period, Entry], with_baseline: bool) -> dict[Period, Seen]:
        window, days = self._plan.reference_rows, self._plan.baseline.day_rows
        since = self.history.since
        known = {
            period: Seen(rows, days.get(str(period), ()), True)
            for period, rows in window.items()
            if with_baseline and not (since and period < since)
        }
        for period, entry in entries.items():
            if entry.rows or period not in known:
                known[period] = _seen(entry.rows, entry.evidence, period in known)
        if self._daily and entries:  # A closed day with no rows is not stored.
            for period in min(entries).through(max(entries)):
                if period.start.weekday() in self.history.closed_weekdays:
                    known.setdefault(period, Seen(0))
        return known


def _seen(rows: int, evidence: Evidence, vouched: bool) -> Seen:
    return Seen(rows, evidence.days, vouched, due=evidence.due)
