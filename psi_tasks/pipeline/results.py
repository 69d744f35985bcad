"""Reads stored results back, each beside the period before it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Evaluation, Revision
from psi_tasks.method.results import Reading, results_of
from psi_tasks.pipeline.job import Job
from psi_tasks.store import findings, runs


def stored(
    job: Job, periods: Sequence[Period] | None = None, earlier: bool = False, brief: bool = False
) -> Iterator[Reading]:
    """Oldest period first. With `earlier`, replaced revisions too."""
    with job.store.read() as connection:
        return read(job, runs.revisions(connection, job.name, periods, earlier), brief=brief)


def read(
    job: Job,
    revisions: Sequence[Revision],
    pairs: Collection[tuple[str, str]] | None = None,
    brief: bool = False,
) -> Iterator[Reading]:
    """One at a time, so that memory does not grow with the periods. `pairs` is as in `load`.

    If `brief`, a segment's finding may lack its bins, unless they explain a drift.
    """
    with job.store.read() as connection:
        before = {revision.run.period.shift(-1) for revision in revisions}
        current = {r.run.period: r for r in runs.revisions(connection, job.name, before)}
    by_id = {r.id: r for r in (*current.values(), *revisions)}
    # Runs of schema 0001 have neither evidence nor a profile to stand in for their bins.
    brief = brief and all(revision.run.evidence.selection for revision in by_id.values())

    @lru_cache(2)
    def load(number: int) -> Evaluation:
        # A revision never changes, so no transaction need stay open while the caller works.
        with job.store.read() as connection:
            found = findings.load(connection, by_id[number], pairs, "telling" if brief else "all")
            return replace(found, profile=runs.profile(connection, number)) if brief else found

    for revision in revisions:
        last = current.get(revision.run.period.shift(-1))
        previous = load(last.id) if last else None
        evaluation = load(revision.id)
        yield Reading(revision, evaluation, results_of(evaluation, revision.number, previous))
