"""A monitor's `airflow` section."""

from datetime import timedelta

from pydantic import Field, field_validator

from psi_tasks.config.strict import Duration, Strict, Text, Texts

_LONGEST_TAG = 100  # Airflow's own limit.


class Schedule(Strict):
    """When and how Airflow runs the monitor."""

    settle: Duration = timedelta(hours=1)
    """How long after a period ends to wait before looking for its data."""
    timeout: Duration = timedelta(days=1)
    """How much longer to wait for the data before paging. Unset, a daily monitor waits 12h."""
    ready: Text | None = None
    """A query on the source that yields true, or a count above 0, once the period is loaded.
    `{period}`, `{start}` and `{end}` are filled in. Unset: its last usual day has rows."""
    poll: Duration = timedelta(minutes=15)
    """The time between two looks for the data."""
    retries: int = Field(2, ge=0, le=100)
    """How often a failed task is tried again. A config error never is."""
    retry_delay: Duration = timedelta(minutes=5)
    """The time between two tries."""
    execution_timeout: Duration = timedelta(hours=6)
    """The longest that one try at reading the source may take."""
    pool: Text | None = None
    """The Airflow pool of the tasks that read the source."""
    queue: Text | None = None
    """The executor's queue."""
    tags: Texts = ()
    """The DAG's tags, beside `psi`."""
    docs: Text | None = None
    """Markdown for the DAG's page."""
    report: Text | None = None
    """An `.html` or `.xlsx` file to write after each run. `{period}` is filled in."""

    @field_validator("poll", "execution_timeout")
    @classmethod
    def _not_zero(cls, duration: timedelta) -> timedelta:
        if duration < timedelta(seconds=1):
            raise ValueError("give 1s or more")
        return duration

    @field_validator("tags")
    @classmethod
    def _short(cls, tags: tuple[str, ...]) -> tuple[str, ...]:
        if any(len(tag) > _LONGEST_TAG for tag in tags):
            raise ValueError(f"a tag has at most {_LONGEST_TAG} characters")
        return tags

    @field_validator("report")
    @classmethod
    def _known_format(cls, path: str | None) -> str | None:
        if path and not path.lower().endswith((".html", ".xlsx")):
            raise ValueError("end the file's name in .html or .xlsx")
        return path
