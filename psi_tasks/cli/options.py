"""Arguments that many commands share, and the Job that they describe."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from psi_tasks.pipeline.actor import actor as actor

if TYPE_CHECKING:
    from psi_tasks.alerts.incidents import Condition, Key
    from psi_tasks.config import Project
    from psi_tasks.core.checks import Severity
    from psi_tasks.pipeline.job import Job

OutputFormat = Literal["table", "json", "csv"]

Config = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The config folder. Default: $PSI_CONFIG, else ./config."),
]
MonitorName = Annotated[str, typer.Argument(metavar="MONITOR", help="The monitor's name.")]
AnyMonitor = Annotated[str | None, typer.Argument(metavar="[MONITOR]", help="Default: all.")]
First = Annotated[str, typer.Option("--from", metavar="PERIOD", help="The first period.")]
Last = Annotated[str, typer.Option("--to", metavar="PERIOD", help="The last period, included.")]
Format = Annotated[OutputFormat, typer.Option("--format", help="What to print.")]
By = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Who to record. Default: $PSI_USER, else the login name."),
]
Reason = Annotated[str, typer.Option(help="Why, for the record.")]
FailOn = Annotated[
    Literal["warn", "alert"] | None,
    typer.Option(help="Exit 3 if anything is this severe, or on no data or an error."),
]

# `--config` may come before the command as well as after it.
_leading_config: ContextVar[Path | None] = ContextVar("config", default=None)


def remember_config(folder: Path | None) -> None:
    _leading_config.set(folder)


def project_at(config: Path | None) -> "Project":
    from psi_tasks.config import Project

    return Project.locate(config or _leading_config.get())


def chosen_monitors(project: "Project", name: str | None, on_record: bool = False) -> list[str]:
    """With `on_record`, also those whose file is gone and that still have something open."""
    from psi_tasks.core.errors import ConfigError

    if name:
        return [name]
    if on_record:
        from psi_tasks.pipeline.status import monitor_names

    if names := monitor_names(project) if on_record else project.monitor_names():
        return names
    raise ConfigError(
        f"There are no monitors in {project.folder}. Write one with `psi init`, or pass --config."
    )


@contextmanager
def working_on(name: str, config: Path | None, on_record: bool = False) -> Iterator["Job"]:
    """The monitor's Job, with its progress on stderr until the block ends."""
    from psi_tasks.cli.output import note, progress
    from psi_tasks.pipeline.job import Job

    with progress() as report:
        job = Job(project_at(config), name, progress=report, note=note, on_record=on_record)
        _ = job.monitor  # A wrong name or file is the first thing to say.
        yield job


def exit_on(fail_on: "Severity | None", seen: "Iterable[Mapping[Key, Condition]]") -> None:
    """`seen` is what is wrong in each period or monitor. It is read only if that was asked for."""
    from psi_tasks.alerts.health import trips

    if fail_on and any(trips(fail_on, wrong) for wrong in seen):
        raise typer.Exit(3)
