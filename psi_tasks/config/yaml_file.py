"""Reads YAML 1.2 files, and writes new files whole or not at all."""

import os
import re
import secrets
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.resolver import VersionedResolver

from psi_tasks.core.errors import ConfigError, PsiError, cause

_MOST_DEPTH = 50
#: How many values aliases may add to those that are written out.
_MOST_REPEATS = 1_000_000
#: And how many keys `<<` may copy, which is slower.
_MOST_MERGED = 250_000
_TOO_DEEP = f"it is nested more than {_MOST_DEPTH} deep"
_TOO_LARGE = "it is too large once its aliases are expanded"


def read_yaml(path: Path, max_bytes: int) -> Any:
    try:
        if path.stat().st_size > max_bytes:
            raise ConfigError(f"{path} is over the limit of {max_bytes:,} bytes. Split it.")
        return _load(path.read_text(encoding="utf-8-sig"))
    except ConfigError:
        raise
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except MarkedYAMLError as error:
        raise ConfigError(f"{path}, line {error.problem_mark.line + 1}: {_word(error)}") from None
    except Exception as error:  # A tag on the wrong value raises whatever its conversion does.
        raise ConfigError(f"{path} cannot be read: {cause(error)}.") from None


def _load(text: str) -> Any:
    """The limits are kept during the load, which is what would spin or overflow the stack."""
    depth = merged = 0

    class Resolver(VersionedResolver):
        def descend_resolver(self, *_: Any) -> None:
            nonlocal depth
            if (depth := depth + 1) > _MOST_DEPTH:
                raise ValueError(_TOO_DEEP)

        def ascend_resolver(self) -> None:
            nonlocal depth
            depth -= 1

    class Constructor(SafeConstructor):
        def flatten_mapping(self, node: Any) -> None:
            """This is called on each mapping that `<<` names, before its keys are copied."""
            nonlocal merged
            super().flatten_mapping(node)
            if (merged := merged + len(node.value)) > len(text) + _MOST_MERGED:
                raise ValueError(_TOO_LARGE)

    yaml = YAML(typ="safe")
    yaml.Resolver, yaml.Constructor = Resolver, Constructor
    data = yaml.load(text)
    if "*" in text:
        _refuse_alias_bomb(data, len(text) + _MOST_REPEATS)
    return data


def _word(error: MarkedYAMLError) -> str:
    # The library's own text quotes the line and its values, which may be secret.
    if isinstance(error, DuplicateKeyError) and (key := re.search('"(.*?)"', error.problem)):
        return f"the key {key[1]!r} is repeated. Keep one."
    return (
        f"not valid YAML ({error.problem}). Indent with spaces, "
        "and quote any value that holds ': ', '{' or '#'."
    )


def _refuse_alias_bomb(data: object, budget: int) -> None:
    level = [data]
    for _ in range(_MOST_DEPTH):
        nests = [item for item in level if isinstance(item, dict | list | tuple)]
        budget -= sum(map(len, nests)) + sum(len(s) for s in level if isinstance(s, str)) // 10
        if budget < 0:
            raise ValueError(_TOO_LARGE)
        level = [v for nest in nests for v in (nest.values() if isinstance(nest, dict) else nest)]
    if level:
        raise ValueError(_TOO_DEEP)


def write_new(path: Path, text: str) -> None:
    """Create the file atomically. Raises FileExistsError rather than overwrite."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_text(text, encoding="utf-8")
            os.link(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        if path.exists():
            raise FileExistsError(path) from None
        raise PsiError(f"Cannot write {path}: {error.strerror}.") from None
