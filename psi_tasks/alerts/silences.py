"""Silence: a person's wish not to hear of some incidents for a while."""

from dataclasses import dataclass
from datetime import datetime

from psi_tasks.alerts.incidents import Key
from psi_tasks.config import Monitor
from psi_tasks.core.checks import CHECKS, EXPECTATION
from psi_tasks.core.errors import ConfigError, suggest


@dataclass(frozen=True)
class Silence:
    """It withholds news of matching incidents until it expires. None matches anything."""

    until: datetime
    feature: str | None = None
    segment: str | None = None
    check: str | None = None
    reason: str = ""
    actor: str = ""

    def covers(self, key: Key, now: datetime) -> bool:
        pairs = zip((self.segment, self.feature, self.check), key, strict=True)
        return now < self.until and all(want in (None, have) for want, have in pairs)

    @property
    def scope(self) -> str:
        parts = {"feature": self.feature, "segment": self.segment, "check": self.check}
        named = (f"{name} {value}" for name, value in parts.items() if value)
        return ", ".join(named) or "everything"


def refuse_useless(wanted: Silence, name: str, monitor: Monitor, now: datetime) -> None:
    """A silence with a typo in it would be trusted, and hold back nothing."""
    if wanted.until <= now:
        raise ConfigError("That silence would have ended already. Give a time in the future.")
    if not wanted.reason.strip():
        raise ConfigError("A silence needs a reason. Give one with --reason.")
    features = dict.fromkeys([*monitor.feature_names, *monitor.segments])
    if wanted.feature is not None and wanted.feature not in features:
        hint = suggest(wanted.feature, features)
        raise ConfigError(f"{name} has no feature {wanted.feature!r}. {hint}")
    prefixes = tuple(f"{column}=" for column in monitor.segments)
    if wanted.segment is not None and not wanted.segment.startswith(prefixes):
        hint = suggest(wanted.segment, (f"{prefix}VALUE" for prefix in prefixes))
        raise ConfigError(f"{name} has no segment {wanted.segment!r}. {hint}")
    checks = [check for check in CHECKS if check != "expectations"]  # Each is named by itself.
    check = wanted.check
    if check is not None and check not in checks and not check.startswith(EXPECTATION):
        raise ConfigError(f"There is no check {check!r}. {suggest(check, checks)}")
