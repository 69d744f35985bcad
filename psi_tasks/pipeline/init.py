"""Writes a first monitor file from a source's columns."""

from pathlib import Path
from typing import Any

from psi_tasks.config import Monitor, Project, starter
from psi_tasks.config.strict import build, check_name
from psi_tasks.core.errors import ConfigError
from psi_tasks.sources import features, open_table


def init(project: Project, name: str, given: dict[str, Any]) -> starter.Written:
    """`given` is the start of a monitor: `source`, and any of `score`, `period` and `timezone`."""
    check_name(name)
    monitor = build(Monitor, given | {"features": ["any"]}, "psi init")
    with open_table(monitor.source, monitor.zone, Path.cwd()) as table:
        times, rows = table.time.names, table.rows()
        score = monitor.score and table.columns.find_countable(monitor.score).name
        if monitor.source.path:  # Now is the time to learn that a file's dates need a format.
            table.try_times()
        taken = [*times, *([score] if score else [])]
        left_out = features.left_out(rows, for_monitor=True, skip=taken)
        kept = [c for c in table.columns.all if c.name not in (*taken, *left_out)]
        types = features.seem_numeric(rows, [column.name for column in kept])
    likely = features.likely_score([column for column in kept if types[column.name]])
    if not (kept or score):
        problem = f"{table.database.label} has no column that could be a feature."
        raise ConfigError(" ".join([problem, *features.omissions(left_out)]))
    time_column: Any = times if len(times) > 1 else times[0]
    choice = starter.Choice(time_column, score or likely, types, left_out)
    return starter.write(project, name, monitor, choice)
