"""One implicit step of the momentum balance, by a primal-dual Newton iteration."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from grainflow.gravity import gravity_on
from grainflow.physics.flow import inertial_number, length, side_wall_force
from grainflow.physics.laws import Law
from grainflow.solvers.flow.mesh import Mesh
from grainflow.solvers.flow.system import System, applied

CREEP = 3e-4
"""The shear rate, in units of sqrt(g/H), below which friction fades into a viscosity."""

LEAST_VISCOSITY = 0.3
"""In units of sqrt(g d^3). It holds together grains that bear almost no pressure."""

_EXTENSION = 1e-3
"""The viscosity, in cell units, that continues the velocity smoothly into empty cells."""

_TOLERANCE = 3e-4
"""On the RMS change of the velocity in one iteration, in units of sqrt(g H)."""


@dataclass(frozen=True)
class Material:
    law: Law
    diameter: float
    depth: float
    """Of the grains at the start. It sets the scales of the regularisation and the tolerance."""

    packing: float = 1.0
    slope: float = 0.0
    """In radians."""

    wall_gap: float = np.inf
    wall_friction: float = 0.0


class Balance(NamedTuple):
    """A solution, which is also the next step's first guess."""

    stream: np.ndarray
    pressure: np.ndarray
    """In each cell."""

    load: np.ndarray
    """The normal stress on each cell's floor."""

    bearing: np.ndarray
    """The pressure that friction feels, in each quarter."""

    direction: np.ndarray
    """Stress and wall drag as shares of their limits, in each quarter: the dual variables."""


class _Friction:
    """A force of given `strength` that opposes a `rate`, linearised about that rate.

    Its direction is an unknown of its own (Chan, Golub & Mulet 1999), which lets Newton's method
    cross between rest and flow in a few iterations.
    """

    def __init__(self, rate: np.ndarray, direction: np.ndarray, creep: float) -> None:
        self.size = length(rate, creep)
        self.along = along = rate / self.size
        self._turning = (
            np.array(
                [
                    1 - direction[0] * along[0],
                    -0.5 * (direction[0] * along[1] + direction[1] * along[0]),
                    1 - direction[1] * along[1],
                ]
            )
            / self.size
        )

    def tangent(self, strength: np.ndarray) -> np.ndarray:
        return strength * self._turning

    def direction(self, change: np.ndarray) -> np.ndarray:
        moved = self.along + self._turning[:2] * change[0] + self._turning[1:] * change[1]
        return moved / np.maximum(length(moved), 1)


def balanced(
    mesh: Mesh,
    material: Material,
    fill: np.ndarray,
    coasting: np.ndarray,
    step: float,
    guess: Balance,
    iterations: int,
) -> tuple[Balance, float]:
    """Solve (u - coasting)/step = force per unit mass. `fill` is each cell's share of grains.

    Friction takes the previous iteration's pressure. Also returns the last change, in tolerances.
    """
    stream, pressure, load, bearing, direction = guess
    stream, direction = stream.copy(), direction.copy()
    speed = material.depth**0.5
    gravity = np.array(gravity_on(material.slope))[:, None, None]
    falling, inertia = coasting + step * gravity, fill / step
    unit_drag = side_wall_force(np.array([-1.0, 0.0]), 1.0, material.wall_gap, 0.0)[0]
    wall_drag = material.wall_friction * unit_drag
    system, motion, unsettled = System(mesh), mesh.motion(stream), np.inf
    forces, tangent = np.empty_like(motion), np.empty((6, *bearing.shape))
    for _ in range(iterations):
        inner = _Friction(motion[:2], direction[:2], CREEP / speed)
        forces[:2], tangent[:3] = _stress(material, inner, bearing, fill)
        forces[2:] = inertia * (motion[2:] - falling)
        tangent[3::2], tangent[4] = inertia, 0
        walls = _Friction(motion[2:], direction[2:], CREEP * speed) if wall_drag else None
        if walls:
            forces[2:] += wall_drag * bearing * walls.along
            tangent[3:] += walls.tangent(wall_drag * bearing)

        correction = system.correction(tangent, forces)
        change = mesh.motion(correction)
        stream += correction
        motion += change
        forces += applied(tangent, change)
        direction[:2] = inner.direction(change[:2])
        if walls:
            direction[2:] = walls.direction(change[2:])
        pressure, load = mesh.pressure(forces)
        bearing = _bearing(mesh, pressure, forces[3], fill)
        mean_square = (fill * change[2:] ** 2).sum() / (4 * fill.sum())
        if (unsettled := mean_square**0.5 / (_TOLERANCE * speed)) < 1:
            break
    return Balance(stream, pressure, load, bearing, direction), unsettled


def _stress(
    material: Material, shear: _Friction, pressure: np.ndarray, fill: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The deviator (xx, xy), and its tangent (xx-xx, xx-xy, xy-xy)."""
    rate, along = shear.size, shear.along
    inertial = inertial_number(rate, pressure + 1e-9, material.diameter, 1 / material.packing)
    mu = material.law(inertial)
    rise = np.maximum(material.law(inertial * 1.001) - mu, 0) / (0.001 * rate)
    least = fill * LEAST_VISCOSITY * material.diameter**1.5
    loose = mu * pressure < least * rate
    pressure, viscosity = pressure * ~loose, _EXTENSION + least * loose

    tangent = shear.tangent(mu * pressure)
    tangent[:2] += rise * pressure * along[0] * along
    tangent[2] += rise * pressure * along[1] ** 2
    tangent[::2] += viscosity
    return (mu * pressure + viscosity * rate) * along, tangent


def _bearing(mesh: Mesh, pressure: np.ndarray, lifting: np.ndarray, fill: np.ndarray) -> np.ndarray:
    """The pressure at each quarter's corner. Grains bear no tension.

    The mean about the corner damps waves of two cells, which grow where the law is ill-posed.
    """
    half_cell = lifting * np.array([[0.5], [0.5], [-0.5], [-0.5]])
    bearing = pressure + half_cell
    bearing += fill * (mesh.corner_mean(bearing, fill) - bearing)
    return np.maximum(bearing, 0) * (fill > 0)
