"""A monitor's file, laid over the `defaults` and the named source in settings.yaml."""

from collections.abc import Iterator, Mapping
from io import StringIO
from typing import Any

from ruamel.yaml import YAML

from psi_tasks.config.monitor import Monitor
from psi_tasks.config.settings import Settings
from psi_tasks.config.source import Source
from psi_tasks.config.strict import Strict, build
from psi_tasks.core.errors import ConfigError, suggest
from psi_tasks.core.redaction import MASK, VARIABLE, redact
from psi_tasks.core.words import few


def refuse_unknown_keys(settings: Settings, where: str) -> None:
    def check(place: str, keys: Mapping[str, Any], model: type[Strict]) -> None:
        valid = [key for key in model.model_fields if key != "use"]
        for key in keys.keys() - valid:
            raise ConfigError(f"{where}: {place}: unknown key {key!r}. {suggest(key, valid)}")

    check("defaults", settings.defaults, Monitor)
    for name, keys in settings.sources.items():
        check(f"sources.{name}", keys, Source)


def merged(own: Any, settings: Settings, where: str) -> Any:
    """The defaults, then the named source, then the monitor's own keys."""
    own = {} if own is None else own
    whole = _laid_over(settings.defaults, own)
    source = whole.get("source") if isinstance(whole, dict) else None
    if not (isinstance(source, dict) and source.get("use")):
        return whole
    if (name := str(source["use"])) not in settings.sources:
        raise ConfigError(
            f"{where}: source.use: settings.yaml has no such name under `sources`. "
            + suggest(name, settings.sources)
        )
    return _laid_over(_laid_over(settings.defaults, {"source": settings.sources[name]}), own)


def monitor_from(own: Any, settings: Settings, where: str) -> Monitor:
    """A mistake may be in what was inherited, so its message says what that was."""
    whole = merged(own, settings, where)
    try:
        return build(Monitor, whole, where)
    except ConfigError as error:
        if not (taken := list(_inherited(whole, own or {}))):
            raise
        said = str(error).replace(where, "")
        taken.sort(key=lambda key: key.rpartition(".")[2] not in said)
        raise ConfigError(
            f"{error}\nIt takes {few(taken, 6)} from settings.yaml. Correct it there, or "
            "give the monitor its own value, which may be null."
        ) from None


def shown(keys: Any) -> str:
    """As YAML, with no secret."""
    text = StringIO()
    YAML().dump(_masked(keys), text)
    return text.getvalue()


def _masked(value: Any, secret: bool = False) -> Any:
    if isinstance(value, dict):
        return {key: _masked(its, secret or key == "connect_args") for key, its in value.items()}
    if isinstance(value, list):
        return [_masked(item, secret) for item in value]
    if secret and not VARIABLE.fullmatch(str(value)):
        return MASK
    return redact(value) if isinstance(value, str) else value


def _laid_over(shared: Any, own: Any) -> Any:
    if not (isinstance(shared, dict) and isinstance(own, dict)):
        return own
    return shared | {key: _laid_over(shared.get(key), value) for key, value in own.items()}


def _inherited(whole: Any, own: Any) -> Iterator[str]:
    for key, value in whole.items() if isinstance(whole, dict) and isinstance(own, dict) else ():
        if key in own or isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in _inherited(value, own.get(key, {})))
        else:
            yield str(key)
