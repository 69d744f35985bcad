"""A monitor's `source` section."""

import codecs
import re
from datetime import date, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from psi_tasks.config.settings import Endpoint
from psi_tasks.config.strict import Duration, Strict, Text, Texts
from psi_tasks.core.redaction import redact

#: The values of `date_format` for a time that is a count, which any source may hold.
COUNTED_TIMES = ("epoch_seconds", "epoch_millis", "sas")


def how_to_set(option: str) -> str:
    """For a message that may reach a monitor's owner or someone at the command line."""
    return f"set source.{option}, or pass --{option.replace('_', '-')}"


class FileOptions(Strict):
    """What a file leaves in doubt. Most files need none of these."""

    encoding: Text = "utf-8"
    """With `path`: the encoding of text files, such as `gbk`, `utf-16` or `cp1252`."""
    delimiter: Text | None = None
    """With `path`: one character, or `tab`. Unset: a comma, semicolon, tab or bar."""
    decimal: Literal[".", ","] | None = None
    """With `path`: the decimal mark, for when the numbers do not tell, as in 1.234."""
    date_format: Text | None = None
    """The time column's form: `epoch_seconds`, `epoch_millis`, or `sas` for days from 1960. With
    `path`, also one such as `%d/%m/%Y`, or `excel` for serial numbers."""
    sheet: Text | None = None
    """With `path`: the sheet's name, for a workbook that has several tables."""
    header_row: int | None = Field(None, ge=1, le=10_000)
    """With `path`: the line that names the columns. Unset: the first that spans the table."""
    missing: Texts = Field((), max_length=100)
    """With `path`: further text that means missing, such as `?` or `-`, in any column."""

    @field_validator("missing")
    @classmethod
    def _as_cells_are_read(cls, marks: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted({mark.strip() for mark in marks}))

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except (LookupError, UnicodeError):
            raise ValueError(f"unknown encoding {name!r}. Try gbk, utf-16 or cp1252") from None
        return codecs.lookup(name).name

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, text: str | None) -> str | None:
        text = "\t" if text in ("tab", "\\t") else text
        if text and (len(text) > 1 or text in '"\r\n\0'):
            raise ValueError("give one character other than a quote, or `tab`")
        return text

    @field_validator("date_format")
    @classmethod
    def _names_a_year(cls, form: str | None) -> str | None:
        named = ("excel", *COUNTED_TIMES)
        if form and form not in named and "%y" not in form.lower():
            raise ValueError(
                "write it with %Y or %y, %m and %d, such as %d/%m/%Y, or as one of: "
                + ", ".join(named)
            )
        return form


def _one_or_parts(value: object) -> object:
    given = value if isinstance(value, list | tuple) else [value]
    names = tuple(str(name) for name in given if isinstance(name, str | int | date) and name != "")
    if not 0 < len(given) == len(set(names)) <= 3:
        raise ValueError("give one column, or the columns [year, month] or [year, month, day]")
    return names if len(names) > 1 else names[0]


class Source(FileOptions, Endpoint):
    """Where the rows are. It is only read."""

    use: Text | None = None
    """The name of one of `sources` in `settings.yaml`. The keys here win over its keys."""
    connect_args: dict[str, Any] = Field(default_factory=dict, repr=False)
    """Given to a server's driver, such as `private_key_file`. `${NAME}` reads the environment, and
    what it reads is never shown."""
    path: Text | None = None
    """A file, a folder or a glob, on a disk or at `s3://`, in place of `url`."""
    table: Text | None = None
    """A table or view, as `name` or `schema.name`."""
    query: Text | None = None
    """A SELECT statement, in place of `table`."""
    time_column: Annotated[
        str | tuple[str, ...],
        BeforeValidator(_one_or_parts, json_schema_input_type=str | list[str]),
    ]
    """A date, a timestamp, ISO text, or a number such as 2024, 202401 or 20240131. Or the columns
    or folders `[year, month]` or `[year, month, day]`."""
    where: Text | None = None
    """A SQL condition that the rows must meet."""
    timeout: Duration = timedelta(hours=1)
    """The longest that one statement may run, on a server, a database file or data files."""

    @field_validator("path")
    @classmethod
    def _no_credential(cls, path: str | None) -> str | None:
        if path and re.match(r"\w+://([^/]*[@:]|.*\?\w+=)", path):
            raise ValueError(
                "write it as s3://bucket/folder. The credential and the endpoint come from AWS's "
                "own settings, such as AWS_PROFILE and AWS_ENDPOINT_URL"
            )
        return path

    @model_validator(mode="after")
    def _one_relation(self) -> Self:
        if self.path and (self.table or self.query):
            raise ValueError("`path` takes neither `table` nor `query`")
        if self.path and self.connect_args:
            raise ValueError("`connect_args` is for a server, and not for `path`")
        if not self.path and bool(self.table) == bool(self.query):
            raise ValueError("give exactly one of: table, query")
        for_files = self.model_fields_set & FileOptions.model_fields.keys()
        if self.date_format in COUNTED_TIMES:
            for_files.remove("date_format")
        if for_files and not self.path:
            but = f", but for {', '.join(COUNTED_TIMES)}" if min(for_files) == "date_format" else ""
            raise ValueError(f"`{min(for_files)}` is only for `path`{but}")
        if self.date_format and not isinstance(self.time_column, str):
            raise ValueError("`date_format` is for a `time_column` that is one column")
        return self

    @property
    def later_selection(self) -> dict[str, Any]:
        """What else decides which values are counted. It is digested: add a key only when set."""
        return {"missing": list(self.missing)} if self.missing else {}

    @property
    def described(self) -> str:
        """For a baseline's provenance. It holds no credential."""
        where = f" where {self.where}" if self.where else ""
        return redact(f"{self.table or self.query or self.path}{where}")
