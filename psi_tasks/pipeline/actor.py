"""Who is at the keyboard."""

import getpass
import os


def actor(given: str | None) -> str:
    """Who to record: the given name, else $PSI_USER, else the login name."""
    try:
        return given or os.environ.get("PSI_USER") or getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"
