"""One flow, one law, and everything that is unknown about them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grainflow.arrays import single
from grainflow.data.observations import Observations
from grainflow.gravity import gravity_on
from grainflow.inverse.model import Constants
from grainflow.physics.coordinates import Coordinates
from grainflow.physics.laws import Law
from grainflow.physics.parameters import Parameter, Unknown

WALL_FRICTION = "wall_friction"
SURFACE_OFFSET = "surface_offset"
"""How far the true surface lies beyond its points, in units of the doubt about them."""

_OFFSET = Unknown(0.0, (-4.0, 4.0))


@dataclass(frozen=True)
class Unknowns:
    """Hashable, so that fits with equal unknowns share their compiled code."""

    law: Law
    wall_friction: Parameter

    @cached_property
    def coordinates(self) -> Coordinates:
        return Coordinates.of(self.law, wall_friction=self.wall_friction, surface_offset=_OFFSET)

    def of(self, free: np.ndarray) -> dict[str, float]:
        values = self.coordinates.values(np.asarray(free, float).ravel())
        return {name: float(value) for name, value in values.items()}

    def shown(self, free: np.ndarray) -> dict[str, float]:
        """The fitted values that mean something to a user."""
        names = self.coordinates.unknowns.keys() - {SURFACE_OFFSET}
        return {name: value for name, value in self.of(free).items() if name in names}

    def column(self, near: dict[str, float] | None = None) -> np.ndarray:
        return self.coordinates.free(near).astype(np.float32)[:, None]


@dataclass(frozen=True)
class Problem:
    seen: Observations
    unknowns: Unknowns
    deviations: Mapping[str, float]
    """The inputs' standard deviations: relative ones, but absolute for wall_friction and slope."""

    @cached_property
    def constants(self) -> Constants:
        seen = self.seen
        facts = seen.diameter, seen.packing, seen.wall_gap, seen.speed, seen.noise
        return Constants(single(gravity_on(seen.slope))[:, None], *map(single, facts))

    @property
    def flowing_rate(self) -> float:
        """Grains sheared more slowly count as resting. All do, if the motion is lost in noise."""
        moving = self.seen.speed > max(3 * self.seen.noise, 1e-3)
        return 0.2 * self.seen.speed if moving else np.inf
