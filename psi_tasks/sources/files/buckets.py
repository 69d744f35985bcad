"""Files on S3 and compatible stores. AWS's own settings give the credential and the endpoint."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from fsspec.implementations.arrow import ArrowFSWrapper
from pyarrow import ArrowInvalid, fs

from psi_tasks.core.errors import ConfigError, PsiError, cause
from psi_tasks.sources.files.paths import BUCKET, NOT_DATA, delta_table, is_data, is_hidden

_REFUSED = re.compile(
    r"ACCESS_DENIED|INVALID_ACCESS_KEY|SIGNATURE_DOES_NOT|ExpiredToken|NO_SUCH_BUCKET|not found"
)


class Bucket:
    def __init__(self, pattern: str) -> None:
        self._pattern = pattern.removeprefix(BUCKET).rstrip("/")
        store, _ = fs.FileSystem.from_uri(BUCKET + self._pattern.partition("/")[0])
        self.files = ArrowFSWrapper(store, skip_instance_cache=True)

    def find(self) -> list[PurePosixPath]:
        """By the rules for a disk. Each starts with the bucket's name."""
        if self.files.fs.get_file_info(self._pattern).type != fs.FileType.NotFound:
            matches = [self._pattern]
        else:
            matches = self.files.glob(self._pattern)
            matches = [m for m in matches if not PurePosixPath(m).name.startswith(NOT_DATA)]
        keys = {key for match in map(PurePosixPath, matches) for key in self._inside(match)}
        if not keys:
            raise ConfigError(f"No data file matches {BUCKET}{self._pattern}. Check the path.")
        return sorted(keys)

    def head(self, key: PurePosixPath, size: int) -> bytes:
        with self.files.fs.open_input_file(str(key)) as file:
            return bytes(file.read(size))

    def download(self, keys: Sequence[PurePosixPath], folder: Path) -> list[Path]:
        """Folders are kept, as some are columns."""
        for key in keys:
            if ".." in key.parts:
                raise ConfigError(f"{BUCKET}{key} has '..' in its name. Rename it.")
            (folder / key).parent.mkdir(parents=True, exist_ok=True)
            fs.copy_files(str(key), str(folder / key), self.files.fs, fs.LocalFileSystem())
        return [folder / key for key in keys]

    def _inside(self, match: PurePosixPath) -> Iterator[PurePosixPath]:
        if self.files.fs.get_file_info(str(match)).is_file:
            yield match
            return
        listed = self.files.fs.get_file_info(fs.FileSelector(str(match), True, recursive=True))
        for key in (PurePosixPath(about.path) for about in listed if about.is_file):
            below = key.relative_to(match).parts
            if "_delta_log" in below:
                raise delta_table(BUCKET + str(key).partition("/_delta_log")[0])
            if is_data(key) and not any(map(is_hidden, below)):
                yield key


@contextmanager
def refusals(pattern: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ArrowInvalid) as error:
        if isinstance(error, OSError) and not _REFUSED.search(str(error)):
            raise
        raise ConfigError(
            f"Cannot read {pattern}: {cause(error)}. Check the bucket's name, and the credential "
            "in AWS_ACCESS_KEY_ID, AWS_PROFILE or the machine's role."
        ) from None


@contextmanager
def mirror() -> Iterator[Path]:
    """A folder to download into. An error names the object, and not its copy."""
    with TemporaryDirectory(prefix="psi-") as folder:
        try:
            yield Path(folder)
        except PsiError as error:
            error.args = (str(error).replace(f"{folder}/", BUCKET),)
            error.unquoted = error.unquoted.replace(f"{folder}/", BUCKET)
            raise
