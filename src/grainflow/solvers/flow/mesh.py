"""The cells in use during one step, and the banded linear system on their corners.

Each cell is integrated as four quarters. A quarter takes the stretching rate of its cell, the shear
rate of its corner and the velocities of its two faces, all linear in twelve nodes' stream function.
"""

from itertools import combinations_with_replacement

import numpy as np
from scipy.linalg.lapack import dpbsv  # pyright: ignore[reportAttributeAccessIssue]

from grainflow.errors import ConvergenceError
from grainflow.solvers.flow.box import Box

QUARTERS = ((0, 0), (1, 0), (0, 1), (1, 1))
_NODES = (*QUARTERS, (-1, 0), (-1, 1), (2, 0), (2, 1), (0, -1), (1, -1), (0, 2), (1, 2))


def _forms() -> np.ndarray:
    """(u_x - v_y, u_y + v_x, u, v) in each quarter, from the nodes."""
    at = dict(zip(_NODES, np.eye(len(_NODES)), strict=True))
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


def _products(forms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of nodes that a cell couples, and what each entry of a tangent adds to each."""
    pairs = np.array(list(combinations_with_replacement(range(len(_NODES)), 2))).T
    first, second = forms[..., pairs[0]], forms[..., pairs[1]]
    table = np.concatenate(
        [
            first[i] * second[j] + (i != j) * first[j] * second[i]
            for i, j in ((0, 0), (0, 1), (1, 1), (2, 2), (2, 3), (3, 3))
        ]
    )
    coupled = table.any(0)
    return pairs[:, coupled], table[:, coupled].T.copy()


_FORMS = _forms().reshape(16, -1)
_PAIRS, _PRODUCTS = _products(_forms())


class Mesh:
    """Quantities on it have the shape (component, quarter, cell)."""

    def __init__(self, box: Box, used: np.ndarray) -> None:
        self.box = box
        self.i, self.j = np.nonzero(used)
        self.cells = self.i * box.rows + self.j
        height, count = box.nodes[1], box.on_wall.size
        offsets = np.array([(i + 1) * height + j + 1 for i, j in _NODES])
        self.nodes = offsets[:, None] + (self.i * height + self.j)
        self.corners = self.nodes[:4]

        # A corner at the edge of the cells in use bears no shear.
        grip = box.grip.ravel()[self.corners]
        around = np.bincount(self.corners.ravel(), minlength=count)[self.corners]
        if box.periodic:
            around = 2 * around
        self.grip = grip * (around >= np.where(box.on_wall.ravel()[self.corners], 2, 4))

        free = np.zeros(box.nodes, bool)
        free.ravel()[self.corners] = True
        free &= ~box.on_wall
        if box.periodic:
            free[:] = free[1]
        self.free = np.flatnonzero(free)
        number = np.full(count, -1)
        number[self.free] = self.free % height - 2 if box.periodic else np.arange(len(self.free))
        self._number, self._size = number[self.free], int(number.max()) + 1
        self._lay_out_band(number[self.nodes])

    def _lay_out_band(self, unknowns: np.ndarray) -> None:
        self._unknowns = (unknowns + 1).ravel()
        first, second = unknowns[_PAIRS[0]], unknowns[_PAIRS[1]]
        column = np.minimum(first, second)
        held = column >= 0
        below = np.abs(first - second) * held
        self._width = int(below.max()) + 1
        self._slots = ((column * self._width + below + 1) * held).ravel()
        if self.box.periodic:  # two nodes that are one unknown meet twice on the diagonal
            self._repeats = 1 + ((below == 0) & (_PAIRS[0] != _PAIRS[1])[:, None])

    def motion(self, stream: np.ndarray) -> np.ndarray:
        """The strain rate and the velocity: (u_x - v_y, u_y + v_x, u, v)."""
        motion = (_FORMS @ stream.ravel()[self.nodes]).reshape(4, 4, -1)
        motion[1] *= self.grip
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

    def correction(self, tangent: np.ndarray, forces: np.ndarray) -> np.ndarray:
        """The change in the stream function that leaves `forces` balanced by a pressure."""
        scaled = tangent.copy()
        scaled[1] *= self.grip
        scaled[2] *= self.grip**2
        entries = _PRODUCTS @ scaled.reshape(24, -1)
        if self.box.periodic:
            entries *= self._repeats
        band = np.bincount(self._slots, entries.ravel(), self._size * self._width + 1)[1:]
        band = band.reshape(self._size, self._width).T
        band[0] *= 1 + 1e-13  # a patch in free flight leaves a constant undetermined
        band[0] += 1e-12

        load, change = -self._on_unknowns(forces), np.zeros(self.box.nodes)
        if self.box.outlet:
            # The discharge couples a whole wall, so it is eliminated apart from the band.
            draining = self.motion(self.box.beyond_outlet * 1.0)
            resisting = applied(tangent, draining)
            coupling = self._on_unknowns(resisting)
            answer, response = _solved(band, load, coupling)
            stiffness = np.vdot(draining, resisting) - coupling @ response
            discharge = -(np.vdot(draining, forces) + coupling @ answer) / max(stiffness, 1e-9)
            answer -= discharge * response
            change[self.box.beyond_outlet] = discharge
        else:
            (answer,) = _solved(band, load)
        change.ravel()[self.free] = answer[self._number]
        return change

    def _on_unknowns(self, forces: np.ndarray) -> np.ndarray:
        scaled = forces.copy()
        scaled[1] *= self.grip
        on_nodes = _FORMS.T @ scaled.reshape(16, -1)
        return np.bincount(self._unknowns, on_nodes.ravel(), self._size + 1)[1:]

    def pressure(self, forces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pressure that balances `forces`, and the load on each cell's floor.

        They are summed down each column from the open top, so grains at rest balance exactly.
        """
        stretching, shear, _, lifting = forces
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


def applied(tangent: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """A tangent, which is a symmetric 2 x 2 block for stress and one for force, times a motion."""
    blocks, pairs = tangent.reshape(2, 3, 4, -1), motion.reshape(2, 2, 4, -1)
    return (blocks[:, :2] * pairs[:, :1] + blocks[:, 1:] * pairs[:, 1:]).reshape(motion.shape)


def _solved(band: np.ndarray, *loads: np.ndarray) -> np.ndarray:
    *_, answers, failed = dpbsv(band, np.array(loads).T, lower=1, overwrite_ab=1)
    if failed:
        raise ConvergenceError("the momentum balance is singular")
    return answers.T
