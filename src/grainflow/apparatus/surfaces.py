"""Where the stress is known: a free surface, a lid, and pressure sensors."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from grainflow.apparatus.constraints import Constraints, concatenate
from grainflow.arrays import Array
from grainflow.physics.fields import Fields
from grainflow.physics.scales import Scales


@dataclass(frozen=True)
class _Readings:
    points: np.ndarray
    """(x, y, t), as (3, n)."""

    pressure: np.ndarray

    def scale(self, scales: Scales) -> Self:
        pressure = self.pressure / scales.pressure
        return replace(self, points=scales.scale(self.points), pressure=pressure)


@dataclass(frozen=True)
class Sensors(_Readings):
    def constrain(self) -> Constraints:
        """p = the reading."""
        return Constraints.of(self.points, Fields.of(p=1.0), self.pressure)


@dataclass(frozen=True)
class FreeSurface(_Readings):
    given: bool = True
    """Rather than found from a mask."""


def constrain_traction(
    points: np.ndarray, normal: np.ndarray, pressure: Array, weight: float
) -> Constraints:
    """Nothing but a pressure acts on a surface with the outward `normal`, which is (2, n).

    (-p 1 + tau) . n = -pressure n
    """
    nx, ny = normal
    along_x = Fields.of(p=-nx, tau_xx=nx, tau_xy=ny)
    along_y = Fields.of(p=-ny, tau_xx=-ny, tau_xy=nx)
    return concatenate([
        Constraints.of(points, along_x, -pressure * nx, (1, 0), weight),
        Constraints.of(points, along_y, -pressure * ny, (0, 1), weight),
    ])  # fmt: skip


@dataclass(frozen=True)
class Lid:
    """It presses evenly on the top of a layer."""

    pressure: float

    def scale(self, scales: Scales) -> Lid:
        return Lid(self.pressure / scales.pressure)
