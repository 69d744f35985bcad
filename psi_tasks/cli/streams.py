"""Standard streams that never raise, so that a full disk or a closed pipe stops no work."""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO


class Forgiving:
    """Drops all that follows a failure, and keeps the failure."""

    def __init__(self, stream: TextIO | None) -> None:
        """Python gives None for a descriptor that was closed."""
        self._stream, self._is_closed = stream or io.StringIO(), stream is None
        self.error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        if not self.error:
            with self._forgiven():
                self._stream.write(text)
                if self._is_closed and text:
                    raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        return len(text)

    def flush(self) -> None:
        with self._forgiven():
            self._stream.flush()

    @contextmanager
    def _forgiven(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = self.error or error
            # What is still buffered would fail again at exit, and change the exit status.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())


def fill_closed_descriptors() -> None:
    """Else the next file or socket would get one, and with it whatever a C library prints."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
