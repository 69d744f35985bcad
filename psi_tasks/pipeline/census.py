"""Asks the source for the rows by day that a timeline lacks."""

from collections.abc import Sequence

from psi_tasks.core.days import Census
from psi_tasks.core.periods import Period
from psi_tasks.method.timeline import Timeline
from psi_tasks.pipeline.job import Job
from psi_tasks.sources.census import take_census
from psi_tasks.sources.table import Table


def census_for(
    job: Job, table: Table, timeline: Timeline, span: Sequence[Period], with_undated: bool = True
) -> Census:
    """Of the span, and of the periods before it that the timeline lacks."""
    periods = timeline.census_start(span[0]).through(span[-1])
    today = job.today() if with_undated and job.monitor.completeness.undated else None
    if today and table.undated_skipped:
        job.note(table.undated_skipped)
    census = take_census(table, periods[0].start, periods[-1].end, today)
    timeline.add_census(census, periods)
    return census
