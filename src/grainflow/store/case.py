"""Case files: a command's options, in TOML."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from grainflow import settings
from grainflow.data.conditions import AS_STORED
from grainflow.errors import InputError
from grainflow.files import decode
from grainflow.store.records import plain

FORMAT_VERSION = 3
OF_RESULTS = "rheology", "flow"
"""Paths that may be the folder of an earlier result."""

PATHS = (
    "data",
    "out",
    "truth",
    "mask",
    "outlines",
    "sensors",
    "profiles",
    "sieve",
    "flow",
    "initial",
    "measured",
    "rheology",
)
_JOINED = {"skip_frames": ",", "drum_axis": ":", "sizes": ",", "fractions": ","}
_TOKEN = re.compile(r"""#.*|'[^'\n]*'|"[^"\n]*\"""")
_MEANT_ESCAPE = re.compile(r"\\\\|\\u[0-9a-fA-F]{4}")


def read_toml(path: Path, takes_conditions: bool = False) -> dict[str, Any]:
    try:
        text = decode(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}. Check the path.") from error
    try:
        stored = tomllib.loads(text)
    except ValueError as error:
        _refuse_escapes(text, path)
        raise InputError(
            f"{path} is not TOML: {error}. Put quotes around text and units, as in "
            'grain_diameter = "2mm", and use decimal points.'
        ) from error
    _refuse_escapes(text, path)
    stored = plain_keys(stored, path)
    version = stored.pop("format_version", FORMAT_VERSION)
    if version == 1 and takes_conditions:  # it could leave the side walls unsaid
        stored.setdefault("wall_gap", AS_STORED)
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(f"{path} has a format_version that this grainflow does not know. Upgrade.")
    return stored


def _refuse_escapes(text: str, path: Path) -> None:
    """TOML takes the backslashes of a Windows path for escapes, and some of them are valid ones."""
    for quoted in _TOKEN.findall(text):
        if quoted[0] == '"' and "\\" in _MEANT_ESCAPE.sub("", quoted):
            raise InputError(
                f"{path} has a backslash between double quotes, in {quoted}. "
                "Write / in its place, or put the path in single quotes."
            )


def path_from(folder: Path, typed: Any) -> str:
    """A path in a case file starts from the file's folder, and is the same on every system."""
    return str(folder / str(typed).replace("\\", "/"))


def plain_keys(table: dict[str, Any], path: Path) -> dict[str, Any]:
    renamed = {settings.key(name): value for name, value in table.items()}
    if len(renamed) < len(table):
        raise InputError(f"{path} gives one setting twice, in two spellings. Remove one.")
    return renamed


def read_case(path: Path, takes_conditions: bool) -> dict[str, Any]:
    """Options as they would be typed, and `run`, a list of each run's own.

    Relative paths start from the file's own folder.
    """

    def own(run: Any) -> dict[str, Any]:
        if not isinstance(run, dict):
            raise InputError(f"In {path}, start each run with a line [[run]].")
        stated = plain_keys(run, path).items()
        return {
            key: value if isinstance(value, bool) else typed(key, value) for key, value in stated
        }

    def typed(key: str, value: Any) -> Any:
        if key == "run":
            return [own(run) for run in (value if isinstance(value, list) else [value])]
        if isinstance(value, dict):
            return [f"{name}={item}" for name, item in value.items()]
        if key in _JOINED and isinstance(value, list):
            return _JOINED[key].join(map(str, value))
        if isinstance(value, list):
            return [typed(key, item) for item in value]
        return path_from(path.parent, value) if key in PATHS else str(value)

    return {key: typed(key, value) for key, value in read_toml(path, takes_conditions).items()}


def write_case(path: Path, options: dict[str, Any], folder: Path) -> None:
    """Paths are written from `folder`, where the file will be, so that the two can move."""
    import tomli_w

    def stored(key: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [stored(key, item) for item in value]
        if key == "run":
            return {name: stored(name, item) for name, item in value.items()}
        return _relative(Path(value), folder) if key in PATHS else plain(value)

    stated = {key: stored(key, value) for key, value in settings.drop_unset(options).items()}
    path.write_text(tomli_w.dumps({"format_version": FORMAT_VERSION} | stated), encoding="utf-8")


def _relative(target: Path, folder: Path) -> str:
    try:
        as_typed = Path(os.path.relpath(target, folder))
        if (folder / as_typed).resolve() == target.resolve():
            return as_typed.as_posix()
        # A step up from a linked folder does not lead back.
        return Path(os.path.relpath(target.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return target.absolute().as_posix()
