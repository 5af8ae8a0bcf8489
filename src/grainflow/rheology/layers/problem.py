"""One layer's stress, and the velocities that a law gives under it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import nnls

from grainflow.apparatus import Apparatus
from grainflow.data.layers import Profile
from grainflow.data.noise import GAUSS_OFFSET
from grainflow.physics.balances import layer_stress
from grainflow.physics.constitutive import inertial_number
from grainflow.physics.laws import Law
from grainflow.physics.laws.fluidity import AMPLITUDE
from grainflow.rheology.problem import OWN_LEVEL, SURFACE_OFFSET, WALL_FRICTION
from grainflow.solvers.fluidity import Loading, solve_fluidity
from grainflow.tuning import TUNING

_TUNING = TUNING.layers
BASE_SPEED = "base_speed"
_ORDER = 3
"""Of the differences that show the noise. A smooth profile leaves little in them."""


@dataclass(frozen=True)
class LayerProblem:
    """In the flow's own units. Beside the law's parameters, `values` may hold these, or else 0:

    A, a fitted wall_friction, and base_speed, over the range of speeds;
    slope, wall_drag (a friction), own_level (in mu) and surface_offset, which add to what is given;
    velocity, scale, grain_diameter, packing, lid_pressure and lid_stress, as logarithms of factors.
    """

    profile: Profile
    attributes: Mapping[str, Any]
    deviations: Mapping[str, float]
    through_wall: bool

    @cached_property
    def apparatus(self) -> Apparatus:
        return Apparatus.from_attributes(self.attributes)

    @cached_property
    def faces(self) -> np.ndarray:
        return np.linspace(0, self.profile.bottom, _TUNING.cells + 1)

    @cached_property
    def depth(self) -> np.ndarray:
        """Of the cells' centres."""
        return (self.faces[1:] + self.faces[:-1]) / 2

    @cached_property
    def span(self) -> float:
        return float(np.ptp(self.profile.speed))

    @cached_property
    def integral(self) -> np.ndarray:
        """(points, cells): from the shear rate to each speed, as a mean over its window."""
        window = self.attributes.get("window", 0.0) * GAUSS_OFFSET
        places = self.profile.depth[:, None] + np.reshape([-window, window], (2, 1, 1))
        return np.clip(self.faces[1:] - places, 0, self.faces[1]).mean(0)

    @cached_property
    def noise(self) -> np.ndarray:
        """Of each measured speed: sigma^2 = a + b u^2, fitted to their divided differences."""
        depth, speed = self.profile.depth, self.profile.speed
        stencil = np.eye(len(depth))
        for order in range(1, _ORDER + 1):
            stencil = np.diff(stencil, axis=0) / (depth[order:] - depth[:-order])[:, None]
        stencil /= np.linalg.norm(stencil, axis=1, keepdims=True)
        squares, terms = (stencil @ speed) ** 2, np.transpose([speed**0, speed**2])
        least = (_TUNING.least_noise * self.span) ** 2 + np.finfo(float).tiny
        variance = np.full(len(depth), squares.mean() + least)
        for _ in range(_ORDER):
            expected = stencil**2 @ variance
            shares = nnls(stencil**2 @ terms / expected[:, None], squares / expected)[0]
            variance = terms @ shares + least
        return variance**0.5

    def stress(self, values: Mapping[str, float]) -> tuple[np.ndarray, np.ndarray]:
        """The pressure and the shear stress in each cell."""

        def given(name: str) -> float:
            return self.attributes.get(name, 0.0) * math.exp(values.get(name, 0.0))

        depth = (self.depth + values.get(SURFACE_OFFSET, 0.0)) * math.exp(values.get("scale", 0.0))
        walls, drag = self.apparatus.side_walls, 0.0
        if walls:
            friction = values[WALL_FRICTION] if walls.friction is None else walls.friction
            drag = (friction + values.get("wall_drag", 0.0)) / walls.gap
        # Under a lid the sign of a slope matters; a free layer flows downhill whichever way x is.
        slope = self.apparatus.slope
        slope = slope * self.profile.axes[0] if self.apparatus.lid else abs(slope)
        return layer_stress(
            np.maximum(depth, self.depth[0] / 2),
            given("density") * given("packing") * given("gravity"),
            slope + values.get("slope", 0.0),
            (given("lid_pressure"), given("lid_stress")),
            drag,
        )

    def loading(self, law: Law, values: Mapping[str, float]) -> Loading:
        pressure, shear = self.stress(values)
        diameter = self.attributes["grain_diameter"] * math.exp(values.get("grain_diameter", 0.0))
        step = self.faces[1] * math.exp(values.get("scale", 0.0))
        return Loading(
            np.maximum(shear / pressure + values.get(OWN_LEVEL, 0.0), _TUNING.least_mu),
            inertial_number(1.0, pressure, diameter, self.attributes["density"]),
            values.get(AMPLITUDE, 0.0) * diameter / step,
        ).within(law)

    def solve(self, law: Law, values: Mapping[str, float]) -> tuple[Loading, np.ndarray]:
        """The loading, and the fluidity under it."""
        loading = self.loading(law, values)
        return loading, solve_fluidity(law, loading)

    def speeds(self, shear_rate: np.ndarray, values: Mapping[str, float]) -> np.ndarray:
        """As they would be measured: u = u_base + the integral of the shear rate from the base."""
        base = self.span * values.get(BASE_SPEED, 0.0)
        return base + self.integral @ shear_rate * math.exp(-values.get("velocity", 0.0))

    def misfit(self, shear_rate: np.ndarray, values: Mapping[str, float]) -> np.ndarray:
        return (self.speeds(shear_rate, values) - self.profile.speed) / self.noise

    def rough_points(self) -> np.ndarray:
        """Rows I and mu, from straight lines through the parts of the profile that shear most."""
        depth, speed = self.profile.depth, self.profile.speed
        parts = np.array_split(np.arange(len(depth)), min(_TUNING.bins, len(depth) // 2))
        rates = np.abs([np.polyfit(depth[part], speed[part], 1)[0] for part in parts])
        middles = np.array([depth[part].mean() for part in parts])
        pressure, shear = self.stress({WALL_FRICTION: TUNING.network.wall_friction_start})
        pressure, shear = (np.interp(middles, self.depth, one) for one in (pressure, shear))
        grains = self.attributes["grain_diameter"], self.attributes["density"]
        points = np.array([inertial_number(rates, pressure, *grains), shear / pressure])
        return points[:, rates >= _TUNING.start_rate * rates.max()]
