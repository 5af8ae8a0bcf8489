"""The flows in which a mixture segregates. z runs from the base, 0, up to `height`."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from grainflow.apparatus import Apparatus
from grainflow.arrays import Array, namespace
from grainflow.errors import InputError
from grainflow.gravity import GRAVITY
from grainflow.physics.flow import FlowState, broadcast_points
from grainflow.physics.laws import Law
from grainflow.physics.mixture import Local, mean_diameter
from grainflow.tuning import TUNING

_QUADRATURE = 32


@dataclass(frozen=True, kw_only=True)
class Layer:
    """The mixture obeys  capacity dc/ds + sinking dc/dz + d(flux)/dz = 0,  with closed ends.

    In a column s is time, the capacity is one and nothing sinks. Along a chute s is x, and the
    capacity is the speed.
    """

    mixture: Any
    """A `Mixture` or a `Blend`."""

    height: float
    packing: float
    apparatus: Apparatus = field(default_factory=Apparatus)
    """Its slope, and any lid."""

    chute_length: float | None = None

    CLOSED: ClassVar[bool] = True
    """Whether the layer keeps its mean composition."""

    def shear(self, z: Array, s: Array) -> tuple[Array, Array]:
        """The shear rate and its gradient."""
        raise NotImplementedError

    def pressure(self, z: Array) -> tuple[Array, Array]:
        """The pressure and its gradient."""
        weight = self.mixture.grain_density * self.packing * GRAVITY * self._cos_slope
        # A free surface would make I infinite at the very top.
        lid = self.apparatus.lid.pressure if self.apparatus.lid else 0.0
        return lid + weight * (self.height * (1 + 1e-9) - z), -weight

    def capacity(self, z: Array) -> Array:
        return self.velocity(z, 0 * z)[0] if self.chute_length else 1 + 0 * z

    def sinking(self, z: Array) -> Array:
        return 0 * z

    def local(self, c: Array, z: Array, s: Array = 0.0) -> Local:
        (rate, rate_gradient), (pressure, gradient) = self.shear(z, s), self.pressure(z)
        return Local(self.mixture, c, rate, pressure, rate_gradient, gradient, self._cos_slope)

    def mixed(self, shares: Array, z: Array, s: Array = 0.0) -> Local:
        """`local`, from each size's share."""
        return self.local(self.mixture.c_of(shares), z, s)

    def velocity(self, z: np.ndarray, s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Along the base and away from it: u = the integral of the shear rate from the base."""
        nodes, weights = np.polynomial.legendre.leggauss(_QUADRATURE)
        rates = self.shear(z[..., None] * (1 + nodes) / 2, s[..., None])[0]
        return z * (rates @ weights) / 2, 0 * z

    def progress(self, x: np.ndarray, t: np.ndarray) -> np.ndarray:
        """s, at a place and a time."""
        return x if self.chute_length else t

    def at(self, x: ArrayLike, y: ArrayLike, t: ArrayLike) -> FlowState:
        """As a `Flow`, in which y is z."""
        along, up, time = broadcast_points(x, y, t)
        z, s = np.clip(up, 0, self.height), self.progress(along, time)
        grains = (z == up) & np.isfinite(s)
        return FlowState(*self.velocity(z, s), self.pressure(z)[0], self.shear(z, s)[0], grains)

    @property
    def _cos_slope(self) -> float:
        return -self.apparatus.down[1]


@dataclass(frozen=True, kw_only=True)
class UniformShear(Layer):
    shear_rate: float

    def shear(self, z: Array, s: Array) -> tuple[Array, Array]:
        return self.shear_rate + 0 * z, 0.0


@dataclass(frozen=True, kw_only=True)
class Bagnold(Layer):
    """A steady layer on a slope, sheared as grains of the mean diameter would be."""

    inertial: float

    @staticmethod
    def inertial_on(slope: float, law: Law) -> float:
        scan = np.append(0, np.geomspace(1e-5, 10, 4000))
        friction = np.asarray(law(scan))
        if not friction[0] < np.tan(slope) < friction[-1]:
            low, high = np.degrees(np.arctan(friction[[0, -1]]))
            raise InputError(
                f"These grains flow steadily only on slopes of {low:.1f}deg to {high:.1f}deg. "
                "Change --slope, or give --shear-rate."
            )
        return float(np.interp(np.tan(slope), friction, scan))

    def shear(self, z: Array, s: Array) -> tuple[Array, Array]:
        (pressure, gradient), mixture = self.pressure(z), self.mixture
        rate = self.inertial * (pressure / mixture.grain_density) ** 0.5 / mean_diameter(mixture)
        return rate, rate * gradient / (2 * pressure)


@dataclass(frozen=True, kw_only=True)
class Profiled(Layer):
    """The user's own shear rate, and perhaps pressure, at heights `z`."""

    z: np.ndarray
    shear_rates: np.ndarray
    pressures: np.ndarray | None = None

    def shear(self, z: Array, s: Array) -> tuple[Array, Array]:
        if self.shear_rates[-1]:
            return self._interpolate(self.shear_rates, z)
        # Below a free surface it rises as the root of the depth, which no straight line follows.
        square, gradient = self._interpolate(self.shear_rates**2, z)
        return square**0.5, gradient / (2 * square**0.5)

    def pressure(self, z: Array) -> tuple[Array, Array]:
        return (
            super().pressure(z) if self.pressures is None else self._interpolate(self.pressures, z)
        )

    def _interpolate(self, values: np.ndarray, z: Array) -> tuple[Array, Array]:
        interpolate = namespace(z).interp
        positive = np.maximum(values, 1e-9 * values.max())
        return interpolate(z, self.z, positive), interpolate(z, self.z, np.gradient(values, self.z))


@dataclass(frozen=True, kw_only=True)
class Heap(Layer):
    """The flowing layer of a bounded heap (Duan et al. 2021), along s = -ln(1 - x/length)."""

    feed_rate: float
    length: float

    CLOSED = False
    DECAY: ClassVar[float] = 2.3
    """The speed at the base is a tenth of that at the surface."""

    @staticmethod
    def flowing_depth(feed_rate: float, diameter: float) -> float:
        """Between side walls, depth / d ~ (q / (d sqrt(g d)))^(2/7) (Jop et al. 2005)."""
        scaled = feed_rate / (diameter * (GRAVITY * diameter) ** 0.5)
        return TUNING.segregation.heap_depth * diameter * scaled ** (2 / 7)

    def sinking(self, z: Array) -> Array:
        profile = namespace(z).exp(self.DECAY * (z / self.height - 1))
        return self._rise * (profile - 1)

    def capacity(self, z: Array) -> Array:
        return (self.sinking(z) + self._rise) * self.DECAY / self.height

    def shear(self, z: Array, s: Array) -> tuple[Array, Array]:
        speed = self.capacity(z) * self.length * namespace(z, s).exp(-s)
        rate = speed * self.DECAY / self.height
        return rate, rate * self.DECAY / self.height

    def velocity(self, z: np.ndarray, s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In the frame that rises with the deposit."""
        return self.shear(z, s)[0] * self.height / self.DECAY, self.sinking(z)

    def progress(self, x: np.ndarray, t: np.ndarray) -> np.ndarray:
        return -np.log1p(-np.where((x >= 0) & (x < self.length), x / self.length, np.nan))

    @property
    def _rise(self) -> float:
        return self.feed_rate / (self.length * (1 - float(np.exp(-self.DECAY))))
