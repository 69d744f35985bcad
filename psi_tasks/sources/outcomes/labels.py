"""Puts a mark beside each row of a table, from its own label column or from a joined table."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np

from psi_tasks.config import Source
from psi_tasks.config.outcome import Join, Outcome
from psi_tasks.config.source import FileOptions
from psi_tasks.core.errors import ConfigError
from psi_tasks.sources import open_table
from psi_tasks.sources.arrays import as_numbers
from psi_tasks.sources.columns import NUMBER_KINDS
from psi_tasks.sources.database import PERIOD, Select, Streaming, Term, alias
from psi_tasks.sources.other_times import other_time_column
from psi_tasks.sources.outcomes import marks
from psi_tasks.sources.outcomes.joins import refuse_repeats, spooled_join
from psi_tasks.sources.outcomes.marks import BAD, GOOD, UNLABELLED
from psi_tasks.sources.rows import Batch, Wanted
from psi_tasks.sources.table import Table
from psi_tasks.sources.time_column import TimeColumn

MARK = "psi_mark"


@dataclass(frozen=True)
class Labelled:
    """A table's rows, and where their labels are."""

    table: Table
    outcome: Outcome
    #: The joined table, or else `table` itself.
    labels: Table
    label: Wanted
    known: TimeColumn | None

    def statement(
        self, wanted: Sequence[Wanted], bounds: Sequence[date], deadlines: Sequence[date]
    ) -> str:
        """For a server: the inner statement, with MARK after the wanted columns."""
        (label,) = self.labels.select([self.label]).terms
        mark = marks.mark_sql(self.table.database.dialect, label, self._bad(deadlines))
        inner = self.table.select(wanted, bounds)
        if not self.outcome.join:
            return str(replace(inner, rest=f", {mark} AS {MARK} {inner.rest}"))
        own, theirs = self._key_terms
        inner = replace(inner, terms=[*inner.terms, *own])
        listed = ", ".join(f"{term.sql} AS psi_key{i}" for i, term in enumerate(theirs))
        labels = f"SELECT {listed}, {mark} AS psi_label {self.labels.from_where()}"
        keys = [f"s.{alias(len(wanted) + i)}" for i in range(len(own))]
        kept = ", ".join(f"s.{n} AS {n}" for n in [PERIOD, *map(alias, range(len(wanted)))])
        return (
            f"SELECT {kept}, CASE WHEN {' OR '.join(f'{key} IS NULL' for key in keys)} "
            f"THEN {UNLABELLED} WHEN o.psi_label > 0 THEN o.psi_label ELSE {self._unmatched} END "
            f"AS {MARK}\nFROM ({inner}) s LEFT JOIN ({labels}) o "
            f"ON {' AND '.join(f'{key} = o.psi_key{i}' for i, key in enumerate(keys))}"
        )

    def batches(
        self, wanted: Sequence[Wanted], bounds: Sequence[date], deadlines: Sequence[date]
    ) -> Iterator[Batch]:
        """For an embedded database: the wanted columns, then the marks."""
        if not self.outcome.join:
            return self._marked(wanted, bounds, deadlines)
        own, theirs = self._keys
        rows = stream(self.table, self.table.select([*wanted, *own], bounds), bounds)
        labels = self._marked(theirs, (), deadlines)
        return spooled_join(rows, labels, self.outcome.join.key, self._unmatched)

    def refuse_repeated_keys(self) -> None:
        """On a server. An embedded database's keys are checked as they are joined."""
        if self.outcome.join:
            keys = [term.sql for term in self._key_terms[1]]
            rest = self.labels.from_where()
            refuse_repeats(self.table.scan, keys, rest, self.outcome.join.key)

    def _marked(
        self, wanted: Sequence[Wanted], bounds: Sequence[date], deadlines: Sequence[date]
    ) -> Iterator[Batch]:
        select = self.labels.select([*wanted, self.label], bounds)
        if self.known:
            bad = self._bad(deadlines)
            select = replace(select, terms=[*select.terms, Term(bad, True, bad)])
        if self.labels is not self.table:
            self.labels.statements, self.labels.dry_run = self.table.statements, self.table.dry_run
        for batch in stream(self.labels, select, bounds):
            found = marks.marks_of(batch.arrays[len(wanted)], self.label.as_number)
            if self.known:
                if_bad = as_numbers(batch.arrays[-1]).values.astype(np.intp)
                found = np.where(found == BAD, if_bad, found)
            yield batch._replace(arrays=[*batch.arrays[: len(wanted)], found])

    def _bad(self, deadlines: Sequence[date]) -> str:
        return marks.bad_sql(self.labels, self.known, deadlines) if self.known else str(BAD)

    @property
    def _unmatched(self) -> int:
        return GOOD if self.outcome.unmatched == "good" else UNLABELLED

    @cached_property
    def _keys(self) -> list[list[Wanted]]:
        names = self.outcome.join.key if self.outcome.join else ()
        found = []
        for side in (self.table, self.labels):
            try:
                found.append([side.rows().locate(name, False) for name in names])
            except ConfigError as error:
                raise ConfigError(f"outcome.join.key, in {side.database.label}: {error}") from None
        return found

    @cached_property
    def _key_terms(self) -> tuple[list[Term], list[Term]]:
        """Numbers are compared bare, so that an index serves, and all else as exact text."""
        ours, theirs = [], []
        for one, other in zip(*self._keys, strict=True):
            (a,), (b,) = self.table.select([one]).terms, self.labels.select([other]).terms
            if one.column.kind in NUMBER_KINDS and other.column.kind in NUMBER_KINDS:
                a, b = (replace(term, sql=term.column) for term in (a, b))
            elif any(term.is_number or term.is_decimal for term in (a, b)):
                raise ConfigError(
                    f"outcome.join.key: {one.column.name!r} is {one.column.kind} in the source, "
                    f"but {other.column.kind} beside the labels. Cast one in a `query`."
                )
            ours.append(a)
            theirs.append(b)
        return ours, theirs


@contextmanager
def open_labels(table: Table, outcome: Outcome, source: Source, folder: Path) -> Iterator[Labelled]:
    """`table` was opened from `source`. Relative paths resolve against `folder`."""
    with ExitStack() as stack:
        labels, known = table, None
        try:
            if outcome.join:
                joined = _joined_source(table, source, outcome.join, outcome.known_at)
                labels = stack.enter_context(open_table(joined, table.zone, folder))
                known = labels.time if outcome.known_at else None
            elif outcome.known_at:
                known = other_time_column(table, outcome.known_at, source)
        except ConfigError as error:
            # What is said of a time column here is said of `known_at`.
            message = str(error).removeprefix("source.time_column: ")
            raise ConfigError(f"outcome: {message}") from None
        label = marks.locate_label(labels.rows(), outcome.column)
        labelled = Labelled(table, outcome, labels, label, known)
        if not isinstance(table.database, Streaming):
            labelled.refuse_repeated_keys()
        yield labelled


def _joined_source(table: Table, source: Source, join: Join, known_at: str | None) -> Source:
    if source.path and not join.path:
        raise ConfigError("The source is files, so `join` needs a `path` too.")
    if join.path and not isinstance(table.database, Streaming):
        raise ConfigError(
            "A server cannot read `join.path`. Load the labels into it, and give `join.table`."
        )
    own = {key: getattr(join, key) for key in ("table", "query", "path", *FileOptions.model_fields)}
    own["connect_args"] = {} if join.path else source.connect_args
    return source.model_copy(update=own | {"where": None, "time_column": known_at})


def stream(table: Table, select: Select, bounds: Sequence[date]) -> Iterator[Batch]:
    table.statements.append(str(select))
    if isinstance(table.database, Streaming) and not table.dry_run:
        for batch in table.database.stream(select):
            if batch.num_rows:
                period = batch.column(0) if len(bounds) > 2 else None
                yield Batch(batch.num_rows, period, batch.columns[1:])
