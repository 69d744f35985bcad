"""A monitor's `outcome` section."""

import re
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from psi_tasks.config.source import FileOptions
from psi_tasks.config.strict import Strict, Text, Texts
from psi_tasks.core.outcomes import Horizon

_UNITS = {
    "day": Horizon(days=1),
    "week": Horizon(days=7),
    "month": Horizon(months=1),
    "year": Horizon(months=12),
}
_LONGEST = Horizon(months=600, days=18_300)


class Join(FileOptions):
    """Where the labels are, when they are not beside the scores."""

    key: Texts = Field(min_length=1)
    """The column, or columns, that both sides have. A key may have only one row of labels."""
    table: Text | None = None
    """A table or view in the source's database."""
    query: Text | None = None
    """A SELECT statement on the source's database, in place of `table`."""
    path: Text | None = None
    """A file, a folder or a glob, for a source that is files, SQLite or DuckDB."""

    @model_validator(mode="after")
    def _one_relation(self) -> Self:
        if sum(place is not None for place in (self.table, self.query, self.path)) != 1:
            raise ValueError("give exactly one of: table, query, path")
        file_only = self.model_fields_set & (FileOptions.model_fields.keys() - {"date_format"})
        if file_only and not self.path:
            raise ValueError(f"`{min(file_only)}` is only for `path`")
        return self


class Outcome(Strict):
    """What became of the scored rows. With it, each matured cohort is judged."""

    column: Text
    """1 or true is bad, 0 or false is good, and NULL is unlabelled. It is never a feature."""
    horizon: Text
    """How long after a period ends its labels mature, such as `12 months` or `90 days`."""
    higher_score: Literal["riskier", "safer"]
    """What a higher score means."""
    probability: bool = False
    """Whether the score is the probability of a bad."""
    known_at: Text | None = None
    """The column that says when a bad became known. One known after the horizon counts as good."""
    join: Join | None = None
    """Where `column` and `known_at` are. Unset: in the source itself."""
    unmatched: Literal["unlabelled", "good"] = "unlabelled"
    """What a row with no match in `join` is. Use `good` for a table that lists only the bads."""

    @field_validator("horizon")
    @classmethod
    def _a_length_of_time(cls, text: str) -> str:
        _horizon(text)
        return text

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.probability and self.higher_score == "safer":
            raise ValueError("a probability of a bad needs `higher_score: riskier`")
        if self.unmatched == "good" and not self.join:
            raise ValueError("`unmatched` is only for `join`")
        return self

    @property
    def wait(self) -> Horizon:
        return _horizon(self.horizon)

    @property
    def definition(self) -> dict[str, Any]:
        """What a baseline and a cohort must share. Without `known_at`, a horizon only waits."""
        return {
            "column": self.column.casefold(),
            "horizon": self.wait._asdict() if self.known_at else None,
            "higher_score": self.higher_score,
            "probability": self.probability,
            "unmatched": self.unmatched,
        }

    @property
    def selection(self) -> dict[str, Any]:
        """All that decides which labels a cohort gets. It is digested: add a key only when set."""
        join = self.join and self.join.model_dump(exclude_defaults=True)
        return self.definition | {"known_at": self.known_at, "join": join}


def _horizon(text: str) -> Horizon:
    match = re.fullmatch(rf"(\d{{1,6}}) ?({'|'.join(_UNITS)})s?", text.strip().lower())
    if not match:
        raise ValueError(f"{text!r} is not a horizon. Write it as `12 months` or `90 days`")
    horizon = Horizon(*(int(match[1]) * part for part in _UNITS[match[2]]))
    if horizon.months > _LONGEST.months or horizon.days > _LONGEST.days:
        raise ValueError(f"{text!r} is over 50 years. Give a shorter horizon")
    return horizon
