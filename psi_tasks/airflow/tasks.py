"""The tasks of a monitor's DAG. The pipeline is imported only when one of them runs."""

import logging
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow.configuration import conf
from airflow.sdk import BaseOperator, BaseSensorOperator, Context
from airflow.sdk.exceptions import (
    AirflowFailException,
    AirflowRescheduleException,
    AirflowSkipException,
)

from psi_tasks.airflow import CAUSE, log
from psi_tasks.airflow.period import period_of_run
from psi_tasks.config import Project
from psi_tasks.core.errors import ConfigError, PsiError, reason
from psi_tasks.core.periods import Period, midnight
from psi_tasks.core.redaction import redact

if TYPE_CHECKING:
    from psi_tasks.pipeline.committing import Stored
    from psi_tasks.pipeline.job import Job

# The XCom key by which a task says that it dealt with its own failure. A killed one cannot.
_HANDLED = "failure_handled"
_KILLED = "Airflow's task was killed, timed out or marked as failed. See its log."
#: At Airflow's level of logging, these would bury what was found.
_TALKATIVE = ("alembic", "great_expectations", "matplotlib")
#: How many of the missing periods nearest to its own a run asks Airflow about.
_NEIGHBOURS = 8


class MonitorTask(BaseOperator):
    def __init__(self, *, project: Project, monitor: str, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.project = project
        self.monitor = monitor

    def job(self) -> "Job":
        from psi_tasks.pipeline.job import Job

        for library in _TALKATIVE:
            logging.getLogger(library).setLevel(logging.WARNING)
        return Job(self.project, self.monitor, progress=self.log.info, note=self.log.warning)

    def period(self, job: "Job", context: Context) -> Period:
        run, asked = context["dag_run"], context["params"].get("period")
        with self.failing(context):  # A mistyped period wakes nobody.
            start, end = run.data_interval_start, run.data_interval_end
            interval = (start, end) if start and end else None
            period = period_of_run(
                job.monitor, run.run_type, run.logical_date, run.run_after, asked, interval
            )
            job.refuse_unfinished(period)
        return period

    @contextmanager
    def failing(self, context: Context, page: tuple["Job", Period] | None = None) -> Iterator[None]:
        """An error in the block is retried while that may help. Then it pages, if asked to."""
        from psi_tasks.pipeline.readiness import NotReady
        from psi_tasks.pipeline.run import paging_on_failure

        def is_final(error: Exception) -> bool:
            return isinstance(error, ConfigError | NotReady) or not _will_retry(context)

        paged = None if _is_backfill(context) else page
        try:
            with paging_on_failure(*paged, is_final) if paged else nullcontext():
                yield
        except Exception as error:
            # Airflow logs chained errors in full, and a driver's may quote a password.
            if not isinstance(error, PsiError):
                self.log.error("%s", redact(traceback.format_exc()))
            context["ti"].xcom_push(CAUSE, reason(error))
            if not is_final(error):
                raise PsiError(reason(error)) from None
            context["ti"].xcom_push(_HANDLED, True)
            raise AirflowFailException(reason(error)) from None


class WaitForData(MonitorTask, BaseSensorOperator):
    """Only a scheduled run waits: whoever starts any other wants it now, as with `psi run`."""

    def poke(self, context: Context) -> bool:
        if context["dag_run"].run_type != "scheduled":
            return True
        from psi_tasks.pipeline.readiness import next_look

        job = self.job()
        period = self.period(job, context)
        with self.failing(context, page=(job, period)):
            later = next_look(job, period)
        if later:
            self.log.info("Waiting for the data of %s. The next look is at %s.", period, later)
            raise AirflowRescheduleException(later)  # type: ignore[no-untyped-call]
        return True


class Evaluate(MonitorTask):
    def execute(self, context: Context) -> str:
        from psi_tasks.pipeline import run

        job = self.job()
        period = self.period(job, context)
        running = job.last_complete().shift(1)
        if context["dag_run"].run_type in ("scheduled", "backfill"):
            self.store_displaced(job, period, context)
        elif context["dag_run"].logical_date == _logical_date(job, running):
            self.log.warning(
                "Airflow allows one run per logical date, and this is that of the scheduled run "
                "for %s. Delete this run, or that period is evaluated a period late.",
                running,
            )
        with self.failing(context, page=(job, period)):
            if _is_backfill(context):
                stored = list(run.backfill(job, [period], recount=True))
            else:
                stored = run.store(job, period)
        self.say(stored)
        if link := _link(job):
            self.log.info("Incidents and the report: %s", link)
        return str(period)

    def store_displaced(self, job: "Job", period: Period, context: Context) -> None:
        """Airflow makes no run for a period whose logical date a manual run has taken."""
        from psi_tasks.pipeline import run, status

        try:
            health = status.status(job)
            missing = {*health.gaps, *health.overdue} - {period}
            nearest = sorted(missing, key=lambda p: abs(p.start - period.start))[:_NEIGHBOURS]
            for other in sorted(nearest):
                dates = [_logical_date(job, other)]
                if context["ti"].get_dr_count(self.dag_id, logical_dates=dates, states=["success"]):
                    self.log.info("Another run has the logical date of %s. Storing it.", other)
                    self.say(run.backfill(job, [other]))
        except Exception as error:  # The run's own period comes first, and `psi status` has gaps.
            self.log.warning("Missing periods were not looked for. %s", reason(error))

    def say(self, stored: Iterable["Stored"]) -> None:
        for one in stored:
            for line in filter(None, [*log.lines(one.evaluation), one.remark]):
                self.log.info("%s", line)


class Deliver(MonitorTask):
    """Empties the outbox. Its retries send what is left, and do not count the period again."""

    def execute(self, context: Context) -> None:
        if _is_backfill(context):
            raise AirflowSkipException("A backfill notifies nobody.")
        from psi_tasks.pipeline import alerting, delivery

        job, pull = self.job(), context["ti"].xcom_pull
        if not (pull("evaluate") or any(pull(t, key=_HANDLED) for t in ("wait", "evaluate"))):
            period = self.period(job, context)
            with self.failing(context, page=(job, period)):
                alerting.record_failure(job, period, _KILLED)
        with self.failing(context):
            self.log.info("Messages sent: %s.", delivery.deliver(job))


class Report(MonitorTask):
    """Writes the report file, if one is configured, and updates the monitor's Asset."""

    def execute(self, context: Context) -> None:
        if _is_backfill(context):
            raise AirflowSkipException("A backfill must not set off retraining for each period.")
        from psi_tasks.pipeline import results, status

        job = self.job()
        period = self.period(job, context)
        with self.failing(context):
            readings = list(results.stored(job, [period], brief=True))
        if not readings:
            raise AirflowSkipException(f"{period} is closed, so there is no result.")
        with self.failing(context):
            evaluation = readings[0].evaluation
            _write_report(job, period)
            summary: dict[str, Any] = {
                "monitor": job.name,
                "period": str(period),
                "newest": period == status.status(job).last_period,
                "baseline": evaluation.run.baseline,
                "rows": evaluation.run.rows,
                "status": evaluation.run.status,
            }
        self.log.info("Published %s", summary)
        context["outlet_events"][self.outlets[0]].extra = summary


class Outcomes(MonitorTask):
    """Judges the cohorts that are due, sends the news, and writes the report file again."""

    def execute(self, context: Context) -> None:
        from psi_tasks.pipeline import delivery, outcomes

        job = self.job()
        period = self.period(job, context)
        with self.failing(context):
            uncounted = outcomes.after_run(job, period)
            if cohort := outcomes.newest_matured(job, period):
                self.log.info("%s", cohort.run.whole.in_a_line())
            _write_report(job, period)
            self.log.info("Messages sent: %s.", delivery.deliver(job))
            if uncounted:
                raise uncounted


def _write_report(job: "Job", period: Period) -> None:
    if file := job.monitor.airflow.report:
        from psi_tasks.pipeline.report import write_report

        path = Path(file.replace("{period}", str(period))).expanduser()
        write_report(job, job.project.folder / path)


def _logical_date(job: "Job", period: Period) -> datetime:
    return midnight(period.start, job.monitor.zone).astimezone(UTC)


def _link(job: "Job") -> str | None:
    settings = job.project.settings
    address = settings.link or conf.get("api", "base_url", fallback="").rstrip("/")
    return settings.model_copy(update={"link": address}).link_to(job.name)


def _is_backfill(context: Context) -> bool:
    return context["dag_run"].run_type == "backfill"


def _will_retry(context: Context) -> bool:
    # `airflow dags test` would sit through every retry delay while someone watches.
    watched = context["dag_run"].triggering_user_name == "dag_test"
    return not watched and context["ti"].try_number <= context["ti"].max_tries
