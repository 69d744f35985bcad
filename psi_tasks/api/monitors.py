"""`monitor`: a configured monitor's results as DataFrames, and its commands as methods."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from psi_tasks.api.baselines import FrozenBaseline
from psi_tasks.config import Project
from psi_tasks.config.sample import Sample
from psi_tasks.core.findings import BinResult
from psi_tasks.core.outcome_results import RECORD_FIELDS, OutcomeBand, VintagePoint
from psi_tasks.core.periods import Period
from psi_tasks.method.results import FIELDS, Result
from psi_tasks.pipeline import baselines, outcomes, results, run, status
from psi_tasks.pipeline.actor import actor
from psi_tasks.pipeline.committing import Stored
from psi_tasks.pipeline.job import Job

_LOG = logging.getLogger("psi_tasks")
_LABELS = ["period", "segment", "feature", "baseline", "revision"]


@dataclass(frozen=True)
class MonitorHandle:
    """Each call reads the config folder afresh. What a command would note is logged."""

    name: str
    config: Path

    def results(
        self, period: object = None, *, feature: str | None = None, revisions: bool = False
    ) -> pd.DataFrame:
        """A row per period, segment and feature. With `revisions`, the replaced ones too."""
        return _frame((r.as_dict() for r in self._stored(period, feature, revisions)), FIELDS)

    def bins(
        self, period: object = None, *, feature: str | None = None, revisions: bool = False
    ) -> pd.DataFrame:
        """A row per bin of each result."""
        records = (r.as_dict() for r in self._stored(period, feature, revisions))
        rows = (record | its for record in records for its in record["bins"])
        return _frame(rows, [*_LABELS, *BinResult._fields])

    def outcomes(self, period: object = None, *, revisions: bool = False) -> pd.DataFrame:
        """A row per cohort and segment."""
        return _frame(self._cohorts(period, revisions), RECORD_FIELDS)

    def bands(self, period: object = None, *, revisions: bool = False) -> pd.DataFrame:
        """A row per score band of each cohort and segment, safest first."""
        rows = (r | band for r in self._cohorts(period, revisions) for band in r["bands"])
        return _frame(rows, ["period", "segment", "baseline", "revision", *OutcomeBand._fields])

    def vintages(self) -> pd.DataFrame:
        """A row per cohort and period on book."""
        return _frame(outcomes.vintage_records(self._job(True)), ["period", *VintagePoint._fields])

    def incidents(self) -> pd.DataFrame:
        """A row per incident, open or closed."""
        found = status.alerts(self._job(on_record=True), closed_too=True)
        return _frame(found.records(), status.INCIDENT_FIELDS)

    def run(self, period: object = None, *, force: bool = False) -> pd.DataFrame:
        """As `psi run`: evaluate, store and notify. Returns the period's results."""
        job = self._job()
        chosen = job.period(None if period is None else str(period))
        ran = run.run(job, chosen, force)
        _remark(ran.stored)
        if ran.problem:
            raise ran.problem
        return self.results(chosen)

    def backfill(
        self, first: object, last: object, *, recount: bool = False, force: bool = False
    ) -> pd.DataFrame:
        """As `psi backfill`, which notifies nobody. Returns the range's results."""
        job = self._job()
        periods = job.monitor.parse_range(str(first), str(last))
        _remark(run.backfill(job, periods, recount, force))
        return _frame((r.as_dict() for r in _results(job, periods)), FIELDS)

    def create_baseline(
        self,
        version: str = "v1",
        first: object = None,
        last: object = None,
        *,
        sample: Any = None,
        author: str | None = None,
        reason: str = "",
    ) -> FrozenBaseline:
        """From the source's periods `first` to `last`, or from `sample`: a table or a path."""
        job = self._job()
        rows = Sample.required(_sample(job, first, last, sample))
        return _written(baselines.create(job, version, rows, actor(author), reason))

    def extend_baseline(
        self,
        old: str,
        version: str,
        first: object = None,
        last: object = None,
        *,
        sample: Any = None,
        author: str | None = None,
        reason: str = "",
    ) -> FrozenBaseline:
        """As `psi baseline extend`."""
        job = self._job()
        rows = _sample(job, first, last, sample)
        base = job.baseline(old)
        return _written(baselines.extend(job, base, version, rows, actor(author), reason))

    def _job(self, on_record: bool = False) -> Job:
        project = Project(self.config)
        return Job(project, self.name, progress=_LOG.info, note=_LOG.warning, on_record=on_record)

    def _cohorts(self, period: object, revisions: bool) -> Iterator[dict[str, Any]]:
        job = self._job(on_record=True)
        found = outcomes.stored(job, _only(job, period), revisions)
        return (record for cohort in found for record in cohort.records())

    def _stored(self, period: object, feature: str | None, revisions: bool) -> Iterator[Result]:
        job = self._job(on_record=True)
        periods = _only(job, period)
        return (
            r for r in _results(job, periods, revisions) if feature in (None, r.finding.feature)
        )


def monitor(name: str, config: str | os.PathLike[str] | None = None) -> MonitorHandle:
    """`config` is the config folder. Default: $PSI_CONFIG, else ./config."""
    handle = MonitorHandle(name, Project.locate(Path(config) if config else None).folder)
    _ = handle._job(on_record=True).monitor  # A wrong name or file is said at once.
    return handle


def _only(job: Job, period: object) -> list[Period] | None:
    return None if period is None else [job.stored_period(str(period))]


def _results(job: Job, periods: Sequence[Period] | None, earlier: bool = False) -> Iterator[Result]:
    return (r for reading in results.stored(job, periods, earlier) for r in reading.results)


def _frame(records: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> pd.DataFrame:
    """It has its columns even with no rows."""
    return pd.DataFrame([[record[name] for name in columns] for record in records], columns=columns)


def _remark(stored: Iterable[Stored]) -> None:
    for remark in filter(None, (one.remark for one in stored)):
        _LOG.warning(remark)


def _sample(job: Job, first: object, last: object, given: Any) -> Sample | None:
    is_path = isinstance(given, str | os.PathLike)
    place, frame = ({"path": os.fspath(given)}, None) if is_path else ({}, given)
    start, end = (None if period is None else str(period) for period in (first, last))
    return Sample.typed(job.monitor, job.project.folder, start, end, place, frame)


def _written(written: baselines.Written) -> FrozenBaseline:
    for note in written.notes:
        _LOG.warning(note)
    return FrozenBaseline(written.baseline)
