"""result.json: plain data, with a version."""

import json
import math
from dataclasses import asdict, is_dataclass
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from grainflow.errors import InputError
from grainflow.store.migrations import migrate
from grainflow.store.schema import FORMAT_VERSION

RESULT = "result.json"
_PACKAGES = ("grainflow", "jax", "jaxlib", "numpy", "scipy", "xarray")


def plain(value: Any) -> Any:
    """`value` in the types that JSON and TOML have. What is not finite becomes None."""
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, np.ndarray) and value.dtype.kind == "f" and np.isfinite(value).all():
        return value.tolist()  # a million points need not be looked at one by one
    if hasattr(value, "tolist"):
        value = value.tolist()  # pyright: ignore[reportAttributeAccessIssue]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if isinstance(value, str | int | float | None) else str(value)


def write_record(folder: Path, kind: str, record: dict[str, Any]) -> None:
    versions = {name: version(name) for name in _PACKAGES}
    whole = {"format_version": FORMAT_VERSION, "kind": kind} | record | {"versions": versions}
    (folder / RESULT).write_text(json.dumps(plain(whole), indent=1) + "\n", encoding="utf-8")


def folder_of(result: str | PathLike[str]) -> Path:
    """A result is named by its folder or by its result.json."""
    return Path(result).parent if Path(result).suffix == ".json" else Path(result)


def read_record(folder: Path) -> dict[str, Any]:
    try:
        record = json.loads((folder / RESULT).read_bytes())
        stored = int(record["format_version"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} holds no readable {RESULT}. Give a result's folder.") from error
    if stored > FORMAT_VERSION:
        raise InputError(f"{folder} was written by a newer grainflow. Upgrade to open it.")
    try:
        return migrate(record)
    except (KeyError, TypeError) as error:
        raise InputError(f"The result in {folder} is incomplete. Copy it again.") from error
