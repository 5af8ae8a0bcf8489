"""A mixture of two kinds of grains, and the state at a point within it. SI units; z points up."""

from dataclasses import dataclass
from typing import NamedTuple

from grainflow.arrays import Array
from grainflow.physics.constitutive import inertial_number


@dataclass(frozen=True)
class Mixture:
    d_large: float
    d_small: float
    mean_large: float
    grain_density: float
    density_ratio: float = 1.0
    """Of the large grains over the small."""

    @property
    def size_ratio(self) -> float:
        return self.d_large / self.d_small

    @property
    def alike(self) -> bool:
        return self.size_ratio == 1 and self.density_ratio == 1

    def diameter(self, c: Array) -> Array:
        return c * self.d_large + (1 - c) * self.d_small


class Local(NamedTuple):
    """What a closure may depend on. `c` is the share of large grains among the solids."""

    mixture: Mixture
    c: Array
    shear_rate: Array
    pressure: Array
    shear_gradient: Array = 0.0
    pressure_gradient: Array = 0.0
    cos_slope: float = 1.0

    @property
    def diameter(self) -> Array:
        return self.mixture.diameter(self.c)

    @property
    def inertial(self) -> Array:
        density = self.mixture.grain_density
        return inertial_number(self.shear_rate, self.pressure, self.diameter, density)
