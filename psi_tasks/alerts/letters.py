"""Letter: a notification on its way to one channel, and how far it has got."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from psi_tasks.alerts.messages import Notification
from psi_tasks.core.fingerprint import fingerprint


@dataclass(frozen=True)
class Letter:
    notification: Notification
    #: Digests of the targets that have it.
    reached: tuple[str, ...] = ()
    attempts: int = 0
    error: str | None = None
    delivered: bool = False
    set_aside: bool = False
    #: The mark of the URL that refused it, until a newer message goes out.
    refused_by: str | None = None

    @property
    def may_be_sent(self) -> bool:
        return not self.set_aside or self.refused_by is not None

    def has_reached(self, target: str) -> bool:
        return self._digest(target) in self.reached

    def reaching(self, target: str) -> Self:
        return replace(self, reached=(*self.reached, self._digest(target)))

    def is_due(self, mark: str | None) -> bool:
        """PagerDuty, for one, refuses a wrong key as it does a wrong message: a new URL may do."""
        return not self.set_aside or bool(mark and self.refused_by and mark != self.refused_by)

    def overtaken(self) -> Self:
        """It can never be sent now, or a trigger might follow its resolve."""
        return replace(self, set_aside=True, refused_by=None)

    def _digest(self, target: str) -> str:
        return fingerprint([self.notification.id, target])[-12:]


def shortfall(monitor: str, tried: Mapping[str, Sequence[Letter]]) -> str:
    """What went wrong with the letters just tried, by channel, and what to do. Empty if nothing."""
    failed = [(name, one) for name, letters in tried.items() for one in letters if one.error]
    sentences = [str(letter.error) for _, letter in failed]
    if any(not letter.set_aside for _, letter in failed):
        sentences.append(
            f"What still waits goes out with the next run, or with `psi alerts deliver {monitor}`."
        )
    sentences += [
        f"What {name!r} refused is set aside, and holds up nothing. After `psi alerts discard "
        f"{monitor} {name}`, the next run tells it of all that is open."
        for name, letter in failed
        if letter.set_aside
    ]
    return " ".join(dict.fromkeys(sentences))
