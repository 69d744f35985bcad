"""TextTable: text files as a Table, parsed once for all that a command needs of them."""

from collections.abc import Collection, Iterable, Sequence
from copy import copy
from datetime import date

from psi_tasks.sources.columns import Column
from psi_tasks.sources.database import Select
from psi_tasks.sources.files.text import TextFiles, counted
from psi_tasks.sources.needs import Needs, named_in
from psi_tasks.sources.rows import Wanted
from psi_tasks.sources.table import Table


class TextTable(Table):
    """Counts each column from its text, and not from the typed value that `where` sees."""

    database: TextFiles
    _needs = Needs()
    _kept: Collection[str] = ()
    #: The files themselves, for whatever the copy lacks.
    _original: "TextTable | None" = None

    def parse_once(self, needs: Needs) -> None:
        names = [column.name for column in self.columns.all]
        times = {self.columns.find(name).name for name in self._time_names}
        self._kept = named_in(needs.mentions, names) | named_in(self._where, names)
        rows = ["true"]
        if needs.days:
            time, end = self.time_near(needs.days), needs.days[-1]
            # Undated and stray rows are kept too, as they must be counted or refused.
            rows = [time.around(*needs.days), time.undated(max(needs.today, end))]
            rows += time.strays.values()
        if self._kept or times:
            self._original = copy(self)
            self._original.database, self._needs = copy(self.database), needs
            self.database.keep(times, self._kept, " OR ".join(f"({test})" for test in rows))

    def covering(self, bounds: Sequence[date] = ()) -> Table:
        return self._original if self._original and not self._needs.covers(bounds) else self

    def select(self, wanted: Sequence[Wanted], bounds: Sequence[date] = ()) -> Select:
        is_kept = self._needs.covers(bounds) and all(w.column.name in self._kept for w in wanted)
        if self._original and not is_kept:
            return self._original.select(wanted, bounds)
        parsed = {reading.column.name for reading in self.database.readings if reading.is_parsed}
        terms = [
            Column(counted(*w), "float" if w.as_number and w.column.name in parsed else "text")
            for w in wanted
        ]
        return super().select(list(map(Wanted, terms, (w.as_number for w in wanted))), bounds)

    def _head(self, columns: Sequence[Column]) -> Iterable[Iterable[object]]:
        if self._original and self._needs.days:
            return self._original._head(columns)
        return super()._head([Column(counted(column, False), "text") for column in columns])
