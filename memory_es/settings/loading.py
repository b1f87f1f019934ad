"""Reading settings from a JSON, YAML or TOML file and the environment."""

import difflib
import json
import logging
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from memory_es.domain.errors import SetupError
from memory_es.settings import Settings
from memory_es.settings.section import Section

ENV_PREFIX = "MEMORY_ES_"
# These are read where they are needed.
NOT_SETTINGS = {
    "AGENT_ID",
    "CONFIG",
    "DATA_DIR",
    "ENDPOINT",
    "POSTGRES_BIN",
    "SERVICE_ID",
    "TEAM_ID",
    "USER_ID",
}

log = logging.getLogger(__name__)

_PARSERS: dict[str, Callable[[str], Any]] = {
    ".json": json.loads,
    ".toml": tomllib.loads,
    ".yaml": yaml.safe_load,
    ".yml": yaml.safe_load,
}


def load_settings(file: Path | None = None, environ: Mapping[str, str] = os.environ) -> Settings:
    """The environment wins: MEMORY_ES_PIPELINE__ENABLE_WARMUP sets `pipeline.enableWarmup`."""
    values: dict[str, Any] = {}
    if file is not None:
        _collect(values, _read(file), Settings, "", environ)
    for name, value in sorted(environ.items()):
        key = name.removeprefix(ENV_PREFIX)
        if key != name and key not in NOT_SETTINGS and value:
            nested: Any = value
            for part in reversed(key.split("__")):
                nested = {part: nested}
            _collect(values, nested, Settings, "", environ)
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise SetupError("bad setting " + "; ".join(problems)) from None


def _read(file: Path) -> dict[str, Any]:
    if (parse := _PARSERS.get(file.suffix.lower())) is None:
        raise SetupError(f"{file}: a config file must end in {', '.join(_PARSERS)}")
    try:
        text = file.read_text(encoding="utf-8-sig")
        content = parse(text) if text.strip() else None
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise SetupError(f"cannot read {file}: {error}") from None
    if not isinstance(content, dict | None):
        raise SetupError(f"{file}: expected keys and values at the top level")
    return content or {}


def _plain(key: object) -> str:
    return re.sub("[_-]", "", str(key)).lower()


def _collect(
    into: dict[str, Any],
    given: dict[str, Any],
    model: type[BaseModel],
    prefix: str,
    environ: Mapping[str, str],
) -> None:
    """Copy the known keys, in whatever case they were typed, and warn of the others."""
    fields = {_plain(name): field for name, field in model.model_fields.items()}
    for key, value in given.items():
        field = fields.get(_plain(key))
        if not prefix and _plain(key) == "memory" and isinstance(value, dict):
            _collect(into, value, model, prefix, environ)
        elif field is None:
            _warn_unknown(prefix + str(key))
        elif isinstance(value, dict) and isinstance(field.default, Section):
            section = into.setdefault(str(field.alias), {})
            _collect(section, value, type(field.default), f"{field.alias}.", environ)
        elif isinstance(value, str):  # the reference's files take secrets from ${VARIABLES}
            if expanded := re.sub(r"\$\{(\w+)\}", lambda m: environ.get(m[1], ""), value):
                into[str(field.alias)] = expanded
        elif value is not None:
            into[str(field.alias)] = value


def _warn_unknown(key: str) -> None:
    known = []
    for field in Settings.model_fields.values():
        known.append(str(field.alias))
        if isinstance(field.default, Section):
            known += [f"{field.alias}.{f.alias}" for f in type(field.default).model_fields.values()]
    nearest = max(
        known, key=lambda k: difflib.SequenceMatcher(None, _plain(key), _plain(k)).ratio()
    )
    log.warning("unknown setting %s is ignored; the nearest known one is %s", key, nearest)
