"""Reads stored results back, each beside the period before it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from psi_tasks.config import Smoothing
from psi_tasks.core.findings import Finding
from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Evaluation, Revision, Run
from psi_tasks.method.judge import psi_between
from psi_tasks.pipeline.job import Job
from psi_tasks.store import runs


@dataclass(frozen=True)
class Result:
    run: Run
    finding: Finding
    #: None for a run that was not stored.
    revision: int | None = None
    #: The previous period's PSI against its baseline.
    last_psi: float | None = None
    #: The PSI from the previous period to this one, if one baseline governed both.
    psi_vs_previous: float | None = None

    def as_dict(self) -> dict[str, Any]:
        """The documented fields of `--format json`."""
        return {
            "monitor": self.run.monitor,
            "period": str(self.run.period),
            "segment": self.finding.segment or None,
            "baseline": self.run.baseline,
            "revision": self.revision,
            "last_psi": self.last_psi,
            "psi_vs_previous": self.psi_vs_previous,
        } | self.finding.as_dict()


def stored(
    job: Job, periods: Sequence[Period] | None = None, earlier: bool = False
) -> Iterator[tuple[Evaluation, list[Result]]]:
    """One revision at a time, oldest period first. With `earlier`, replaced revisions too."""
    with job.store.read() as connection:
        current = {r.run.period: r for r in runs.revisions(connection, job.name)}
        wanted = runs.revisions(connection, job.name, periods, earlier)
    loaded: dict[int, Evaluation] = {}

    def load(revision: Revision) -> Evaluation:
        # A revision never changes, so no transaction need stay open while the caller works.
        if revision.id not in loaded:
            with job.store.read() as connection:
                loaded[revision.id] = runs.load(connection, revision)
            if len(loaded) > 2:
                del loaded[next(iter(loaded))]
        return loaded[revision.id]

    for revision in wanted:
        before = current.get(revision.run.period.shift(-1))
        previous = load(before) if before else None
        evaluation = load(revision)
        yield evaluation, results_of(evaluation, revision.number, previous)


def results_of(
    evaluation: Evaluation, revision: int | None = None, previous: Evaluation | None = None
) -> list[Result]:
    run = evaluation.run
    if previous is None:
        return [Result(run, finding, revision) for finding in evaluation.findings]
    same_bins = previous.run.baseline_digest == run.baseline_digest
    before = {(f.segment, f.feature): f for f in previous.findings}
    smoothing = {
        name: Smoothing(method=r["smoothing"], epsilon=r["epsilon"], strength=r["strength"])
        for name, r in run.rules["features"].items()
    }
    results = []
    for finding in evaluation.findings:
        last = before.get((finding.segment, finding.feature))
        step = (
            psi_between(last, finding, smoothing[finding.feature]) if last and same_bins else None
        )
        results.append(Result(run, finding, revision, last.psi if last else None, step))
    return results
