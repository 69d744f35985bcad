"""Counts cohorts' outcomes, judges and stores them. It comes after the PSI is safely stored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Connection

from psi_tasks import __version__
from psi_tasks.config.outcome import Outcome
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.errors import PsiError, reason
from psi_tasks.core.fingerprint import fingerprint
from psi_tasks.core.outcome_results import CohortRun, OutcomeResult, outcome_digest
from psi_tasks.core.outcomes import Cohort, Vintage
from psi_tasks.core.periods import Period
from psi_tasks.core.profile import WHOLE, column_of
from psi_tasks.core.redaction import redact
from psi_tasks.method.outcomes import record
from psi_tasks.method.outcomes.judge import MOST_POOLED, judge_cohort
from psi_tasks.pipeline import alerting
from psi_tasks.pipeline.evaluate import passes
from psi_tasks.pipeline.job import Job
from psi_tasks.pipeline.outcome_baselines import serving_baseline
from psi_tasks.sources.outcomes import count_cohorts, count_vintages, open_labels
from psi_tasks.store import baselines, cohorts, runs


class _Counted(NamedTuple):
    period: Period
    baseline: Baseline
    cohort: Cohort
    vintage: Vintage | None
    sql: str
    scanned_at: datetime


@dataclass(frozen=True)
class Cohorts:
    job: Job
    outcome: Outcome
    #: Let a recount that has lost rows or labels replace a stored cohort.
    force: bool = False

    def due(self, period: Period) -> list[Period]:
        job = self.job
        with job.store.read() as connection:
            periods = runs.statuses(connection, job.name, period.length)
            stored = cohorts.statuses(connection, job.name, period.length)
        return record.due(self.outcome, period, job.today(), periods, stored)

    def evaluate(self, periods: Sequence[Period], notify: bool) -> PsiError | None:
        """Ascending periods, each in its own transaction. Returns why it stopped, if it did."""
        job, failure, waiting = self.job, None, set(periods)
        try:
            for counted in self._counted(periods):
                with job.store.write(job.name) as connection:
                    self._commit(connection, counted)
                waiting.remove(counted.period)
        except Exception as error:
            failure = error if isinstance(error, PsiError) else PsiError(reason(error))
        why = redact(str(failure or ""))
        with job.store.write(job.name) as connection:
            if failure:
                self._mark_failed(connection, waiting, why)
            alerting.move_outcome_incidents(job, connection, why)
            if notify:
                alerting.announce(job, connection)
        return failure and type(failure)(f"The PSI is stored, but not the outcomes. {why}")

    def _counted(self, periods: Sequence[Period]) -> Iterator[_Counted]:
        job, monitor = self.job, self.job.monitor
        for version, governed in groupby(periods, monitor.version_for):
            baseline = serving_baseline(job, self.outcome, version)
            if not (baseline and baseline.outcomes):
                continue
            scale, score = baseline.outcomes.scale, baseline.outcomes.score
            columns = [c for c in monitor.segments if c in map(column_of, baseline.outcomes.counts)]
            for wanted in passes(list(governed)):
                span, scanned_at = wanted[0].through(wanted[-1]), job.clock.now()
                job.progress(f"Counting outcomes, {span[0]} to {span[-1]}")
                with (
                    job.table() as table,
                    open_labels(
                        table, self.outcome, monitor.source, job.project.folder
                    ) as labelled,
                ):
                    found = count_cohorts(labelled, score, scale, span, columns)
                    curves = count_vintages(labelled, span, job.today())
                sql = redact(";\n\n".join(table.statements))
                for p in wanted:
                    yield _Counted(
                        p, baseline, found[span.index(p)], curves.get(p), sql, scanned_at
                    )

    def _commit(self, connection: Connection, counted: _Counted) -> None:
        job, period, baseline = self.job, counted.period, counted.baseline
        scored = runs.current(connection, job.name, period)
        same_rows = scored and scored.run.evidence.selection in ("", self._rows_digest)
        scored_rows = scored.run.rows if scored and same_rows else 0
        window = period.shift(1 - MOST_POOLED).through(period)
        stored = {s.run.period: s for s in cohorts.load(connection, job.name, window)}
        current = stored.pop(period, None)
        if not (counted.cohort.counts[WHOLE].rows or scored_rows or current):
            return
        if current and counted.scanned_at < current.run.scanned_at <= job.clock.now():
            return  # A later scan was stored meanwhile.
        baselines.pin(connection, job.name, baseline, job.clock.now())
        run = self._judged(counted, [s.run for s in reversed(stored.values())], scored_rows)
        if current and not self.force:
            newest = cohorts.newest_matured(connection, job.name, job.last_complete())
            if why := record.loss(self.outcome, current.run, run, scored_rows, newest == current):
                job.note(
                    f"{period}'s outcomes are kept as stored: {why}. --force would replace them."
                )
                return
        effect = cohorts.save(connection, run, current)
        if effect == "new" and not run.is_pending:
            alerting.move_outcome_incidents(job, connection)
        if effect == "restated":
            job.note(f"{period}'s outcomes changed, and are stored as a new revision.")
        if counted.vintage and baseline.outcomes:
            curve = record.curve(counted.vintage, baseline.outcomes, run.is_pending)
            cohorts.save_vintage(connection, job.name, period, curve)

    def _judged(
        self, counted: _Counted, before: Sequence[CohortRun], scored_rows: int
    ) -> CohortRun:
        period, baseline = counted.period, counted.baseline
        assert baseline.outcomes
        alike = (baseline.digest, self._selection)
        results = judge_cohort(
            baseline.outcomes,
            counted.cohort,
            [r.counts for r in before if (r.baseline_digest, r.selection) == alike],
            period=str(period),
            baseline=baseline.version,
            pending=self.outcome.wait.is_pending(period, self.job.today()),
        )
        results = record.doubting(results, scored_rows)
        return self._run(
            period, baseline.digest, counted.cohort, results, counted.sql, counted.scanned_at
        )

    def _mark_failed(self, connection: Connection, periods: set[Period], why: str) -> None:
        """Each matured period that has rows and no verdict is an `error`, and is tried again."""
        job = self.job
        stored = {s.run.period: s for s in cohorts.load(connection, job.name, periods)}
        for scored in runs.revisions(connection, job.name, periods):
            period, current = scored.run.period, stored.get(scored.run.period)
            is_due = scored.run.rows and not self.outcome.wait.is_pending(period, job.today())
            if is_due and (not current or current.run.is_pending):
                failed = OutcomeResult(str(period), WHOLE, scored.run.baseline, "error", note=why)
                run = self._run(period, "", Cohort({}, why), [failed], "", job.clock.now())
                cohorts.save(connection, run, current)

    def _run(
        self,
        period: Period,
        digest: str,
        cohort: Cohort,
        results: Sequence[OutcomeResult],
        sql: str,
        scanned_at: datetime,
    ) -> CohortRun:
        return CohortRun(
            monitor=self.job.name,
            period=period,
            baseline=results[0].baseline,
            baseline_digest=digest,
            selection=self._selection,
            result_digest=outcome_digest(digest, cohort, results),
            matures_on=self.outcome.wait.matures_on(period),
            sql=sql,
            product_version=__version__,
            scanned_at=scanned_at,
            counts=cohort,
            results=results,
        )

    @property
    def _rows_digest(self) -> str:
        return fingerprint(self.job.monitor.selection)

    @property
    def _selection(self) -> str:
        return fingerprint([self._rows_digest, self.outcome.selection])
