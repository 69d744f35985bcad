"""Takes one channel's letters to it: when to try again, what waits, and what is set aside."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from psi_tasks.alerts import channels
from psi_tasks.alerts.answers import Failure
from psi_tasks.alerts.channels import Part, Sender
from psi_tasks.alerts.letters import Letter
from psi_tasks.core.errors import PsiError

#: The seconds before each retry.
BACK_OFF = (1, 2, 4)

Record = Callable[[Sequence[Letter]], None]


def carry(
    sender: Sender | PsiError,
    letters: Iterable[Letter],
    record: Record,
    sleep: Callable[[float], None],
) -> list[Letter]:
    """Oldest first. Returns those that it tried, as they now stand.

    `record` gets each change as it happens, and must keep all of it or none.
    """
    changed: dict[str, Letter] = {}

    def keep(changes: Sequence[Letter]) -> None:
        record(changes)
        for letter in changes:
            # One that an earlier run set aside is no news when it is overtaken.
            if letter.notification.id in changed or not letter.set_aside or letter.refused_by:
                changed[letter.notification.id] = letter

    if isinstance(sender, Sender):
        _Round(sender, keep, sleep).take(letters)
    elif first := next((letter for letter in letters if letter.is_due(None)), None):
        keep([replace(first, attempts=first.attempts + 1, error=str(sender))])
    return list(changed.values())


@dataclass
class _Round:
    sender: Sender
    record: Record
    sleep: Callable[[float], None]
    #: Targets that still wait for an older letter, and so get no newer one.
    held: set[str] = field(default_factory=set)
    #: Refused letters, which hold up nothing, and may yet be sent until a newer one is.
    passed: list[Letter] = field(default_factory=list)

    def take(self, letters: Iterable[Letter]) -> None:
        for letter in letters:
            if not letter.is_due(self.sender.mark):
                if letter.refused_by:
                    self.passed.append(letter)
                continue
            failures: list[Failure] = []
            if any(part.target not in self.held for part in self._owed(letter)):
                letter, failures = self._persist(letter)
            elif not self._owed(letter):  # Those who lacked it have been taken out of the URL.
                letter = replace(letter, delivered=True, set_aside=False, error=None)
                self.record([letter])
            if any(failure.fault == "silence" for failure in failures):
                return
            if self._is_refused(letter, failures):
                self.passed.append(letter)
            else:
                self.held.update(part.target for part in self._owed(letter))

    def _persist(self, letter: Letter) -> tuple[Letter, list[Failure]]:
        """Tries until that is no use, or the next try would start after the channel's timeout."""
        # Behind a refusal that may be the channel's, one try tells all that there is to learn.
        waits = iter(BACK_OFF if all(older.set_aside for older in self.passed) else ())
        spent = 0.0
        while True:
            started = time.monotonic()
            letter, failures = self._try(letter)
            spent += time.monotonic() - started
            if not failures or letter.set_aside or not (pause := next(waits, 0)):
                return letter, failures
            wait = max(pause, *(failure.retry_after for failure in failures))
            if (spent := spent + wait) > self.sender.seconds:
                return letter, failures
            self.sleep(wait)

    def _try(self, letter: Letter) -> tuple[Letter, list[Failure]]:
        letter = replace(letter, attempts=letter.attempts + 1, set_aside=False, refused_by=None)
        failures = []
        for part in self._owed(letter):
            if part.target in self.held:
                continue
            if failure := channels.attempt(self.sender, letter.notification, part):
                failures.append(failure._replace(words=failure.words + part.label))
                if failure.fault == "silence":
                    break
            else:
                letter = letter.reaching(part.target)
                letter = replace(letter, delivered=not self._owed(letter), error=None)
                self.record([*(older.overtaken() for older in self.passed), letter])
                self.passed.clear()
        if failures:
            words = "; ".join(dict.fromkeys(failure.words for failure in failures))
            letter = replace(letter, error=f"Channel {self.sender.name!r} {words}.")
            # A channel that took it for one target works, so the refusal is not the channel's.
            certain = letter.reached or all(failure.fault == "message" for failure in failures)
            if certain and self._is_refused(letter, failures):
                letter = replace(letter, set_aside=True, refused_by=self.sender.mark)
            self.record([letter])
        return letter, failures

    def _is_refused(self, letter: Letter, failures: Sequence[Failure]) -> bool:
        """By every target that lacks it, and not just for now."""
        refusals = sum(failure.fault in ("message", "either") for failure in failures)
        return 0 < refusals == len(self._owed(letter))

    def _owed(self, letter: Letter) -> list[Part]:
        every = channels.parts(self.sender, letter.notification)
        return list({p.target: p for p in every if not letter.has_reached(p.target)}.values())
