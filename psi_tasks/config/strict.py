"""The base of every config model, and how a mistake in one is worded."""

import re
from datetime import date, timedelta
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from psi_tasks.core.errors import ConfigError, suggest

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION = r"(\d{1,6}(?:\.\d+)?) ?([smhdw])"
# Their values are never echoed, as a secret may have been typed there.
_PRIVATE = {"url", "store", "channels", "source", "sources", "defaults"}

M = TypeVar("M", bound=BaseModel)


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if data is None:
            return {}
        if isinstance(data, dict) and cls.model_config["extra"] == "forbid":
            valid = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in valid:
                    raise ValueError(f"unknown key {key!r}. {suggest(str(key), valid)}")
        return data

    def given(self) -> dict[str, Any]:
        """The fields that the user wrote, as against the defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}


def build(model: type[M], data: object, where: str) -> M:
    """Validate `data`, or raise one ConfigError that names the place and each mistake."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        lines = [f"{where}: {_word(problem)}" for problem in error.errors()[:5]]
        raise ConfigError("\n".join(lines)) from None


def _word(problem: Any) -> str:
    path = [str(part) for part in problem["loc"]]
    value = problem["input"]
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "missing":
        message = "this key is required"
    elif problem["type"] == "model_type":
        message = "expected keys with values, such as {key: value}"
    elif problem["type"] != "value_error" and not (
        isinstance(value, dict | list) or _PRIVATE.intersection(path)
    ):
        message += f", not {value!r}"
    return f"{'.'.join(path)}: {message}" if path else message


def parse_duration(text: object) -> timedelta:
    if isinstance(text, timedelta):
        return text
    if match := re.fullmatch(_DURATION, "0s" if text == 0 else str(text).strip()):
        return timedelta(seconds=float(match[1]) * _UNITS[match[2]])
    raise ConfigError(f"{text!r} is not a duration. Write it as 90s, 30m, 6h, 2d or 1w.")


def check_name(name: str) -> str:
    """Monitors and versions name files, DAGs and shell arguments, so they stay plain."""
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise ConfigError(f"{name!r} is not a valid name. Use letters, digits, '_', '-' and '.'.")
    return name


def _date_as_text(value: object) -> object:
    return value.isoformat() if isinstance(value, date) else value


def one_or_many(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


Duration = Annotated[
    timedelta,
    BeforeValidator(parse_duration),
    WithJsonSchema({"type": "string", "pattern": f"^{_DURATION}$"}),
]
Text = Annotated[str, Field(min_length=1), BeforeValidator(_date_as_text)]
Name = Annotated[Text, AfterValidator(check_name)]
Texts = Annotated[
    tuple[Text, ...],
    BeforeValidator(one_or_many, json_schema_input_type=list[str] | str),
]
