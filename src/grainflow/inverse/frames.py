"""The stress in one frame, as a linear function of the friction curve."""

from collections.abc import Mapping

import numpy as np
from scipy import fft

from grainflow.data.boundaries import Constraints
from grainflow.data.region import nearest_filled
from grainflow.inverse.departures import departures_in, stress_across
from grainflow.inverse.equilibrium import AiryBasis, balancing_stress
from grainflow.inverse.model import LEAST_PRESSURE
from grainflow.inverse.problem import SURFACE_OFFSET, WALL_FRICTION, Problem
from grainflow.physics.flow import FlowPoint, length
from grainflow.physics.laws import Law

NODES = np.append(0, np.geomspace(1e-3, 3, 21))
"""Inertial numbers between which a change of the curve is taken to be straight."""

FORCES = (WALL_FRICTION, "wall_drag", "slope", "frame_interval", "velocity", "scale", "dilation")
PRESENT, SURFACE_PRESSURE = "present", "surface_pressure"
COLUMNS = (PRESENT, *FORCES, SURFACE_OFFSET, SURFACE_PRESSURE, "misalignment")
"""What a frame's residuals depend on. The changes of mu at `NODES` follow these."""

_AT = {name: index for index, name in enumerate(COLUMNS)}
_FORCED = 1 + len(FORCES)
_NUDGE = 1e-3
_SURFACE_LAYER = 0.02
"""A pressure below which a relative change of it means nothing."""

_MARGIN = 6
_LEAST_STRESS = 2e-3
"""Closes the resting zone, yet is too faint to pull on the flowing one."""

_CREEP = 0.03
"""Below this mobility the direction of shear is noise, and the closure takes over from the law."""
_RIDGE = 1e-7
_BOUNDARY, _BOUNDARY_OF_GRAINS = 0.4, 1.3
"""Weights against the law's. A loose top layer obeys no law, and its weight must still be borne."""

_DEEP, _SHALLOW = 0.3, 0.15
"""Real grains miss the law more with depth, so their squares weigh _DEEP / (p + _SHALLOW)."""

_LEAST_FRICTION = 0.05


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
        start: Mapping[str, float],
    ) -> None:
        """`cells` places the grains' points, then the constraints', and `flow` is given at both.

        The forces are made linear in the departures, about their values in `start`.
        """
        self.problem, self.constraints, self.start = problem, constraints, start
        self.departures = departures_in(start)
        self.count = count = cells.shape[1] - len(constraints.target)
        self.cells = cells[:, :count].round().astype(int)
        self.flow = FlowPoint(*(part[:, :count] for part in flow))
        constants, grains = problem.constants, self.flow
        self.shear_rate = length(grains.strain_rate, 1e-9)
        self.direction = grains.strain_rate / self.shear_rate
        mobility = constants.mobility(flow)
        self.mobility, self.flows = mobility[:count], mobility**2 / (mobility**2 + _CREEP**2)
        self.layer = (constants.gravity - flow.acceleration[:, count:]) * problem.seen.surface_doubt

        self.sparseness = 1 / _crowding(cells[:, count:]) ** 0.5

        self.stress = grains.value[2:].astype(float)
        inertial, precise = self.inertial, FlowPoint(*(part.astype(float) for part in grains))
        forces = np.stack([
            departures_in(values).imbalance(precise, constants, values[WALL_FRICTION], inertial)
            for values in (start, *({**start, name: start[name] + _NUDGE} for name in FORCES))
        ])  # fmt: skip
        self.imbalance = forces[0]
        forces[1:] = (forces[1:] - forces[0]) / _NUDGE
        corner = self.cells.min(1, keepdims=True) - _MARGIN
        at = cells - corner
        self.balanced = balancing_stress(forces[..., _owners(self.cells - corner)], steps, at)
        self.balanced[0] += flow.value[2:]
        self.basis = AiryBasis(at, steps)
        self.misfit = np.zeros((2, count))

    @property
    def inertial(self) -> np.ndarray:
        return self.departures.inertial(self.problem.constants, self.shear_rate, self.stress[0])

    def linearise(
        self, law: Law, known: Mapping[str, float], outlier: float, granular: float
    ) -> np.ndarray:
        """Residuals for each column, with the stress chosen to make them least.

        Points whose last misfit passed `outlier` lose weight: corners, and starts from rest.
        """
        count, bounds = self.count, self.constraints
        pressure, inertial = np.maximum(self.stress[0], LEAST_PRESSURE), self.inertial
        self.departures = departures_in(known)
        trust = self.mobility * self.flows[:count]
        firmness = self.sparseness * (_BOUNDARY + granular * (_BOUNDARY_OF_GRAINS - _BOUNDARY))
        trust = trust * (_DEEP / (pressure + _SHALLOW)) ** (granular / 2)
        trust = trust / np.hypot(1, length(self.misfit) * self.mobility / outlier)
        (sx, sy), (mu, turned) = self.direction, self._friction(law)
        everywhere = np.arange(len(self.flows))
        # Without the closure at boundary points, a skin beyond the grid could carry the load.
        resting = _LEAST_STRESS * (1 - self.flows)
        weights = np.hstack([
            trust * [-mu, sx, sy],
            trust * [-known["misalignment"] * turned, sy, -sx],
            firmness * bounds.coefficients[2:],
            resting * [[0], [1], [0]],
            resting * [[0], [0], [1]],
        ])  # fmt: skip
        self.point = np.concatenate([everywhere[:count], *[everywhere] * 3])
        along, across = slice(count), slice(count, 2 * count)
        on_boundary = slice(2 * count, count + len(everywhere))

        self.forced = self.balanced.copy()
        moved = [known[name] - self.start[name] for name in FORCES]
        self.forced[0] += np.tensordot(moved, self.balanced[1:], 1)
        offsets = np.zeros((len(self.point), len(COLUMNS) + len(NODES)))
        offsets[:, :_FORCED] = np.einsum("sn,fsn->nf", weights, self.forced[..., self.point])
        edge = offsets[on_boundary]
        edge[:, _AT[SURFACE_OFFSET]] = -firmness * (bounds.overburden * self.layer).sum(0)
        edge[:, _AT[SURFACE_PRESSURE]] = -weights[0, on_boundary] * bounds.overburden.any(0)
        edge[:, 0] += firmness * bounds.residual(0, known[SURFACE_OFFSET] * self.layer)
        place = np.interp(inertial, NODES, np.arange(len(NODES)))
        hats = np.maximum(1 - np.abs(place[:, None] - np.arange(len(NODES))), 0)
        offsets[along, len(COLUMNS) :] = -(trust * pressure)[:, None] * hats
        offsets[across, _AT["misalignment"]] = -trust * pressure * turned
        self.solution, residuals = self.basis.minimise(self.point, weights, offsets, _RIDGE)

        # What the law misses grows with the stress, so plain least squares would favour whatever
        # lowers the stress. These terms make the residuals errors of tau / p and of the angle.
        rise = (
            self.pressures_for(np.eye(offsets.shape[1]))
            / np.hypot(pressure, _SURFACE_LAYER)[:, None]
        )
        rise[:, 0] = 0
        rise_of_mu = np.zeros(rise.shape)
        rise_of_mu[:, len(COLUMNS) :] = hats / np.maximum(mu, _LEAST_FRICTION)[:, None]
        residuals[along] -= residuals[along, :1] * (rise + (1 - granular) * rise_of_mu)
        residuals[across] -= residuals[across, :1] * (rise + rise_of_mu)
        # The closure at rest is an assumption, and must not count as evidence.
        residuals[on_boundary.stop :] = 0
        residuals[on_boundary] *= self.flows[count:, None]
        return residuals

    def stress_for(self, change: np.ndarray) -> np.ndarray:
        """The grains' stress, which is linear in a `change` of the columns."""
        forced = np.tensordot(change[:_FORCED], self.forced, 1)
        return (forced + self.basis.stress(self.solution @ change))[:, : self.count]

    def pressures_for(self, changes: np.ndarray) -> np.ndarray:
        """The pressure alone, of shape (points, n), for `changes` of shape (columns, n)."""
        forced = self.forced[:, 0].T @ changes[:_FORCED]
        return (forced + self.basis.pressures(self.solution @ changes))[: self.count]

    def advance(self, change: np.ndarray, law: Law, found: Mapping[str, float]) -> None:
        """Take the stress that goes with this `change` of the columns, which led to `found`."""
        self.stress, self.departures = self.stress_for(change), departures_in(found)
        (p, xx, xy), (sx, sy), (mu, turned) = self.stress, self.direction, self._friction(law)
        across = xx * sy - xy * sx - found["misalignment"] * turned * p
        self.misfit = np.stack([xx * sx + xy * sy - mu * p, across])

    def _friction(self, law: Law) -> tuple[np.ndarray, np.ndarray]:
        """The stress over p along the strain rate, and across it for a unit of misalignment."""
        inertial = self.inertial
        along = self.departures.friction(law, self.problem.constants, inertial)
        return np.asarray(along), stress_across(self.flow, inertial)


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
