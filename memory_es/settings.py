"""Settings from a JSON, YAML or TOML file and the environment, under the reference's keys."""

import difflib
import json
import logging
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from memory_es.domain.errors import SetupError
from memory_es.domain.rules import Rules

ENV_PREFIX = "MEMORY_ES_"
NOT_SETTINGS = {"CONFIG", "DATA_DIR", "ENDPOINT", "POSTGRES_BIN"}  # read where they are needed
TEN_YEARS = 10 * 365 * 86400

Seconds = Annotated[float, Field(ge=0, le=TEN_YEARS)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]

log = logging.getLogger(__name__)


class Section(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, frozen=True, hide_input_in_errors=True
    )


class PipelineSettings(Section):
    every_n_conversations: Count = 5
    enable_warmup: bool = True
    l1_idle_timeout_seconds: Seconds = 600
    l2_delay_after_l1_seconds: Seconds = 90
    l2_min_interval_seconds: Seconds = 900
    l2_max_interval_seconds: Annotated[Seconds, Field(gt=0)] = 3600
    session_active_window_hours: Annotated[float, Field(gt=0, le=TEN_YEARS // 3600)] = 24

    @model_validator(mode="after")
    def _intervals_in_order(self) -> Self:
        least, most = self.l2_min_interval_seconds, self.l2_max_interval_seconds
        if least > most:
            raise ValueError(
                f"pipeline.l2MinIntervalSeconds ({least:g}) is above "
                f"pipeline.l2MaxIntervalSeconds ({most:g})"
            )
        return self


class ExtractionSettings(Section):
    enabled: bool = True
    enable_dedup: bool = True


class PersonaSettings(Section):
    max_scenes: Annotated[int, Field(ge=1, le=1000)] = 15
    max_scene_chars: Annotated[int, Field(ge=200, le=100_000)] = 4000
    trigger_every_n: Count = 50
    scene_backup_count: Annotated[int, Field(ge=0, le=1000)] = 10
    backup_count: Annotated[int, Field(ge=0, le=1000)] = 3


class Settings(Section):
    database_url: SecretStr | None = None
    api_key: Annotated[SecretStr, Field(min_length=1)] | None = None
    prompt_mode: Literal["chat", "code"] = "chat"
    pipeline: PipelineSettings = PipelineSettings()
    extraction: ExtractionSettings = ExtractionSettings()
    persona: PersonaSettings = PersonaSettings()

    @property
    def rules(self) -> Rules:
        pipeline, persona = self.pipeline, self.persona
        return Rules(
            extraction=self.extraction.enabled,
            every_n_turns=pipeline.every_n_conversations,
            warmup=pipeline.enable_warmup,
            l1_idle=pipeline.l1_idle_timeout_seconds,
            l2_delay=pipeline.l2_delay_after_l1_seconds,
            l2_min_interval=pipeline.l2_min_interval_seconds,
            l2_max_interval=pipeline.l2_max_interval_seconds,
            active_window=pipeline.session_active_window_hours * 3600,
            max_scenes=persona.max_scenes,
            max_scene_chars=persona.max_scene_chars,
            persona_every_n=persona.trigger_every_n,
            scene_backups=persona.scene_backup_count,
            persona_backups=persona.backup_count,
        )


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
