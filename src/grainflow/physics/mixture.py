"""Mixtures of grains, and the state at a point within one. SI units; z points up."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from grainflow.arrays import Array, namespace
from grainflow.physics.constitutive import inertial_number
from grainflow.tuning import TUNING


@dataclass(frozen=True)
class Mixture:
    """Two kinds of grains. Its c is the share of the large ones."""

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

    @property
    def sizes(self) -> np.ndarray:
        return np.array([self.d_small, self.d_large])

    @property
    def fractions(self) -> np.ndarray:
        return np.array([1 - self.mean_large, self.mean_large])

    def diameter(self, c: Array) -> Array:
        return c * self.d_large + (1 - c) * self.d_small

    def c_of(self, shares: Array) -> Array:
        """From each size's share, smallest first, on the first axis."""
        return shares[1]


@dataclass(frozen=True, eq=False)
class Blend:
    """Any number of sizes of one density. Its c holds each one's share, on the first axis."""

    sizes: np.ndarray
    """Rising."""

    fractions: np.ndarray
    grain_density: float
    density_ratio: ClassVar[float] = 1.0

    @property
    def size_ratio(self) -> float:
        return float(self.sizes[-1] / self.sizes[0])

    @property
    def alike(self) -> bool:
        return self.size_ratio == 1

    def diameter(self, c: Array) -> Array:
        return namespace(c).tensordot(self.sizes, c, 1)

    def c_of(self, shares: Array) -> Array:
        return shares


def mean_diameter(mixture: Mixture | Blend) -> float:
    return float(mixture.sizes @ mixture.fractions)


def even_shares(mixture: Mixture | Blend, count: int) -> np.ndarray:
    """(sizes, count): at so many points of a well mixed bed."""
    return np.outer(mixture.fractions, np.ones(count))


def extreme_shares(mixture: Mixture | Blend, largest: np.ndarray) -> np.ndarray:
    """(sizes, ...): of the smallest and the `largest` grains alone, which part fastest."""
    shares = np.zeros((len(mixture.sizes), *largest.shape))
    shares[0], shares[-1] = 1 - largest, largest
    return shares


def flowing_packing(mixture: Mixture | Blend) -> float:
    """Small grains fill the voids between large ones: phi = phi_0 + b var(d) / mean(d)^2."""
    spread = mixture.sizes**2 @ mixture.fractions / mean_diameter(mixture) ** 2 - 1
    alike, gain, densest = TUNING.segregation.packing
    return float(min(alike + gain * spread, densest))


class Local(NamedTuple):
    """What a closure may depend on. `c` is the share of large grains among the solids."""

    mixture: Any
    """A `Mixture`. Only a pairwise closure gets a `Blend`, and with it a `c` for each size."""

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
