"""The linearised momentum balance, as a banded system for the stream function."""

from itertools import combinations_with_replacement

import numpy as np
from scipy.linalg.lapack import dpbsv  # pyright: ignore[reportAttributeAccessIssue]

from grainflow.errors import ConvergenceError
from grainflow.solvers.flow.mesh import FORMS, NODES, Mesh

_FIXED = -(2**40)
"""The number of a node on a wall. Any slot computed from it is negative."""


def _products() -> tuple[np.ndarray, np.ndarray]:
    """The pairs of nodes that a cell couples, and what each entry of a tangent adds to each."""
    in_order = sorted(range(len(NODES)), key=NODES.__getitem__)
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


class System:
    """Unknowns are numbered up each column, so the band is twice the grains' depth wide."""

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
            if box.periodic and NODES[first][1] > NODES[second][1]:
                first, second = second, first
            np.maximum(starts[first] + unknowns[second], 0, out=slots)

    def correction(self, tangent: np.ndarray, forces: np.ndarray) -> np.ndarray:
        """The change in the stream function that leaves `forces` balanced by a pressure."""
        box, band = self.mesh.box, self._band(tangent)
        load, change = -self._on_unknowns(forces), np.zeros(box.nodes)
        if box.outlet:
            # The discharge couples a whole wall, so it is eliminated apart from the band.
            draining = self.mesh.motion(box.beyond_outlet * 1.0)
            resisting = applied(tangent, draining)
            coupling = self._on_unknowns(resisting)
            answer, response = _solved(band, load, coupling)
            stiffness = np.vdot(draining, resisting) - coupling @ response
            discharge = -(np.vdot(draining, forces) + coupling @ answer) / max(stiffness, 1e-9)
            answer -= discharge * response
            change[box.beyond_outlet] = discharge
        else:
            (answer,) = _solved(band, load)
        change.ravel()[self._free] = answer[self._number]
        return change

    def _band(self, tangent: np.ndarray) -> np.ndarray:
        scaled, products = tangent.copy(), _PRODUCTS
        scaled[1] *= self.mesh.grip
        scaled[2] *= self.mesh.grip**2
        if self.mesh.box.periodic:  # two nodes that are one unknown meet twice on the diagonal
            level = np.array(NODES)[_PAIRS, 1]
            products = products * (1 + ((level[0] == level[1]) & (_PAIRS[0] != _PAIRS[1])))[:, None]
        entries = products @ scaled.reshape(24, -1)
        band = np.bincount(self._slots.ravel(), entries.ravel(), self._size * self._width + 1)
        band = band[1:].reshape(self._size, self._width).T
        band[0] = band[0] * (1 + 1e-13) + 1e-12  # a patch in free flight leaves a constant open
        return band

    def _on_unknowns(self, forces: np.ndarray) -> np.ndarray:
        return np.bincount(self._rows, self.mesh.on_nodes(forces).ravel(), self._size + 1)[1:]


def applied(tangent: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """A tangent, which is a symmetric 2 x 2 block for stress and one for force, times a motion."""
    blocks, pairs = tangent.reshape(2, 3, 4, -1), motion.reshape(2, 2, 4, -1)
    return (blocks[:, :2] * pairs[:, :1] + blocks[:, 1:] * pairs[:, 1:]).reshape(motion.shape)


def _solved(band: np.ndarray, *loads: np.ndarray) -> np.ndarray:
    *_, answers, failed = dpbsv(band, np.array(loads).T, lower=1, overwrite_ab=1)
    if failed:
        raise ConvergenceError("the momentum balance is singular")
    return answers.T
