"""The linearised momentum balance, as a banded system for the stream function."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpbsv  # pyright: ignore[reportAttributeAccessIssue]

from grainflow.errors import ConvergenceError
from grainflow.solvers.flow.friction import multiply
from grainflow.solvers.flow.mesh import FORMS, STENCIL, Mesh, Motion
from grainflow.solvers.flow.slip import Traction

_FIXED = -(2**40)
"""The number of a node on a wall. Any slot computed from it is negative."""


def _products() -> tuple[np.ndarray, np.ndarray]:
    """The pairs of nodes that a cell couples, and what each entry of a tangent adds to each."""
    in_order = sorted(range(len(STENCIL)), key=STENCIL.__getitem__)
    pairs = np.array(list(combinations_with_replacement(in_order, 2))).T
    first, second = FORMS[..., pairs[0]], FORMS[..., pairs[1]]
    table = np.concatenate(
        [
            first[i] * second[j] + (i != j) * first[j] * second[i]
            for i, j in ((0, 0), (0, 1), (1, 1), (2, 2), (2, 3), (3, 3))
        ]
    )
    coupled = table.any(0)
    return pairs[:, coupled], table[:, coupled].T.copy()


_PAIRS, _PRODUCTS = _products()
_PAIRS_BY_ROWS = np.array([sorted(pair, key=lambda n: STENCIL[n][::-1]) for pair in _PAIRS.T]).T
"""The same pairs, with first the node that comes first along the rows."""


class Tangent(NamedTuple):
    """Two symmetric 2 x 2 matrices in each quarter, as their entries (11, 12, 22)."""

    stress: np.ndarray
    """The stress's derivative by the strain rate."""

    force: np.ndarray
    """The resisting force's derivative by the velocity."""

    def apply(self, change: Motion) -> Motion:
        return Motion.of(multiply(self.stress, change.tensor), multiply(self.force, change.vector))


class System:
    """B^T T B dpsi = -B^T forces, where B is `Mesh.motion` and T is the `Tangent`.

    Unknowns are numbered across the grains' shorter side, so the band is twice that side wide.
    """

    def __init__(self, mesh: Mesh, sliding: np.ndarray) -> None:
        """`sliding` are the nodes behind walls that hold a speed of sliding: see `Slip`."""
        self.mesh, box = mesh, mesh.box
        free = np.zeros(box.nodes, bool)
        free.ravel()[mesh.corners] = True
        if box.periodic:
            free[:] = free[1]
        free &= ~box.on_wall
        free.ravel()[sliding] = True
        self._free = np.flatnonzero(free)
        columns, rows = np.divmod(self._free, box.nodes[1])
        by_rows = box.periodic or np.bincount(rows).max() < np.bincount(columns).max()
        if box.periodic:
            self._number = np.unique(rows, return_inverse=True)[1]
        else:
            self._number = (
                np.lexsort((columns, rows)).argsort() if by_rows else np.arange(len(rows))
            )
        self._size = int(self._number.max()) + 1
        number = np.full(free.size, _FIXED)
        number[self._free] = self._number
        unknowns, self._sliding = number[mesh.nodes], number[sliding]
        self._rows = np.maximum(unknowns + 1, 0).ravel()
        pairs = _PAIRS_BY_ROWS if by_rows else _PAIRS
        self._width = int((unknowns[pairs[1]] - np.abs(unknowns)[pairs[0]]).max()) + 1

        # Slot 0 of the band takes what falls on walls. Rows are filled singly to stay in cache.
        self._slots = np.empty((len(_PRODUCTS), len(mesh.cells)), np.intp)
        starts = unknowns * (self._width - 1) + 1
        for slots, (first, second) in zip(self._slots, pairs.T, strict=True):
            np.maximum(starts[first] + unknowns[second], 0, out=slots)

    def solve(self, tangent: Tangent, forces: Motion, traction: Traction) -> np.ndarray:
        """The change in the stream function that leaves `forces` balanced by a pressure."""
        box, band = self.mesh.box, self._band(tangent)
        load, change = -self._on_unknowns(forces), np.zeros(box.nodes)
        np.add.at(band[0], self._sliding, traction.tangent)
        np.subtract.at(load, self._sliding, traction.force)
        if box.outlet:
            # The discharge couples a whole wall, so it is eliminated apart from the band.
            draining = self.mesh.motion(box.beyond_outlet * 1.0)
            resisting = tangent.apply(draining)
            coupling = self._on_unknowns(resisting)
            answer, response = _solve_banded(band, load, coupling)
            stiffness = np.vdot(draining.stacked, resisting.stacked) - coupling @ response
            discharge = -(np.vdot(draining.stacked, forces.stacked) + coupling @ answer) / max(
                stiffness, 1e-9
            )
            answer -= discharge * response
            change[box.beyond_outlet] = discharge
        else:
            (answer,) = _solve_banded(band, load)
        change.ravel()[self._free] += answer[self._number]
        return change

    def _band(self, tangent: Tangent) -> np.ndarray:
        scaled, products = np.concatenate(tangent), _PRODUCTS
        _, mixed, shear, *_ = scaled
        mixed *= self.mesh.grip
        shear *= self.mesh.grip**2
        if self.mesh.box.periodic:  # two nodes that are one unknown meet twice on the diagonal
            level = np.array(STENCIL)[_PAIRS, 1]
            products = products * (1 + ((level[0] == level[1]) & (_PAIRS[0] != _PAIRS[1])))[:, None]
        entries = products @ scaled.reshape(24, -1)
        band = np.bincount(self._slots.ravel(), entries.ravel(), self._size * self._width + 1)
        band = band[1:].reshape(self._size, self._width).T
        band[0] = band[0] * (1 + 1e-13) + 1e-12  # a patch in free flight leaves a constant open
        return band

    def _on_unknowns(self, forces: Motion) -> np.ndarray:
        return np.bincount(self._rows, self.mesh.on_nodes(forces).ravel(), self._size + 1)[1:]


def _solve_banded(band: np.ndarray, *loads: np.ndarray) -> np.ndarray:
    *_, answers, failed = dpbsv(band, np.array(loads).T, lower=1, overwrite_ab=1)
    if failed:
        raise ConvergenceError("the momentum balance is singular")
    return answers.T
