"""monitors/<monitor>.yaml: one model, its source, and who hears about it."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from psi_tasks.config.calendar import Calendar
from psi_tasks.config.method import Method, Share
from psi_tasks.config.outcome import Outcome
from psi_tasks.config.schedule import Schedule
from psi_tasks.config.source import Source
from psi_tasks.config.strict import Name, Strict, Text, Texts
from psi_tasks.core.errors import ConfigError, suggest
from psi_tasks.core.limits import MAX_PERIODS, MAX_SEGMENT_COLUMNS
from psi_tasks.core.periods import Length, Period


class BaselineUse(Strict):
    """A baseline version, and the period from which it governs."""

    version: Name
    """The file `baselines/<monitor>/<version>.yaml`."""
    start: Text | None = Field(None, alias="from")
    """Its first period. The first line also governs all earlier periods."""


class Notify(Strict):
    """Who hears, by the channel names in `settings.yaml`, and when."""

    page: Texts = ()
    """These hear of what should wake someone."""
    digest: Texts = ()
    """These hear of everything."""
    after: int = Field(1, ge=1, le=100)
    """How many periods in a row must drift before anyone hears. An outage is never held back."""
    resolve_after: int | None = Field(None, ge=1, le=100)
    """How many clean periods in a row resolve drift. Unset: 3 for a daily monitor, else 1."""


class Volume(Strict):
    """A period's rows over the usual number, past which the `volume` check fails."""

    low: float = Field(0.6, ge=0, lt=1)
    """This ratio or less fails."""
    high: float = Field(1.7, gt=1)
    """This ratio or more fails."""


def _off_as_none(value: object) -> object:
    return None if value is False else value


class Completeness(Strict):
    """The checks that a period arrived whole. null or false turns one off."""

    coverage: Annotated[Share | None, BeforeValidator(_off_as_none)] = 0.1
    """The least share of a period that its empty days would have held."""
    undated: Annotated[Share | None, BeforeValidator(_off_as_none)] = 0.03
    """The least growth in rows with no usable time, as a share of the period."""
    stale: Annotated[bool, BeforeValidator(lambda value: value or False)] = True
    """Whether a period whose counts all equal the last one's fails."""


class Expectation(Strict):
    """A Great Expectations rule. Further keys are passed to it as arguments."""

    model_config = ConfigDict(extra="allow")

    type: Text
    """Its name, such as `expect_column_values_to_be_between`."""
    severity: Literal["critical", "warning", "info"] = "critical"
    """A critical failure pages, and keeps the period's results from reading `ok`."""

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @property
    def columns(self) -> dict[str, str]:
        """The arguments that name a column."""
        keys = ("column", "column_A", "column_B")
        return {key: str(self.arguments[key]) for key in keys if key in self.arguments}


class Monitor(Method):
    """`monitors/<monitor>.yaml`. It needs `source`, and `score` or `features`."""

    source: Source
    """Where the rows are."""
    period: Length = "monthly"
    """The length of a period. Weeks are ISO weeks."""
    timezone: str = "UTC"
    """The zone of the periods. A timestamp without a zone is read in this one."""
    score: Text | None = None
    """The model's output. It is a feature too."""
    cutoff: float | None = None
    """The share of scores at or above it is reported."""
    outcome: Outcome | None = None
    """What became of the scored rows."""
    segments: Texts = Field((), max_length=MAX_SEGMENT_COLUMNS)
    """Columns whose values are each compared with their own baseline counts."""
    baselines: tuple[BaselineUse, ...] = Field(
        default_factory=lambda: (BaselineUse(version="v1"),), min_length=1
    )
    """Which version governs each period, oldest first. Unset: `v1` throughout."""
    volume: Annotated[Volume | None, BeforeValidator(_off_as_none)] = Field(default_factory=Volume)
    """The `volume` check, or null for none."""
    completeness: Completeness = Field(default_factory=Completeness)
    """The `coverage`, `undated` and `stale` checks."""
    calendar: Calendar = Field(default_factory=Calendar)
    """Days on which no rows are due."""
    lookback: int = Field(0, ge=0, le=366)
    """How many earlier periods each run recounts, to pick up late data."""
    expectations: tuple[Expectation, ...] = ()
    """Rules to run on each period's rows."""
    expectation_suite: Text | None = None
    """A Great Expectations suite, as a JSON file, to run as well."""
    notify: Notify = Field(default_factory=Notify)
    """Who hears of incidents."""
    owner: Text | None = None
    """The team named in messages and on the DAG."""
    runbook: Text | None = None
    """A link for whoever is paged."""
    airflow: Schedule = Field(default_factory=Schedule)
    """When and how Airflow runs it."""

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            hint = suggest(name, sorted(available_timezones()))
            raise ValueError(f"unknown time zone {name!r}. {hint}") from None
        return name

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.feature_names:
            raise ValueError("give `score`, `features` or both")
        if not self.score and (self.outcome or self.cutoff is not None):
            raise ValueError(f"`{'outcome' if self.outcome else 'cutoff'}` needs `score`")
        if self.outcome and not self.outcome.join:
            if self.outcome.column in (self.score, *self.segments):
                raise ValueError("outcome.column must be neither the score nor a segment")
            # A young period has no labels yet, so they would always drift.
            self.features.pop(self.outcome.column, None)
        if len(set(self.segments)) < len(self.segments):
            raise ValueError("segments: a column is listed twice")
        if any(use.start is None for use in self.baselines[1:]):
            raise ValueError("baselines: every line after the first needs `from`")
        try:
            starts = [self.parse_period(use.start) for use in self.baselines if use.start]
        except ConfigError as error:
            raise ValueError(f"baselines: {error}") from None
        if starts != sorted(set(starts)):
            raise ValueError("baselines: the `from` periods must ascend")
        return self

    @property
    def essentials(self) -> dict[str, Any]:
        """What the store keeps of it, so that its history can be read when its file is gone."""
        return self.model_dump(include={"period", "timezone", "score", "owner", "segments"})

    @classmethod
    def stand_in(cls, essentials: Mapping[str, Any]) -> Self:
        """For a monitor whose file is gone. It has no source."""
        nowhere = {"source": {"path": "(gone)", "time_column": "(gone)"}, "features": ["(gone)"]}
        return cls.model_validate({**nowhere, **essentials})

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def feature_names(self) -> list[str]:
        """The score first, then the other features."""
        return list(dict.fromkeys([*([self.score] if self.score else []), *self.features]))

    @property
    def columns(self) -> list[str]:
        """Those that it counts, and for outcomes those that say what became of a row, and when."""
        names = [*self.feature_names, *self.segments]
        if outcome := self.outcome:
            names += [outcome.column, *(outcome.join.key if outcome.join else ())]
        if outcome and outcome.known_at:
            time = self.source.time_column
            names += [outcome.known_at, *([time] if isinstance(time, str) else time)]
        return names

    @property
    def has_moving_reference(self) -> bool:
        return any(self.rules(name).reference.moves for name in ["", *self.features])

    @property
    def selection(self) -> dict[str, Any]:
        """All that decides which rows a period holds. It is digested: add a key only when set."""
        source = self.source
        return {
            "rows": [source.table, source.query, source.path, source.where],
            "file": [source.sheet, source.header_row, source.delimiter, source.encoding],
            "spelling": [source.date_format, source.decimal],
            "time": [source.time_column, self.timezone],
            **source.later_selection,
        }

    @property
    def resolve_after(self) -> int:
        return self.notify.resolve_after or (3 if self.period == "daily" else 1)

    @property
    def wait_limit(self) -> timedelta:
        """How long a scheduled run waits for data, once the period has settled."""
        # Only the newest period pages, so a missing day must be called before the next is stored.
        if self.period == "daily" and "timeout" not in self.airflow.model_fields_set:
            return timedelta(hours=12)
        return self.airflow.timeout

    def parse_period(self, text: str) -> Period:
        return Period.parse(text, self.period)

    def parse_range(self, first: str, last: str) -> list[Period]:
        periods = self.parse_period(first).through(self.parse_period(last))
        if not periods:
            raise ConfigError(f"--from {first} is after --to {last}. Swap them.")
        if len(periods) > MAX_PERIODS:
            raise ConfigError(f"That is over {MAX_PERIODS:,} periods. Give a shorter range.")
        return periods

    def version_for(self, period: Period) -> str:
        for use in reversed(self.baselines[1:]):
            if use.start and self.parse_period(use.start) <= period:
                return use.version
        return self.baselines[0].version

    def governed_by(self, version: str) -> str:
        """The periods that a version governs, in words."""
        spans = []
        for i, use in enumerate(self.baselines):
            following = self.baselines[i + 1].start if i + 1 < len(self.baselines) else None
            if use.version == version:
                first = f"from {use.start}" if i else ""
                last = f"to {self.parse_period(following).shift(-1)}" if following else ""
                spans.append(f"{first} {last}".strip() or "all periods")
        return ", ".join(spans) or "none (draft)"
