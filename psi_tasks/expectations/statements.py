"""Watches what Great Expectations sends, as it reports a timeout like any rule that failed."""

import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

from sqlalchemy import Engine, event

from psi_tasks.core.errors import PsiError, source_cause
from psi_tasks.core.patience import NoAnswerError
from psi_tasks.sources.database import Database

_T = TypeVar("_T")
# A server's own limit may be shorter than source.timeout.
_CUT_SHORT = re.compile(
    r"statement (or warehouse )?timeout|lock timeout|timeout exceeded|timed out|canceling statement"
    r"|execution time exceeded|max_statement_time|exceeded maximum time|database is locked",
    re.IGNORECASE,
)


def watched(database: Database, work: Callable[[Engine], _T]) -> _T:
    """A statement that times out or loses its connection is a failed run, and not bad data."""
    engine, waiter = database.engine(), database.waiter
    failures: list[BaseException] = []
    started = time.monotonic()

    def run(progress: Callable[[], None]) -> _T:
        @event.listens_for(engine, "before_cursor_execute")
        def starting(*_: object) -> None:
            nonlocal started
            if failures:  # The library would try each rule again, and wait as long for each.
                raise failures[0]
            started = time.monotonic()
            progress()

        @event.listens_for(engine, "handle_error")
        def failed(context: Any) -> None:
            error = context.original_exception
            if time.monotonic() - started >= waiter.seconds:
                failures.append(waiter.too_long())
            elif context.is_disconnect or _CUT_SHORT.search(str(error).partition("\n")[0]):
                failures.append(error)

        return work(engine)

    try:
        result = waiter.watch(run)
    except NoAnswerError as error:
        failures.insert(0, error)
    except Exception:
        if not failures:
            raise
    if failures:
        raise PsiError(
            f"Cannot run the expectations on {database.label}: {source_cause(failures[0])}. "
            "Check the source, or raise source.timeout; run again."
        ) from None
    return result
