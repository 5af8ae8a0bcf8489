"""The flows that can be simulated. Each lays itself out on a grid."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from grainflow import units
from grainflow.apparatus import Line, Wall
from grainflow.apparatus.wall_kinds import free_slip, no_slip
from grainflow.errors import InputError
from grainflow.settings import build_settings, choice, quantity
from grainflow.solvers.flow.box import Box
from grainflow.tuning import TUNING

_ROUGH_BED = Wall(Line("bottom", 0.0), no_slip.KIND)
_FEWEST = 4
"""Cells across any feature."""


class Layout(NamedTuple):
    walls: tuple[Wall, ...]
    columns: int
    rows: int
    cell: float
    width: float
    """Of the grains at the start, which stand against the left wall and on the bed."""

    facts: dict[str, float]
    """The sizes that the grid holds, for truth.nc."""

    cells: int
    output_cells: int
    """What the frames are written on, unless the user says otherwise."""

    periodic: bool = False


@dataclass(frozen=True)
class Scenario:
    """Sizes are numbers, or texts such as "10cm". A slope is an angle such as "22deg"."""

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)):
            value = getattr(self, name)
            number = units.degrees(value, "--slope") if name == "slope" else quantity(name, value)
            object.__setattr__(self, name, number)

    def layout(self, cells: int | None) -> Layout:
        raise NotImplementedError

    def check(self, facts: Mapping[str, Any]) -> None:
        """Refuse grains or walls, given as a flow's attributes, that do not suit this scenario."""


@dataclass(frozen=True)
class Collapse(Scenario):
    """A column released beside a smooth wall, on a rough bed. `cells` span its `length`."""

    width: Any
    height: Any
    length: Any
    slope: Any = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.length < 1.1 * self.width:
            raise InputError(
                f"A bed {self.length:g} long leaves a column {self.width:g} wide no room to "
                "spread. Raise --length."
            )

    def layout(self, cells: int | None) -> Layout:
        narrowest = min(self.width, self.height)
        size = min((self.width * self.height) ** 0.5, 2.5 * narrowest)
        cells = cells or max(128, _whole(40 * self.length / size))
        shown = min(cells, max(128, _whole(20 * self.length / size)))
        _check_resolved("column", narrowest / self.length, cells)
        cell = self.length / cells
        rows = max(_whole(1.25 * self.height / cell), _whole(self.height / cell) + 3)
        facts = {"column_width": self.width, "column_height": self.height}
        walls = Wall(Line("left", 0.0), free_slip.KIND), _ROUGH_BED
        return Layout(walls, cells, rows, cell, self.width, facts, cells, shown)


@dataclass(frozen=True)
class Silo(Scenario):
    """A rough bin, filled to `height`, that drains through the middle of its flat bottom.

    `cells` span its `width`, and the outlet is rounded to whole cells.
    """

    width: Any
    height: Any
    outlet: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.outlet > 0.9 * self.width:
            raise InputError(
                f"An outlet {self.outlet:g} wide leaves a silo {self.width:g} wide no bottom. "
                "Keep --outlet within 90% of --width."
            )

    def check(self, facts: Mapping[str, Any]) -> None:
        diameter, fewest = facts["grain_diameter"], TUNING.forward.narrowest_outlet
        if round(self.outlet / diameter, 9) < fewest:
            raise InputError(
                f"An outlet {self.outlet / diameter:.3g} grains wide jams, and μ(I) would let it "
                f"flow. Raise --outlet to {fewest * diameter:g} or more, or lower "
                f"--grain-diameter to {self.outlet / fewest:g} or less."
            )

    def layout(self, cells: int | None) -> Layout:
        ledge = (1 - self.outlet / self.width) / 2
        if not cells:
            least = max(64, _whole(12 * self.width / min(self.outlet, self.height)))
            cells = min(range(least, least + 24), key=lambda n: round(abs(_off(n * ledge)), 6))
        _check_resolved("outlet", self.outlet / self.width, cells)
        _check_resolved("filling", self.height / self.width, cells)
        cell, first = self.width / cells, max(1, round(cells * ledge))
        rows = _whole(self.height / cell) + 4
        bed = Line("bottom", 0.0, opening=(first * cell, (cells - first) * cell))
        lines = Line("left", 0.0), Line("right", self.width), bed
        walls = tuple(Wall(line, no_slip.KIND) for line in lines)
        facts = {"outlet_width": (cells - 2 * first) * cell}
        return Layout(walls, cells, rows, cell, self.width, facts, cells, cells)


@dataclass(frozen=True)
class Incline(Scenario):
    """A uniform layer on an endless rough slope, from rest. `cells` span its `height`."""

    height: Any
    slope: Any

    def check(self, facts: Mapping[str, Any]) -> None:
        if "left_right_friction" in facts:
            raise InputError(
                "An incline is endless, so it has no --left-right-friction. Leave it out, or give "
                "--wall-friction and --wall-gap for side walls."
            )

    def layout(self, cells: int | None) -> Layout:
        cells = cells or 32
        _check_resolved("layer", 1, cells)
        cell = self.height / cells
        facts = {"layer_height": self.height}
        return Layout((_ROUGH_BED,), 1, cells + 4, cell, cell, facts, cells, cells, periodic=True)


SCENARIOS = {"collapse": Collapse, "silo": Silo, "incline": Incline}


def scenario_named(name: str, sizes: Mapping[str, Any]) -> Collapse | Silo | Incline:
    name = choice("scenario", name, SCENARIOS)
    return build_settings(SCENARIOS[name], sizes, f"The {name}")


def block(box: Box, width: float, height: float) -> np.ndarray:
    """Each cell's share of a rectangle in the box's corner, with sides in cells."""
    across = np.clip(round(width, 9) - np.arange(box.columns), 0, 1)
    return np.outer(across, np.clip(round(height, 9) - np.arange(box.rows), 0, 1))


def _whole(count: float) -> int:
    return math.ceil(count - 1e-9)


def _off(count: float) -> float:
    return count - round(count)


def _check_resolved(feature: str, share: float, cells: int) -> None:
    if cells < (needed := _whole(_FEWEST / share)):
        raise InputError(
            f"The {feature} spans fewer than {_FEWEST} cells. Raise --cells to {needed} or more."
        )
