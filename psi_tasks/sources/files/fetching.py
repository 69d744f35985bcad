"""Brings the files that a path names into a place and a form in which DuckDB reads them."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from psi_tasks.config.source import FileOptions
from psi_tasks.core.errors import ConfigError
from psi_tasks.sources.files.paths import BUCKET, CONVERTED, find_files, is_parquet


class Fetched(NamedTuple):
    """Either Parquet, each file with the name that the user knows it by, or text and workbooks."""

    parquet: Mapping[str, object]
    texts: Sequence[Path] = ()
    file_system: object = None


def fetch(
    pattern: str, folder: Path, options: FileOptions, label: str, stack: ExitStack
) -> Fetched:
    """Copies last as long as `stack`."""
    if pattern.startswith(BUCKET):
        from psi_tasks.sources.files.buckets import Bucket, mirror, refusals

        with refusals(pattern):
            bucket = Bucket(pattern)
            keys = bucket.find()
            if all(is_parquet(key, bucket.head) for key in keys):
                return Fetched({f"{BUCKET}{k}": f"{BUCKET}{k}" for k in keys}, (), bucket.files)
            paths = bucket.download(keys, stack.enter_context(mirror()))
    else:
        paths = find_files(pattern, folder)
    typed = {path for path in paths if path.suffix.lower() in CONVERTED or is_parquet(path)}
    if not typed:
        return Fetched({}, paths)
    _refuse_mixed(paths, typed, label)
    parquet = {}
    for path in paths:
        readable = path
        if path.suffix.lower() in CONVERTED:
            from psi_tasks.sources.files.converted import as_parquet

            scratch = stack.enter_context(TemporaryDirectory(prefix="psi-"))
            readable = as_parquet(path, options, Path(scratch))
        parquet[str(readable)] = path
    return Fetched(parquet)


def _refuse_mixed(paths: Sequence[Path], typed: Collection[PurePath], label: str) -> None:
    if other := next((path for path in paths if path not in typed), None):
        suffix = min(typed).suffix.lower()
        kind, suffix = (suffix, suffix) if suffix in CONVERTED else ("Parquet", ".parquet")
        raise ConfigError(
            f"{label} holds both {kind} and other files, such as {other.name}. "
            f"Name one kind with a glob, such as **/*{suffix}."
        )
