"""Which files a path names: one file, a folder or a glob."""

import glob
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import unquote

from psi_tasks.core.errors import ConfigError

PARQUET = (".parquet", ".parq", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
FEATHER = (".feather", ".arrow")
#: These have types, and are read as Parquet.
CONVERTED = (*FEATHER, ".sas7bdat")
#: In a folder, a .json file is more likely about the data than part of it.
_JSON_LINES = (".jsonl", ".ndjson")
_TEXT = ("", ".csv", ".tsv", ".txt", ".gz", ".zst", ".bz2", ".xz", ".zip", *_JSON_LINES)
BUCKET = "s3://"
#: Such as Spark's _SUCCESS, _temporary and .crc, and the lock file of an open workbook.
NOT_DATA = (".", "_", "~$")


def find_files(pattern: str, folder: Path) -> list[Path]:
    """A relative pattern resolves against `folder`, whose own name is never a pattern."""
    if "://" in pattern:
        raise ConfigError("A path must be on a local or mounted disk, or start with s3://.")
    named = Path(pattern).expanduser()
    if (folder / named).exists():
        matches = [folder / named]
    else:
        found = glob.glob(str(named), root_dir=folder, recursive=True)  # noqa: PTH207
        matches = [folder / name for name in found if not Path(name).name.startswith(NOT_DATA)]
    paths = {path for match in matches for path in (_inside(match) if match.is_dir() else [match])}
    if not paths:
        raise ConfigError(f"No data file matches {folder / named}. Check the path.")
    for path in paths:
        if not path.is_file():
            raise ConfigError(f"{path} must be a regular file, as it is read more than once.")
    return sorted(paths)


def is_hidden(name: str) -> bool:
    return name.startswith(NOT_DATA) and "=" not in name


def is_data(path: PurePath) -> bool:
    """Of a file in a folder."""
    return path.suffix.lower() in (*_TEXT, *PARQUET, *CONVERTED, *WORKBOOKS)


def is_json(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".json", *_JSON_LINES))


def _head(path: Any, size: int) -> bytes:
    with Path(path).open("rb") as file:
        return file.read(size)


def is_parquet(path: PurePath, head: Callable[[Any, int], bytes] = _head) -> bool:
    return path.suffix.lower() in PARQUET or head(path, 5) == b"PAR1\x15"


def literal(path: object) -> str:
    """DuckDB reads every path as a pattern."""
    return glob.escape(str(path))


def partitions(path: PurePath) -> dict[str, str]:
    """The names and values of folders such as month=2024-01."""
    pairs = (map(unquote, part.split("=", 1)) for part in path.parent.parts if "=" in part[1:])
    return {name: value.replace("__HIVE_DEFAULT_PARTITION__", "") for name, value in pairs}


def lacks_time(path: object, column: str) -> ConfigError:
    return ConfigError(
        f"{path} has no column {column!r}, so its rows would be in no period. "
        "Rename its time column, or leave the file out of `path`."
    )


def delta_table(folder: object) -> ConfigError:
    return ConfigError(
        f"{folder} is a Delta table, whose files also hold deleted rows. "
        "Read it through Spark or Trino, with `url` and `table`."
    )


def _inside(folder: Path) -> list[Path]:
    if (folder / "_delta_log").is_dir():
        raise delta_table(folder)
    paths = []
    for path in folder.iterdir():
        if is_hidden(path.name):
            continue
        if path.is_dir():
            paths += _inside(path)
        elif is_data(path):
            paths.append(path)
    return paths
