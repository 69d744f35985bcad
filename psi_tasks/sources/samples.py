"""Opens the rows that a baseline is made from."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from psi_tasks.config import Monitor, Source
from psi_tasks.config.sample import Sample
from psi_tasks.core.periods import Period
from psi_tasks.sources import open_table
from psi_tasks.sources.needs import Needs
from psi_tasks.sources.rows import Rows
from psi_tasks.sources.table import Table


@dataclass(frozen=True)
class Opened:
    table: Table
    source: Source
    #: Empty for a development sample.
    periods: list[Period]
    #: For a provenance. It holds no credential.
    described: str

    @property
    def bounds(self) -> list[date]:
        return [self.periods[0].start, self.periods[-1].end] if self.periods else []

    @property
    def rows(self) -> Rows:
        return self.table.rows(self.bounds)

    def has(self, *names: str) -> bool:
        return all(map(self.table.columns.has, names))


@contextmanager
def open_sample(sample: Sample, monitor: Monitor, folder: Path, today: date) -> Iterator[Opened]:
    """A frame is read as a temporary Parquet file, so that it takes the same path as any source."""
    with ExitStack() as stack:
        described = None
        if sample.frame is not None:
            from psi_tasks.sources.frames import write_parquet

            path = Path(stack.enter_context(TemporaryDirectory(prefix="psi-")), "sample.parquet")
            write_parquet(sample.frame, monitor.columns, path)
            sample, described = replace(sample, place={"path": str(path)}), "a DataFrame"
        source = sample.source(monitor.source)
        days = [sample.periods[0].start, sample.periods[-1].end] if sample.periods else []
        needs = Needs(monitor.columns, () if monitor.has_moving_reference else days, today)
        table = stack.enter_context(open_table(source, monitor.zone, folder, needs))
        if not sample.periods:
            described = f"the development sample in {described or source.described}"
        yield Opened(table, source, list(sample.periods), described or source.described)
