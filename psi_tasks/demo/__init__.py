"""A working example on synthetic data: its config, warehouse, baseline and history."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from psi_tasks.alerts import incidents, messages
from psi_tasks.alerts.incidents import Key
from psi_tasks.alerts.telling import Route, Told, tell
from psi_tasks.config import Endpoint, Project
from psi_tasks.config.sample import Sample
from psi_tasks.config.yaml_file import write_new
from psi_tasks.connections import database_url, engine_for
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.periods import Period
from psi_tasks.core.runs import Evaluation
from psi_tasks.demo import warehouse
from psi_tasks.pipeline import alerting, baselines, run
from psi_tasks.pipeline.job import Clock, Job

MONITOR = "card_score"
MONTHS = warehouse.FIRST.through(warehouse.FIRST.shift(23))
REFERENCE = MONTHS[:6]
_CONFIG = Path(__file__).parent / "config"
_SQLITE = "sqlite:///../demo-warehouse.db"


class _StoryClock(Clock):
    """The example takes place just after its last month, whatever today's date."""

    def now(self) -> datetime:
        return datetime(2026, 1, 2, 6, tzinfo=UTC)


class WouldSend(NamedTuple):
    route: Route
    notification: messages.Notification


def build(
    folder: Path,
    warehouse_url: str | None = None,
    through: Period | None = None,
    progress: Callable[[str], None] = lambda step: None,
) -> Job:
    """Write `folder`/config, fill the warehouse and freeze the baseline. It can be repeated.

    `warehouse_url` goes into the monitor file as given, so pass a secret as `${NAME}`.
    `through` extends the data past the 24 months, for a scheduler that runs today.
    """
    project = Project((folder / "config").resolve())
    url = warehouse_url or _SQLITE
    _write_config(project, url)
    progress("Generating the synthetic warehouse")
    engine = engine_for(database_url(Endpoint(url=url), project.folder))
    warehouse.fill(engine, MONTHS[0].through(through or MONTHS[-1]))
    job = Job(project, MONITOR, _StoryClock(), progress)
    if not project.baseline_path(MONITOR, "v1").exists():
        baselines.create(
            job, "v1", Sample(REFERENCE), "psi demo", "The first half of 2024, at launch"
        )
    return job


def _write_config(project: Project, url: str) -> None:
    """Someone's own config is never overwritten, and never run as the demo."""
    texts = {
        project.folder / path.relative_to(_CONFIG): path.read_text("utf-8").replace(_SQLITE, url)
        for path in _CONFIG.rglob("*.yaml")
    }
    for path, text in texts.items():
        if path.exists() and path.read_text("utf-8", errors="replace") != text:
            raise ConfigError(f"{path} is not the demo's own. Give `psi demo` another folder.")
    for path, text in texts.items():
        if not path.exists():
            write_new(path, text)


def replay(job: Job) -> Iterator[tuple[Evaluation, list[WouldSend]]]:
    """Store each month in turn, with the messages that each route would have been sent."""
    still_open: dict[Key, incidents.Incident] = {}
    told: dict[Route, dict[Key, Told]] = {"page": {}, "digest": {}}
    previous = None
    for evaluation, *_ in run.backfill(job, MONTHS, recount=True):
        period = str(evaluation.run.period)
        seen = alerting.observed(job, evaluation)
        # Kept apart from the store's incidents, so that a second replay tells the same story.
        moves = incidents.moves(
            still_open.values(), seen, evaluation.run.period, MONTHS[-1], incidents.Patience()
        )
        for _, key, condition in moves:
            still_open.pop(key, None)
            if condition:
                still_open[key] = incidents.Incident(0, key, condition, "v1", period, period)
        context = messages.Context(MONITOR, job.monitor, period, still_open, evaluation, previous)
        sent = []
        for route in told:
            telling = tell(route, still_open, (), told[route], (), job.clock.now())
            told[route] = dict(telling.told)
            if telling.news:
                sent.append(WouldSend(route, messages.compose("demo", context, telling)))
        previous = evaluation
        yield evaluation, sent
