"""A psycopg connection that gives up on a silent server.

A frozen backend enforces no timeout of its own, and its kernel still answers keepalives.
"""

import time
from collections.abc import Generator
from typing import Any

import psycopg
from psycopg.waiting import WAIT_R

#: It is silence that counts, so a write may take as long as it keeps moving.
#: This is longer than the wait for a lock, which the server ends by itself.
SILENCE_SECONDS = 45.0
#: More for each 32 kB of a COPY, whose keys the server checks in silence at its end.
_SECONDS_A_BLOCK = 0.1


class SilenceError(psycopg.OperationalError):
    pass


class WatchedConnection(psycopg.Connection[Any]):
    _unanswered_blocks = 0

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        """Every exchange with the server goes through here."""
        self._unanswered_blocks += 1
        try:
            return super().wait(self._watched(gen), *arguments, **options)
        except SilenceError:
            self.pgconn.finish()  # Or the rollback would wait too.
            raise

    def rollback(self) -> None:
        if not self.closed:  # Or "the connection is closed" would take the place of the cause.
            super().rollback()

    def _watched(self, exchange: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """psycopg resumes this ten times a second, with whether the socket is ready."""
        moved, answered = time.monotonic(), False
        try:
            wanted = next(exchange)
            while True:
                checking = self._unanswered_blocks * _SECONDS_A_BLOCK if wanted == WAIT_R else 0
                if ready := (yield wanted):
                    moved, answered = time.monotonic(), answered or wanted == WAIT_R
                elif (silence := time.monotonic() - moved) > SILENCE_SECONDS + checking:
                    raise SilenceError(f"no answer in {silence:.0f} s")
                wanted = exchange.send(ready)
        except StopIteration as end:
            return end.value
        finally:
            if answered:
                self._unanswered_blocks = 0
