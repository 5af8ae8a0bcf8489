"""Boundaries as data: each is a set of linear conditions on (u, v, p, tau_xx, tau_xy)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grainflow.arrays import Array


class Constraints(NamedTuple):
    """coefficients . fields = target at each point. Every array has the points on its last axis."""

    points: Array
    coefficients: Array
    target: Array
    overburden: Array
    """How the condition responds to a force (x, y) on the surface; zero elsewhere."""

    def take(self, index: Array) -> "Constraints":
        return Constraints(*(array[..., index] for array in self))

    def residual(self, fields: Array, load: Array) -> Array:
        """`load` is the force per unit area of grains that lie beyond the surface points."""
        return (self.coefficients * fields).sum(0) - self.target - (self.overburden * load).sum(0)


def joined(parts: Sequence[Constraints]) -> Constraints:
    return Constraints(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


def _rows(
    points: np.ndarray,
    coefficients: Sequence[Array],
    target: Array = 0.0,
    overburden: Sequence[Array] = (0.0, 0.0),
    weight: float = 1.0,
) -> Constraints:
    each = np.full(points.shape[1], weight)
    return Constraints(
        points,
        np.stack([each * value for value in coefficients]),
        each * target,
        np.stack([each * value for value in overburden]),
    )


def free_surface(points: np.ndarray, normal: np.ndarray, load: Array, weight: float) -> Constraints:
    """No force on the surface but the pressure `load`."""
    nx, ny = normal
    along_x = _rows(points, (0, 0, -nx, nx, ny), -load * nx, (1, 0), weight)
    along_y = _rows(points, (0, 0, -ny, -ny, nx), -load * ny, (0, 1), weight)
    return joined([along_x, along_y])


def pressure_readings(points: np.ndarray, pressure: np.ndarray, weight: float) -> Constraints:
    return _rows(points, (0, 0, 1, 0, 0), pressure, weight=weight)


def wall(points: np.ndarray, normal_axis: int, kind: str) -> Constraints:
    """No flow through a wall, and no shear stress along a free-slip one.

    Grains that stick to a wall cannot stretch along it, so the normal stress there is the pressure.
    That is held lightly, and their speed is left to the data, because a grid rarely resolves the
    thin layer in which they stop.
    """
    component, weight = (4, 1.0) if kind == "free-slip" else (3, 0.05)
    stress = _rows(points, np.eye(5)[component], weight=weight)
    return joined([_rows(points, np.eye(5)[normal_axis]), stress])
