"""What a reader is, and what it hands back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

import numpy as np
import xarray as xr

from grainflow import units
from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.table import Column
from grainflow.tuning import TUNING

PIV = {"window_steps": TUNING.observing.piv_window}
PIXELS = {"length_unit": "px", "velocity_unit": "px/frame"}
TRACKED = PIXELS | {"time_unit": "frame", "pairs_are_frames": 1}
"""A step is taken from one frame to the next."""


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
    """What the file states, which all frames of a series must share: `length_unit`,
    `velocity_unit`, and `PIV` if a vector is the mean over a window."""

    layout: Literal["whole grid", "any", "points"] = "whole grid"


@dataclass(frozen=True)
class Snapshot:
    """Particles at one instant, with a dump's names for their columns."""

    columns: dict[str, np.ndarray]
    step: float | None = None
    time: float | None = None
    facts: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Contents:
    parts: Sequence[Frame] | Sequence[Snapshot] | Sequence[xr.Dataset]
    notes: Sequence[str] = ()
    """What was dropped or left aside, for the summary."""

    program: str | None = None
    """Where it is more exact than the reader's name."""


class Evidence(IntEnum):
    """What a claim rests on. The strongest is asked first."""

    CONTAINER = 0
    SIGNATURE = 1
    SYNTAX = 2
    OWN_NAMES = 3
    USUAL_NAMES = 4
    LAYOUT = 5


@dataclass(frozen=True)
class Reader:
    name: str
    evidence: Evidence
    claims: Callable[[File], Any]
    read: Callable[[File], Contents]
    simulated: bool = False
    """A simulator numbers its files by step, and has no side walls unless the user says so."""


def frame_of(x: Column, y: Column, u: Column, v: Column, source: Any, **rest: Any) -> Frame:
    """y comes in the unit of x, and v in that of u."""
    facts = rest.pop("facts", {})
    named = {"length_unit": x.unit, "velocity_unit": u.unit}
    facts = facts | {name: unit or facts.get(name) for name, unit in named.items()}
    return Frame(x.values, _like(x, y, source), u.values, _like(u, v, source), facts=facts, **rest)


def _like(first: Column, second: Column, source: Any) -> np.ndarray:
    if first.unit == second.unit:
        return second.values
    if not (first.unit and second.unit):
        raise InputError(
            f"{source} gives the unit {first.unit or second.unit} along one axis and none along "
            "the other. Give both."
        )
    return second.values * units.factor(second.unit, first.unit, str(source))


def moving(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Programs without flags write a missing vector as (0, 0), which no correlation ever gives."""
    return (u != 0) | (v != 0)


def expect_rows(source: Any, found: int, promised: Iterable[int | str]) -> None:
    if found != (count := int(np.prod([float(size) for size in promised]))):
        raise InputError(
            f"{source} is cut off or altered: its header promises {count} rows, and it has "
            f"{found}. Export it again."
        )
