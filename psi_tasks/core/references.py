"""Reference: the rows that a period's verdict is taken against."""

from typing import Literal, NamedTuple

ReferenceKind = Literal["baseline", "last_year", "previous"]


class Reference(NamedTuple):
    kind: ReferenceKind = "baseline"
    #: How many periods `previous` sums.
    periods: int = 1

    @classmethod
    def named(cls, name: str) -> "Reference":
        kind, _, periods = name.partition(" ")
        return cls._make([kind, int(periods or 1)])

    @property
    def name(self) -> str:
        """As it is stored: `baseline`, `last_year` or `previous 3`."""
        return f"previous {self.periods}" if self.kind == "previous" else self.kind

    @property
    def moves(self) -> bool:
        return self.kind != "baseline"


BASELINE = Reference()
IN_WORDS: dict[ReferenceKind, str] = {
    "baseline": "the baseline",
    "last_year": "last year",
    "previous": "the previous periods",
}
