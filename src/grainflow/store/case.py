"""Case files: a command's options, in TOML."""

import tomllib
from pathlib import Path
from typing import Any

from grainflow import settings
from grainflow.data.conditions import AS_STORED
from grainflow.errors import InputError
from grainflow.store.records import plain

FORMAT_VERSION = 2
PATHS = (
    "data",
    "out",
    "truth",
    "mask",
    "outlines",
    "sensors",
    "profiles",
    "initial",
    "measured",
    "rheology",
)


def read_toml(path: Path, takes_conditions: bool = False) -> dict[str, Any]:
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}. Check the path.") from error
    except ValueError as error:
        raise InputError(
            f"{path} is not TOML in UTF-8: {error}. Put quotes around text and units, as in "
            'grain_diameter = "2mm", and use decimal points.'
        ) from error
    stored = plain_keys(stored, path)
    version = stored.pop("format_version", FORMAT_VERSION)
    if version == 1 and takes_conditions:  # it could leave the side walls unsaid
        stored.setdefault("wall_gap", AS_STORED)
    if version not in (1, FORMAT_VERSION):
        raise InputError(f"{path} has a format_version that this grainflow does not know. Upgrade.")
    return stored


def plain_keys(table: dict[str, Any], path: Path) -> dict[str, Any]:
    renamed = {settings.key(name): value for name, value in table.items()}
    if len(renamed) < len(table):
        raise InputError(f"{path} gives one setting twice, in two spellings. Remove one.")
    return renamed


def read_case(path: Path, takes_conditions: bool) -> dict[str, str | list[str]]:
    """Options as they would be typed. Relative paths start from the file's own folder."""

    def typed(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return [f"{name}={item}" for name, item in value.items()]
        if isinstance(value, list):
            return [typed(key, item) for item in value]
        return str(path.parent / str(value)) if key in PATHS else str(value)

    return {key: typed(key, value) for key, value in read_toml(path, takes_conditions).items()}


def write_case(path: Path, options: dict[str, Any]) -> None:
    import tomli_w

    def stored(key: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [stored(key, item) for item in value]
        return str(Path(value).absolute()) if key in PATHS else plain(value)

    stated = {key: stored(key, value) for key, value in settings.stated(options).items()}
    path.write_text(tomli_w.dumps({"format_version": FORMAT_VERSION} | stated), encoding="utf-8")
