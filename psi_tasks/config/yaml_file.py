"""Reads YAML 1.2 files, and writes new files whole or not at all."""

import os
import re
import secrets
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from psi_tasks.core.errors import ConfigError, PsiError, cause


def read_yaml(path: Path, max_bytes: int) -> Any:
    try:
        if path.stat().st_size > max_bytes:
            raise ConfigError(f"{path} is over the limit of {max_bytes:,} bytes. Split it.")
        data = YAML(typ="safe").load(path.read_text(encoding="utf-8-sig"))
    except ConfigError:
        raise
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except MarkedYAMLError as error:
        raise ConfigError(f"{path}, line {error.problem_mark.line + 1}: {_word(error)}") from None
    except (OSError, YAMLError, ValueError, TypeError, RecursionError) as error:
        raise ConfigError(f"{path} cannot be read: {cause(error)}.") from None
    _refuse_alias_bomb(data, path, max_bytes)
    return data


def _word(error: MarkedYAMLError) -> str:
    # The library's own text quotes the line and its values, which may be secret.
    if isinstance(error, DuplicateKeyError) and (key := re.search('"(.*?)"', error.problem)):
        return f"the key {key[1]!r} is repeated. Keep one."
    return (
        f"not valid YAML ({error.problem}). Indent with spaces, "
        "and quote any value that holds ': ', '{' or '#'."
    )


def _refuse_alias_bomb(data: object, path: Path, budget: int) -> None:
    pending = [data]
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list):
            budget -= len(item)
            if budget < 0:
                raise ConfigError(f"{path} is too large once its aliases are expanded.")
            pending.extend(item.values() if isinstance(item, dict) else item)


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
