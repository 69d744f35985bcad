"""Sample: the rows that a baseline is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from psi_tasks.config.monitor import Monitor
from psi_tasks.config.places import relocated, relocated_url
from psi_tasks.config.source import Source
from psi_tasks.config.strict import build
from psi_tasks.core.baseline import Baseline
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.periods import Period
from psi_tasks.core.redaction import MASK, redact, remember_url

_HOW = "--from and --to, or a development sample as --path, --table or --query"
_SIGN_IN = ("url", "connection", "connect_args")


@dataclass(frozen=True)
class Sample:
    """Periods of the monitor's source, or a development sample, which needs no time column."""

    periods: Sequence[Period] = ()
    #: Keys of a Source. A table or query with no `url` is in the monitor's own database.
    place: Mapping[str, Any] = field(default_factory=dict)
    frame: Any = None

    @classmethod
    def typed(
        cls,
        monitor: Monitor,
        folder: Path,
        first: str | None,
        last: str | None,
        place: Mapping[str, Any],
        frame: Any = None,
    ) -> Self | None:
        """From a command's arguments, whose paths are relative to here. None if it has none."""
        place = {key: value for key, value in place.items() if value is not None}
        if bool(first) != bool(last):
            raise ConfigError("Give both --from and --to, or neither.")
        if first and last and (place or frame is not None):
            raise ConfigError("Give either --from and --to, or a development sample, not both.")
        if first and last:
            return cls(monitor.parse_range(first, last))
        if "url" in place:
            remember_url(place["url"])
            place["url"] = relocated_url(place["url"], folder)
        if "path" in place:
            place["path"] = relocated(place["path"], folder)
        return cls((), place, frame) if place or frame is not None else None

    @classmethod
    def of(cls, baseline: Baseline, monitor: Monitor) -> Self:
        """The rows that a baseline was made from."""
        made = baseline.provenance
        if made.first_period and made.last_period:
            return cls(monitor.parse_range(made.first_period, made.last_period))
        if baseline.sample and MASK not in str(baseline.sample):
            return cls(place=baseline.sample)
        raise ConfigError(
            f"The rows of baseline {baseline.version} cannot be found again from its file "
            f"({made.source}). Give {_HOW}."
        )

    @classmethod
    def required(cls, given: Self | None) -> Self:
        if given is None:
            raise ConfigError(f"Say which rows to use: {_HOW}.")
        return given

    @property
    def recorded(self) -> dict[str, Any]:
        """For the baseline file."""
        return {k: redact(v) if isinstance(v, str) else v for k, v in self.place.items()}

    def source(self, own: Source) -> Source:
        """`own` is the monitor's. Its `where` is not applied to a development sample."""
        if self.periods:
            return own
        shared: dict[str, Any] = {"timeout": own.timeout, "time_column": own.time_column}
        if "path" in self.place:
            shared["missing"] = own.missing
        elif "url" not in self.place and own.path:
            raise ConfigError("The monitor reads files, so --table and --query need --url.")
        elif "url" not in self.place:
            shared |= {key: value for key, value in own.given().items() if key in _SIGN_IN}
        found = build(Source, shared | dict(self.place), "the development sample")
        return found.model_copy(update={"time_column": None})
