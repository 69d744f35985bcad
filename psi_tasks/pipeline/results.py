"""Reads stored results back, each beside the period before it."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Evaluation, Revision
from psi_tasks.method.results import Reading, results_of
from psi_tasks.pipeline.job import Job
from psi_tasks.store import findings, runs


def stored(
    job: Job, periods: Sequence[Period] | None = None, earlier: bool = False
) -> Iterator[Reading]:
    """Oldest period first. With `earlier`, replaced revisions too."""
    with job.store.read() as connection:
        return read(job, runs.revisions(connection, job.name, periods, earlier))


def read(
    job: Job, revisions: Sequence[Revision], pairs: Collection[tuple[str, str]] | None = None
) -> Iterator[Reading]:
    """One at a time, so that memory does not grow with the periods. `pairs` is as in `load`."""
    with job.store.read() as connection:
        current = {r.run.period: r for r in runs.revisions(connection, job.name)}
    by_id = {r.id: r for r in (*current.values(), *revisions)}

    @lru_cache(2)
    def load(number: int) -> Evaluation:
        # A revision never changes, so no transaction need stay open while the caller works.
        with job.store.read() as connection:
            return findings.load(connection, by_id[number], pairs)

    for revision in revisions:
        before = current.get(revision.run.period.shift(-1))
        previous = load(before.id) if before else None
        evaluation = load(revision.id)
        yield Reading(revision, evaluation, results_of(evaluation, revision.number, previous))
