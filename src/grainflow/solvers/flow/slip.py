"""Coulomb friction on the bed and on the left and right walls.

The speed s at which grains slide past a corner on such a wall is an unknown of its own: the stream
function at the node behind the wall, less that on it. The half cell beside the wall shears by the
grains' law, at the rate (u - s) / (h / 2), in series with the wall's friction:

    tau_wall = mu_w sigma_n s / sqrt(s^2 + creep^2)

So a wall that is rougher than the grains is a no-slip one, and a smoother one lets a plug slide.
"""

from typing import NamedTuple

import numpy as np

from grainflow.solvers.flow.friction import Friction
from grainflow.solvers.flow.mesh import QUARTERS, Mesh

_AREA = 2
"""Of wall beside a quarter, over the quarter's own area."""


class Traction(NamedTuple):
    """The walls' force on each sliding quarter, and its derivative by the speed of sliding."""

    force: np.ndarray
    tangent: np.ndarray


class Slip:
    """The quarters that touch a wall with a friction coefficient, and how they slide."""

    def __init__(self, mesh: Mesh, stream: np.ndarray, creep: float) -> None:
        box, found = mesh.box, [np.zeros((5, 0))]
        x, y = np.array(QUARTERS).T[..., None] + np.array([mesh.i, mesh.j])[:, None]
        touching = {"bottom": y == 0, "left": x == 0, "right": x == box.columns}
        bearing = (mesh.grip > 0) & box.on_wall.ravel()[mesh.corners]
        for wall in box.apparatus.walls:
            line, friction = wall.shape, wall.kind.friction
            if not friction:
                continue
            quarter, cell = np.nonzero(touching[line.side] & bearing)
            outward = line.outward * (1 if line.axis else box.nodes[1])
            found.append(np.array(np.broadcast_arrays(quarter, cell, outward, line.axis, friction)))
        *indices, self._friction = np.hstack(found)
        self._quarter, self._cell, outward, self._on_bed = np.array(indices, np.intp)
        self._on = mesh.corners[self._quarter, self._cell]
        self.nodes = self._on + outward
        """Behind the wall. Two quarters share each."""

        self._creep = creep
        speed = self._speed(stream)
        self._direction = speed / np.hypot(speed, creep)

    def _speed(self, stream: np.ndarray) -> np.ndarray:
        """As a pair, of which the second is across the wall."""
        along = stream.ravel()[self.nodes] - stream.ravel()[self._on]
        return np.array([along, 0 * along])

    def traction(self, stream: np.ndarray, on_floor: np.ndarray, on_side: np.ndarray) -> Traction:
        """From the normal stresses on each cell's floor, (cell,), and side, (quarter, cell)."""
        normal = np.where(self._on_bed, on_floor[self._cell], on_side[self._quarter, self._cell])
        strength = _AREA * self._friction * np.maximum(normal, 0)
        self._sliding = Friction(self._speed(stream), self._direction, self._creep)
        return Traction(strength * self._sliding.along[0], self._sliding.tangent(strength)[0])

    def follow(self, correction: np.ndarray) -> None:
        """Turn the friction's direction with the change of stream function that `traction` gave."""
        self._direction = self._sliding.direction(self._speed(correction))
