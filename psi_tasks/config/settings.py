"""settings.yaml: the store, the channels, and what monitors share."""

import os
import re
from datetime import timedelta
from typing import Annotated, Any, Self
from urllib.parse import quote

from pydantic import BeforeValidator, Field, field_validator, model_validator

from psi_tasks.config.strict import Duration, Strict, Text
from psi_tasks.core.errors import ConfigError
from psi_tasks.core.redaction import VARIABLE, remember_url


class Endpoint(Strict):
    """Where a database is. The URL alone will do."""

    url: Text | None = Field(None, repr=False)
    """A SQLAlchemy URL. `${NAME}` reads the environment."""
    connection: Text | None = None
    """An Airflow Connection id, in place of `url`."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        places = [key for key in ("url", "connection", "path") if key in type(self).model_fields]
        if sum(getattr(self, key) is not None for key in places) != 1:
            raise ValueError(f"give exactly one of: {', '.join(places)}")
        return self


class Channel(Endpoint):
    """Where messages go. The URL alone will do."""

    url: Text | None = Field(None, repr=False)
    """Any Apprise URL. `${NAME}` reads the environment."""
    timeout: Duration = timedelta(seconds=15)
    """How long to wait for an answer. No retry starts later than this after the first try."""

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if not timedelta(0) < self.timeout <= timedelta(minutes=10):
            raise ValueError("timeout must be over 0s and at most 10m")
        return self


class StoreEndpoint(Endpoint):
    """Where results are kept. The URL alone will do."""

    schema_name: Text | None = Field(None, alias="schema", max_length=63)
    """In PostgreSQL, the schema of the tables, matched exactly. Unset: the account's default."""


def _url_alone(value: object) -> object:
    return {"url": value} if isinstance(value, str) else value


class Settings(Strict):
    """`settings.yaml`, which is optional."""

    store: Annotated[
        StoreEndpoint | None,
        BeforeValidator(_url_alone, json_schema_input_type=StoreEndpoint | str),
    ] = None
    """SQLite or PostgreSQL. Unset: SQLite `psi.db` beside the config folder."""
    channels: dict[
        Text, Annotated[Channel, BeforeValidator(_url_alone, json_schema_input_type=Channel | str)]
    ] = Field(default_factory=dict)
    """Channels by name, for monitors to list under `notify`."""
    sources: dict[Text, dict[str, Any]] = Field(default_factory=dict, repr=False)
    """Any keys of a [Source](#source), by name, for monitors to `use`."""
    defaults: dict[str, Any] = Field(default_factory=dict, repr=False)
    """Any keys of a [Monitor](#monitor). Mappings are merged, and a monitor's own keys win."""
    link: Text | None = None
    """Airflow's address. Messages then link to their incident in the plugin."""

    @field_validator("link")
    @classmethod
    def _a_web_address(cls, link: str | None) -> str | None:
        if link and not re.fullmatch(r"https?://[^\s@?#]+", link):
            raise ValueError("give Airflow's address alone, such as https://airflow.example.com")
        return link and link.rstrip("/")

    def link_to(self, monitor: str, incident: int | None = None) -> str | None:
        """The plugin's page of the monitor's incidents, or of one of them."""
        path = f"/psi/psi_{quote(monitor)}/incidents" + (f"/{incident}" if incident else "")
        return self.link and self.link + path


def expand(url: str) -> str:
    """Fill in `${NAME}`. This happens on use, so that reading config needs no secret."""

    def lookup(match: re.Match[str]) -> str:
        if not (value := os.environ.get(match[1], "").strip()):
            raise ConfigError(f"The environment variable {match[1]} is not set. Export it first.")
        return value

    expanded = VARIABLE.sub(lookup, url)
    remember_url(expanded)
    return expanded
