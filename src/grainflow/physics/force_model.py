"""Segregation from the forces on grains (Jing et al. 2021, 2022; Duan et al. 2022, 2024).

Forces are in units of a grain's own weight.
"""

import math
from dataclasses import field

import numpy as np

from grainflow.arrays import Array, namespace
from grainflow.errors import InputError
from grainflow.gravity import GRAVITY
from grainflow.physics.closures import Closure
from grainflow.physics.constitutive import effective_viscosity
from grainflow.physics.laws import Law, MuI
from grainflow.physics.mixture import Local
from grainflow.tuning import TUNING

SPHERES = MuI(0.364, 0.772, 0.434)
"""The friction of the simulated spheres on which the model was calibrated."""


class ForceModel(Closure):
    law: Law = field(default=SPHERES, kw_only=True)

    TESTED = {"size ratio": (1.5, 3.0), "I": (0.0, 0.4)}
    MISSES = TUNING.segregation.force_misses

    @staticmethod
    def f_g(ratio: float) -> float:
        """The force from the pressure gradient, on a grain `ratio` times its neighbours' size."""
        return (1 - 1.43 * math.exp(-ratio / 0.92)) * (1 + 3.55 * math.exp(-ratio / 2.94))

    @staticmethod
    def f_k(ratio: float) -> float:
        """The same, from the gradient of the shear rate."""
        return 0.19 * math.tanh((ratio - 1) / 0.59) * (1 + 3.63 * math.exp(-ratio / 5.48))

    def intruder_force(self, at: Local, ratio: float) -> Array:
        """On a lone grain among the other kind."""
        lift = self.f_k(ratio) * at.pressure / at.shear_rate * at.shear_gradient
        return (lift - self.f_g(ratio) * at.pressure_gradient) / (
            at.mixture.grain_density * GRAVITY
        )

    def excesses(self, at: Local) -> tuple[Array, Array]:
        """The net force up on a lone large grain, and down on a lone small one."""
        large, small = (self.intruder_force(at, at.mixture.size_ratio**power) for power in (1, -1))
        return large - at.cos_slope, at.cos_slope - small

    @staticmethod
    def net_force(up: Array, down: Array, c: Array) -> Array:
        """On a large grain in the mixture, from the two `excesses`."""
        return up * namespace(up, down, c).tanh(down / up * (1 - c) / c)

    def forces(self, at: Local) -> tuple[Array, Array]:
        """The segregation force on large and on small grains in the mixture."""
        net = self.net_force(*self.excesses(at), at.c)
        return at.cos_slope + net, at.cos_slope - net * at.c / (1 - at.c)

    def drag(self, at: Local, s2: float = 0.1) -> tuple[Array, Array]:
        """The drag coefficients of large and of small grains.

        `s2` weighs the density ratio. No solver depends on it: they refuse unlike densities.
        """
        ratio, heavier = at.mixture.size_ratio, at.mixture.density_ratio - 1
        large = 2 - 7 * math.exp(-2.6 * ratio) + (0.57 * ratio + s2 * heavier) * at.inertial
        return large, large / ratio**2

    def viscosity(self, at: Local) -> Array:
        return effective_viscosity(self.law(at.inertial), at.pressure, at.shear_rate)

    def mobility(self, at: Local) -> Array:
        """A large grain's velocity under a force of its own weight."""
        weight = at.mixture.grain_density * GRAVITY * math.pi * at.mixture.d_large**3 / 6
        return weight / (self.drag(at)[0] * math.pi * self.viscosity(at) * at.mixture.d_large)

    def unit_velocity(self, at: Local) -> Array:
        return self.net_force(*self.excesses(at), at.c) * self.mobility(at)

    def refuse_unsound(self, at: Local) -> None:
        super().refuse_unsound(at)
        if not at.mixture.alike and min(np.min(excess) for excess in self.excesses(at)) <= 0:
            raise InputError(
                f"The force model does not hold at a size ratio of {at.mixture.size_ratio:.3g} "
                "with this packing and shear profile: a lone large grain would not rise, or a lone "
                "small one not sink. Leave out --model."
            )
