"""Every wait on a source goes through its Waiter, and so ends."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from queue import SimpleQueue
from typing import TypeVar

from psi_tasks.core.patience import NoAnswerError, within

_T = TypeVar("_T")
_SECONDS_TO_CLOSE = 2


@dataclass
class Waiter:
    """Once one wait has been given up on, the connection is in use, and all others fail at once."""

    #: For one statement. With none, the work is done in this thread, however long it takes.
    timeout: timedelta | None = None
    #: Asks the engine, from another thread, to stop.
    interrupt: Callable[[], None] = lambda: None
    #: How much longer to wait, for a server that is to report its own timeout.
    grace: float = 0
    _given_up: NoAnswerError | None = None

    @property
    def seconds(self) -> float:
        return self.timeout.total_seconds() if self.timeout else float("inf")

    def wait(self, work: Callable[[], _T], at_most: float | None = None) -> _T:
        if self._given_up:
            raise self._given_up
        if not self.timeout:
            return work()
        try:
            return within(self.seconds + self.grace if at_most is None else at_most, work)
        except (NoAnswerError, KeyboardInterrupt) as error:
            self._given_up = self.too_long()
            with suppress(Exception):
                self.interrupt()
            raise (self._given_up if isinstance(error, NoAnswerError) else error) from None

    def each(self, items: Iterator[_T]) -> Iterator[_T]:
        """One statement's batches. The time that the caller spends on them is not counted."""
        left = self.seconds
        while True:
            started = time.monotonic()
            if (item := self.wait(lambda: next(items, None), left)) is None:
                return
            left -= time.monotonic() - started
            yield item

    def watch(self, work: Callable[[Callable[[], None]], _T]) -> _T:
        """For a library that sends many statements. `work` calls its argument as each starts."""
        goes_on: SimpleQueue[bool] = SimpleQueue()
        outcome: Future[_T] = Future()

        def run() -> None:
            try:
                outcome.set_result(work(lambda: goes_on.put(True)))
            except BaseException as error:
                outcome.set_exception(error)
            goes_on.put(False)

        threading.Thread(target=run, daemon=True).start()
        while self.wait(goes_on.get):
            pass
        return outcome.result()

    def close(self, release: Callable[[], object]) -> None:
        """Closing a connection that is in use would wait for the same answer."""
        with suppress(Exception):
            within(0 if self._given_up else _SECONDS_TO_CLOSE, release)

    def too_long(self) -> NoAnswerError:
        return NoAnswerError(f"no answer in {self.seconds:g} s (see source.timeout)")
