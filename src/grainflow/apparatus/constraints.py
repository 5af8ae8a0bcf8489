"""Boundary conditions as data: each is linear in the fields at one point."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grainflow.arrays import Array
from grainflow.physics.fields import Fields


class Constraints(NamedTuple):
    """coefficients . fields = target + overburden . load. Points are on every array's last axis."""

    points: Array
    """(x, y, t), as (3, n)."""

    coefficients: Array
    """Stacked as `Fields` are."""

    target: Array
    overburden: Array
    """(2, n): how a condition on a surface responds to a load on it. Zero elsewhere."""

    @classmethod
    def of(
        cls,
        points: np.ndarray,
        coefficients: Fields,
        target: Array = 0.0,
        overburden: Sequence[Array] = (0.0, 0.0),
        weight: float = 1.0,
    ) -> Constraints:
        """One condition at each point. Numbers stand for all of them."""
        each = np.full(points.shape[1], weight)
        return cls(
            points,
            np.stack([each * value for value in coefficients.stacked]),
            each * target,
            np.stack([each * value for value in overburden]),
        )

    def take(self, index: Array) -> Constraints:
        return Constraints(*(array[..., index] for array in self))

    def residual(self, fields: Fields, load: Array) -> Array:
        """`load` is the force per unit area of grains that lie beyond the surface points."""
        stated = (self.coefficients * fields.stacked).sum(0)
        return stated - self.target - (self.overburden * load).sum(0)


def concatenate(parts: Sequence[Constraints]) -> Constraints:
    return Constraints(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))
