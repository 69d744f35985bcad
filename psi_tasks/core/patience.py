"""Waits for work that may never end, such as a call to a server that has gone silent."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import TypeVar

_T = TypeVar("_T")


class NoAnswerError(TimeoutError):
    """The work was left running, so whatever it uses must not be used or closed again."""


def within(seconds: float, work: Callable[[], _T]) -> _T:
    """What `work` returns or raises, unless it takes longer than `seconds`."""
    outcome: Future[_T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    # Socket timeouts do not bound a server that trickles, and an executor is waited for at exit.
    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    if not wait([outcome], seconds).done:
        raise NoAnswerError(f"no answer in {seconds:g} s")
    return outcome.result()
