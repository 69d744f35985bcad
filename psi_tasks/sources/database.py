"""What a Table needs of a database."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from psi_tasks.sources.columns import Columns
from psi_tasks.sources.dialects import Dialect
from psi_tasks.sources.waiting import Waiter

if TYPE_CHECKING:
    import pyarrow as pa
    from sqlalchemy import Engine


@dataclass(frozen=True)
class Term:
    """One selected expression: a float64, a decimal that holds codes, or else text."""

    sql: str
    is_number: bool
    column: str
    is_decimal: bool = False


# Some engines would read an alias in place of the user's column of the same name in `where`.
PERIOD = "psi_period"


def alias(position: int) -> str:
    return f"psi_{position}"


@dataclass(frozen=True)
class Select:
    """The inner statement. It yields the period's index, then the terms."""

    period: str
    terms: Sequence[Term]
    rest: str

    def __str__(self) -> str:
        terms = [f"{term.sql} AS {alias(i)}" for i, term in enumerate(self.terms)]
        return f"SELECT {', '.join([f'{self.period} AS {PERIOD}', *terms])}\n{self.rest}"


class Database(Protocol):
    """One connection, and the table, query or files to read through it."""

    dialect: Dialect
    #: What follows FROM.
    relation: str
    #: Names it in messages. Holds no credential.
    label: str
    waiter: Waiter

    def describe(self) -> Columns: ...

    def fetch(self, sql: str) -> Sequence[Sequence[Any]]: ...

    def engine(self) -> "Engine":
        """An engine on which `relation` can be read, for libraries that need one."""

    def close(self) -> None: ...


@runtime_checkable
class Streaming(Protocol):
    """Its rows are counted here: that is faster if it is embedded, or its SQL is not known."""

    def stream(self, select: Select) -> Iterator["pa.RecordBatch"]: ...


def batch_rows(select: Select) -> int:
    """About two million cells a batch."""
    return max(16_384, min(131_072, 2_000_000 // (len(select.terms) + 1)))
