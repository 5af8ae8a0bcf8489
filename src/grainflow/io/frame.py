"""What a reader hands back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from grainflow.errors import InputError
from grainflow.io.table import Column

PIV = {"window_steps": 2.0}
"""No export states its window. The usual overlap of a half makes it two grid steps."""


@dataclass(frozen=True)
class Frame:
    """One field, as flat arrays in the file's own units and order."""

    x: np.ndarray
    y: np.ndarray
    u: np.ndarray
    v: np.ndarray
    measured: Any = True
    """False for vectors that were rejected, masked or filled in."""

    grains: np.ndarray | None = None
    """Where there are grains, if the format tells masked vectors from rejected ones."""

    time: float | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    """Units and other attributes, which all frames of a series must share."""

    whole_grid: bool = True


def frame_of(x: Column, y: Column, u: Column, v: Column, path: Path, **rest: Any) -> Frame:
    if x.unit != y.unit or u.unit != v.unit:
        raise InputError(f"{path} has different units along x and y. Export both in the same.")
    facts = {"length_unit": x.unit, "velocity_unit": u.unit} | rest.pop("facts", {})
    return Frame(x.values, y.values, u.values, v.values, facts=facts, **rest)


def expect_rows(path: Path, found: int, promised: int) -> None:
    if found != promised:
        raise InputError(
            f"{path} is cut off or altered: its header promises {promised} rows, and it has "
            f"{found}. Export it again."
        )
