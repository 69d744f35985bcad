"""Standard streams that never raise, so that a full disk or a closed pipe stops no work."""

import errno
import io
import os
from contextlib import suppress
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
        try:
            if not self.error:
                self._stream.write(text)
                if self._is_closed and text:
                    raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        except OSError as error:
            self._forgive(error)
        return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError as error:
            self._forgive(error)

    def _forgive(self, error: OSError) -> None:
        self.error = self.error or error
        # What is still buffered would fail again at exit, and change the exit status.
        with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self._stream.fileno())


def fill_closed_descriptors() -> None:
    """Else the next file or socket would get one, and with it whatever a C library prints."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
