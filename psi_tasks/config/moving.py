"""Moves a monitor's files when it is renamed or retired."""

from pathlib import Path

from psi_tasks.config.project import Project
from psi_tasks.config.strict import check_name
from psi_tasks.core.errors import ConfigError, PsiError

#: Beside the baselines, whose digests cover the name that they were made under. Lines of "OLD NEW".
_RENAMES = "renamed.txt"


def former_names(project: Project, name: str) -> set[str]:
    path = _baselines(project, name) / _RENAMES
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return {old for old, _, new in (line.strip().partition(" ") for line in lines) if new == name}


def refuse_clash(project: Project, old: str, new: str) -> None:
    """Either file or folder may have been moved by hand already, but not copied."""
    for mine, theirs in _moves(project, old, new):
        if mine.exists() and theirs.exists():
            raise ConfigError(f"Both {mine} and {theirs} exist. Remove one, or give another name.")
    if not any(path.exists() for path in _moves(project, old, new)[0]):
        raise ConfigError(f"Neither {old} nor {new} has a file in {project.folder / 'monitors'}.")


def rename(project: Project, old: str, new: str) -> None:
    """It can be repeated."""
    names = sorted({old, *former_names(project, old), *former_names(project, new)})
    try:
        for mine, theirs in _moves(project, old, new):
            if mine.exists():
                mine.rename(theirs)
        if (folder := _baselines(project, new)).exists():
            (folder / _RENAMES).write_text("".join(f"{name} {new}\n" for name in names), "utf-8")
    except OSError as error:
        raise PsiError(f"Cannot move {error.filename}: {error.strerror}.") from None


def retire(project: Project, name: str) -> Path | None:
    """Returns where its file now is, if it had one."""
    if not (path := project.monitor_path(name)).exists():
        return None
    target = path.parent / "retired" / path.name
    if target.exists():
        raise ConfigError(f"{target} exists already. Remove it, or remove {path}.")
    try:
        target.parent.mkdir(exist_ok=True)
        return path.rename(target)
    except OSError as error:
        raise PsiError(f"Cannot move {path}: {error.strerror}. Remove it, and repeat.") from None


def _moves(project: Project, old: str, new: str) -> list[tuple[Path, Path]]:
    files = project.monitor_path(old), project.monitor_path(new)
    return [files, (_baselines(project, old), _baselines(project, new))]


def _baselines(project: Project, name: str) -> Path:
    return project.folder / "baselines" / check_name(name)
