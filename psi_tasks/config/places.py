"""Paths and URLs that were typed at the command line, as a file in the config folder holds them."""

import os
import re
from pathlib import Path


def relocated(path: str, folder: Path) -> str:
    """A path typed relative to here, made relative to the config folder."""
    if Path(path).is_absolute() or path.startswith("~") or "://" in path:
        return path
    return os.path.relpath(Path.cwd().resolve() / path, folder)


def relocated_url(url: str, folder: Path) -> str:
    match = re.fullmatch(r"((?:sqlite|duckdb)[^:]*:///)([^$]+)", url)
    return match[1] + relocated(match[2], folder) if match else url
