"""Closures for segregation: how fast large grains rise, and how fast the mixture diffuses."""

import math
from collections.abc import Callable
from dataclasses import field
from typing import ClassVar

import numpy as np

from grainflow.arrays import Array
from grainflow.errors import InputError
from grainflow.gravity import GRAVITY
from grainflow.physics.constitutive import inertial_number
from grainflow.physics.mixture import Local, mean_diameter
from grainflow.physics.parameters import Parameter, Parametric
from grainflow.settings import choice
from grainflow.tuning import TUNING
from grainflow.tuning.segregation import Misses

_NEARLY_PURE = 1e-9
_TUNING = TUNING.segregation
DEPTH = "depth/d"


class Usual(float):
    """A coefficient that nobody stated, so that a flow may have its own."""


class Closure(Parametric):
    """Base of all closures. `segregation` scales the velocity, and `diffusion` the diffusivity."""

    segregation: Parameter = 1.0
    diffusion: Parameter = Usual(0.042)
    diffusion_at: str = field(default="local", kw_only=True)
    """Whether diffusion takes the "local" or the "mean" diameter."""

    positive = ("diffusion",)
    TESTED: ClassVar[dict[str, tuple[float, float]]] = {}
    UNLIKE_DENSITIES: ClassVar[bool] = False
    MISSES: ClassVar[Misses | None] = None
    """The least and greatest factor on its velocity that data need: on a heap, then elsewhere."""

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["diffusion_at"] = choice("diffusion_at", self.diffusion_at, ("local", "mean"))

    def unit_velocity(self, at: Local) -> Array:
        """The large grains' velocity when `segregation` is one."""
        raise NotImplementedError

    def velocity(self, at: Local) -> Array:
        """Of the large grains relative to the bulk, upward."""
        return 0 * at.c if at.mixture.alike else self.segregation * self.unit_velocity(at)

    def small_velocity(self, at: Local) -> Array:
        """The small grains return the volume that the large ones carry."""
        return -at.c * self.drift(at)

    def drift(self, at: Local) -> Array:
        """The speed of one species past the other, which stays finite where one runs out."""
        inner = at._replace(c=_NEARLY_PURE + (1 - 2 * _NEARLY_PURE) * at.c)
        return self.velocity(inner) / (1 - inner.c)

    def drifts(self, at: Local) -> tuple[np.ndarray, Array]:
        """The pairs and a field, such that size i rises past size j at pairs[i, j] times it."""
        return np.array([[0.0, -1.0], [1.0, 0.0]]), self.drift(at)

    def diffusivity(self, at: Local) -> Array:
        diameter = at.diameter
        diameter = (
            diameter if self.diffusion_at == "local" else mean_diameter(at.mixture) + 0 * diameter
        )
        return self.diffusion * at.shear_rate * diameter**2

    def refuse_unsound(self, at: Local) -> None:
        """Raise where the formula would give an answer that is known to be wrong."""
        if at.mixture.density_ratio != 1 and not self.UNLIKE_DENSITIES:
            raise InputError("This model is for grains of one density. Use --model size-density.")

    def outside_range(self, at: Local) -> list[str]:
        """Where the states `at` leave what the closure was tested for."""
        notes = []
        reached = {"size ratio": at.mixture.size_ratio, "density ratio": at.mixture.density_ratio}
        weight = np.abs(at.pressure_gradient) + np.finfo(float).tiny
        reached |= {"I": at.inertial, DEPTH: at.pressure / (weight * mean_diameter(at.mixture))}
        for name, (low, high) in self.TESTED.items():
            values = np.atleast_1d(reached[name])
            if share := np.mean((values < low * (1 - 1e-9)) | (values > high * (1 + 1e-9))):
                least, most = values.min(), values.max()
                span = f"{least:.3g}" if np.isclose(least, most) else f"{least:.2g} to {most:.2g}"
                where = f", outside it in {share:.0%} of the layer" if len(values) > 1 else ""
                notes.append(
                    f"Outside the tested range: the model was tested for {name} = {low:g} to "
                    f"{high:g}, and here {name} = {span}{where}."
                )
        return notes


class Pairwise(Closure):
    """w_i = `segregation` rate sum_j pair(d_i, d_j) c_j, for any number of sizes."""

    def pair(self, larger: Array, smaller: Array) -> Array:
        """It is 0 for equal sizes. Times the rate, it is a speed."""
        raise NotImplementedError

    def rate(self, at: Local) -> Array:
        return at.shear_rate + 0 * at.diameter

    def unit_velocity(self, at: Local) -> Array:
        return self.pair(at.mixture.d_large, at.mixture.d_small) * self.rate(at) * (1 - at.c)

    def drifts(self, at: Local) -> tuple[np.ndarray, Array]:
        own, other = at.mixture.sizes[:, None], at.mixture.sizes
        pairs = np.sign(own - other) * self.pair(np.maximum(own, other), np.minimum(own, other))
        return pairs, self.segregation * self.rate(at)


class Percolation(Pairwise):
    """The default. Small grains drop into the voids that shear opens, less so under a load, and
    less so in fast, loose flow:

        w = S (ln R / R) (1 - c) shear rate d / ((N + N_0) (1 + I / I_c)),      N = p / (|grad p| d)

    d is the local mean diameter, and I takes the load N + N_0. It has the scaling of Trewhela et
    al. (2021), and was fitted to dry spheres on slopes.
    """

    segregation: Parameter = 3.2

    TESTED = {"size ratio": (1.25, 3.0), DEPTH: (0.0, 25.0)}
    MISSES = _TUNING.percolation_misses

    def pair(self, larger: Array, smaller: Array) -> Array:
        return smaller / larger * np.log(larger / smaller)

    def rate(self, at: Local) -> Array:
        diameter, layer = at.diameter, abs(at.pressure_gradient) * at.diameter
        load = at.pressure + _TUNING.surface_load * layer
        inertial = inertial_number(at.shear_rate, load, diameter, at.mixture.grain_density)
        return at.shear_rate * diameter * layer / load / (1 + inertial / _TUNING.loosening)


class Linear(Pairwise):
    """Schlick et al. (2015, 2016), from heaps: w = 0.26 d_s ln R shear rate (1 - c)."""

    segregation: Parameter = 0.26
    diffusion_at: str = field(default="mean", kw_only=True)

    TESTED = {"size ratio": (1.0, 3.0), DEPTH: _TUNING.heap_depths}
    MISSES = _TUNING.heap_model_misses

    def pair(self, larger: Array, smaller: Array) -> Array:
        return smaller * np.log(larger / smaller)


class PressureCorrected(Linear):
    """Fry et al. (2018). `reference_pressure` has no default, since it must be calibrated."""

    reference_pressure: Parameter = math.nan

    positive = ("diffusion", "reference_pressure")
    units = {"reference_pressure": "Pa"}
    TESTED = {"size ratio": (1.0, 3.0)}
    MISSES = _TUNING.percolation_misses

    def __post_init__(self) -> None:
        if self.reference_pressure is math.nan:
            raise InputError(
                "The pressure-corrected model needs its calibrated pressure in Pa, "
                "such as --fix reference_pressure=100."
            )
        super().__post_init__()

    def rate(self, at: Local) -> Array:
        return super().rate(at) * (self.reference_pressure / at.pressure) ** 0.5


class Trewhela(Closure):
    """Trewhela, Ancey & Gray (2021), whose B is `segregation`.

    They measured 0.3744 in a liquid. Without its buoyancy that is 0.7125.
    """

    segregation: Parameter = 0.7125
    diffusion: Parameter = 0.108
    C: Parameter = 0.2712
    E: Parameter = 2.0957

    TESTED = {"size ratio": (1.17, 4.17)}
    MISSES = _TUNING.trewhela_misses

    def unit_velocity(self, at: Local) -> Array:
        weight, excess = at.mixture.grain_density * GRAVITY * at.diameter, at.mixture.size_ratio - 1
        rate = weight * at.shear_rate * at.diameter / (self.C * weight + at.pressure)
        return (1 - at.c) * rate * (excess + self.E * at.c * excess**2)


class SizeDensity(Closure):
    """Duan et al. (2021), for grains that differ in size and in density."""

    TESTED = {"size ratio": (1.0, 2.0), "density ratio": (1.0, 4.0), DEPTH: _TUNING.heap_depths}
    UNLIKE_DENSITIES = True
    MISSES = _TUNING.heap_model_misses

    @staticmethod
    def coefficients(size_ratio: float, density_ratio: float) -> tuple[float, float]:
        """A and B. The published formulas are not quite zero for like grains, and these are."""
        size, density = _TUNING.likeness
        like = math.exp(
            -((math.log(size_ratio) / size) ** 2) - (math.log(density_ratio) / density) ** 2
        )
        a, b = _smoothed_table(size_ratio, density_ratio) - like * _smoothed_table(1, 1)
        return float(a), float(b)

    def unit_velocity(self, at: Local) -> Array:
        a, b = self.coefficients(at.mixture.size_ratio, at.mixture.density_ratio)
        return at.mixture.d_small * at.shear_rate * (a + b * (1 - at.c)) * (1 - at.c)


def _smoothed_table(size_ratio: float, density_ratio: float) -> np.ndarray:
    a = 0.35 * math.exp(-2 * density_ratio) + 0.4 * size_ratio - 0.4474
    b = (0.43 * math.exp(-0.2 * density_ratio) - 0.2) * size_ratio - a
    return np.array([a, b - 0.1342 * size_ratio**2 + 0.3514 * size_ratio - 0.3646])


class Custom(Closure):
    """A user's `function` from a `Local` to the large grains' velocity."""

    function: Callable[[Local], Array] = field(kw_only=True)

    UNLIKE_DENSITIES = True

    def unit_velocity(self, at: Local) -> Array:
        return self.function(at)

    def refuse_unsound(self, at: Local) -> None:
        pure, mixed = (np.abs(self.function(at._replace(c=c))).max() for c in (1 - 1e-9, 0.5))
        if not pure <= 1e-3 * mixed:
            raise InputError(
                "Large grains alone cannot rise. Give the velocity a factor (1 - at.c)."
            )
