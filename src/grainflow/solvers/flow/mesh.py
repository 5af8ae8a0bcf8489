"""The cells in use during one step.

Each cell is integrated as four quarters. A quarter takes the stretching rate of its cell, the shear
rate of its corner and the velocities of its two faces, all linear in twelve nodes' stream function.
"""

from typing import NamedTuple

import numpy as np

from grainflow.solvers.flow.box import Box

QUARTERS = ((0, 0), (1, 0), (0, 1), (1, 1))
STENCIL = (*QUARTERS, (-1, 0), (-1, 1), (2, 0), (2, 1), (0, -1), (1, -1), (0, 2), (1, 2))


def _forms() -> np.ndarray:
    """(u_x - v_y, u_y + v_x, u, v) in each quarter, from the nodes."""
    at = dict(zip(STENCIL, np.eye(len(STENCIL)), strict=True))
    quarters = [
        (
            2 * (at[1, 1] - at[1, 0] - at[0, 1] + at[0, 0]),
            at[i, j + 1] + at[i, j - 1] - at[i + 1, j] - at[i - 1, j],
            at[i, 1] - at[i, 0],
            at[0, j] - at[1, j],
        )
        for i, j in QUARTERS
    ]
    return np.array(quarters).swapaxes(0, 1)


FORMS = _forms()


class Motion(NamedTuple):
    """The strain rate and the velocity in each quarter, or the stress and the force on them."""

    stacked: np.ndarray
    """(4, quarter, cell)"""

    @property
    def tensor(self) -> np.ndarray:
        """(u_x - v_y, u_y + v_x), or (tau_xx, tau_xy)."""
        return self.stacked[:2]

    @property
    def vector(self) -> np.ndarray:
        """(u, v), or the force per unit mass that resists them."""
        return self.stacked[2:]

    @classmethod
    def of(cls, tensor: np.ndarray, vector: np.ndarray) -> Motion:
        return cls(np.concatenate([tensor, vector]))


class Mesh:
    """Quantities on it have the shape (component, quarter, cell)."""

    def __init__(self, box: Box, used: np.ndarray) -> None:
        self.box = box
        self.i, self.j = np.nonzero(used)
        self.cells = self.i * box.rows + self.j
        height, count = box.nodes[1], box.on_wall.size
        offsets = np.array([(i + 1) * height + j + 1 for i, j in STENCIL])
        self.nodes = offsets[:, None] + (self.i * height + self.j)
        self.corners = self.nodes[:4]

        # A corner at the edge of the cells in use bears no shear.
        grip = box.grip.ravel()[self.corners]
        around = np.bincount(self.corners.ravel(), minlength=count)[self.corners]
        if box.periodic:
            around = 2 * around
        self.grip = grip * (around >= np.where(box.on_wall.ravel()[self.corners], 2, 4))

    def motion(self, stream: np.ndarray) -> Motion:
        """From the stream function psi at the nodes: u = dpsi/dy and v = -dpsi/dx."""
        return self._grip(
            Motion((FORMS.reshape(16, -1) @ stream.ravel()[self.nodes]).reshape(4, 4, -1))
        )

    def _grip(self, motion: Motion) -> Motion:
        """In place: with the shear that the corners bear."""
        _, shear = motion.tensor
        shear *= self.grip
        return motion

    def in_quarters(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        left, right = u[self.i, self.j], u[self.i + 1, self.j]
        below, above = v[self.i, self.j], v[self.i, self.j + 1]
        return np.array([[left, right, left, right], [below, below, above, above]])

    def corner_mean(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The mean over the quarters that share each quarter's corner, weighted by cell."""
        corners = self.corners.ravel()
        total = np.bincount(corners, (values * weights).ravel())
        return (total / (np.bincount(corners, np.tile(weights, 4)) + 1e-12))[self.corners]

    def on_nodes(self, forces: Motion) -> np.ndarray:
        """The transpose of `motion`: what forces in the quarters put on each cell's nodes."""
        borne = self._grip(Motion(forces.stacked.copy()))
        return FORMS.reshape(16, -1).T @ borne.stacked.reshape(16, -1)

    def pressure(self, forces: Motion) -> tuple[np.ndarray, np.ndarray]:
        """The pressure that balances `forces`, and the load on each cell's floor.

        They are summed down each column from the open top, so grains at rest balance exactly.
        """
        (stretching, shear), (_, lifting) = forces.tensor, forces.vector
        at_corners = np.bincount(
            self.corners.ravel(), (shear * self.grip).ravel(), self.box.on_wall.size
        )
        upper_left, upper_right = self.corners[2:]
        upper = lifting[2] + lifting[3] + at_corners[upper_left] - at_corners[upper_right]
        lower = lifting[0] + lifting[1]
        load = np.zeros((self.i[-1] + 1, self.j.max() + 1))
        load[self.i, self.j] = upper + lower
        load = load[:, ::-1].cumsum(1)[:, ::-1][self.i, self.j]
        return (load - lower - stretching.sum(0)) / 4, load / 4
