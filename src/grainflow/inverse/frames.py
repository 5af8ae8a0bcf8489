"""The stress in one frame, as a linear function of the friction curve."""

from collections.abc import Mapping
from enum import IntEnum

import numpy as np
from scipy import fft

from grainflow.data.boundaries import Constraints
from grainflow.data.region import nearest_filled
from grainflow.inverse.equilibrium import AiryBasis, balancing_stress
from grainflow.inverse.model import LEAST_PRESSURE
from grainflow.inverse.problem import SURFACE_OFFSET, WALL_FRICTION, Problem
from grainflow.physics.flow import FlowPoint, length, momentum
from grainflow.physics.laws import Law

NODES = np.append(0, np.geomspace(1e-3, 3, 21))
"""Inertial numbers between which a change of the curve is taken to be straight."""


class Column(IntEnum):
    """What a frame's residuals depend on. The changes of mu at `NODES` follow these."""

    PRESENT = 0
    WALL_FRICTION = 1
    UNSTEADINESS = 2
    CONVECTION = 3
    TILT = 4
    SURFACE_OFFSET = 5
    SURFACE_PRESSURE = 6


_FORCES = Column.TILT + 1
_MARGIN = 6
_LEAST_STRESS = 2e-3
"""Closes the resting zone, yet is too faint to pull on the flowing one."""

_CREEP = 0.03
"""Below this mobility the direction of shear is noise, and the closure takes over from the law."""
_RIDGE = 1e-7
_BOUNDARY = 0.4


class FrameStress:
    """Momentum balances exactly here, so the only misfit left is that of the law.

    Were momentum a residual too, its error would grow with the stress and pull the friction down.
    """

    def __init__(
        self,
        problem: Problem,
        cells: np.ndarray,
        steps: np.ndarray,
        flow: FlowPoint,
        constraints: Constraints,
        wall_friction: float,
    ) -> None:
        """`cells` places the grains' points, then the constraints', and `flow` is given at both."""
        self.problem, self.constraints, self.built_with = problem, constraints, wall_friction
        self.count = count = cells.shape[1] - len(constraints.target)
        self.cells = cells[:, :count].round().astype(int)
        self.flow = FlowPoint(*(part[:, :count] for part in flow))
        constants, grains = problem.constants, self.flow
        self.shear_rate = length(grains.strain_rate, 1e-9)
        self.direction = grains.strain_rate / self.shear_rate
        mobility = constants.mobility(flow)
        self.mobility, self.flows = mobility[:count], mobility**2 / (mobility**2 + _CREEP**2)
        self.layer = (constants.gravity - flow.acceleration[:, count:]) * problem.seen.surface_doubt

        self.firmness = _BOUNDARY / _crowding(cells[:, count:]) ** 0.5

        drag = constants.wall_drag(grains)
        self.imbalance = momentum(grains, constants.gravity + wall_friction * drag)
        forces = np.zeros((_FORCES, 2, count))
        forces[Column.PRESENT] = self.imbalance
        forces[Column.WALL_FRICTION] = -drag
        forces[Column.UNSTEADINESS] = grains.dt[:2]
        forces[Column.CONVECTION] = grains.acceleration - grains.dt[:2]
        forces[Column.TILT] = constants.gravity[::-1] * [[1], [-1]]
        corner = self.cells.min(1, keepdims=True) - _MARGIN
        at = cells - corner
        self.balanced = balancing_stress(forces[..., _owners(self.cells - corner)], steps, at)
        self.balanced[Column.PRESENT] += flow.value[2:]
        self.basis = AiryBasis(at, steps)
        self.stress = grains.value[2:].astype(float)
        self.misfit = np.zeros((2, count))

    @property
    def inertial(self) -> np.ndarray:
        return self.problem.constants.inertial(self.shear_rate, self.stress[0])

    def linearise(self, law: Law, known: Mapping[str, float], outlier: float) -> np.ndarray:
        """Residuals for each column, with the stress chosen to make them least.

        Points whose last misfit passed `outlier` lose weight: corners, and starts from rest.
        """
        count, bounds = self.count, self.constraints
        pressure, inertial = np.maximum(self.stress[0], LEAST_PRESSURE), self.inertial
        trust = self.mobility * self.flows[:count]
        trust = trust / np.hypot(1, length(self.misfit) * self.mobility / outlier)
        (sx, sy), mu = self.direction, np.asarray(law(inertial))
        everywhere = np.arange(len(self.flows))
        # Without the closure at boundary points, a skin beyond the grid could carry the load.
        resting = _LEAST_STRESS * (1 - self.flows)
        weights = np.hstack([
            trust * [-mu, sx, sy],
            trust * [0 * mu, sy, -sx],
            self.firmness * bounds.coefficients[2:],
            resting * [[0], [1], [0]],
            resting * [[0], [0], [1]],
        ])  # fmt: skip
        self.point = np.concatenate([everywhere[:count], *[everywhere] * 3])
        on_boundary = slice(2 * count, count + len(everywhere))

        self.forced = self.balanced.copy()
        change = known[WALL_FRICTION] - self.built_with
        self.forced[Column.PRESENT] += change * self.balanced[Column.WALL_FRICTION]
        offsets = np.zeros((len(self.point), len(Column) + len(NODES)))
        offsets[:, :_FORCES] = np.einsum("sn,fsn->nf", weights, self.forced[..., self.point])
        edge = offsets[on_boundary]
        edge[:, Column.SURFACE_OFFSET] = -self.firmness * (bounds.overburden * self.layer).sum(0)
        edge[:, Column.SURFACE_PRESSURE] = -weights[0, on_boundary] * bounds.overburden.any(0)
        edge[:, Column.PRESENT] += self.firmness * bounds.residual(
            0, known[SURFACE_OFFSET] * self.layer
        )
        place = np.interp(inertial, NODES, np.arange(len(NODES)))
        hats = np.maximum(1 - np.abs(place[:, None] - np.arange(len(NODES))), 0)
        offsets[:count, len(Column) :] = -(trust * pressure)[:, None] * hats
        self.solution, residuals = self.basis.minimise(self.point, weights, offsets, _RIDGE)
        # The closure at rest is an assumption, and must not count as evidence.
        residuals[on_boundary.stop :] = 0
        residuals[on_boundary] *= self.flows[count:, None]
        return residuals

    def stress_for(self, change: np.ndarray) -> np.ndarray:
        """The grains' stress, which is linear in a `change` of the columns."""
        forced = np.tensordot(change[:_FORCES], self.forced, 1)
        return (forced + self.basis.stress(self.solution @ change))[:, : self.count]

    def advance(self, change: np.ndarray, law: Law) -> None:
        """Take the stress that goes with this `change` of the columns, which led to `law`."""
        self.stress = self.stress_for(change)
        (p, xx, xy), (sx, sy) = self.stress, self.direction
        self.misfit = np.stack([xx * sx + xy * sy - law(self.inertial) * p, xx * sy - xy * sx])


def _crowding(cells: np.ndarray) -> np.ndarray:
    """For each boundary point, how many share its cell.

    An outline that is finer than the grid would otherwise outweigh the grains, and raise mu_2.
    """
    points, own = np.unique(cells[0] + 1j * cells[1], return_inverse=True)
    _, cell, counts = np.unique(points.round(), return_inverse=True, return_counts=True)
    return counts[cell][own]


def _owners(cells: np.ndarray) -> np.ndarray:
    """For each cell of a box about the grains, the nearest grain point.

    A force that stopped at the grains' edge would put singular stresses there.
    """
    shape = [fft.next_fast_len(int(extent) + _MARGIN) for extent in cells.max(1)]
    owner = np.full(np.array(shape), -1)
    owner[*cells] = np.arange(cells.shape[1])
    return nearest_filled(owner, owner >= 0)
