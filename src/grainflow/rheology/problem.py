"""One flow, one law, and everything that is unknown about them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from grainflow.apparatus import Drum
from grainflow.arrays import Array, namespace, single
from grainflow.data.observations import Observations
from grainflow.physics.constitutive import inertial_number
from grainflow.physics.coordinates import Coordinates
from grainflow.physics.fields import Jet, length
from grainflow.physics.laws import Law
from grainflow.physics.parameters import Parameter, Unknown
from grainflow.tuning import TUNING

WALL_FRICTION = "wall_friction"
SURFACE_OFFSET = "surface_offset"
"""How far the true surface lies beyond its points, in units of their uncertainty."""

OWN_LEVEL = "own_level"
"""How far a steady layer's mu lies above that of its stated conditions."""

_OFFSET = Unknown(0.0, (-4.0, 4.0))


class ScaledConditions(NamedTuple):
    """The numbers of one flow that its equations need, as arrays that compiled code can take."""

    gravity: Array
    """(2, 1)"""

    diameter: Array
    packing: Array
    wall_gap: Array
    speed: Array
    noise: Array
    drum: Drum = Drum()
    """The fields' velocities are relative to it."""

    def inertial(self, shear_rate: Array, pressure: Array) -> Array:
        pressure = namespace(pressure).maximum(pressure, TUNING.loss.least_pressure)
        return inertial_number(shear_rate, pressure, self.diameter, 1 / self.packing)

    def mobility(self, at: Jet) -> Array:
        """From 0 at rest, where the law says nothing, to 1 in flow.

        m = rate^2 / (rate^2 + (half_mobile U)^2)
        """
        squared = length(at.strain_rate) ** 2
        return squared / (squared + (TUNING.loss.half_mobile * self.speed) ** 2)

    @property
    def sliding_speed(self) -> Array:
        return TUNING.loss.sliding_speed * self.speed


@dataclass(frozen=True)
class Unknowns:
    """Hashable, so that fits with equal unknowns share their compiled code."""

    law: Law
    wall_friction: Parameter

    @cached_property
    def coordinates(self) -> Coordinates:
        return Coordinates.of(self.law, wall_friction=self.wall_friction, surface_offset=_OFFSET)

    def decode(self, free: np.ndarray) -> dict[str, float]:
        """Every parameter, from the optimiser's free coordinates."""
        values = self.coordinates.values(np.asarray(free, float).ravel())
        return {name: float(value) for name, value in values.items()}

    def encode(self, near: dict[str, float] | None = None) -> np.ndarray:
        """The free coordinates, as (n, 1)."""
        return self.coordinates.free(near).astype(np.float32)[:, None]

    def report(self, free: np.ndarray) -> dict[str, float]:
        """The fitted values that mean something to a user."""
        names = self.coordinates.unknowns.keys() - {SURFACE_OFFSET}
        return {name: value for name, value in self.decode(free).items() if name in names}


@dataclass(frozen=True)
class RheologyProblem:
    observations: Observations
    unknowns: Unknowns
    deviations: Mapping[str, float]
    """The inputs' standard deviations: relative ones, but absolute for wall_friction and slope."""

    @cached_property
    def conditions(self) -> ScaledConditions:
        flow = self.observations
        return ScaledConditions(
            gravity=single(flow.apparatus.down)[:, None],
            diameter=single(flow.diameter),
            packing=single(flow.packing),
            wall_gap=single(flow.apparatus.wall_gap),
            speed=single(flow.speed),
            noise=single(flow.noise),
            drum=Drum(*map(single, flow.apparatus.drum or Drum())),
        )

    @property
    def flowing_rate(self) -> float:
        """Grains sheared more slowly count as resting. All do, if the motion is lost in noise."""
        flow, tuning = self.observations, TUNING.observing
        moving = flow.speed > max(tuning.least_signal * flow.noise, tuning.least_speed)
        return tuning.flowing_rate * flow.speed if moving else np.inf
