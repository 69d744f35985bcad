"""Writes the config reference and the JSON Schemas from the models. `make docs` runs it."""

import json
import typing
from datetime import timedelta
from pathlib import Path

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from psi_tasks.config import Monitor, Settings

DOCS = Path(__file__).parent.parent / "docs"
INTRO = """\
# Config reference

<!-- Generated from the models by `make docs`. -->

The config folder is `--config DIR`, else `$PSI_CONFIG`, else `./config`. Relative paths in it
resolve against that folder.

```text
config/settings.yaml                       optional
config/monitors/<monitor>.yaml
config/baselines/<monitor>/<version>.yaml  written once by `psi baseline`, reviewed in git
```

Files are YAML 1.2 in UTF-8. An unknown or repeated key is an error. Inside `{...}`, quote a value
that holds `${NAME}`. Periods are written `2011-03-07`, `2011-W10`, `2011-03`, `2011-Q1` or `2011`,
and durations `90s`, `30m`, `6h`, `2d` or `1w`.

For completion in an editor, point it at [monitor.json](schema/monitor.json) or
[settings.json](schema/settings.json):

```text
# yaml-language-server: $schema=../../docs/schema/monitor.json
```
"""
_WORDS = {str: "text", int: "whole number", float: "number", bool: "boolean", timedelta: "duration"}
_WORDS[typing.Any] = "anything"


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from models_in(argument)


def type_of(annotation):
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return type_of(arguments[0])
    if origin is typing.Literal:
        return ", ".join(f"`{choice}`" for choice in arguments)
    if origin is tuple:
        return f"{'list' if ... in arguments else 'pair'} of {type_of(arguments[0])}"
    if origin is dict:
        return f"mapping to {type_of(arguments[1])}"
    if arguments:
        return " or ".join(type_of(one) for one in arguments if one is not type(None))
    if next(models_in(annotation), None):
        return f"[{annotation.__name__}](#{annotation.__name__.lower()})"
    return _WORDS.get(annotation, annotation.__name__)


def as_written(value):
    if not isinstance(value, timedelta):
        return value
    seconds = int(value.total_seconds())
    units = (("d", 86400), ("h", 3600), ("m", 60), ("s", 1))
    return next(f"{seconds // size}{unit}" for unit, size in units if seconds % size == 0)


class Schema(GenerateJsonSchema):
    def encode_default(self, dft):
        return super().encode_default(as_written(dft))


def default_of(field):
    value = field.default
    if field.is_required():
        return "required"
    if field.default_factory or value in (None, ()):
        return ""
    value = as_written(value)
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def sections(model, done):
    if model in done:
        return
    done.add(model)
    model.model_rebuild()
    yield f"\n## {model.__name__}\n\n{model.__doc__}\n"
    yield "| Key | Type | Default | Meaning |\n| --- | --- | --- | --- |"
    # The keys that a user must write come first.
    fields = sorted(model.model_fields.items(), key=lambda item: not item[1].is_required())
    for name, field in fields:
        meaning = " ".join(field.description.split()).replace("|", r"\|")
        cells = [f"`{field.alias or name}`", type_of(field.annotation), default_of(field), meaning]
        yield f"| {' | '.join(cells)} |"
    for _, field in fields:
        for inner in models_in(field.annotation):
            yield from sections(inner, done)


def generated():
    """Each file's path and text."""
    done = set()
    lines = [INTRO.rstrip(), *sections(Monitor, done), *sections(Settings, done)]
    files = {DOCS / "config.md": "\n".join(lines) + "\n"}
    for model in (Monitor, Settings):
        schema = model.model_json_schema(schema_generator=Schema)
        for inherits in (schema, schema["$defs"].get("Source", {})):
            inherits.pop("required", None)  # settings.yaml may give any of their keys.
        schema = json.dumps(schema, indent=1, ensure_ascii=False)
        files[DOCS / f"schema/{model.__name__.lower()}.json"] = schema + "\n"
    return files


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
