"""A drum that turns about a level axis, with its end walls."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from grainflow.arrays import Array
from grainflow.physics.fields import stack
from grainflow.physics.scales import Scales


class Drum(NamedTuple):
    """One that does not turn stands for any apparatus at rest."""

    x: Array = 0.0
    y: Array = 0.0
    """Of the axis."""

    radius: Array = 0.0
    rate: Array = 0.0
    """Radians in a unit of time, from x toward y."""

    def velocity(self, points: Array) -> Array:
        """omega x r, as (2, n), at points whose first two rows are x and y."""
        return self.turn(stack(points[0] - self.x, points[1] - self.y))

    def turn(self, vector: Array) -> Array:
        """omega x vector"""
        return self.rate * stack(-vector[1], vector[0])

    def distance(self, x: Array, y: Array) -> Array:
        """From the axis."""
        return np.hypot(x - self.x, y - self.y)

    def scale(self, scales: Scales) -> Drum:
        x, y, _ = scales.scale(np.array([[self.x], [self.y], [0.0]])).ravel().tolist()
        return Drum(x, y, self.radius / scales.length, self.rate * scales.time * scales.y_sign)


ATTRIBUTES = tuple(f"drum_{name}" for name in Drum._fields)
"""In which a flow states its drum."""


def drum_of(attributes: Mapping[str, Any]) -> Drum | None:
    stated = set(ATTRIBUTES) <= attributes.keys()
    return Drum(*(attributes[name] for name in ATTRIBUTES)) if stated else None
