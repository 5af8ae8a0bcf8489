"""The stress in one frame, as a linear function of the friction curve and of the departures."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import fft

from grainflow.apparatus.constraints import Constraints
from grainflow.data.region import Region, nearest_filled
from grainflow.physics.constitutive import alignment_condition, yield_condition
from grainflow.physics.fields import Fields, Jet, Stress, length
from grainflow.physics.laws import Law
from grainflow.rheology.departures import Departures, stress_across
from grainflow.rheology.problem import SURFACE_OFFSET, WALL_FRICTION, RheologyProblem
from grainflow.rheology.stress.equilibrium import AiryBasis, solve_poisson_stress
from grainflow.tuning import TUNING

_TUNING = TUNING.stress

CURVE_NODES = np.append(0, np.geomspace(*_TUNING.curve_nodes))
"""Inertial numbers between which a change of the curve is taken to be straight."""

FORCES = (WALL_FRICTION, "wall_drag", "slope", "frame_interval", "velocity", "scale", "dilation")
PRESENT, SURFACE_PRESSURE = "present", "surface_pressure"
COLUMNS = (PRESENT, *FORCES, SURFACE_OFFSET, SURFACE_PRESSURE, "misalignment")
"""The residuals at the present values, and then their derivatives by each of these. Those by mu
at the `CURVE_NODES` follow."""

COLUMN = {name: index for index, name in enumerate(COLUMNS)}
OF_CURVE = slice(len(COLUMNS), None)
_OF_FORCES = slice(1 + len(FORCES))
_WIDTH = len(COLUMNS) + len(CURVE_NODES)
NUDGE = 1e-3
"""The step of a finite difference in a departure."""


class _Rows(NamedTuple):
    """One kind of residual: coefficients . stress, at each of the points with these indices."""

    points: np.ndarray
    coefficients: np.ndarray


class FrameStress:
    """stress = the network's + a Poisson solve's + an Airy function's.

    Momentum balances exactly for every Airy function, so the only misfit left is that of the law.
    Were momentum a residual too, its error would grow with the stress and pull the friction down.

    The frame has `count` points among the grains, and then one for each boundary condition.
    """

    def __init__(
        self,
        problem: RheologyProblem,
        points: np.ndarray,
        region: Region,
        flow: Jet,
        constraints: Constraints,
        start: Mapping[str, float],
    ) -> None:
        """The grains among the `points`, (3, n), are on the grid of `region`. `flow` is at all.

        The forces are made linear in the departures, about their values in `start`.
        """
        self.problem, self.constraints, self.start = problem, constraints, start
        self.departures, self._agitation = Departures.among(start), 0.0
        steps, origin = region.steps, [[region.x[0]], [region.y[0]]]
        cells = ((points[:2] - origin) / steps[:, None]).round(6)
        self.count = count = cells.shape[1] - len(constraints.target)
        self.points = points[:, :count]
        self.flow = flow.map(lambda part: part[:, :count])
        self.shear_rate = length(self.flow.strain_rate, 1e-9)
        self.direction = self.flow.strain_rate / self.shear_rate
        self.stress = Stress(self.flow.value.stress.stacked.astype(float))
        self.misfit = np.zeros((2, count))
        """The stress that the law misses, along the strain rate and across it."""

        mobility = problem.conditions.mobility(flow)
        self.mobility = mobility[:count]
        self.yielding = mobility**2 / (mobility**2 + _TUNING.least_mobility**2)
        """From 0 where the closure sets the stress, to 1 where the law does. At every point."""

        acceleration = Departures().acceleration(flow, problem.conditions.drum, points)
        falling = problem.conditions.gravity - acceleration[:, count:]
        self._layer_weight = falling * problem.observations.surface_uncertainty
        self._sliding = Fields.of(u=flow.value.u[count:], v=flow.value.v[count:])
        self._sparseness = 1 / _count_neighbours(cells[:, count:]) ** 0.5

        forces = self._differentiate_forces()
        self.imbalance = forces[0]
        grains = cells[:, :count].round().astype(int)
        corner = grains.min(1, keepdims=True) - _TUNING.margin
        extended = forces[..., _nearest_grains(grains - corner)]
        self._balancing = solve_poisson_stress(extended, steps, cells - corner)
        self._balancing[0] += flow.value.stress.stacked
        self.basis = AiryBasis(cells - corner, steps)

    def _differentiate_forces(self) -> np.ndarray:
        """(1 + len(FORCES), 2, count): the unbalanced force, and its derivative by each."""
        start, inertial = self.start, self.inertial
        precise = self.flow.map(lambda part: part.astype(float))
        forces = np.stack([
            Departures.among(values).imbalance(
                precise, self.points, self.problem.conditions, values[WALL_FRICTION], inertial
            )
            for values in (start, *({**start, name: start[name] + NUDGE} for name in FORCES))
        ])  # fmt: skip
        forces[1:] = (forces[1:] - forces[0]) / NUDGE
        return forces

    @property
    def inertial(self) -> np.ndarray:
        pressure = self.stress.p + self._agitation
        return self.departures.inertial(self.problem.conditions, self.shear_rate, pressure)

    def linearise(
        self, law: Law, values: Mapping[str, float], outlier: float, granular: float
    ) -> np.ndarray:
        """The residuals and their derivatives, as (rows, columns), with the Airy function removed.

        This is variable projection: for each column c, the Airy function a minimises |A a + c|.
        Points whose last misfit passed `outlier` lose weight: corners, and starts from rest.
        `granular` is the probability that the data are of real grains.
        """
        pressure = np.maximum(self.stress.p, TUNING.loss.least_pressure)
        flow = self.problem.observations
        # A drum's fast grains are all in its top few, which still shear where p vanishes.
        if flow.apparatus.drum:
            self._agitation = granular * TUNING.grains.agitation * flow.diameter
        interpolation = hat_functions(self.inertial)
        self.departures = Departures.among(values)
        mu, across = self._stress_ratios(law)
        law_weight = self._weigh_law(pressure, outlier, granular)
        low, high = _TUNING.boundary_weight, _TUNING.boundary_weight_of_grains
        boundary_weight = self._sparseness * (low + granular * (high - low))

        blocks = self._list_rows(mu, values["misalignment"] * across, law_weight, boundary_weight)
        ends = np.cumsum([0, *(len(block.points) for block in blocks.values())])
        rows = dict(zip(blocks, map(slice, ends[:-1], ends[1:], strict=True), strict=True))
        self.point_of_row = np.concatenate([block.points for block in blocks.values()])
        coefficients = np.hstack([block.coefficients for block in blocks.values()])

        self._particular = self._balancing.copy()
        moved = [values[name] - self.start[name] for name in FORCES]
        self._particular[0] += np.tensordot(moved, self._balancing[1:], 1)
        columns = np.zeros((ends[-1], _WIDTH))
        at_rows = self._particular[..., self.point_of_row]
        columns[:, _OF_FORCES] = np.einsum("sn,fsn->nf", coefficients, at_rows)
        self._add_loads(columns[rows["boundary"]], boundary_weight, values[SURFACE_OFFSET])
        columns[rows["yield"], OF_CURVE] = -(law_weight * pressure)[:, None] * interpolation
        columns[rows["alignment"], COLUMN["misalignment"]] = -law_weight * pressure * across
        self._airy, residuals = self.basis.minimise(
            self.point_of_row, coefficients, columns, _TUNING.ridge
        )

        # What the law misses grows with the stress, so plain least squares would favour whatever
        # lowers the stress. These terms make the residuals errors of tau / p and of the angle.
        of_pressure = self.pressures_for(np.eye(_WIDTH))
        of_pressure /= np.hypot(pressure, _TUNING.surface_layer)[:, None]
        of_pressure[:, COLUMN[PRESENT]] = 0
        of_mu = np.zeros(of_pressure.shape)
        of_mu[:, OF_CURVE] = interpolation / np.maximum(mu, _TUNING.least_friction)[:, None]
        for name, share in ("yield", 1 - granular), ("alignment", 1):
            present = residuals[rows[name], COLUMN[PRESENT], None]
            residuals[rows[name]] -= present * (of_pressure + share * of_mu)
        # The closure at rest is an assumption, and must not count as evidence.
        residuals[rows["least tau_xx"]] = residuals[rows["least tau_xy"]] = 0
        residuals[rows["boundary"]] *= self.yielding[self.count :, None]
        return residuals

    def _weigh_law(self, pressure: np.ndarray, outlier: float, granular: float) -> np.ndarray:
        """w = m y (a / (p + b))^(granular / 2) / sqrt(1 + (m misfit / outlier)^2)"""
        a, b = _TUNING.depth_weight
        weight = self.mobility * self.yielding[: self.count]
        weight = weight * (a / (pressure + b)) ** (granular / 2)
        return weight / np.hypot(1, length(self.misfit) * self.mobility / outlier)

    def _list_rows(
        self, mu: np.ndarray, across: np.ndarray, of_law: np.ndarray, of_boundary: np.ndarray
    ) -> dict[str, _Rows]:
        every = np.arange(len(self.yielding))
        grains, boundary = np.split(every, [self.count])
        on_boundary = Fields(self.constraints.coefficients).stress
        # Without the closure at boundary points, a skin beyond the grid could carry the load.
        resting = _TUNING.least_stress_weight * (1 - self.yielding)
        return {
            "yield": _Rows(grains, of_law * yield_condition(mu, self.direction).stacked),
            "alignment": _Rows(
                grains, of_law * alignment_condition(across, self.direction).stacked
            ),
            "boundary": _Rows(boundary, of_boundary * on_boundary.stacked),
            "least tau_xx": _Rows(every, Stress.of(tau_xx=resting).stacked),
            "least tau_xy": _Rows(every, Stress.of(tau_xy=resting).stacked),
        }

    def _add_loads(self, columns: np.ndarray, weight: np.ndarray, offset: float) -> None:
        """To the boundary's rows: their targets, the held velocity, and loads on the surface."""
        bounds = self.constraints
        on_surface = bounds.overburden.any(0) * Fields(bounds.coefficients).p
        columns[:, COLUMN[PRESENT]] += weight * bounds.residual(
            self._sliding, offset * self._layer_weight
        )
        columns[:, COLUMN[SURFACE_OFFSET]] = -weight * (bounds.overburden * self._layer_weight).sum(
            0
        )
        columns[:, COLUMN[SURFACE_PRESSURE]] = -weight * on_surface

    def stress_for(self, change: np.ndarray) -> Stress:
        """The grains' stress, which is linear in a `change` of the columns."""
        particular = np.tensordot(change[_OF_FORCES], self._particular, 1)
        return Stress((particular + self.basis.stress(self._airy @ change))[:, : self.count])

    def pressures_for(self, changes: np.ndarray) -> np.ndarray:
        """The pressure alone, as (count, k), for `changes` of shape (columns, k)."""
        particular = Stress(self._particular.swapaxes(0, 1)).p.T @ changes[_OF_FORCES]
        return (particular + self.basis.pressures(self._airy @ changes))[: self.count]

    def advance(self, change: np.ndarray, law: Law, values: Mapping[str, float]) -> None:
        """Take the stress that goes with this `change` of the columns, which led to `values`."""
        self.stress, self.departures = self.stress_for(change), Departures.among(values)
        mu, across = self._stress_ratios(law)
        conditions = (
            yield_condition(mu, self.direction),
            alignment_condition(values["misalignment"] * across, self.direction),
        )
        self.misfit = np.stack([condition.dot(self.stress) for condition in conditions])

    def _stress_ratios(self, law: Law) -> tuple[np.ndarray, np.ndarray]:
        """The stress over p along the strain rate, and across it for a unit of misalignment."""
        inertial = self.inertial
        along = self.departures.friction(law, self.problem.conditions, inertial)
        return np.asarray(along), stress_across(self.flow, inertial)


def hat_functions(inertial: np.ndarray) -> np.ndarray:
    """(n, nodes): the weights that interpolate a curve from its values at the `CURVE_NODES`."""
    nodes = np.arange(len(CURVE_NODES))
    return np.maximum(1 - np.abs(np.interp(inertial, CURVE_NODES, nodes)[:, None] - nodes), 0)


def _count_neighbours(cells: np.ndarray) -> np.ndarray:
    """For each boundary point, how many share its cell.

    An outline that is finer than the grid would otherwise outweigh the grains, and raise mu_2.
    """
    points, own = np.unique(cells[0] + 1j * cells[1], return_inverse=True)
    _, cell, counts = np.unique(points.round(), return_inverse=True, return_counts=True)
    return counts[cell][own]


def _nearest_grains(cells: np.ndarray) -> np.ndarray:
    """For each cell of a box about the grains, the index of the nearest point among them.

    A force that stopped at the grains' edge would put singular stresses there.
    """
    shape = [fft.next_fast_len(int(extent) + _TUNING.margin) for extent in cells.max(1)]
    owner = np.full(np.array(shape), -1)
    owner[*cells] = np.arange(cells.shape[1])
    return nearest_filled(owner, owner >= 0)
