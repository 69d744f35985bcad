"""Writes a file whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from psi_tasks.core.errors import PsiError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft in a scratch folder beside the file, which takes its place once it is whole."""
    try:
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".psi-report-", dir=target.parent) as scratch:
            draft = Path(scratch) / "draft"
            yield draft
            draft.replace(target)
    except OSError as error:
        raise PsiError(
            f"Cannot write {path}: {error.strerror or error}. Give another --output."
        ) from None
