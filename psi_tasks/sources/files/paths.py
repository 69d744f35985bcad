"""Which files a path names: one file, a folder or a glob."""

import glob
from pathlib import Path
from urllib.parse import unquote

from psi_tasks.core.errors import ConfigError

PARQUET = (".parquet", ".parq", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DATA = ("", ".csv", ".tsv", ".txt", ".gz", ".zst", ".bz2", ".xz", ".zip", *PARQUET, *WORKBOOKS)
#: Such as Spark's _SUCCESS, _temporary and .crc, and the lock file of an open workbook.
_NOT_DATA = (".", "_", "~$")


def find_files(pattern: str, folder: Path) -> list[Path]:
    """A relative pattern resolves against `folder`, whose own name is never a pattern."""
    if "://" in pattern:
        raise ConfigError("A path must be on a local or mounted disk, not a URL.")
    named = Path(pattern).expanduser()
    if (folder / named).exists():
        matches = [folder / named]
    else:
        found = glob.glob(str(named), root_dir=folder, recursive=True)  # noqa: PTH207
        matches = [folder / name for name in found if not Path(name).name.startswith(_NOT_DATA)]
    paths = {path for match in matches for path in (_inside(match) if match.is_dir() else [match])}
    if not paths:
        raise ConfigError(f"No data file matches {folder / named}. Check the path.")
    for path in paths:
        if not path.is_file():
            raise ConfigError(f"{path} must be a regular file, as it is read more than once.")
    return sorted(paths)


def is_parquet(path: Path) -> bool:
    if path.suffix.lower() in PARQUET:
        return True
    with path.open("rb") as file:
        return file.read(5) == b"PAR1\x15"


def literal(path: Path) -> str:
    """DuckDB reads every path as a pattern."""
    return glob.escape(str(path))


def partitions(path: Path) -> dict[str, str]:
    """The names and values of folders such as month=2024-01."""
    pairs = (map(unquote, part.split("=", 1)) for part in path.parent.parts if "=" in part[1:])
    return {name: value.replace("__HIVE_DEFAULT_PARTITION__", "") for name, value in pairs}


def lacks_time(path: object, column: str) -> ConfigError:
    return ConfigError(
        f"{path} has no column {column!r}, so its rows would be in no period. "
        "Rename its time column, or leave the file out of `path`."
    )


def _inside(folder: Path) -> list[Path]:
    if (folder / "_delta_log").is_dir():
        raise ConfigError(
            f"{folder} is a Delta table, whose files also hold deleted rows. "
            "Read it through Spark or Trino, with `url` and `table`."
        )
    paths = []
    for path in folder.iterdir():
        if path.name.startswith(_NOT_DATA) and "=" not in path.name:
            continue
        if path.is_dir():
            paths += _inside(path)
        elif path.suffix.lower() in _DATA:
            paths.append(path)
    return paths
