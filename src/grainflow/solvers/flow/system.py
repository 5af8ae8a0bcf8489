"""The linearised momentum balance, as a banded system for the stream function."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpbsv  # pyright: ignore[reportAttributeAccessIssue]

from grainflow.errors import ConvergenceError
from grainflow.solvers.flow.mesh import FORMS, STENCIL, Mesh, Motion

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


class Tangent(NamedTuple):
    """Two symmetric 2 x 2 matrices in each quarter, as their entries (11, 12, 22)."""

    stress: np.ndarray
    """The stress's derivative by the strain rate."""

    force: np.ndarray
    """The resisting force's derivative by the velocity."""

    def apply(self, change: Motion) -> Motion:
        return Motion.of(multiply(self.stress, change.tensor), multiply(self.force, change.vector))


def multiply(symmetric: np.ndarray, pair: np.ndarray) -> np.ndarray:
    return symmetric[:2] * pair[0] + symmetric[1:] * pair[1]


class System:
    """B^T T B dpsi = -B^T forces, where B is `Mesh.motion` and T is the `Tangent`.

    Unknowns are numbered up each column, so the band is twice the grains' depth wide.
    """

    def __init__(self, mesh: Mesh) -> None:
        self.mesh, box = mesh, mesh.box
        free = np.zeros(box.nodes, bool)
        free.ravel()[mesh.corners] = True
        if box.periodic:
            free[:] = free[1]
        self._free = np.flatnonzero(free & ~box.on_wall)
        self._number = self._free % box.nodes[1] - 2 if box.periodic else np.arange(len(self._free))
        self._size = int(self._number.max()) + 1
        number = np.full(free.size, _FIXED)
        number[self._free] = self._number
        unknowns = number[mesh.nodes]
        self._rows = np.maximum(unknowns + 1, 0).ravel()
        self._width = int((unknowns.max(0) - np.abs(unknowns).min(0)).max()) + 1

        # Slot 0 of the band takes what falls on walls. Rows are filled singly to stay in cache.
        self._slots = np.empty((len(_PRODUCTS), len(mesh.cells)), np.intp)
        starts = unknowns * (self._width - 1) + 1
        for slots, (first, second) in zip(self._slots, _PAIRS.T, strict=True):
            if box.periodic and STENCIL[first][1] > STENCIL[second][1]:
                first, second = second, first
            np.maximum(starts[first] + unknowns[second], 0, out=slots)

    def solve(self, tangent: Tangent, forces: Motion) -> np.ndarray:
        """The change in the stream function that leaves `forces` balanced by a pressure."""
        box, band = self.mesh.box, self._band(tangent)
        load, change = -self._on_unknowns(forces), np.zeros(box.nodes)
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
        change.ravel()[self._free] = answer[self._number]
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
